// "An approval MUST be consumed only by release or rejection of the frozen call it binds. [...] Each authorization
// instance has at most one consumption event." These transitions are pure; the store enforces that one event again.
import { fail } from '../fault.js';
import type { Instant } from '../../encoding/time.js';

export const OUTCOMES = ['executed', 'failed', 'indeterminate'] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const VERBS = ['approve', 'reject', 'defer', 'request-changes'] as const;
export type Verb = (typeof VERBS)[number];

export const STATES = ['pending', 'approved', 'released', 'rejected', 'expired'] as const;
export type InstanceState = (typeof STATES)[number];

/** One approval, bound to one frozen call, from the hold until it closes. */
export interface Instance {
  readonly state: InstanceState;
  /** When time alone moves it on: while it is open to `expired`, and once released to `indeterminate`. */
  readonly due: Instant | null;
  /** The approver's signed word. */
  readonly approval: string | null;
  readonly requestedChanges: string | null;
  readonly releasedBy: string | null;
  /** A separate dimension, which never reopens the instance. */
  readonly outcome: Outcome | null;
}

export type Event =
  | { readonly type: Verb; readonly signed: string; readonly note: string | undefined }
  | { readonly type: 'release'; readonly by: string; readonly outcomeDue: Instant }
  | { readonly type: 'report'; readonly by: string; readonly outcome: Outcome }
  | { readonly type: 'settle'; readonly outcome: Exclude<Outcome, 'indeterminate'> };

export function opened(deadline: Instant): Instance {
  return { state: 'pending', due: deadline, approval: null, requestedChanges: null, releasedBy: null, outcome: null };
}

export function isOpen({ state }: Pick<Instance, 'state'>): boolean {
  return state === 'pending' || state === 'approved';
}

/** Expiry is nobody's rejection, and consumes nothing. Silence after a release is never taken for failure. */
export function aged<T extends Instance>(instance: T, instant: Instant): T {
  if (instance.due === null || instant < instance.due) return instance;
  return { ...instance, due: null, ...(isOpen(instance) ? { state: 'expired' } : { outcome: 'indeterminate' }) };
}

export function consumes(before: Instance, after: Instance): boolean {
  return isOpen(before) && (after.state === 'released' || after.state === 'rejected');
}

/** The instance after an event. An event that cannot happen now is a fault, and changes nothing. */
export function transition<T extends Instance>(before: T, event: Event, instant: Instant): T {
  const instance = aged(before, instant);
  const { state, outcome } = instance;
  const only = (possible: boolean): void => {
    if (!possible) fail('wrong_state', `the instance is ${state}${outcome ? `, and its outcome is ${outcome}` : ''}`);
  };
  switch (event.type) {
    case 'defer':
      only(state === 'pending');
      return instance;
    case 'request-changes':
      only(state === 'pending');
      return { ...instance, requestedChanges: event.note ?? '' };
    case 'approve':
      only(state === 'pending');
      return { ...instance, state: 'approved', approval: event.signed, requestedChanges: null };
    case 'reject':
      only(isOpen(instance));
      return { ...instance, state: 'rejected', due: null };
    case 'release':
      only(state === 'approved');
      return { ...instance, state: 'released', releasedBy: event.by, due: event.outcomeDue };
    case 'report':
      if (instance.releasedBy !== event.by) fail('not_entitled', 'this client did not release the instance');
      // The same report again is harmless. Once it is indeterminate, only an operator may say otherwise.
      only(outcome === null || outcome === event.outcome);
      return { ...instance, outcome: event.outcome, due: null };
    case 'settle':
      only(outcome === 'indeterminate');
      return { ...instance, outcome: event.outcome };
  }
}
