import type { Decimal } from '../encoding/decimal.js';
import type { Ledger } from './grants/ledger.js';
import type { Proof } from './path.js';
import type { StatusSource } from './policy.js';
import type { StatusList } from './status.js';

/** What was fetched for one decision. Where it has no answer the decision is `unavailable`, never a skipped check. */
export interface State {
  ledger(domain: string): Ledger;
  statusList(source: StatusSource): StatusList | string;
  /** What has been spent from a budget, by `budgetKey`. */
  total(budget: string): Decimal | undefined;
  isSpent(proof: Proof): boolean;
}
