// The model's two constraint languages. For each type: its shape, what passes it, and what a child may have instead.
import { canonical, distinct, exact, follow, hasOnly, isName, isObject, isScalar, own, steps } from './bytes.js';
import { must } from './verdict.js';

const isNumber = (value) => typeof value === 'number';
const isString = (value) => typeof value === 'string';
const isScalars = (list) => Array.isArray(list) && list.every(isScalar);
const listed = (list, value) => list.some((item) => canonical(item) === canonical(value));
const subset = (some, all) => some.every((item) => listed(all, item));

// ---- agent_delegation entries and `unattended`. Numbers reach these tests as exact BigInts.

const isAmount = (value) => typeof value === 'bigint';
const among = (list, value) => list.some((item) => (isNumber(item) ? exact(item) : item) === value);
const bound = (passes) => ({
  shape: isNumber,
  passes: (v, b) => isAmount(v) && passes(v, exact(b)),
  within: (c, p) => c <= p,
});
const DELEGATION = {
  max: bound((v, max) => v <= max),
  min: { ...bound((v, min) => v >= min), within: (c, p) => c >= p },
  max_lifetime: bound((v, max) => v >= 0n && v <= max),
  max_subtree: bound((v, max) => v >= 0n && v <= max),
  one_of: { shape: isScalars, passes: (v, list) => among(list, v), within: subset },
  not_one_of: {
    shape: isScalars,
    passes: (v, list) => typeof v !== 'object' && !among(list, v),
    within: (c, p) => subset(p, c),
  },
  prefix: {
    shape: isString,
    passes: (v, prefix) => isString(v) && v.startsWith(prefix),
    within: (c, p) => c.startsWith(p),
  },
  rank: {
    shape: (rank, { order }) =>
      Array.isArray(order) && order.length > 1 && order.every(isString) && distinct(order) && order.includes(rank),
    passes: (v, rank, { order }) => order.includes(v) && order.indexOf(v) <= order.indexOf(rank),
    within: (c, p, { order }, parent) =>
      canonical(order) === canonical(parent.order) && order.indexOf(c) <= order.indexOf(p),
  },
};
const UNATTENDED = {
  ...DELEGATION,
  pathUnder: {
    passes: (v, folder) =>
      isString(v) &&
      v.startsWith(`${folder}/`) &&
      /[^/.]/.test(v.slice(folder.length)) &&
      !/\\|\0|\/\.\.(\/|$)/.test(v),
  },
  each: { passes: (v, conditions) => Array.isArray(v) && v.every((item) => meets(conditions, item)) },
  anyOf: { passes: (v, options, _, action) => options.some((conditions) => meets(conditions, v, action)) },
};
const typeOf = (constraint) => Object.keys(constraint).find((name) => name !== 'key' && name !== 'order');
const FIELD_TYPES = {
  string: isString,
  number: isNumber,
  integer: Number.isInteger,
  boolean: (v) => typeof v === 'boolean',
  'decimal-string': (v) => isString(v) && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(v),
};

export const placeOf = (key, action) => (own(action?.fields, key)?.at ? steps(action.fields[key].at) : [key]);
export const hasCaseTwin = (value, [step, ...rest]) =>
  step !== undefined &&
  isObject(value) &&
  (Object.keys(value).some((name) => name !== step && name.toLowerCase() === step.toLowerCase()) ||
    hasCaseTwin(own(value, step), rest));

/** What a key names. A field that is absent, or not of its pinned type, is undefined and meets nothing. */
function field(key, from, action) {
  const value = key === undefined ? from : follow(from, placeOf(key, action));
  const type = own(action?.fields, key)?.type;
  if (type && !FIELD_TYPES[type](value)) return undefined;
  return isNumber(value) || type === 'decimal-string' ? exact(value) : value;
}

export const meets = (conditions, from, action) =>
  [conditions].flat().every((condition) => {
    const [type, value] = [typeOf(condition), field(condition.key, from, action)];
    return (
      value !== undefined &&
      UNATTENDED[type].passes(value, condition[type], condition, condition.key ? undefined : action)
    );
  });

const DOTTED = /^[a-z][a-z0-9_-]*(\.[a-z][a-z0-9_-]*)*\.([a-z][a-z0-9_-]*|\*)$/;
const isScope = (scope) => isString(scope) && (DOTTED.test(scope) || /^[!#-)+-[\]-~]+$/.test(scope));
export const covers = (held, wanted) =>
  held === wanted || (held.endsWith('.*') && DOTTED.test(wanted) && wanted.startsWith(held.slice(0, -1)));

export function isDelegationEntry(entry) {
  if (!hasOnly(entry, ['type', 'scopes', 'constraints']) || entry.type !== 'agent_delegation') return false;
  const { scopes, constraints = [] } = entry;
  const wellFormed = (c, type = typeOf(c)) =>
    isName(c.key) &&
    hasOnly(c, type === 'rank' ? ['key', type, 'order'] : ['key', type]) &&
    type !== undefined &&
    (own(DELEGATION, type)?.shape(c[type], c) ?? true);
  return (
    Array.isArray(scopes) &&
    scopes.every(isScope) &&
    constraints.every((c) => wellFormed(c)) &&
    distinct(constraints.map((c) => `${typeOf(c)} ${c.key}`))
  );
}

/** A constraint of an unknown type is well formed, and refuses its token. */
export const isEvaluable = ({ constraints = [] }) => constraints.every((c) => own(DELEGATION, typeOf(c)));

export const entryWithin = (child, parent) =>
  child.scopes.every((scope) => parent.scopes.some((held) => covers(held, scope))) &&
  (parent.constraints ?? []).every((p) => {
    const type = typeOf(p);
    return child.constraints?.some(
      (c) => c.key === p.key && type in c && DELEGATION[type].within(c[type], p[type], c, p),
    );
  });

export function entryPermits({ constraints = [] }, { call, action }) {
  must(!constraints.some(({ key }) => hasCaseTwin(call.arguments, placeOf(key, action))));
  return meets(constraints, call.arguments, action);
}

export const budgetsOf = ({ constraints = [] }, token, { call, action }) =>
  constraints
    .filter((c) => typeOf(c).startsWith('max_'))
    .map((c) => ({
      token,
      key: c.key,
      type: typeOf(c),
      bound: exact(c[typeOf(c)]),
      amount: field(c.key, call.arguments, action),
    }));

// ---- aat. A pair of types that `allows` does not name is no narrowing.

const isList =
  (member, least = 0) =>
  (c) =>
    Array.isArray(c[member]) && c[member].length >= least;
const hasClauses = (c) => isList('constraints', 1)(c) && c.constraints.every((clause) => isConstraint(clause));
const exactOf = (c, p) => passes(p, c.value);
const sideWithin = (c, p, side, sign) =>
  p[side] === undefined ||
  sign * c[side] < sign * p[side] ||
  (c[side] === p[side] && (p[`${side}_inclusive`] !== false || c[`${side}_inclusive`] === false));
const isSide = (c, side, flag = c[`${side}_inclusive`]) =>
  side in c ? isNumber(c[side]) && [undefined, true, false].includes(flag) : flag === undefined;
const AAT = {
  wildcard: { members: [], shape: () => true, passes: () => true },
  exact: {
    members: ['value'],
    shape: (c) => 'value' in c && isScalar(c.value),
    passes: (c, v) => v === c.value,
    allows: { exact: exactOf },
  },
  range: {
    members: ['min', 'max', 'min_inclusive', 'max_inclusive'],
    shape: (c) => isSide(c, 'min') && isSide(c, 'max') && !(c.min > c.max),
    passes: (c, v) => isNumber(v) && AAT.range.allows.range({ min: v, max: v }, c),
    allows: { exact: exactOf, range: (c, p) => sideWithin(c, p, 'min', -1) && sideWithin(c, p, 'max', 1) },
  },
  one_of: {
    members: ['values'],
    shape: isList('values', 1),
    passes: (c, v) => listed(c.values, v),
    allows: { exact: exactOf, one_of: (c, p) => subset(c.values, p.values) },
  },
  not_one_of: {
    members: ['excluded'],
    shape: isList('excluded'),
    passes: (c, v) => !listed(c.excluded, v),
    allows: { not_one_of: (c, p) => subset(p.excluded, c.excluded) },
  },
  contains: {
    members: ['required'],
    shape: isList('required'),
    passes: (c, v) => Array.isArray(v) && subset(c.required, v),
    allows: { contains: (c, p) => subset(p.required, c.required) },
  },
  subset: {
    members: ['allowed'],
    shape: isList('allowed'),
    passes: (c, v) => Array.isArray(v) && subset(v, c.allowed),
    allows: { subset: (c, p) => subset(c.allowed, p.allowed) },
  },
  all: {
    members: ['constraints'],
    shape: hasClauses,
    passes: (c, v) => c.constraints.every((clause) => passes(clause, v)),
    allows: { all: (c, p) => p.constraints.every((above) => c.constraints.some((below) => allows(above, below))) },
  },
  any: {
    members: ['constraints'],
    shape: hasClauses,
    passes: (c, v) => c.constraints.some((clause) => passes(clause, v)),
    allows: { any: (c, p) => c.constraints.every((below) => p.constraints.some((above) => allows(above, below))) },
  },
};
const passes = (c, value) => AAT[c.constraint_type].passes(c, value);
const allows = (p, c) => p.constraint_type === 'wildcard' || AAT[p.constraint_type].allows[c.constraint_type]?.(c, p);
function isConstraint(c, more = []) {
  const type = own(AAT, c?.constraint_type);
  return (
    type &&
    hasOnly(c, ['constraint_type', ...type.members, ...more]) &&
    [undefined, true, false].includes(c.optional) &&
    type.shape(c)
  );
}

const isArgument = ([name, c]) =>
  name === '*' ? isConstraint(c) && c.constraint_type === 'wildcard' : isConstraint(c, ['optional']);
export const isAatEntry = (entry) =>
  hasOnly(entry, ['type', 'tools']) &&
  entry.type === 'attenuating_agent_token' &&
  isObject(entry.tools) &&
  Object.values(entry.tools).every((map) => isObject(map) && Object.entries(map).every(isArgument));

const isOpen = (map) => '*' in map || Object.keys(map).length === 0;
const named = (map) => Object.entries(map).filter(([name]) => name !== '*');

export const toolsWithin = (children, parents) =>
  Object.entries(children).every(([tool, child]) => {
    const parent = own(parents, tool);
    return (
      parent &&
      (isOpen(parent) || (!isOpen(child) && named(child).every(([name]) => own(parent, name)))) &&
      named(parent).every(([name, p]) =>
        own(child, name)
          ? allows(p, child[name]) && (p.optional || !child[name].optional)
          : p.optional && !isOpen(child),
      )
    );
  });

export const toolPermits = (map, args) =>
  map &&
  (isOpen(map) || Object.keys(args).every((name) => own(map, name))) &&
  named(map).every(
    ([name, c]) => !hasCaseTwin(args, [name]) && (Object.hasOwn(args, name) ? passes(c, args[name]) : c.optional),
  );
