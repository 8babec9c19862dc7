// Which dispositions an instance takes, given what has happened around it since the hold.
import { attempt, fail, Fault } from '../fault.js';
import type { Instant } from '../../encoding/time.js';
import {
  type Event,
  type Instance,
  type InstanceState,
  opened,
  transition,
  type Verb,
  VERBS,
} from '../rules/consumption.js';

export interface Circumstances {
  /** It is open, and something has lowered its frozen path. */
  readonly touched: boolean;
  /** It is approved, but that approval no longer verifies. */
  readonly lapsed: boolean;
}

export function afterDisposition<T extends Instance>(
  instance: T,
  event: Event & { type: Verb },
  { touched, lapsed }: Circumstances,
  instant: Instant,
): T {
  if (touched && event.type !== 'reject')
    fail('authority_touched', 'its authority has been lowered since the hold, so it can only be rejected or expire');
  // An approval that counts for nothing may be replaced by another.
  const isReplaced = lapsed && event.type === 'approve';
  return transition(isReplaced ? { ...instance, state: 'pending' } : instance, event, instant);
}

/** Found by trying each, so that what is offered and what is accepted cannot differ. */
export function possibleVerbs(hold: Circumstances & { readonly state: InstanceState }): Verb[] {
  const instance = { ...opened(Infinity), state: hold.state };
  return VERBS.filter((type) => {
    const after = attempt(() => afterDisposition(instance, { type, signed: '', note: undefined }, hold, 0));
    return !(after instanceof Fault);
  });
}
