// Formats and entry types of the user's own, held to their contract. Types cannot do that: TypeScript lets an async
// function, or one that returns false, stand where a check is meant to throw.
import { InputError } from '../config/input-error.js';
import { fail } from '../core/fault.js';
import type { AnyFormat, Format, Hop, LinkRule } from '../core/path.js';
import type { EntryTypes, OAuthEntryType } from '../core/rules/process-every-entry.js';
import { isObject, isStrings } from '../encoding/json.js';
import { quote } from '../encoding/text.js';
import { delegationEntry } from '../formats/agent-delegation/entry.js';
import { BUILT_IN_FORMATS } from '../formats/index.js';

export interface Extensions {
  readonly formats?: readonly AnyFormat[] | undefined;
  readonly entryTypes?: readonly OAuthEntryType[] | undefined;
}

function synchronous<T>(result: T): T {
  if (typeof (result as PromiseLike<unknown> | undefined)?.then !== 'function') return result;
  // Its rejection would otherwise end the process.
  Promise.resolve(result).catch(() => undefined);
  return fail('path_error', 'a plug-in returned a promise, and evaluation is synchronous');
}

function passed(result: unknown): void {
  if ((synchronous(result) ?? true) !== true)
    fail('path_error', "a plug-in's check returned something other than true or nothing");
}

function wellFormed(hop: Hop): Hop {
  const { claims, scopes, actors, audience = [], entries } = hop;
  const holds =
    isObject(claims) && [scopes, actors, audience].every(isStrings) && Array.isArray(entries) && entries.every(Boolean);
  return holds ? hop : fail('path_error', 'a plug-in decoded something that is not a hop');
}

function guardedFormat(format: Format): Format {
  if (!Array.isArray(format.links)) throw new InputError(`the format ${quote(format.name)} has no list of "links"`);
  return {
    name: format.name,
    decode: (token, context) => wellFormed(synchronous(format.decode(token, context))),
    verify: (hop, parent, domain) => passed(format.verify(hop, parent, domain)),
    links: format.links.map((rule: LinkRule<Hop>) => (hop, above, work) => passed(rule(hop, above, work))),
    prove: (leaf, context) => synchronous(format.prove(leaf, context)),
    addresses: (hops, names, proof) => {
      const result: unknown = format.addresses(hops, names, proof);
      if (result instanceof Promise) result.catch(() => undefined);
      return result === true;
    },
    permit: (hops, call, work) => synchronous(format.permit(hops, call, work)),
  };
}

function guardedType(type: OAuthEntryType): OAuthEntryType {
  return {
    type: type.type,
    members: type.members,
    parse: (entry, limits) => synchronous(type.parse(entry, limits)),
    unevaluable: (terms) => synchronous(type.unevaluable?.(terms)),
    judge: (terms, call, work) => synchronous(type.judge(terms, call, work)),
  };
}

function register<T>(taken: Iterable<string>, added: readonly (readonly [string, T])[]): Map<string, T> {
  const names = new Set(taken);
  for (const [name] of added) {
    if (names.has(name)) throw new InputError(`${quote(name)} is registered already`);
    names.add(name);
  }
  return new Map(added);
}

export function formatsWith({ formats = [] }: Extensions): ReadonlyMap<string, AnyFormat> {
  const own = register(
    BUILT_IN_FORMATS.keys(),
    formats.map((format: Format) => [format.name, guardedFormat(format)] as const),
  );
  return new Map([...BUILT_IN_FORMATS, ...own]);
}

export function entryTypesOf({ entryTypes = [] }: Extensions): EntryTypes {
  return register(
    [delegationEntry.type],
    entryTypes.map((type) => [type.type, guardedType(type)] as const),
  );
}
