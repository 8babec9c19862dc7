import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Work } from '../../src/core/limits.js';
import { allows, Operand, parseConstraint, passes } from '../../src/formats/aat/constraints.js';
import { calling } from '../support/scenes.js';
import { aatTools, config, jcs, outcome, path, PAY } from '../support/world.js';

const of = (constraint_type, members) => ({ constraint_type, ...members });
const ANY = of('wildcard');
const exact = (value) => of('exact', { value });
const range = (members) => of('range', members);
const oneOf = (...values) => of('one_of', { values });
const notOneOf = (...excluded) => of('not_one_of', { excluded });
const contains = (...required) => of('contains', { required });
const subset = (...allowed) => of('subset', { allowed });
const all = (...constraints) => of('all', { constraints });
const any = (...constraints) => of('any', { constraints });
const optional = (constraint) => ({ ...constraint, optional: true });

const mapped = (maps, args, options) =>
  calling(
    'aat',
    maps.map((map) => ({ entry: aatTools(map) })),
    args,
    options,
  );
/** The argument is optional and left out, so that only narrowing is at stake. */
const narrowing = (parent, child) => mapped([{ v: optional(parent) }, { v: optional(child) }], {});

test.each([
  [ANY, [1, null, [], { a: 1 }], []],
  [exact(1), [1], [2, '1', true, [1]]],
  [exact(null), [null], [0, '', false]],
  [range({ min: 1, max: 5 }), [1, 2.5, 5], [0.99, 5.01, '3', null, [3]]],
  [range({ min: 1, max: 5, min_inclusive: false, max_inclusive: false }), [1.01, 4.99], [1, 5]],
  [range({}), [-1e20, 0], ['0', true]],
  [range({ min: 1, max: 1, max_inclusive: false }), [], [1]],
  [oneOf('a', 1, { x: 1, y: [2] }), ['a', 1, { y: [2], x: 1 }], ['A', '1', true, ['a'], { x: 1 }]],
  [notOneOf('a', [1]), ['b', ['a'], null], ['a', [1]]],
  [
    contains('a', 1),
    [
      ['a', 1],
      [1, 'b', 'a', 'a'],
    ],
    [['a'], ['a', '1'], ['a', 'a'], 'a1'],
  ],
  [contains(), [[]], ['', {}]],
  [subset('a', 1), [[], ['a', 'a', 'a'], [1, 'a']], [['a', 'b'], ['1'], 'a']],
  [all(range({ max: 5 }), notOneOf(3)), [4], [3, 6]],
  [any(exact('a'), range({ max: 5 })), ['a', 5], ['b', 6]],
])('%j passes %j, and not %j or an absent value', (constraint, passing, failing) => {
  for (const v of passing) expect(mapped([{ v: constraint }], { v }), jcs(v)).toBe('allow');
  for (const v of failing) expect(mapped([{ v: constraint }], { v }), jcs(v)).toBe('ceiling_exceeded');
  expect(mapped([{ v: constraint }], {})).toBe('ceiling_exceeded');
});

describe('narrowing', () => {
  // As alike as their types permit, so that a pair is refused for its types alone.
  const samples = [
    ANY,
    exact(5),
    range({ min: 5, max: 5 }),
    oneOf(5),
    notOneOf(6),
    contains(5),
    subset(5),
    all(exact(5)),
    any(exact(5)),
  ];
  const types = samples.map((sample) => sample.constraint_type);
  const CHILDREN = { wildcard: types, range: ['exact', 'range'], one_of: ['exact', 'one_of'] };
  const pairs = types.flatMap((parent) =>
    types.map((child) => [child, parent, (CHILDREN[parent] ?? [parent]).includes(child) ? 'allow' : 'not_narrower']),
  );

  test.each(pairs)('%s under %s gives %s', (child, parent, expected) => {
    expect(narrowing(samples[types.indexOf(parent)], samples[types.indexOf(child)])).toBe(expected);
  });

  test.each([
    [range({ max: 5 }), range({ max: 4 })],
    [range({ min: 5 }), range({ min: 6 })],
    [range({ max: 5 }), range({ min: 0, max: 5 })],
    [range({ min: 5 }), range({ min: 5, max: 9 })],
    [range({ max: 5 }), range({ max: 5, max_inclusive: false })],
    [range({ min: 5 }), range({ min: 5, min_inclusive: false })],
    [range({ max: 5, max_inclusive: false }), range({ max: 4.9 })],
    [oneOf(1, 2), oneOf(2)],
    [notOneOf(1), notOneOf(2, 1)],
    [contains(1), contains(2, 1)],
    [subset(1, 2), subset(2, 2, 2)],
    [subset(1), subset()],
    [all(range({ max: 5 })), all(notOneOf(3), range({ max: 5 }))],
    [all(range({ min: 0 }), range({ max: 9 })), all(range({ min: 1, max: 5 }))],
    [any(exact(1), exact(2)), any(exact(2))],
    [any(range({ min: 0, max: 9 })), any(range({ min: 0, max: 4 }), range({ min: 5, max: 9 }))],
    [all(any(oneOf(1, 2))), all(any(exact(1)))],
  ])('%j allows %j, and not the reverse', (wide, narrow) => {
    expect([narrowing(wide, narrow), narrowing(narrow, wide)]).toEqual(['allow', 'not_narrower']);
  });

  test.each([
    [exact(1), exact('1')],
    [range({ max: 5 }), exact(6)],
    [range({ max: 5 }), exact('5')],
    [range({ max: 5, max_inclusive: false }), exact(5)],
    [oneOf(1), exact(true)],
    [oneOf(1, 2), oneOf(3)],
    [notOneOf(1), notOneOf(2, 3)],
    [any(range({ min: 0, max: 5 }), range({ min: 5, max: 9 })), any(range({ min: 4, max: 6 }))],
  ])('%j does not allow %j', (parent, child) => expect(narrowing(parent, child)).toBe('not_narrower'));

  test('a child that is allowed never passes a value that its parent fails', async () => {
    const small = fc.integer({ min: 0, max: 2 });
    const list = fc.array(small, { minLength: 1, maxLength: 3 });
    const ranges = fc
      .tuple(small, small, fc.boolean(), fc.boolean())
      .map(([min, more, min_inclusive, max_inclusive]) =>
        range({ min, max: min + more, min_inclusive, max_inclusive }),
      );
    const listed = fc
      .tuple(fc.constantFrom(oneOf, notOneOf, contains, subset), list)
      .map(([make, items]) => make(...items));
    const plain = fc.oneof(small.map(exact), ranges, listed, fc.constant(ANY));
    const joined = fc
      .tuple(fc.constantFrom(all, any), fc.array(plain, { minLength: 1, maxLength: 2 }))
      .map(([make, clauses]) => make(...clauses));
    const constraints = fc.oneof(plain, joined).map((json) => parseConstraint(json, 4, true));
    const values = [-1, 0, 0.5, 1, 1.5, 2, 3, 4, 'a', [], [0], [1], [2], [0, 1], [1, 2], [0, 1, 2]].map(
      (value) => new Operand(value),
    );
    const work = new Work(Infinity);
    await fc.assert(
      fc.property(constraints, constraints, (parent, child) => {
        fc.pre(parent.type !== 'wildcard' && allows(parent, child, work));
        return values.every((value) => !passes(child, value, work) || passes(parent, value, work));
      }),
      { numRuns: 500 },
    );
  });
});

describe('maps', () => {
  const ONE = exact(1);

  test.each([
    [{ a: ONE }, { a: 1, b: 1 }, 'ceiling_exceeded'],
    [{ a: ONE }, { a: 1, '*': 1 }, 'ceiling_exceeded'],
    [{ a: ONE, '*': ANY }, { a: 1, b: 1, '*': 1 }, 'allow'],
    [{ a: ONE, '*': ANY }, { a: 2 }, 'ceiling_exceeded'],
    [{}, { b: 1 }, 'allow'],
    [{ '*': ANY }, {}, 'allow'],
    [{ a: optional(ONE) }, {}, 'allow'],
    [{ a: optional(ONE) }, { a: null }, 'ceiling_exceeded'],
    [{ a: { ...ONE, optional: false } }, {}, 'ceiling_exceeded'],
    [{ toString: ANY }, {}, 'ceiling_exceeded'],
  ])('%j judges %j as %s', (map, args, expected) => expect(mapped([map], args)).toBe(expected));

  test.each([
    ['make an optional argument required', { a: optional(ONE) }, { a: ONE }],
    ['drop an optional argument', { a: ONE, b: optional(ONE) }, { a: ONE }],
    ['drop "*"', { a: ONE, '*': ANY }, { a: ONE }],
    ['add an optional argument under "*"', { a: ONE, '*': ANY }, { a: ONE, b: optional(ONE), '*': ANY }],
    ['close an empty map', {}, { a: ONE }],
    ['write "*" as an empty map', { '*': ANY }, {}],
  ])('a child may %s', (_, parent, child) => expect(mapped([parent, child], { a: 1 })).toBe('allow'));

  test.each([
    ['add an argument', { a: ONE }, { a: ONE, b: optional(ONE) }],
    ['add "*"', { a: ONE }, { a: ONE, '*': ANY }],
    ['empty a closed map', { a: optional(ONE) }, {}],
    ['drop a required argument', { a: ONE, b: ONE }, { a: ONE }],
    ['drop an optional argument into "*"', { a: optional(ONE), '*': ANY }, { '*': ANY }],
    ['make a required argument optional', { a: ONE }, { a: optional(ONE) }],
  ])('a child may not %s', (_, parent, child) => expect(mapped([parent, child], { a: 1 })).toBe('not_narrower'));

  test.each([
    [[PAY, 'other'], [PAY], 'allow'],
    [[PAY], [PAY, 'other'], 'not_narrower'],
    [[PAY, 'other'], ['other'], 'scope_not_granted'],
    [['payments.*'], ['payments.*'], 'scope_not_granted'],
    [[PAY.toUpperCase()], [PAY.toUpperCase()], 'scope_not_granted'],
  ])('the tools %j and then %j give %s', (parent, child, expected) => {
    const hops = [parent, child].map((ids) => ({
      entry: { ...aatTools(), tools: Object.fromEntries(ids.map((id) => [id, {}])) },
    }));
    expect(outcome(path('aat', hops))).toBe(expected);
  });

  test("the tool id is the capability, and not the action's scope", () => {
    expect(mapped([{}], {}, { config: config({ action: { scope: 'pay' } }) })).toBe('allow');
  });
});

describe('well-formedness, in a tool that is not called', () => {
  const beside = (map, edit) =>
    outcome(path('aat', [{ entry: { ...aatTools(), tools: { [PAY]: {}, other: map } }, edit }]));
  const deep = (depth) => (depth === 1 ? ANY : (depth % 2 ? all : any)(deep(depth - 1)));

  test.each([
    'wildcard',
    {},
    of('pattern', { value: '*' }),
    of('wildcard', { value: 1 }),
    of('exact'),
    exact([1]),
    exact({}),
    range({ min: 2, max: 1 }),
    range({ max: '1' }),
    range({ min: null }),
    range({ max: 1, min_inclusive: true }),
    range({ max: 1, max_inclusive: 'no' }),
    oneOf(),
    of('one_of', { values: 'a' }),
    of('not_one_of', { values: [1] }),
    of('contains'),
    of('subset', { allowed: {} }),
    all(),
    any(),
    all(optional(ANY)),
    any(ANY, of('pattern')),
    { ...ANY, optional: 1 },
  ])('%j is malformed', (v) => expect(beside({ v })).toBe('malformed'));

  test.each([[{ '*': exact(1) }], [{ '*': { ...ANY, optional: false } }], [[]], [null]])(
    'the map %j is malformed',
    (map) => {
      expect(beside(map)).toBe('malformed');
    },
  );

  test.each([[undefined], [[]]])('the tools %j are malformed', (tools) => {
    expect(outcome(path('aat', [{ entry: { ...aatTools(), tools } }]))).toBe('malformed');
  });

  test.each([exact('N'), range({ max: 'N' }), notOneOf(['N'])])('%j needs a number that a double holds', (v) => {
    const holding = (number) => beside({ v }, (text) => text.replace('"N"', number));
    expect([holding('1.50'), holding('9007199254740997')]).toEqual(['allow', 'malformed']);
  });

  test('constraints may nest 32 deep', () => {
    expect([32, 33].map((depth) => beside({ v: deep(depth) }))).toEqual(['allow', 'malformed']);
    expect(mapped([{ v: deep(32) }, { v: deep(32) }], { v: 1 })).toBe('allow');
  });
});

test('each clause that a value is tried against counts as a comparison', () => {
  const work = new Work(Infinity);
  passes(parseConstraint(any(exact(1), exact(2), exact(3)), 32, true), new Operand(4), work);
  expect(work.spent).toBe(4);
});
