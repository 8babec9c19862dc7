// "A verifier MUST compare a candidate call to the frozen call over the material fields declared for the action's
// type, under a canonicalization or mapping profile pinned by the relying party."
import type { ActionType } from '../../caid/action-type.js';
import { compareMapped, mapAction, type Mapped, type MappingProfile } from '../../caid/mapping.js';
import { checkArguments } from '../arguments.js';
import { type Json, sameJson } from '../../encoding/json.js';
import { quote } from '../../encoding/text.js';
import { fail } from '../fault.js';
import { type Call, checkCall, type PresentedCall } from '../inputs/call.js';
import { samePrincipal } from '../inputs/principal.js';
import type { Policy } from '../policy.js';

export interface PinnedProfile {
  readonly pin: string;
  readonly profile: MappingProfile;
}

export interface Mapping {
  readonly type: ActionType;
  readonly own: PinnedProfile;
  readonly representations: ReadonlyMap<string, PinnedProfile>;
}

/** The call that a release says it is for. */
export interface CandidateCall extends PresentedCall {
  /** The name of a representation that the action pins a profile for. Absent, the arguments are the action's own. */
  readonly representation?: string | undefined;
}

/** The values of a call's material fields. Where one is absent there are none, and only identical arguments match. */
export function materialOf({ action, fields }: Call): Json[] | undefined {
  if (action.material === 'all') return undefined;
  const values = action.material.map((name) => fields.read(name));
  return values.every((value) => value !== undefined) ? values : undefined;
}

function mismatch(what: string): never {
  return fail('call_differs', `the candidate call differs from the frozen one in ${what}`);
}

function indeterminate(why: string): never {
  return fail('call_indeterminate', `the candidate call cannot be compared with the frozen one: ${why}`);
}

function compareOwn(stored: Call, candidate: Call): void {
  if (sameJson(stored.arguments, candidate.arguments)) return;
  if (stored.action.material === 'all') mismatch('its arguments');
  const ours = materialOf(stored);
  const theirs = materialOf(candidate);
  if (!ours || !theirs) indeterminate('a material field is absent');
  if (!sameJson(ours, theirs)) mismatch('a material field');
}

function compareRepresentation({ action: { mapping }, arguments: own }: Call, name: string, source: unknown): void {
  const other = mapping?.representations.get(name);
  if (!mapping || !other) indeterminate(`no profile is pinned for the representation ${quote(name)}`);
  // An enforcement point, never the agent, says which representation it read.
  const map = (from: unknown, { pin, profile }: PinnedProfile): Mapped =>
    mapAction({
      source: from,
      profile,
      pin,
      descriptor: profile.source_format,
      nativeVerified: true,
      definitions: [mapping.type],
    });
  const { verdict, reasons } = compareMapped(map(own, mapping.own), map(source, other));
  if (verdict === 'INDETERMINATE') indeterminate(quote(reasons.join(', ')));
  if (verdict !== 'EQUIVALENT_UNDER_PROFILE') mismatch('a material field');
}

/** Only a match returns. A mismatch is a fault, and so is a comparison that cannot be made. */
export function compareCalls(stored: Call, candidate: CandidateCall, policy: Policy): void {
  const { capability, recipient, principal, domain, representation } = candidate;
  if (capability !== stored.capability) mismatch('its capability');
  if (recipient !== stored.recipient) mismatch('its recipient');
  if (principal && !(stored.principal && samePrincipal(principal, stored.principal))) mismatch('its principal');
  if (domain !== undefined && domain !== stored.domain) mismatch('its domain');
  if (representation === undefined) compareOwn(stored, checkCall(candidate, policy));
  else compareRepresentation(stored, representation, checkArguments(candidate.arguments, policy.limits).value);
}
