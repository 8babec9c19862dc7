// What minting, delegating and proving share.
import { randomUUID } from 'node:crypto';
import { InputError } from '../config/input-error.js';
import { Fault } from '../core/fault.js';
import { DEFAULT_LIMITS } from '../core/limits.js';
import type { AnyFormat, Hop } from '../core/path.js';
import type { OAuthEntryType } from '../core/rules/process-every-entry.js';
import type { JsonObject } from '../encoding/json.js';
import { canonicalJson } from '../encoding/json-writer.js';
import { quote } from '../encoding/text.js';
import { BUILT_IN_FORMATS } from '../formats/index.js';
import { decodeHops } from '../formats/peek.js';
import { checkPresented, type PresentedPath } from '../formats/presented-path.js';
import { checkRole, importPublicHalf, type Jwk, type Signer } from './keys.js';

export interface TokenOptions {
  /** The private key that signs. */
  readonly key: Jwk;
  /** agent-delegation and oauth. */
  readonly scopes?: readonly string[] | undefined;
  /** agent-delegation and oauth: for example `{ key: 'amount', max: 100 }`. */
  readonly constraints?: readonly JsonObject[] | undefined;
  /** aat: for each tool, its constraints by argument. */
  readonly tools?: JsonObject | undefined;
  readonly lifetimeSeconds?: number | undefined;
  /** How many more times the token may be delegated. */
  readonly delegations?: number | undefined;
  readonly id?: string | undefined;
  readonly status?: { readonly uri: string; readonly index: number } | undefined;
  /** Further claims, such as the ones in which a domain expects the principal. */
  readonly claims?: JsonObject | undefined;
  readonly now?: Date | undefined;
}

export function signJws(signer: Signer, header: object, claims: object): string {
  const encode = (part: object): string => Buffer.from(canonicalJson(part)).toString('base64url');
  const input = `${encode({ alg: signer.publicKey.algorithm, ...header })}.${encode(claims)}`;
  return `${input}.${signer.sign(Buffer.from(input)).toString('base64url')}`;
}

export function secondsAt(now = new Date()): number {
  return Math.floor(now.getTime() / 1000);
}

export function formatNamed(name: string): AnyFormat {
  const format = BUILT_IN_FORMATS.get(name);
  if (!format) throw new InputError(`${quote(name)} is none of ${[...BUILT_IN_FORMATS.keys()].join(', ')}`);
  return format;
}

/** Dropping an option that the format cannot express would give more authority than was asked for. */
export function checkFits(format: string, { scopes, constraints, tools }: TokenOptions, { publicKey }: Signer): void {
  if (format === 'aat' && (scopes ?? constraints))
    throw new InputError('an aat token has tools, and no scopes or constraints');
  if (format !== 'aat' && tools) throw new InputError(`an ${format} token has scopes and constraints, and no tools`);
  if (format !== 'oauth' && publicKey.algorithm === 'RS256') throw new InputError('RS256 signs oauth tokens only');
}

export function commonClaims(format: string, holder: Jwk | undefined, { id, status }: TokenOptions): object {
  if (holder) checkRole(holder, 'agent', 'a token is held by');
  const key = holder && importPublicHalf(holder);
  const jwk = key?.algorithm === 'PS256' ? { ...key.jwk, alg: key.algorithm } : key?.jwk;
  if (format !== 'oauth' && key?.algorithm === 'RS256') throw new InputError('an RS256 key holds oauth tokens only');
  return {
    jti: id ?? randomUUID(),
    cnf: key && (format === 'aat' ? { jwk } : { jkt: key.thumbprint }),
    status: status && { status_list: { idx: status.index, uri: status.uri } },
  };
}

/** A public key carries no role, so this is the one role key that we can recognise in a holder. */
export function checkHolderIsNot(issuer: Signer, holder: Jwk | undefined): void {
  if (holder && importPublicHalf(holder).thumbprint === issuer.publicKey.thumbprint)
    throw new InputError("the issuer's key cannot hold a token: give the agent a key of its own");
}

/** Reads tokens as a verifier would, so that we never hand out what it must refuse for its form. */
export function decodePath(path: PresentedPath, entryTypes: readonly OAuthEntryType[] = []): Hop[] {
  const { format: name, tokens } = checkPresented(path, DEFAULT_LIMITS);
  return decodeHops(formatNamed(name), tokens, entryTypes);
}

/** To whoever issues, a fault is an error in their own input. */
export function issuing<T>(refusal: string, issue: () => T): T {
  try {
    return issue();
  } catch (error) {
    throw error instanceof Fault ? new InputError(`${refusal}: ${error.message}`) : error;
  }
}
