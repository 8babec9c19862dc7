// Cumulative limits. Totals come from the verifier's own state, never from the call.
import type { Decimal } from '../encoding/decimal.js';
import { quote } from '../encoding/text.js';
import { fail } from './fault.js';
import type { Chain } from './path.js';
import type { State } from './state.js';

export interface Budget {
  /** The id of the token that sets it. */
  readonly token: string;
  readonly key: string;
  readonly type: string;
}

export interface Debit extends Budget {
  readonly hop: number;
  readonly limit: number;
  /** Never negative. */
  readonly amount: Decimal;
}

/** A token id is unique only within its domain. */
export function budgetKey(domain: string, { token, key, type }: Budget): string {
  return JSON.stringify([domain, token, key, type]);
}

/** The ways in which a call can be paid for. One must fit, with all its debits; `[[]]` is free. */
export type Ways = readonly (readonly Debit[])[];

function totalOf(chain: Chain, debit: Debit, state: State): Decimal {
  return (
    state.total(budgetKey(chain.domain.issuer, debit)) ??
    fail('total_unavailable', `no total was supplied for ${debit.type} on ${quote(debit.key)}`, { hop: debit.hop })
  );
}

export function requireTotals(chain: Chain, ways: Ways, state: State): void {
  for (const way of ways) for (const debit of way) totalOf(chain, debit, state);
}

/** The first way of paying that overdraws no budget. */
export function affordable(chain: Chain, ways: Ways, state: State): readonly Debit[] {
  let overdrawn: Debit | undefined;
  for (const way of ways) {
    overdrawn = way.find(
      (debit) => debit.amount.lt(0) || totalOf(chain, debit, state).plus(debit.amount).gt(debit.limit),
    );
    if (!overdrawn) return way;
  }
  if (!overdrawn) fail('scope_not_granted', 'nothing in the path permits the call');
  const { type, key, limit, hop } = overdrawn;
  return fail('budget_exceeded', `the call would take ${quote(key)} past its ${type} of ${limit}`, { hop });
}
