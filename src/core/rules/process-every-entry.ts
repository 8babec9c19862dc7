// "A verifier MUST process every authorization_details entry presented or refuse the token."
import { isObject, type Json, type JsonObject, strayMember } from '../../encoding/json.js';
import { quote } from '../../encoding/text.js';
import { eachHop, fail } from '../fault.js';
import type { Call } from '../inputs/call.js';
import type { Limits, Work } from '../limits.js';
import type { Hop } from '../path.js';

/**
 * - `permits`: the entry covers the call's action, and allows this call.
 * - `denies`: it covers the action, and does not allow this call. Another entry still may.
 * - `forbids`: nothing else in the token may allow this call.
 * - `silent`: it is about something else.
 */
export type Ruling = 'permits' | 'denies' | 'forbids' | 'silent';

/** One type of `authorization_details` entry. */
export interface EntryType<Terms = unknown> {
  readonly type: string;
  /** Every member that `parse` understands, besides `type`. Any other refuses the token. */
  readonly members: readonly string[];
  /** Throws to refuse the token. Its result is remembered, so it must depend on the entry alone. */
  parse(entry: JsonObject, limits: Limits): Terms;
  /** Names a part of the entry that is well formed, but that we cannot evaluate. */
  unevaluable?(terms: Terms): string | undefined;
}

/** An entry type that an `oauth` token may carry. */
export interface OAuthEntryType<Terms = unknown> extends EntryType<Terms> {
  judge(terms: Terms, call: Call, work: Work): Ruling;
}

export type EntryTypes = ReadonlyMap<string, OAuthEntryType>;

export interface Entry<Terms = unknown, Type = EntryType<Terms>> {
  readonly type: Type;
  readonly json: JsonObject;
  readonly terms: Terms;
}

export function refuseEntry(message: string): never {
  return fail('malformed', message, { rule: 'process-every-entry' });
}

/** Reads every entry of a token, or refuses it. Nothing is skipped, whether or not it bears on the call. */
export function processEveryEntry<Type extends EntryType>(
  details: Json | undefined,
  typeOf: (name: string) => Type | undefined,
  limits: Limits,
): Entry<unknown, Type>[] {
  if (!Array.isArray(details)) refuseEntry('"authorization_details" is not a list');
  return details.map((json) => {
    if (!isObject(json) || typeof json.type !== 'string') refuseEntry('an entry has no type');
    const type = typeOf(json.type) ?? refuseEntry(`an entry is of type ${quote(json.type)}, which we cannot evaluate`);
    const stray = strayMember(json, ['type', ...type.members]);
    if (stray !== undefined) refuseEntry(`an entry has the member ${quote(stray)}, which we cannot evaluate`);
    try {
      return { type, json, terms: type.parse(json, limits) };
    } catch (error) {
      // A fault is no `Error`, so it keeps its own code.
      if (!(error instanceof Error)) throw error;
      return refuseEntry(`a ${quote(type.type)} entry is refused: ${quote(error.message)}`);
    }
  });
}

/** For formats whose tokens carry exactly one entry, of one type. */
export function processOnlyEntry<Terms>(
  details: Json | undefined,
  type: EntryType<Terms>,
  limits: Limits,
): Entry<Terms> {
  const entries = processEveryEntry(details, (name) => (name === type.type ? type : undefined), limits);
  if (entries.length !== 1) refuseEntry(`the token needs exactly one "${type.type}" entry`);
  return entries[0] as Entry<Terms>;
}

/** A format may carry a constraint that it does not know down a chain. No call is allowed under one. */
export function checkEvaluable(hops: readonly Hop[]): void {
  eachHop(0, hops.length, (index) => {
    for (const { type, terms } of (hops[index] as Hop).entries) {
      const part = type.unevaluable?.(terms);
      if (part !== undefined) fail('unknown_constraint', `the token has ${part}, which we cannot evaluate`);
    }
  });
}
