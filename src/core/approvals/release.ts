// "A verifier MUST be able to verify that the authority under which a call is released is equivalent to the authority
// approved. [...] The release executes the stored call and nothing re-sent."
import { jsonText } from '../../encoding/json-parser.js';
import { authorityDigest } from '../authority.js';
import { type Authorized, decide, type Decision, type Examination, isRefusal, refusal } from '../decide.js';
import { Fault } from '../fault.js';
import type { PresentedCall } from '../inputs/call.js';
import { type InstanceState, isOpen } from '../rules/consumption.js';
import type { ExaminedPath, Inputs } from '../rules/fail-closed-per-path.js';
import type { State } from '../state.js';
import type { FrozenCall } from './frozen-call.js';
import { touchOf } from './marks.js';

/** It names the whole principal and its domain, so no one else's path is valid for it. */
export function storedCall({
  capability,
  arguments: text,
  recipient,
  principal,
  authority,
}: FrozenCall): PresentedCall {
  return { capability, arguments: jsonText(text), recipient, principal, domain: authority.domain };
}

export interface Release {
  readonly frozen: FrozenCall;
  readonly state: InstanceState;
  /** Why the candidate call, if one was sent, is not the frozen one. */
  readonly mismatch: Fault | undefined;
  /** Why the approval, if there is one, does not verify now. */
  readonly unapproved: Fault | undefined;
}

/** `closed` is told only to the caller who could otherwise have released it. */
export type ReleaseDecision = Decision | Authorized<'closed'>;

/** `examination` is of the stored call, so that is what the constraints were checked on. */
export function decideRelease(examination: Examination, release: Release, state: State): ReleaseDecision {
  const { frozen } = release;
  const examined = examination.examined.map((path) => underFrozenAuthority(path, release));
  const made = decide({ inputs: examination.inputs, examined }, state);
  if (isRefusal(made)) return made;

  const { used, verdicts } = made;
  if (release.mismatch) return refusal(release.mismatch, verdicts);
  if (!isOpen(release)) return { ...made, decision: 'closed', debits: [] };
  const { instant, policy } = examination.inputs as Inputs;
  // The approver signed this deadline, whatever a row says.
  if (instant >= frozen.expiresAt)
    return refusal(new Fault('approval_invalid', 'the hold is past its deadline'), verdicts);
  const touch = touchOf(frozen, state, instant, policy);
  if (touch) return refusal(touch, verdicts);
  if (release.state === 'pending') return { ...made, decision: 'hold', debits: [] };
  if (release.unapproved) return refusal(release.unapproved, verdicts);
  return { ...made, decision: 'allow', debits: used.debits };
}

function underFrozenAuthority(examined: ExaminedPath | Fault, release: Release): ExaminedPath | Fault {
  if (examined instanceof Fault) return examined;
  if (authorityDigest(examined.path) !== release.frozen.authorityDigest) {
    return new Fault('authority_differs', 'the path is valid, but is not the authority that the approver was shown');
  }
  // The release itself may have used up the budget, and asking about it afterwards spends none.
  return isOpen(release) ? examined : { ...examined, ways: [[]] };
}
