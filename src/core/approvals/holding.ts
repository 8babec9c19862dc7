import { type Decision, isRefusal, refusal } from '../decide.js';
import { Fault } from '../fault.js';
import type { Limits } from '../limits.js';

/** What the store holds open for the path that served. */
export interface OpenInstances {
  /** One of them is for the same call, principal and authority. */
  readonly same: boolean;
  /** How many its root principal has. */
  readonly count: number;
}

/** The same call joins its open instance, even if it could by now run alone: else it would run once more on release. */
export function withOpenInstances(made: Decision, { same, count }: OpenInstances, limits: Limits): Decision {
  if (isRefusal(made)) return made;
  if (same) return { ...made, decision: 'hold', debits: [] };
  if (made.decision === 'allow' || count < limits.openHolds) return made;
  return refusal(new Fault('too_many_holds', `the root's principal has ${count} calls on hold already`), made.verdicts);
}
