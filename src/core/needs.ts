// What a decision reads from the store.
import { budgetKey } from './budgets.js';
import type { Examination } from './decide.js';
import { Fault } from './fault.js';
import { grantSubject } from './grants/subjects.js';

export interface Needs {
  grant(domain: string, subject: string): void;
  total(budget: string): void;
}

export function listNeeds({ inputs, examined }: Examination, needs: Needs): void {
  if (inputs instanceof Fault) return;
  for (const one of examined) {
    if (one instanceof Fault) continue;
    const { domain, links } = one.path;
    for (const { subjects } of links) needs.grant(domain.issuer, grantSubject(subjects, inputs.call.action.class));
    for (const way of one.ways) for (const debit of way) needs.total(budgetKey(domain.issuer, debit));
  }
}
