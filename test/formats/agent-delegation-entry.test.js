import { describe, expect, test } from 'vitest';
import { Work } from '../../src/core/limits.js';
import { narrows, parseConstraint } from '../../src/formats/agent-delegation/constraints.js';
import { constrained, scoped, total } from '../support/scenes.js';
import { call, delegation, jcs, outcome, path, PAY } from '../support/world.js';

const chain = (hops, options) => outcome(path('agent-delegation', hops), options);
const ORDER = ['none', 'team', 'world'];

describe('scopes', () => {
  test.each([
    ['a.b', 'a.b', true],
    ['a.*', 'a.b', true],
    ['a.*', 'a.b.c-d_e', true],
    ['a.b.*', 'a.b.c', true],
    ['Files:Read', 'Files:Read', true],
    ['a.b', 'a.b.c', false],
    ['a.b.*', 'a.b', false],
    ['a.*', 'a', false],
    ['a.*', 'ab.c', false],
    ['a.*', 'a.B', false],
    ['a.*', 'a.9b', false],
    ['Files:Read', 'files:read', false],
  ])('%s covers %s: %s', (held, wanted, covered) => {
    expect(scoped([[held]], wanted)).toBe(covered ? 'allow' : 'scope_not_granted');
    expect(scoped([[held], [wanted]], wanted)).toBe(covered ? 'allow' : 'not_narrower');
  });

  test.each([
    [[['a.*'], ['a.b.*']], 'allow'],
    [[['a.b.*'], ['a.*']], 'not_narrower'],
    [[['a.*'], ['a.b.c', 'z.z']], 'not_narrower'],
    [[['a.*'], ['a.x']], 'scope_not_granted'],
    [[['a.*'], []], 'scope_not_granted'],
  ])('a.b.c under %j gives %s', (lists, expected) => expect(scoped(lists, 'a.b.c')).toBe(expected));

  test.each(['*', 'a.b*', 'a.*.b', 'A.*', '.*', '', 'a b', 'é', 'a"', 'a\\', 7])(
    '%j makes a token malformed',
    (scope) => {
      expect(scoped([[PAY, scope]], PAY)).toBe('malformed');
    },
  );

  test('no token covers an action whose own scope is a wildcard', () => {
    expect(scoped([['a.*']], 'a.*')).toBe('scope_not_granted');
  });

  test.each([
    [{ constraints: undefined }, 'allow'],
    [{ constraints: null }, 'malformed'],
    [{ constraints: {} }, 'malformed'],
    [{ scopes: undefined }, 'malformed'],
    [{ scopes: PAY }, 'malformed'],
  ])('an entry with %o gives %s', (members, expected) => {
    expect(chain([{ entry: { ...delegation(), ...members } }])).toBe(expected);
  });
});

describe('constraints', () => {
  const on = (constraint) => [{ key: 'v', ...constraint }];

  test.each([
    [{ max: 10 }, [10, 9.5, -1], [10.01, '1', null, [1]]],
    [{ min: 10 }, [10, 11], [9.99, '11', null]],
    [{ one_of: ['a', 1, false, null] }, ['a', 1, false, null], ['A', '1', 0, true, ['a']]],
    [{ one_of: [] }, [], ['a', null]],
    [{ not_one_of: ['a', 1] }, ['b', '1', true], ['a', 1, ['b'], {}]],
    [{ prefix: '/a' }, ['/a', '/ab', '/a/../b'], ['/', '/A', ['/a']]],
    [{ rank: 'team', order: ORDER }, ['none', 'team'], ['world', 'other', 0]],
  ])('%j passes %j, and not %j or an absent value', (constraint, passing, failing) => {
    for (const v of passing) expect(constrained([on(constraint)], { v }), jcs(v)).toBe('allow');
    for (const v of failing) expect(constrained([on(constraint)], { v }), jcs(v)).toBe('ceiling_exceeded');
    expect(constrained([on(constraint)], {})).toBe('ceiling_exceeded');
  });

  describe.each([
    [{ max: 10 }, { max: 9 }, 5],
    [{ min: 1 }, { min: 2 }, 5],
    [{ one_of: ['a', 'b'] }, { one_of: ['b'] }, 'b'],
    [{ not_one_of: ['a'] }, { not_one_of: ['c', 'a'] }, 'b'],
    [{ prefix: 'a' }, { prefix: 'ab' }, 'abc'],
    [{ rank: 'team', order: ORDER }, { rank: 'none', order: ORDER }, 'none'],
    [{ max_lifetime: 10 }, { max_lifetime: 9 }, 5],
    [{ max_subtree: 10 }, { max_subtree: 9 }, 5],
  ])('%j', (wide, narrow, v) => {
    const totals = ['t0', 't1'].flatMap((id) => ['max_lifetime', 'max_subtree'].map((type) => total(id, type, 0, 'v')));
    const narrowing = (...lists) => {
      const hops = lists.map((list, index) => ({ entry: delegation(list), claims: { jti: `t${index}` } }));
      return chain(hops, { call: call({ v }), inputs: { totals } });
    };
    test('may be kept', () => expect(narrowing(on(wide), on(wide))).toBe('allow'));
    test('may be added', () => expect(narrowing([], on(wide))).toBe('allow'));
    test('may be narrowed', () => expect(narrowing(on(wide), on(narrow))).toBe('allow'));
    test('cannot be widened', () => expect(narrowing(on(narrow), on(wide))).toBe('not_narrower'));
    test('cannot be dropped', () => expect(narrowing(on(wide), [])).toBe('not_narrower'));
    test('cannot move to another key', () => expect(narrowing(on(wide), [{ key: 'w', ...wide }])).toBe('not_narrower'));
  });

  test.each([
    [{ one_of: ['a', 'b'] }, { one_of: ['c'] }],
    [{ not_one_of: ['a'] }, { not_one_of: ['b', 'c'] }],
    [{ prefix: 'a' }, { prefix: 'ba' }],
    [
      { rank: 'team', order: ORDER },
      { rank: 'world', order: ORDER.toReversed() },
    ],
    [{ max: 10 }, { one_of: [1] }],
    [{ max_subtree: 10 }, { max_lifetime: 1 }],
  ])('%j does not allow the child %j', (parent, child) => {
    expect(constrained([on(parent), on(child)], { v: 1 })).toBe('not_narrower');
  });

  test("the leaf's limit binds, and each hop is held to the one just above it", () => {
    expect(constrained([on({ max: 10 }), on({ max: 5 })], { v: 6 })).toBe('ceiling_exceeded');
    expect(constrained([on({ max: 10 }), on({ max: 5 }), on({ max: 6 })], { v: 1 })).toBe('not_narrower');
  });

  test.each([
    {},
    { max: '10' },
    { min: null },
    { max: 1, order: ORDER },
    { one_of: [['a']] },
    { not_one_of: [{}] },
    { prefix: 1 },
    { rank: 'none', order: ['none'] },
    { rank: 'none', order: ['none', 'none'] },
    { rank: 'none', order: ['none', 1] },
    { rank: 0, order: ORDER },
    { max_lifetime: '1' },
    { max_subtree: [] },
    { glob: 'a', flags: 'i' },
  ])('%j is malformed', (constraint) => expect(constrained([on(constraint)], { v: 1 })).toBe('malformed'));

  test('an unknown type denies every call, even when only the leaf has it', () => {
    expect(chain([{}, { entry: delegation([{ key: 'amount', max: 100 }, ...on({ glob: '*' })]) }])).toBe(
      'unknown_constraint',
    );
  });
});

test("comparing a constraint with its parent's counts as a comparison", () => {
  const [work, budget] = [new Work(Infinity), parseConstraint({ key: 'amount', max_lifetime: 5 })];
  expect([narrows(budget, budget, work), work.spent]).toEqual([true, 1]);
});
