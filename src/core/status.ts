// Token Status Lists, as the core sees them: fetched and verified elsewhere, and judged here.
import { quote } from '../encoding/text.js';
import { formatInstant, type Instant } from '../encoding/time.js';
import { eachHop, fail } from './fault.js';
import type { StatusSource } from './policy.js';
import type { State } from './state.js';

export interface StatusReference {
  readonly uri: string;
  readonly index: number;
}

export interface StatusList {
  readonly bits: number;
  readonly bytes: Uint8Array;
  readonly issuedAt: Instant;
  readonly usableUntil: Instant;
}

/** Whether every token that `before` marks is still marked. */
export function keepsStatuses({ bits, bytes }: StatusList, before: StatusList): boolean {
  return bits === before.bits && before.bytes.every((byte, index) => (byte & ~(bytes[index] ?? 0)) === 0);
}

/** By hop. */
type Statuses = readonly (StatusReference | undefined)[];

/** The list for each hop that refers to one. */
export function requireStatusLists(
  statuses: Statuses,
  configured: ReadonlyMap<string, StatusSource>,
  instant: Instant,
  state: State,
): (StatusList | undefined)[] {
  // A URI that is not configured is permanent, so it outranks a list that is only missing.
  const sources = statuses.map((status, hop) => {
    if (!status) return undefined;
    const source = configured.get(status.uri);
    return source ?? fail('status_unknown', `the status list ${quote(status.uri)} is not configured`, { hop });
  });
  return sources.map((source, hop) => {
    if (!source) return undefined;
    const list = state.statusList(source);
    if (typeof list !== 'string' && instant < list.usableUntil) return list;
    const cause = typeof list === 'string' ? list : `it went stale at ${formatInstant(list.usableUntil)}`;
    return fail('status_unavailable', `the status list ${quote(source.uri)} cannot be used: ${cause}`, { hop });
  });
}

export function checkStatus(statuses: Statuses, lists: readonly (StatusList | undefined)[]): void {
  eachHop(0, statuses.length, (hop) => {
    const status = statuses[hop];
    if (!status) return;
    const list = lists[hop] as StatusList;
    const offset = status.index * list.bits;
    const byte = list.bytes[Math.floor(offset / 8)] ?? fail('status_unknown', 'the status index is past the list');
    const value = (byte >> (offset % 8)) & (2 ** list.bits - 1);
    if (value === 1 || value === 2)
      fail('revoked', `its status list marks the token ${value === 1 ? 'invalid' : 'suspended'}`);
    if (value !== 0) fail('status_unknown', `the token's status is ${value}, which we do not know`);
  });
}
