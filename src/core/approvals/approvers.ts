import type { PublicKey } from '../../crypto/public-key.js';
import { quote } from '../../encoding/text.js';
import { fail } from '../fault.js';
import type { Policy } from '../policy.js';
import type { Verb } from '../rules/consumption.js';
import type { Instant } from '../../encoding/time.js';
import type { FrozenCall } from './frozen-call.js';
import type { KeyState } from '../inputs/keys.js';

export interface Approver {
  readonly identity: string;
  /** The approver's own name as a user of the domain, where the configuration gives one. */
  readonly userId: string | undefined;
  /** Without one, the approver signs only with a passkey. */
  readonly key: PublicKey | undefined;
  /** A passkey lives in the store, which is trusted less than the configuration. */
  readonly passkeys: boolean;
  readonly state: KeyState;
  readonly domain: string;
  readonly users: 'any' | ReadonlySet<string>;
  readonly classes: ReadonlySet<string> | undefined;
}

/** Who signed something, and when. One key may stand in several entries of `approvers`. */
export interface Signed {
  readonly identity: string;
  readonly entries: readonly Approver[];
  /** The key's thumbprint, or the passkey's id. */
  readonly signer: string;
  readonly id: string;
  readonly issuedAt: Instant;
}

/** An approver's word on one frozen call, whose signature has been verified. */
export interface Disposition extends Signed {
  readonly verb: Verb;
  readonly instance: string;
  readonly frozenDigest: string;
  readonly note: string | undefined;
}

type Subject = Pick<FrozenCall, 'capability' | 'class' | 'principal'> & { readonly domain: string };

/** The entries that reach a call. If its action has changed class since the hold, they must reach both. */
export function entitled({ entries }: Pick<Signed, 'entries'>, call: Subject, policy: Policy): Approver[] {
  const classes = [call.class, policy.actions.get(call.capability)?.class ?? call.class];
  return entries.filter(
    (entry) =>
      entry.domain === call.domain &&
      (entry.users === 'any' || entry.users.has(call.principal.user)) &&
      classes.every((name) => entry.classes?.has(name) ?? true),
  );
}

export function checkEntitled(signed: Signed, call: Subject, policy: Policy): void {
  if (entitled(signed, call, policy).length === 0)
    fail('not_entitled', `${quote(signed.identity)} may not decide for this domain, user and class`);
}

/** Knowing an instance's id changes nothing. A disposition counts only over the whole frozen call. */
export function checkDisposition(disposition: Disposition, frozen: FrozenCall, digest: string, policy: Policy): void {
  const { identity, instance, frozenDigest, verb } = disposition;
  const call = { ...frozen, domain: frozen.authority.domain };
  checkEntitled(disposition, call, policy);
  if (instance !== frozen.instance || frozenDigest !== digest)
    fail('approval_invalid', 'the disposition was signed over another frozen call');
  if (verb === 'approve' && !mayApprove(identity, call, policy)) {
    const cause = `this action needs someone other than its user to approve it, and ${quote(identity)} is that user`;
    fail('approval_invalid', cause);
  }
}

/** An action can demand someone other than its user. */
export function mayApprove(approver: string, call: Subject, policy: Policy): boolean {
  const isOwn = policy.approvers.some(
    ({ identity, userId, domain }) =>
      identity === approver && domain === call.domain && [identity, userId].includes(call.principal.user),
  );
  return !isOwn || policy.actions.get(call.capability)?.selfApproval === true;
}
