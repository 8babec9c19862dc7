// What an approver signs. Both kinds are our own: a JWS whose `kid` is the thumbprint of the approver's key.
import type { Disposition, Signed } from '../core/approvals/approvers.js';
import { fail } from '../core/fault.js';
import type { Proof } from '../core/path.js';
import type { Policy } from '../core/policy.js';
import { VERBS } from '../core/rules/consumption.js';
import { type JsonObject, strayMember } from '../encoding/json.js';
import { SECOND } from '../encoding/time.js';
import { optional, textClaim, timeClaim } from './claims.js';
import { decodeJws, isSignedBy, OAUTH_ALGORITHMS } from './jws.js';
import { proofId } from './proof.js';

export const DISPOSITION_TYPE = 'warranto-disposition+jwt';
export const READ_TYPE = 'warranto-read+jwt';
export const NOTE_LENGTH = 2000;
/** Wider than an agent's, since a laptop's clock is not the deployment's. */
export const APPROVER_WINDOW = 120 * SECOND;
export const DISPOSITION_CLAIMS = ['verb', 'instance', 'frozen', 'note'];
const TOKEN_BYTES = 32 * 1024;

function open(
  token: string,
  typ: string,
  members: readonly string[],
  policy: Policy,
  isStored = false,
): Signed & { claims: JsonObject } {
  if (token.length > TOKEN_BYTES) fail('limit_exceeded', `it is larger than ${TOKEN_BYTES} bytes`);
  const jws = decodeJws(token, 4);
  const { header, claims } = jws;
  if (header.typ !== typ) fail('malformed', `"typ" is not ${typ}`);
  const entries = policy.approvers.filter(({ key }) => key && key.thumbprint === header.kid);
  const [first] = entries;
  if (!first?.key || !isSignedBy(jws, first.key, OAUTH_ALGORITHMS))
    fail('signature_invalid', "no approver's key signed it");
  const barred = entries.find(({ state }) => state === 'withdrawn' || (state === 'retired' && !isStored));
  if (barred) fail('signature_invalid', `the approver's key is ${barred.state}`);
  if (strayMember(claims, ['iat', 'jti', ...members]) !== undefined)
    fail('malformed', 'it has a claim that we do not know');
  return {
    identity: first.identity,
    entries,
    signer: first.key.thumbprint,
    id: proofId(claims),
    issuedAt: timeClaim(claims, 'iat'),
    claims,
  };
}

export function verifyDisposition(token: string, policy: Policy, isStored = false): Disposition {
  return dispositionIn(open(token, DISPOSITION_TYPE, DISPOSITION_CLAIMS, policy, isStored));
}

export function dispositionIn({ claims, ...signed }: Signed & { claims: JsonObject }): Disposition {
  const verb =
    VERBS.find((known) => known === claims.verb) ?? fail('malformed', `"verb" is none of ${VERBS.join(', ')}`);
  const note = optional(claims, 'note', textClaim);
  if (note && note.length > NOTE_LENGTH) fail('limit_exceeded', `the note is longer than ${NOTE_LENGTH} characters`);
  return { ...signed, verb, instance: textClaim(claims, 'instance'), frozenDigest: textClaim(claims, 'frozen'), note };
}

/** Authenticates one read of `url`. */
export function verifyRead(token: string, policy: Policy): Signed & { url: string } {
  const { claims, ...signed } = open(token, READ_TYPE, ['htu'], policy);
  return { ...signed, url: textClaim(claims, 'htu') };
}

/** Like an agent's proof, what an approver signs is good once, and only while it is fresh. */
export function asProof({ signer, id, issuedAt }: Signed): Proof {
  return { holder: signer, id, issuedAt, window: APPROVER_WINDOW };
}
