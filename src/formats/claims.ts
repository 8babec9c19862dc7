// Readers for the JWT claims that several formats share. Each refuses a claim of the wrong shape.
import { fail } from '../core/fault.js';
import type { StatusReference } from '../core/status.js';
import { importPublicKey, KeyError, type PublicKey } from '../crypto/public-key.js';
import { isCount, isName, isObject, isStrings, type Json, type JsonObject } from '../encoding/json.js';
import { fromSeconds, type Instant } from '../encoding/time.js';
import type { Jws } from './jws.js';

/** Reads a claim that may be absent. */
export function optional<T>(
  claims: JsonObject,
  name: string,
  read: (claims: JsonObject, name: string) => T,
): T | undefined {
  return claims[name] === undefined ? undefined : read(claims, name);
}

export function textClaim(claims: JsonObject, name: string): string {
  const value = claims[name];
  return isName(value) ? value : fail('malformed', `"${name}" is not a non-empty string`);
}

export function integerClaim({ claims, spelling }: Jws, name: string): number {
  const value = claims[name];
  if (isCount(value) && !spelling.floats.includes(name)) return value;
  return fail('malformed', `"${name}" is not written as a non-negative integer`);
}

/** RFC 7519 allows a fraction. */
export function timeClaim(claims: JsonObject, name: string): Instant {
  const value = claims[name];
  return typeof value === 'number' ? fromSeconds(value) : fail('malformed', `"${name}" is not a number`);
}

export function audienceClaim({ aud }: JsonObject): readonly string[] {
  if (isName(aud)) return [aud];
  return isStrings(aud) && aud.length > 0 ? aud : fail('malformed', '"aud" is not a string or a list of strings');
}

export function namesAny(audience: readonly string[] | undefined, names: readonly string[]): boolean {
  return audience !== undefined && names.some((name) => audience.includes(name));
}

export function thumbprintClaim({ cnf }: JsonObject): string {
  if (!isObject(cnf) || !isName(cnf.jkt)) fail('malformed', '"cnf" has no "jkt"');
  if (cnf['x5t#S256'] !== undefined) fail('malformed', '"cnf" binds a certificate, which we cannot check');
  return cnf.jkt;
}

export function holderKey(jwk: Json | undefined): PublicKey {
  try {
    return importPublicKey(jwk);
  } catch (error) {
    if (error instanceof KeyError) fail('malformed', `the holder's key is unusable: ${error.message}`);
    throw error;
  }
}

export function statusClaim({ status }: JsonObject): StatusReference | undefined {
  if (status === undefined) return undefined;
  if (!isObject(status)) fail('malformed', '"status" is not an object');
  const list = status.status_list;
  if (list === undefined) fail('status_unknown', '"status" names no mechanism that we know');
  if (!isObject(list) || !isName(list.uri) || !isCount(list.idx)) {
    fail('malformed', '"status_list" needs a "uri" and a non-negative integer "idx"');
  }
  return { uri: list.uri, index: list.idx };
}
