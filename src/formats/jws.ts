import { isUtf8 } from 'node:buffer';
import { LRUCache } from 'lru-cache';
import { fail, Fault } from '../core/fault.js';
import type { NamedKey } from '../core/inputs/keys.js';
import { type Algorithm, namesAlgorithm, type PublicKey } from '../crypto/public-key.js';
import { decodeBase64 } from '../encoding/base64.js';
import { isObject, type JsonObject } from '../encoding/json.js';
import { JsonError, type Parsed, parseJson } from '../encoding/json-parser.js';
import { detached } from '../encoding/text.js';

/** A compact JWS. It holds no Buffer, since a cached one would pin Node's whole pool. */
export interface Jws {
  readonly token: string;
  /** The header and payload as they came, which is what the signature covers. */
  readonly signingInput: string;
  readonly header: JsonObject;
  readonly claims: JsonObject;
  /** How the claims were written. */
  readonly spelling: Parsed;
  readonly headerSpelling: Parsed;
}

/** The `alg` names that a format accepts. */
export type Algorithms = readonly (Algorithm | 'EdDSA')[];

export const CHAIN_ALGORITHMS: Algorithms = ['Ed25519', 'ES256', 'PS256'];
export const OAUTH_ALGORITHMS: Algorithms = [...CHAIN_ALGORITHMS, 'RS256', 'EdDSA'];

function decodePart(text: string, part: string, maxDepth: number): Parsed {
  const bytes = decodeBase64(text, 'base64url') ?? fail('malformed', `the ${part} is not base64url`);
  if (!isUtf8(bytes)) fail('malformed', `the ${part} is not UTF-8`);
  let parsed;
  try {
    parsed = parseJson(bytes.toString(), maxDepth);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    const { kind, message } = error;
    fail(kind === 'duplicate_member' || kind === 'non_finite' ? kind : 'malformed', `in the ${part}, ${message}`);
  }
  if (!isObject(parsed.value)) fail('malformed', `the ${part} is not a JSON object`);
  return parsed;
}

// An issuer writes the same header on every token, and a holder on every proof.
const headers = new LRUCache<string, Parsed>({ max: 512 });
const LONGEST_KEPT_HEADER = 512;
const LONGEST_HEADER = 64 * 1024;

function decodeHeader(text: string, maxDepth: number): Parsed {
  const known = headers.get(text);
  if (known && known.depth <= maxDepth) return known;
  const header = decodePart(text, 'header', maxDepth);
  Object.freeze(header.value);
  if (text.length <= LONGEST_KEPT_HEADER && header.depth <= 2) headers.set(detached(text), header);
  return header;
}

/** Enough of a JWS to check its signature. */
export type Sealed = Pick<Jws, 'token' | 'signingInput' | 'header'>;

/** Reads a JWS strictly, and repairs nothing. `before` may refuse it before its payload, however large, is read. */
export function decodeJws(token: string, maxDepth: number, before?: (sealed: Sealed) => void): Jws {
  const first = token.indexOf('.');
  const last = token.indexOf('.', first + 1);
  if (last === -1 || token.includes('.', last + 1)) fail('malformed', 'it is not a JWS of three parts');
  if (!decodeBase64(token.slice(last + 1), 'base64url')) fail('malformed', 'the signature is not base64url');
  if (first > LONGEST_HEADER) fail('limit_exceeded', `the header is larger than ${LONGEST_HEADER} bytes`);
  const headerSpelling = decodeHeader(token.slice(0, first), maxDepth);
  const header = headerSpelling.value as JsonObject;
  if (header.crit !== undefined) fail('malformed', 'the header has "crit", and we know no extension');
  const signingInput = token.slice(0, last);
  before?.({ token, signingInput, header });
  const spelling = decodePart(token.slice(first + 1, last), 'payload', maxDepth);
  return { token, signingInput, header, claims: spelling.value as JsonObject, spelling, headerSpelling };
}

export function isSignedBy({ token, signingInput, header }: Sealed, key: PublicKey, algorithms: Algorithms): boolean {
  if (!algorithms.includes(header.alg as Algorithm) || !namesAlgorithm(header.alg, key.algorithm)) return false;
  const signature = Buffer.from(token.slice(signingInput.length + 1), 'base64url');
  return key.verify(Buffer.from(signingInput, 'latin1'), signature);
}

/** `kid` only chooses among trusted keys. A key that the token itself offers is never used. */
export function verifyJws(jws: Jws, keys: readonly NamedKey[], algorithms: Algorithms): void {
  const { alg, kid } = jws.header;
  if (!algorithms.includes(alg as Algorithm)) fail('signature_invalid', `"alg" is none of ${algorithms.join(', ')}`);
  const named = keys.filter((key) => key.kid === kid);
  if ((named.length > 0 ? named : keys).some(({ key }) => isSignedBy(jws, key, algorithms))) return;
  const fault = new Fault('signature_invalid', 'no key that is trusted for this verifies the signature');
  if (named.length === 0) fault.unknownKey = { kid: typeof kid === 'string' ? kid : '' };
  throw fault;
}
