// The `agent_delegation` entry, which `oauth` tokens may carry too.
import type { Debit } from '../../core/budgets.js';
import { satisfies } from '../../core/constraints/bounds.js';
import { fail } from '../../core/fault.js';
import type { Call } from '../../core/inputs/call.js';
import type { Work } from '../../core/limits.js';
import { type OAuthEntryType, refuseEntry } from '../../core/rules/process-every-entry.js';
import { Decimal } from '../../encoding/decimal.js';
import { isStrings } from '../../encoding/json.js';
import { quote } from '../../encoding/text.js';
import { type Constraint, describe, identityOf, narrows, parseConstraint } from './constraints.js';
import { isActionScope, isScope, Scopes } from './scopes.js';

export interface Delegation {
  readonly scopes: Scopes;
  /** By key and type. */
  readonly constraints: ReadonlyMap<string, Constraint>;
  /** The first constraint of a type that we do not know. */
  readonly unknown: string | undefined;
}

export const delegationEntry: OAuthEntryType<Delegation> = {
  type: 'agent_delegation',
  members: ['scopes', 'constraints'],

  parse({ scopes, constraints: listed = [] }) {
    if (!isStrings(scopes)) refuseEntry('"scopes" is not a list of strings');
    for (const scope of scopes) if (!isScope(scope)) refuseEntry(`${quote(scope)} is not a scope`);
    if (!Array.isArray(listed)) refuseEntry('"constraints" is not a list');
    const constraints = new Map<string, Constraint>();
    let unknown;
    for (const constraint of listed.map(parseConstraint)) {
      const identity = identityOf(constraint);
      if (constraints.has(identity)) refuseEntry(`${describe(constraint)} appears twice`);
      constraints.set(identity, constraint);
      if (constraint.kind === 'unknown') unknown ??= describe(constraint);
    }
    return { scopes: new Scopes(scopes), constraints, unknown };
  },

  unevaluable: ({ unknown }) => unknown,

  judge(delegation, call, work) {
    if (!coversAction(delegation, call)) return 'silent';
    return unmetConstraint(delegation, call, work) ? 'denies' : 'permits';
  },
};

export function hasBudget({ constraints }: Delegation): boolean {
  return [...constraints.values()].some(({ kind }) => kind === 'budget');
}

export function coversAction({ scopes }: Delegation, { action }: Call): boolean {
  return isActionScope(action.scope) && scopes.covers(action.scope);
}

/** What a call draws from a budget. Nothing can be drawn by a negative amount, which would refill it. */
function amountOf(call: Call, key: string): Decimal | undefined {
  const value = call.fields.value(key);
  const amount = typeof value === 'number' ? new Decimal(value) : value;
  return amount instanceof Decimal && amount.gte(0) ? amount : undefined;
}

export function unmetConstraint({ constraints }: Delegation, call: Call, work: Work): Constraint | undefined {
  // All are read first, so that a key in the wrong case is refused whichever constraint fails.
  for (const { key } of constraints.values()) call.fields.read(key);
  for (const constraint of constraints.values()) {
    if (constraint.kind === 'unknown') return constraint;
    const met =
      constraint.kind === 'bound'
        ? satisfies(constraint.bound, call.fields.value(constraint.key), work)
        : amountOf(call, constraint.key)?.lte(constraint.limit);
    if (!met) return constraint;
  }
  return undefined;
}

/** A budget is a row to read and write, and a line of the audit record, so it counts as this many comparisons. */
const BUDGET_COST = 256;

/** `max_lifetime` counts the calls under the leaf itself. `max_subtree` counts them under a token and all below it. */
export function debitsOf(
  delegation: Delegation,
  call: Call,
  token: string,
  hop: number,
  isLeaf: boolean,
  work: Work,
): Debit[] {
  const debits = [];
  for (const constraint of delegation.constraints.values()) {
    if (constraint.kind !== 'budget' || (constraint.type === 'max_lifetime' && !isLeaf)) continue;
    const { key, type, limit } = constraint;
    work.spend(BUDGET_COST + token.length + key.length);
    const amount = amountOf(call, key) ?? fail('ceiling_exceeded', `the call does not meet ${describe(constraint)}`);
    debits.push({ token, key, type, hop, limit, amount });
  }
  return debits;
}

export function checkNarrower(child: Delegation, parent: Delegation, work: Work): void {
  for (const scope of child.scopes.held) {
    work.spend(1 + parent.scopes.prefixes.length);
    if (!parent.scopes.covers(scope)) fail('not_narrower', `the scope ${quote(scope)} is not within the parent's`);
  }
  for (const [identity, constraint] of parent.constraints) {
    const narrowed = child.constraints.get(identity) ?? fail('not_narrower', `it drops ${describe(constraint)}`);
    if (!narrows(narrowed, constraint, work)) fail('not_narrower', `it widens ${describe(constraint)}`);
  }
}
