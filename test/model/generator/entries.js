// Arguments, and entries that mostly admit them. Bounds and values come from the same few, so that they often meet.
export const USUAL = { amount: 50, currency: 'EUR', ref: 'inv-27-1', role: 'edit', tags: ['a', 'b'] };
const ORDER = ['view', 'edit', 'admin', 'owner'];
const ODD = [null, true, {}, [], undefined];
const VALUES = {
  amount: [-1, 0, 0.1, 10, 49.99, 50, 50.01, 60, 60.01, 100, 100.01, 500, '50'],
  currency: ['EUR', 'USD', 'GBP', 'eur', 'XXX', 1],
  ref: ['inv-27-1', 'inv-27-', 'inv-26-1', 'inv', 'x-inv-27-1', ''],
  role: [...ORDER, 'Edit'],
  tags: [['a'], ['b', 'a'], ['a', 'b', 'c'], ['a', 'a', 'b'], ['c'], ['a', 'b', 'd'], 'a'],
};
const NAMES = Object.keys(USUAL);
export const TOOLS = ['pay.send', 'pay.refund', 'crm.read', 'files.delete'];
const PATHS = [
  '/srv/tmp/a',
  '/srv/tmp/a/b',
  '/srv/tmp/..a',
  '/srv/tmp',
  '/srv/tmpx/a',
  '/srv/tmp/../a',
  '/srv/tmp/a\\b',
  'srv/tmp/a',
  7,
];

export function argumentsFor(d, capability, changes = d.pick(0, 0, 0, 0, 0, 1, 1, 2)) {
  const args = { ...USUAL };
  for (let i = 0; i < changes; i++) {
    const name = d.pick('amount', ...NAMES);
    if (d.chance(0.06)) args[d.pick('extra', 'extra', 'Amount', 'REF')] = 1;
    else args[name] = d.pick(...(d.chance(0.85) ? VALUES[name] : ODD));
    if (args[name] === undefined) delete args[name];
  }
  if (capability === 'pay.refund') {
    const odd = ['50.00', '50.000000000000000001', '49.999999999999999999', '100.0', '050', '5e1', '+50', '50.', 50];
    args.body = { amount: d.chance(0.2) ? d.pick(...odd) : String(args.amount) };
  }
  if (capability === 'files.delete')
    args.paths = d.times(d.below(3), () => (d.chance(0.7) ? PATHS[0] : d.pick(...PATHS)));
  return args;
}

const upper = (d) => d.pick(50, 50.01, 60, 60, 100, 100, 500, 500);
const lower = (d) => d.pick(-1, 0, 0.1, 10, 50);
const others = (d) => d.some(['USD', 'GBP', 'XXX', 1, null], 0.4);
const more = (list, extra) => [...new Set([...list, ...extra])];

// For each type: a new constraint that the usual arguments meet, and a step from it towards them.
const DELEGATION = {
  max: ['amount', upper, (d, p) => Math.min(p, upper(d))],
  min: ['amount', lower, (d, p) => Math.max(p, lower(d))],
  max_lifetime: ['amount', upper, (d, p) => Math.min(p, upper(d))],
  max_subtree: ['amount', upper, (d, p) => Math.min(p, upper(d))],
  one_of: ['currency', (d) => ['EUR', ...others(d)], (d, p) => more(p.slice(0, 1), d.some(p))],
  not_one_of: ['currency', others, (d, p) => more(p, others(d))],
  prefix: ['ref', (d) => USUAL.ref.slice(0, d.below(8)), (d, p) => USUAL.ref.slice(0, p.length + d.below(3))],
  rank: ['role', (d) => d.pick(...ORDER.slice(1)), (d, p) => d.pick(p, 'edit')],
};
const typeOf = (constraint) => Object.keys(constraint)[1];
function constraint(d, type) {
  const [key, make] = DELEGATION[type];
  return { key, [type]: make(d), ...(type === 'rank' && { order: ORDER }) };
}

function delegationEntry(d) {
  const scopes = [
    ...d.pick(['pay.*'], ['pay.*'], ['pay.send', 'pay.refund.*']),
    d.pick('crm.*', 'crm.read'),
    'Files.Delete',
  ];
  const constraints = d.some(Object.keys(DELEGATION), 0.25).map((type) => constraint(d, type));
  if (d.chance(0.05))
    constraints.push({ key: 'amount', ...d.pick({ one_of: [10, 50, 100] }, { not_one_of: [60, 100] }) });
  return { type: 'agent_delegation', scopes: d.some(scopes, 0.96), constraints };
}

function narrowDelegation(d, { type, scopes, constraints }) {
  const below = { 'pay.*': ['pay.send', 'pay.refund.card'], 'crm.*': ['crm.read', 'crm.notes.*'] };
  const kept = constraints.map((c) => {
    const [key, , narrow] = DELEGATION[typeOf(c)];
    return key === c.key ? { ...c, [typeOf(c)]: narrow(d, c[typeOf(c)]) } : c;
  });
  const added = d.some(Object.keys(DELEGATION), 0.06).filter((name) => !kept.some((c) => name in c));
  return {
    type,
    scopes: d.some(scopes, 0.97).flatMap((scope) => (below[scope] && d.chance(0.3) ? below[scope] : scope)),
    constraints: d.shuffle([...kept, ...added.map((name) => constraint(d, name))]),
  };
}

function alterDelegation(d, { scopes, constraints }) {
  const at = d.below(constraints.length);
  const old = constraints[at];
  if (!old || d.chance(0.2))
    scopes.push(d.pick('pay.*', 'crm.*', 'pay.send', 'crm.Read', 'crm', 'crmx.read', 'Files.Delete'));
  else if (d.chance(0.25)) constraints.splice(at, 1);
  else if (old.order) Object.assign(old, d.pick({ order: ORDER.toReversed() }, { rank: 'owner' }, { rank: 'admin' }));
  else if (d.chance(0.15)) old.key = 'other';
  else constraints[at] = constraint(d, d.chance(0.85) ? typeOf(old) : d.pick('max', 'min', 'max_lifetime'));
}

const of = (constraint_type, members) => ({ constraint_type, ...members });
const flag = (d, name) => d.chance(0.25) && { [name]: d.chance(0.5) };

function aatConstraint(d, name, depth = 0) {
  if (depth < 3 && d.chance(0.25))
    return of(d.pick('all', 'any'), { constraints: d.times(1 + d.below(3), () => aatConstraint(d, name, depth + 1)) });
  const rest = () => d.some(VALUES[name], 0.3).filter((value) => value !== USUAL[name]);
  if (name === 'tags' && d.chance(0.8))
    return d.chance(0.5)
      ? of('contains', { required: d.some(['a', 'b']) })
      : of('subset', { allowed: ['a', 'b', ...d.some(['c', 'd'])] });
  if (name === 'amount' && d.chance(0.7))
    return of('range', {
      ...(d.chance(0.6) && { min: lower(d), ...flag(d, 'min_inclusive') }),
      ...(d.chance(0.8) && { max: upper(d), ...flag(d, 'max_inclusive') }),
    });
  const type = d.pick('wildcard', 'one_of', 'one_of', 'not_one_of', name === 'tags' ? 'one_of' : 'exact');
  if (type === 'one_of') return of(type, { values: [USUAL[name], ...rest()] });
  return of(type, type === 'exact' ? { value: USUAL[name] } : type === 'not_one_of' && { excluded: rest() });
}

function narrowConstraint(d, p, name) {
  const type = p.constraint_type;
  const clauses = (list) => list.map((clause) => narrowConstraint(d, clause, name));
  if (d.chance(0.3)) return { ...p };
  if (['range', 'one_of'].includes(type) && name !== 'tags' && d.chance(0.15))
    return of('exact', { value: USUAL[name] });
  const step = {
    wildcard: () => aatConstraint(d, name, 2),
    exact: () => ({ ...p }),
    range: () => ({ ...p, max: Math.min(p.max ?? 500, upper(d)), ...(d.chance(0.1) && { max_inclusive: false }) }),
    one_of: () => of(type, { values: more([p.values[0]], d.some(p.values)) }),
    not_one_of: () => of(type, { excluded: more(p.excluded, ['XXX', 60]) }),
    contains: () => of(type, { required: more(p.required, ['a']) }),
    subset: () => of(type, { allowed: p.allowed.slice(0, 2 + d.below(2)) }),
    all: () =>
      of(type, {
        constraints: d.shuffle([...clauses(p.constraints), ...d.times(d.below(2), () => aatConstraint(d, name, 3))]),
      }),
    any: () => of(type, { constraints: clauses([d.pick(...p.constraints), ...d.some(p.constraints, 0.4)]) }),
  };
  return step[type]();
}

function aatMap(d) {
  if (d.chance(0.1)) return {};
  const open = d.chance(0.6);
  const map = open
    ? { '*': of('wildcard') }
    : { body: of('wildcard', { optional: true }), paths: of('wildcard', { optional: true }) };
  for (const name of NAMES) {
    if (d.chance(name === 'amount' ? 0.7 : 0.25)) map[name] = { ...aatConstraint(d, name), ...flag(d, 'optional') };
    else if (!open) map[name] = of('wildcard', flag(d, 'optional'));
  }
  return map;
}

function narrowMap(d, parent) {
  if (Object.keys(parent).length === 0) return aatMap(d);
  const map = {};
  for (const [name, { optional, ...p }] of Object.entries(parent)) {
    if (optional && !parent['*'] && d.chance(0.05)) continue;
    map[name] = name in USUAL ? narrowConstraint(d, p, name) : p;
    if (optional && (!(name in USUAL) || d.chance(0.7))) map[name].optional = true;
  }
  return map;
}

function alterConstraint(d, c, name) {
  if (c.constraints && d.chance(0.85)) {
    const at = d.below(c.constraints.length);
    const clauses = d.pick(
      () => c.constraints.with(at, alterConstraint(d, c.constraints[at], name)),
      () => c.constraints.toSpliced(at, 1),
      () => [...c.constraints, aatConstraint(d, name, 2)],
    )();
    return d.chance(0.15) ? { ...c, constraint_type: d.pick('all', 'any') } : { ...c, constraints: clauses };
  }
  if (c.constraint_type === 'range' && d.chance(0.7))
    return {
      ...c,
      ...d.pick(
        { max: upper(d) },
        { min: lower(d) },
        { max: c.max ?? 50, max_inclusive: true },
        { min: c.min ?? 50, min_inclusive: true },
      ),
    };
  if (d.chance(0.15)) return of('exact', { value: d.pick(...VALUES[name]) });
  const alike = d.times(4, () => aatConstraint(d, name, 2));
  return alike.find((other) => other.constraint_type === c.constraint_type) ?? alike[0];
}

function alterAat(d, { tools }) {
  for (const tool of d.some(TOOLS, 0.4)) {
    const map = (tools[tool] ??= {});
    const name = d.pick('amount', 'amount', ...NAMES);
    if (!map[name] || d.chance(0.1)) map[d.pick('*', 'extra', name)] = of('wildcard');
    else if (d.chance(0.11)) delete map[name];
    else if (d.chance(0.12)) map[name].optional = true;
    else map[name] = alterConstraint(d, map[name], name);
  }
}

const mapTools = (names, make) => ({
  type: 'attenuating_agent_token',
  tools: Object.fromEntries(names.map((tool) => [tool, make(tool)])),
});

export const rootEntry = (d, format) =>
  format === 'aat' ? mapTools(d.some(TOOLS, 0.96), () => aatMap(d)) : delegationEntry(d);

export const narrowEntry = (d, entry) =>
  entry.tools
    ? mapTools(d.some(Object.keys(entry.tools), 0.97), (tool) => narrowMap(d, entry.tools[tool]))
    : narrowDelegation(d, entry);

/** Changes an entry in place, in a way that often allows more. */
export const alterEntry = (d, entry) => (entry.tools ? alterAat : alterDelegation)(d, entry);

/** Puts something into an entry that no verifier can evaluate. */
export function spoilEntry(d, entry) {
  if (d.chance(0.2)) entry.locations = ['https://tools.example.com'];
  else if (entry.tools) {
    const inner = of('all', { constraints: [of('wildcard', { optional: true })] });
    const bad = [
      of('pattern', { value: '*' }),
      of('range', { min: 2, max: 1 }),
      of('range', { max_inclusive: true }),
      of('one_of', { values: [] }),
      of('exact', { value: [] }),
      of('wildcard', { note: 1 }),
      inner,
    ];
    (entry.tools[d.pick(...TOOLS)] ??= {}).amount = d.pick(...bad);
  } else if (d.chance(0.22)) entry.scopes.push(d.pick('*', 'pay.se*', 'Pay.*', 'a b', ''));
  else {
    const bad = [
      { cidr: '10.0.0.0/8' },
      { glob: 'inv-*' },
      { regex: '.*' },
      { regex: '.*' },
      { max: '1' },
      { max: 1, min: 0 },
      { one_of: [[]] },
      { rank: 'a', order: ['b', 'c'] },
      {},
    ];
    entry.constraints.push({ key: 'amount', ...d.pick(...bad) });
  }
}

export const unknownEntry = (d) =>
  d.pick(
    { type: 'payment_initiation', actions: ['initiate'] },
    { type: 'unrelated' },
    { type: 'Agent_Delegation', scopes: ['pay.*'] },
    { type: 'constructor' },
    { type: `urn:example:${d.id()}`, tools: {} },
    { scopes: [] },
  );
