// Tokens as they read, with no signature checked: for showing and issuing them, and never for judging.
import { attempt, eachHop, type Fault } from '../core/fault.js';
import { DEFAULT_LIMITS } from '../core/limits.js';
import type { AnyFormat, Hop } from '../core/path.js';
import type { OAuthEntryType } from '../core/rules/process-every-entry.js';
import { decodeJws, type Jws } from './jws.js';

export function peekJws(token: string): Jws | Fault {
  return attempt(() => decodeJws(token, DEFAULT_LIMITS.jsonDepth));
}

export function decodeHops(format: AnyFormat, tokens: readonly string[], entryTypes: readonly OAuthEntryType[]): Hop[] {
  const context = {
    limits: DEFAULT_LIMITS,
    entryTypes: new Map(entryTypes.map((type) => [type.type, type])),
    domains: new Map(),
  };
  const hops: Hop[] = [];
  eachHop(0, tokens.length, (index) => hops.push(format.decode(tokens[index] as string, { ...context, index }) as Hop));
  return hops;
}
