// What a caller may learn. Nothing here names an entry, a path or a grant: that is in the audit record.
import type { Principal } from '../core/inputs/principal.js';
import type { InstanceState, Outcome } from '../core/rules/consumption.js';
import type { JsonObject } from '../encoding/json.js';
import type { Reason } from '../evaluator/result.js';

export interface Allow {
  readonly decision: 'allow';
  readonly reference: string;
  readonly domain: string;
  readonly principal: Principal;
}

export interface Hold {
  readonly decision: 'hold';
  readonly id: string;
  readonly reference: string;
  readonly expiresAt: string;
  /** What an approver asked to have changed. A changed call is a new hold. */
  readonly requestedChanges?: string;
}

/** The one refusal: the same for every cause, apart from its reference. */
export interface Refusal {
  readonly decision: 'refuse';
  readonly error: 'invalid_token';
  readonly reference: string;
}

/** Nothing may run, and the caller may try again. There is no reference if the store itself failed. */
export interface Unavailable {
  readonly decision: 'unavailable';
  readonly reference?: string;
}

export interface Released extends Allow {
  readonly id: string;
  /** The stored call. Run this, once, and nothing that was sent again. */
  readonly call: {
    readonly capability: string;
    readonly arguments: JsonObject;
    /** The same arguments, exactly as they were sent. */
    readonly argumentsText: string;
    readonly recipient: string;
    readonly principal: Principal;
  };
}

export interface Closed {
  readonly decision: 'closed';
  readonly state: InstanceState;
  readonly outcome?: Outcome;
  /** What its client kept with the outcome. */
  readonly result?: string;
  readonly reference: string;
}

export type Answer = Allow | Hold | Refusal | Unavailable;
export type ReleaseAnswer = Released | Hold | Closed | Refusal | Unavailable;

/** The result of a disposition, an outcome or a settlement. It is for approvers, clients and operators, never agents. */
export type Recorded =
  | { readonly recorded: true; readonly state: InstanceState; readonly outcome?: Outcome; readonly reference: string }
  | { readonly recorded: false; readonly reason: Reason; readonly reference?: string };

export function notAllowed(decision: 'refuse' | 'unavailable', reference: string): Refusal | Unavailable {
  return decision === 'refuse' ? { decision, error: 'invalid_token', reference } : { decision, reference };
}

export function saysRefuse(answer: unknown): answer is Refusal {
  return (answer as Partial<Refusal> | undefined)?.decision === 'refuse';
}
