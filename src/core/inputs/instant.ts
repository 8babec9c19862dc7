// The draft's second input. The evaluating party supplies the instant; nothing here reads a clock or a record for it.
import { type Duration, formatInstant, type Instant, SECOND } from '../../encoding/time.js';
import { eachHop, fail } from '../fault.js';
import type { Hop, Proof } from '../path.js';

/** Authority ends at its end. Skew forgives an issuer whose clock runs ahead, and extends nothing. */
export function checkLifetimes(hops: readonly Hop[], instant: Instant, skew: Duration): void {
  eachHop(0, hops.length, (index) => {
    const { issuedAt, notBefore, expiresAt } = hops[index] as Hop;
    // Each test is of the form that NaN fails, since a registered format may have computed these.
    if (!(instant < expiresAt)) fail('expired', `the token expired at ${formatInstant(expiresAt)}`);
    if (index > 0 && !(expiresAt <= (hops[index - 1] as Hop).expiresAt)) {
      fail('expired', 'the token outlives its parent');
    }
    if (issuedAt !== undefined && !(issuedAt <= instant + skew)) {
      fail('expired', `the token is dated in the future, at ${formatInstant(issuedAt)}`);
    }
    if (notBefore === undefined) return;
    const leeway = issuedAt !== undefined && notBefore <= issuedAt ? skew : 0;
    if (!(notBefore <= instant + leeway)) fail('expired', `the token is not valid before ${formatInstant(notBefore)}`);
  });
}

export function checkProofAge({ issuedAt, window }: Proof, instant: Instant): void {
  if (Math.abs(instant - issuedAt) <= window) return;
  const cause = `the proof is dated ${formatInstant(issuedAt)}, more than ${window / SECOND} s from the instant`;
  fail('holder_binding_failed', cause, { rule: 'instant' });
}
