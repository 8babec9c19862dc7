import { describe, expect, test } from 'vitest';
import { unmetCondition } from '../../src/core/constraints/unattended.js';
import { jsonText } from '../../src/index.js';
import { bootstrap, calling } from '../support/scenes.js';
import { call, config, judge, path } from '../support/world.js';

const under = (unattended, args, fields) =>
  calling('oauth', [{}], args, { config: config({ action: { unattended, fields } }) });

describe.each([
  [{ max: 10 }, [10, -1], [10.5, '5', null, [5]]],
  [{ min: 10 }, [10, 11], [9, '11']],
  [{ one_of: ['a', 1] }, ['a', 1], ['A', '1', true, ['a']]],
  [{ not_one_of: ['wipe'] }, ['ls', 1], ['wipe', ['wipe'], {}]],
  [{ prefix: 'ab' }, ['ab', 'abc'], ['a', 'cab', ['ab']]],
  [{ rank: 'mid', order: ['low', 'mid', 'top'] }, ['low', 'mid'], ['top', 'other', 0]],
  [
    { pathUnder: '/srv/docs' },
    ['/srv/docs/a', '/srv/docs/a/b..c', '/srv/docs/.hidden'],
    [
      '/srv/docs',
      '/srv/docs/',
      '/srv/docs/.',
      '/srv/docs-old/a',
      'srv/docs/a',
      '/srv/docs/../a',
      '/srv/docs/a/..',
      '/srv/docs/..\\a',
      '/srv/docs/a\0',
      ['/srv/docs/a'],
    ],
  ],
  [{ pathUnder: '/srv/' }, ['/srv/a'], ['/srvx']],
  [{ pathUnder: '/' }, ['/a'], ['a', '/../a']],
  [{ each: { max: 5 } }, [[], [1, 5]], [[1, 6], [1, '1'], 1, { 0: 1 }]],
  [{ each: [{ min: 1 }, { max: 5 }] }, [[1, 5]], [[0], [6]]],
  [{ each: { key: 'qty', max: 5 } }, [[{ qty: 5 }]], [[{ qty: 5 }, { qty: 6 }], [{}], [5]]],
  [{ each: { each: { max: 5 } } }, [[[1], [2]]], [[[1], [6]], [1]]],
  [{ anyOf: [{ prefix: 'a' }, [{ min: 1 }, { max: 5 }]] }, ['ab', 3], ['b', 0, 6]],
  [{ each: { anyOf: [{ pathUnder: '/a' }, { pathUnder: '/b' }] } }, [['/a/1', '/b/2']], [['/a/1', '/c/3']]],
])('%j', (condition, allowed, held) => {
  const conditions = [{ key: 'v', ...condition }];
  test.each(allowed.map((v) => [v]))('allows %j', (v) => expect(under(conditions, { v })).toBe('allow'));
  test.each(held.map((v) => [v]))('holds %j', (v) => expect(under(conditions, { v })).toBe('hold'));
  test('holds a call without the field', () => expect(under(conditions, {})).toBe('hold'));
});

test('every condition must be met, and anyOf may span fields', () => {
  const conditions = [
    { key: 'n', min: 1 },
    {
      anyOf: [
        { key: 'n', max: 5 },
        { key: 'to', one_of: ['self'] },
      ],
    },
  ];
  const calls = [{ n: 5 }, { n: 9, to: 'self' }, { n: 9, to: 'acme' }, { n: 0, to: 'self' }];
  expect(calls.map((args) => under(conditions, args))).toEqual(['allow', 'allow', 'hold', 'hold']);
});

test("a condition reads the action's pinned field", () => {
  const fields = { n: { at: '/body/n', type: 'decimal-string' } };
  const paying = (n) => under([{ key: 'n', max: 10 }], { n: 1, body: { n } }, fields);
  expect(['10.00', '10.01', 10].map(paying)).toEqual(['allow', 'hold', 'hold']);
});

test('a number beyond a double meets no condition', () => {
  const options = { config: config({ action: { unattended: [{ key: 'n', not_one_of: [1] }] } }) };
  expect(judge(path('oauth'), { ...options, call: call(jsonText('{"n":1.00000000000000000001}')) }).decision).toBe(
    'hold',
  );
});

describe('beside levels and tokens', () => {
  const upTo = (max) => config({ action: { unattended: [{ key: 'amount', max }] } });

  test('even out-of-loop is held, and the result names the condition', () => {
    const result = judge(path('oauth'), { config: upTo(10), ledger: [bootstrap('out-of-loop')] });
    expect(result).toMatchObject({ decision: 'hold', level: 'out-of-loop', unmet: 'max on amount' });
  });

  test('meeting the conditions does not lift in-loop', () => {
    expect(judge(path('oauth'), { config: upTo(100), ledger: [bootstrap('in-loop')] }).decision).toBe('hold');
  });

  test("a call beyond its token's limit is refused, and never held", () => {
    expect(calling('agent-delegation', [{}], { amount: 101 }, { config: upTo(10) })).toBe('ceiling_exceeded');
  });
});

test('a path may have empty steps and single dots, beside a name', () => {
  expect(under([{ key: 'v', pathUnder: '/srv' }], { v: '/srv/./a/' })).toBe('allow');
});

test('an unmet condition with no key is named by its test', () => {
  const action = { unattended: [{ anyOf: [{ key: 'amount', max: 1 }] }] };
  expect(judge(path('oauth'), { config: config({ action }) }).unmet).toBe('anyOf');
});

test('a condition on no field, which no configuration can state, is never met', () => {
  expect(unmetCondition([{ key: undefined, test: { type: 'each', conditions: [] } }])).toBe('each');
});
