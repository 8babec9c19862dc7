// Who signed an approver's word: a key from the configuration, or an enrolled passkey.
import * as z from 'zod';
import { checkDisposition, type Disposition, type Signed } from '../core/approvals/approvers.js';
import type { Frozen } from '../core/approvals/frozen-call.js';
import { attempt, fail, Fault, onlyFaults } from '../core/fault.js';
import type { Policy } from '../core/policy.js';
import { isObject, type JsonObject, strayMember } from '../encoding/json.js';
import { JsonError, jsonText } from '../encoding/json-parser.js';
import { DISPOSITION_CLAIMS, dispositionIn, verifyDisposition } from '../formats/approver-token.js';
import { textClaim, timeClaim } from '../formats/claims.js';
import { proofId } from '../formats/proof.js';
import { type Passkey, readPasskey } from '../store/passkeys.js';
import type { Db } from '../store/tables.js';
import type { Assertion, Said } from './statement.js';
import { verifyAssertion } from './webauthn.js';

const encoded = z.base64url().max(8192);
export const assertionShape = z.strictObject({
  statement: z.string().max(16_384),
  passkey: encoded,
  authenticatorData: encoded,
  clientDataJSON: encoded,
  signature: encoded,
}) satisfies z.ZodType<Assertion>;

export interface Asserted extends Signed {
  readonly claims: JsonObject;
  readonly origin: string;
  /** With its new counter. */
  readonly passkey: Passkey;
}

const CLAIMS = { 'warranto-sign-in': [], 'warranto-disposition': DISPOSITION_CLAIMS };

function objectIn(text: string): JsonObject {
  const { parsed } = jsonText(text);
  return parsed instanceof JsonError || !isObject(parsed.value)
    ? fail('malformed', 'it is not a JSON object')
    : parsed.value;
}

/** A passkey has the entitlements of its identity. A stored word is judged as of the audit record `asOf`. */
export async function verifyAsserted(
  db: Db,
  assertion: Assertion,
  typ: Said['typ'],
  policy: Policy,
  asOf?: number,
): Promise<Asserted> {
  const claims = objectIn(assertion.statement);
  if (claims.typ !== typ) fail('malformed', `"typ" is not ${typ}`);
  if (strayMember(claims, ['typ', 'origin', 'iat', 'jti', ...CLAIMS[typ]]) !== undefined)
    fail('malformed', 'it has a claim that we do not know');
  const passkey =
    (await readPasskey(db, assertion.passkey)) ?? fail('signature_invalid', 'this passkey is not enrolled here');
  const origin = textClaim(claims, 'origin');
  const counter = await verifyAssertion(assertion, asOf === undefined ? passkey : { ...passkey, counter: 0 }, origin);
  if (passkey.removedSeq !== null && passkey.removedSeq <= (asOf ?? Infinity))
    fail('signature_invalid', 'this passkey has been removed');
  const { identity } = passkey;
  const entries = entriesOf(identity, policy, asOf !== undefined);
  return {
    identity,
    entries,
    signer: passkey.id,
    id: proofId(claims),
    issuedAt: timeClaim(claims, 'iat'),
    claims,
    origin,
    passkey: { ...passkey, counter },
  };
}

export function entriesOf(identity: string, { approvers }: Policy, isStored = false): Signed['entries'] {
  return approvers.filter(
    (entry) =>
      entry.identity === identity &&
      entry.passkeys &&
      (entry.state === 'active' || (isStored && entry.state === 'retired')),
  );
}

/** A stored word is a passkey's assertion, as JSON, or else a key's JWS. */
export function isByPasskey(signed: string): boolean {
  return signed.startsWith('{');
}

function assertionIn(signed: string): Assertion {
  return assertionShape.safeParse(objectIn(signed)).data ?? fail('malformed', 'it is not an assertion');
}

export async function storedDisposition(
  db: Db,
  signed: string,
  policy: Policy,
  asOf: number,
): Promise<Disposition | Fault> {
  if (!isByPasskey(signed)) return attempt(() => verifyDisposition(signed, policy, true));
  const assertion = attempt(() => assertionIn(signed));
  if (assertion instanceof Fault) return assertion;
  return verifyAsserted(db, assertion, 'warranto-disposition', policy, asOf).then(dispositionIn).catch(onlyFaults);
}

/** Who approved, if the approval still verifies: a row that says "approved" is not enough, nor a removed approver. */
export async function approverOf(
  db: Db,
  approval: string | null | undefined,
  { call, digest }: Frozen,
  policy: Policy,
  asOf = Infinity,
): Promise<string | Fault> {
  const disposition = approval
    ? await storedDisposition(db, approval, policy, asOf)
    : new Fault('approval_invalid', 'there is none');
  const approver = attempt(() => {
    if (disposition instanceof Fault) throw disposition;
    if (disposition.verb !== 'approve') fail('approval_invalid', `it is a ${disposition.verb}`);
    checkDisposition(disposition, call, digest, policy);
    return disposition.identity;
  });
  return approver instanceof Fault
    ? new Fault('approval_invalid', `the approval does not verify: ${approver.message}`)
    : approver;
}
