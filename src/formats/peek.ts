// Reading tokens without verifying them, for those who issue, present or show them. No decision rests on this.
import { attempt, eachHop, type Fault } from '../core/fault.js';
import { DEFAULT_LIMITS } from '../core/limits.js';
import type { AnyFormat, Hop } from '../core/path.js';
import type { OAuthEntryType } from '../core/rules/process-every-entry.js';
import { decodeJws, type Jws } from './jws.js';

export function peekJws(token: string): Jws | Fault {
  return attempt(() => decodeJws(token, DEFAULT_LIMITS.jsonDepth));
}

/** Decodes a path as a verifier with the default limits would, and throws the first fault. */
export function decodeHops(format: AnyFormat, tokens: readonly string[], types: readonly OAuthEntryType[]): Hop[] {
  const entryTypes = new Map(types.map((type) => [type.type, type]));
  const context = { limits: DEFAULT_LIMITS, entryTypes, domains: new Map() };
  const hops: Hop[] = [];
  eachHop(0, tokens.length, (index) => hops.push(format.decode(tokens[index] as string, { ...context, index }) as Hop));
  return hops;
}
