// The per-action vocabulary of agent-delegation, which tokens and an action's `unattended` list share.
import { Decimal, parseDecimal } from '../../encoding/decimal.js';
import { isScalar, isStrings, type JsonObject, sameJson, type Scalar } from '../../encoding/json.js';
import { fail } from '../fault.js';
import type { Work } from '../limits.js';
import type { FieldValue } from './fields.js';

export type Bound =
  | { readonly type: 'max' | 'min'; readonly limit: number }
  | { readonly type: 'one_of' | 'not_one_of'; readonly members: ReadonlySet<Scalar> }
  | { readonly type: 'prefix'; readonly prefix: string }
  | { readonly type: 'rank'; readonly rank: number; readonly order: string[] };

function malformed(type: string, expected: string): never {
  return fail('malformed', `a "${type}" constraint needs ${expected}`, { rule: 'process-every-entry' });
}

/** Reads the member `type` of a constraint, or returns nothing if that is not in this vocabulary. */
export function parseBound(type: string, constraint: JsonObject): Bound | undefined {
  const value = constraint[type];
  switch (type) {
    case 'max':
    case 'min':
      return typeof value === 'number' ? { type, limit: value } : malformed(type, 'a number that a double holds');
    case 'one_of':
    case 'not_one_of':
      if (Array.isArray(value) && value.every(isScalar)) return { type, members: new Set(value) };
      return malformed(type, 'a list of strings, numbers, booleans or null');
    case 'prefix':
      return typeof value === 'string' ? { type, prefix: value } : malformed(type, 'a string');
    case 'rank': {
      const { order } = constraint;
      if (!isStrings(order) || order.length < 2 || new Set(order).size < order.length) {
        malformed(type, 'an "order" of two or more distinct strings');
      }
      const rank = order.indexOf(value as string);
      return rank >= 0 ? { type, rank, order } : malformed(type, 'a rank that is in its "order"');
    }
  }
  return undefined;
}

/** Nothing is coerced: a value of another type fails, for `not_one_of` too. */
export function satisfies(bound: Bound, value: FieldValue, work?: Work): boolean {
  work?.spend();
  switch (bound.type) {
    case 'max':
      return value instanceof Decimal ? value.lte(bound.limit) : typeof value === 'number' && value <= bound.limit;
    case 'min':
      return value instanceof Decimal ? value.gte(bound.limit) : typeof value === 'number' && value >= bound.limit;
    case 'one_of':
      return isListed(bound.members, value, work) === true;
    case 'not_one_of':
      // A tool reads null as "use your default", and the default may be the excluded value.
      return value !== null && isListed(bound.members, value, work) === false;
    case 'prefix':
      return typeof value === 'string' && value.startsWith(bound.prefix);
    case 'rank':
      work?.spend(bound.rank);
      return typeof value === 'string' && bound.order.lastIndexOf(value, bound.rank) >= 0;
  }
}

function isListed(members: ReadonlySet<Scalar>, value: FieldValue, work: Work | undefined): boolean | undefined {
  if (!(value instanceof Decimal)) return isScalar(value) ? members.has(value) : undefined;
  work?.spend(members.size);
  // By value, or "12.5" would slip past an exclusion of "12.50".
  return [...members].some((member) =>
    typeof member === 'number' ? value.eq(member) : parseDecimal(member)?.eq(value),
  );
}

export function isSubset<T>(smaller: ReadonlySet<T>, larger: ReadonlySet<T>, work: Work): boolean {
  if (smaller.size > larger.size) return false;
  work.spend(smaller.size);
  for (const member of smaller) if (!larger.has(member)) return false;
  return true;
}

/** Whether `child` allows no more than `parent`. One type never stands in for another. */
export function isWithin(child: Bound, parent: Bound, work: Work): boolean {
  switch (parent.type) {
    case 'max':
      return child.type === 'max' && child.limit <= parent.limit;
    case 'min':
      return child.type === 'min' && child.limit >= parent.limit;
    case 'one_of':
      return child.type === 'one_of' && isSubset(child.members, parent.members, work);
    case 'not_one_of':
      return child.type === 'not_one_of' && isSubset(parent.members, child.members, work);
    case 'prefix':
      return child.type === 'prefix' && child.prefix.startsWith(parent.prefix);
    case 'rank':
      return child.type === 'rank' && child.rank <= parent.rank && sameJson(child.order, parent.order);
  }
}
