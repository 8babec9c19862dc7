// draft-ietf-oauth-status-list: from the JWT that was fetched to the list that the core reads.
import { inflateSync } from 'node:zlib';
import { fail } from '../core/fault.js';
import type { Limits } from '../core/limits.js';
import type { StatusSource } from '../core/policy.js';
import type { StatusList } from '../core/status.js';
import { decodeBase64 } from '../encoding/base64.js';
import { isObject, type Json } from '../encoding/json.js';
import { type Duration, formatInstant, type Instant } from '../encoding/time.js';
import { timeClaim } from './claims.js';
import { decodeJws, OAUTH_ALGORITHMS, verifyJws } from './jws.js';

/** What follows from the token's bytes and the configuration alone. */
export interface SignedStatusList {
  readonly bits: number;
  readonly bytes: Uint8Array;
  readonly issuedAt: Instant;
  readonly notBefore: Instant;
  readonly expiresAt: Instant;
  readonly ttl: Duration;
}

function inflate(lst: Json | undefined, maxOutputLength: number): Uint8Array {
  const packed = typeof lst === 'string' ? decodeBase64(lst, 'base64url') : undefined;
  if (!packed) fail('malformed', '"lst" is not base64url');
  try {
    return inflateSync(packed, { maxOutputLength });
  } catch {
    return fail('malformed', `"lst" is not ZLIB data of at most ${maxOutputLength} bytes`);
  }
}

export function verifyStatusList(token: string, source: StatusSource, limits: Limits): SignedStatusList {
  if (token.length > 2 * limits.statusListBytes) fail('limit_exceeded', 'it is too large');
  const jws = decodeJws(token, limits.jsonDepth);
  const { header, claims } = jws;
  if (header.typ !== 'statuslist+jwt') fail('malformed', '"typ" is not statuslist+jwt');
  verifyJws(jws, source.keys, OAUTH_ALGORITHMS);
  if (claims.iss !== undefined && claims.iss !== source.issuer) fail('malformed', 'it is from another issuer');
  if (claims.sub !== source.uri) fail('malformed', 'it is the list for another URI');
  const { bits, lst } = isObject(claims.status_list) ? claims.status_list : fail('malformed', 'it holds no list');
  if (bits !== 1 && bits !== 2 && bits !== 4 && bits !== 8) fail('malformed', '"bits" is not 1, 2, 4 or 8');
  const issuedAt = timeClaim(claims, 'iat');
  return {
    bits,
    bytes: inflate(lst, limits.statusListBytes),
    issuedAt,
    notBefore: claims.nbf === undefined ? issuedAt : Math.max(issuedAt, timeClaim(claims, 'nbf')),
    // With no end of its own, an old list could be served for ever.
    expiresAt: claims.exp === undefined ? issuedAt + source.maxAge : timeClaim(claims, 'exp'),
    ttl: claims.ttl === undefined ? source.maxAge : Math.min(source.maxAge, timeClaim(claims, 'ttl')),
  };
}

/** A list as it was fetched at `asOf`. */
export function fetchedAt(list: SignedStatusList, asOf: Instant, skew: Duration): StatusList {
  const { bits, bytes, issuedAt, notBefore, expiresAt, ttl } = list;
  if (notBefore > asOf + skew) fail('expired', `it is dated in the future, at ${formatInstant(notBefore)}`);
  return { bits, bytes, issuedAt, usableUntil: Math.min(expiresAt, asOf + ttl) };
}

/** An older list never replaces a newer one, or replaying it would undo a revocation. */
export function newerList(held: StatusList | undefined, fetched: StatusList): StatusList {
  if (!held || fetched.issuedAt > held.issuedAt) return fetched;
  return fetched.issuedAt === held.issuedAt && fetched.usableUntil >= held.usableUntil ? fetched : held;
}
