// AAT's constraint types: how each is written, what it lets through, and which children it allows.
import { isSubset } from '../../core/constraints/bounds.js';
import type { Work } from '../../core/limits.js';
import { refuseEntry } from '../../core/rules/process-every-entry.js';
import { isObject, isScalar, type Json, type JsonObject, type Scalar } from '../../encoding/json.js';
import { canonicalJson } from '../../encoding/json-writer.js';
import { quote } from '../../encoding/text.js';
import type { Call } from '../../core/inputs/call.js';

/** One side of a range. A side with no bound is an infinite one. */
interface Edge {
  readonly at: number;
  readonly inclusive: boolean;
}

export type Constraint =
  | { readonly type: 'wildcard' }
  | { readonly type: 'exact'; readonly value: Scalar }
  | { readonly type: 'range'; readonly min: Edge; readonly max: Edge }
  // Values are equal when their canonical texts are.
  | { readonly type: 'one_of' | 'not_one_of' | 'contains' | 'subset'; readonly texts: ReadonlySet<string> }
  | { readonly type: 'all' | 'any'; readonly clauses: readonly Constraint[] };

const MEMBERS = new Map<Json | undefined, readonly string[]>([
  ['wildcard', []],
  ['exact', ['value']],
  ['range', ['min', 'max', 'min_inclusive', 'max_inclusive']],
  ['one_of', ['values']],
  ['not_one_of', ['excluded']],
  ['contains', ['required']],
  ['subset', ['allowed']],
  ['all', ['constraints']],
  ['any', ['constraints']],
]);

function parseEdge(at: Json | undefined, inclusive: Json | undefined, open: number): Edge {
  if (at === undefined && inclusive === undefined) return { at: open, inclusive: true };
  if (typeof at !== 'number') refuseEntry('a bound of a range is not a number');
  if (inclusive !== undefined && typeof inclusive !== 'boolean') refuseEntry('an inclusivity flag is not a boolean');
  return { at, inclusive: inclusive ?? true };
}

function parseList(json: JsonObject, member: string, mayBeEmpty: boolean): Json[] {
  const list = json[member];
  if (Array.isArray(list) && (mayBeEmpty || list.length > 0)) return list;
  return refuseEntry(`"${member}" is not a ${mayBeEmpty ? '' : 'non-empty '}list`);
}

/** `optional` belongs to the argument, so it may stand only at the top. */
export function parseConstraint(json: Json | undefined, depthLeft: number, isTop: boolean): Constraint {
  if (depthLeft === 0) refuseEntry('constraints are nested too deep');
  if (!isObject(json)) refuseEntry('a constraint is not an object');
  const members = MEMBERS.get(json.constraint_type) ?? refuseEntry('a constraint is of a type that we cannot evaluate');
  const type = json.constraint_type as Constraint['type'];
  for (const name of Object.keys(json)) {
    if (name === 'constraint_type' || (name === 'optional' && isTop) || members.includes(name)) continue;
    refuseEntry(`a "${type}" constraint has the member ${quote(name)}, which we cannot evaluate`);
  }
  switch (type) {
    case 'wildcard':
      return { type };
    case 'exact':
      return isScalar(json.value) ? { type, value: json.value } : refuseEntry('"value" is not a scalar');
    case 'range': {
      const min = parseEdge(json.min, json.min_inclusive, -Infinity);
      const max = parseEdge(json.max, json.max_inclusive, Infinity);
      return min.at <= max.at ? { type, min, max } : refuseEntry('a range has its "min" above its "max"');
    }
    case 'all':
    case 'any':
      return {
        type,
        clauses: parseList(json, 'constraints', false).map((clause) => parseConstraint(clause, depthLeft - 1, false)),
      };
    default:
      return { type, texts: new Set(parseList(json, members[0] as string, type !== 'one_of').map(canonicalJson)) };
  }
}

/** A value under test. It is written out at most once, however many clauses look at it. */
export class Operand {
  private written: string | undefined;
  private writtenItems: ReadonlySet<string> | undefined;

  constructor(readonly value: Json) {}

  get text(): string {
    return (this.written ??= canonicalJson(this.value));
  }

  get items(): ReadonlySet<string> | undefined {
    return Array.isArray(this.value) ? (this.writtenItems ??= new Set(this.value.map(canonicalJson))) : undefined;
  }
}

function isAbove(inner: Edge, outer: Edge): boolean {
  return inner.at > outer.at || (inner.at === outer.at && (outer.inclusive || !inner.inclusive));
}

function isBelow(inner: Edge, outer: Edge): boolean {
  return inner.at < outer.at || (inner.at === outer.at && (outer.inclusive || !inner.inclusive));
}

export function passes(constraint: Constraint, operand: Operand, work: Work): boolean {
  work.spend();
  switch (constraint.type) {
    case 'wildcard':
      return true;
    case 'exact':
      return operand.value === constraint.value;
    case 'range': {
      if (typeof operand.value !== 'number') return false;
      const point = { at: operand.value, inclusive: true };
      return isAbove(point, constraint.min) && isBelow(point, constraint.max);
    }
    case 'one_of':
      return constraint.texts.has(operand.text);
    case 'not_one_of':
      return !constraint.texts.has(operand.text);
    case 'contains':
      return operand.items !== undefined && isSubset(constraint.texts, operand.items, work);
    case 'subset':
      return operand.items !== undefined && isSubset(operand.items, constraint.texts, work);
    case 'all':
      return constraint.clauses.every((clause) => passes(clause, operand, work));
    case 'any':
      return constraint.clauses.some((clause) => passes(clause, operand, work));
  }
}

const operands = new WeakMap<Constraint | Call, Map<Json, Operand>>();

/** Many parent clauses may look at one `exact` child, and many paths at one large argument of a call. */
export function operandOf(owner: Constraint | Call, value: Json): Operand {
  const known = operands.getOrInsertComputed(owner, () => new Map<Json, Operand>());
  return known.getOrInsertComputed(value, () => new Operand(value));
}

/** Only the pairs that the draft lists. Any other is refused, even where it is logically narrower. */
export function allows(parent: Constraint, child: Constraint, work: Work): boolean {
  work.spend();
  if (parent.type === 'wildcard') return true;
  if (child.type === 'exact') {
    const { type } = parent;
    return (
      (type === 'exact' || type === 'range' || type === 'one_of') && passes(parent, operandOf(child, child.value), work)
    );
  }
  switch (parent.type) {
    case 'exact':
      return false;
    case 'range':
      return child.type === 'range' && isAbove(child.min, parent.min) && isBelow(child.max, parent.max);
    case 'one_of':
    case 'subset':
      return child.type === parent.type && isSubset(child.texts, parent.texts, work);
    case 'not_one_of':
    case 'contains':
      return child.type === parent.type && isSubset(parent.texts, child.texts, work);
    case 'all':
      return (
        child.type === 'all' &&
        parent.clauses.every((wide) => child.clauses.some((clause) => allows(wide, clause, work)))
      );
    case 'any':
      return (
        child.type === 'any' &&
        child.clauses.every((clause) => parent.clauses.some((wide) => allows(wide, clause, work)))
      );
  }
}
