import { describe, expect, test } from 'vitest';
import { decide, examine } from '../../src/core/decide.js';
import { Engine } from '../../src/evaluator/engine.js';
import { SuppliedState, verifyLedgers } from '../../src/evaluator/supplied-state.js';
import { Decimal } from '../../src/encoding/decimal.js';
import { bootstrap, budgeted, calling, codes, complaint, OTHER, total } from '../support/scenes.js';
import { call, config, delegation, judge, NOW, outcome, path, REQUEST } from '../support/world.js';

const spending = (hops, amount, totals, options) =>
  calling('agent-delegation', hops, { amount }, { inputs: { totals }, ...options });

describe.each(['max_lifetime', 'max_subtree'])('%s of 100', (type) => {
  const hops = [budgeted('t', type, 100)];

  test.each([
    [0, 100, 'allow'],
    [60, 40, 'allow'],
    [100, 0, 'allow'],
    [60, 41, 'budget_exceeded'],
    ['99.999999999999999999999', 0.000001, 'budget_exceeded'],
    [0, 101, 'ceiling_exceeded'],
    [100, -1, 'ceiling_exceeded'],
    [0, '1', 'ceiling_exceeded'],
    [0, null, 'ceiling_exceeded'],
  ])('with %j spent, %j gives %s', (spent, amount, expected) => {
    expect(spending(hops, amount, [total('t', type, spent)])).toBe(expected);
  });

  test.each([
    ['no totals', undefined],
    ["another token's total", [total('u', type, 0)]],
    ["another key's total", [total('t', type, 0, 'rows')]],
    ["the other type's total", [total('t', type === 'max_subtree' ? 'max_lifetime' : 'max_subtree', 0)]],
    ["another domain's total", [{ ...total('t', type, 0), domain: OTHER }]],
  ])('is unavailable with %s', (_, totals) => {
    const result = judge(path('agent-delegation', hops), { inputs: { totals } });
    expect([result.decision, ...codes(result)]).toEqual(['unavailable', 'total_unavailable']);
  });

  test('binds an oauth token too', () => {
    const after = (spent) => outcome(path('oauth', hops), { inputs: { totals: [total('t', type, spent)] } });
    expect([after(50), after(51)]).toEqual(['allow', 'budget_exceeded']);
  });

  test('cannot be kept for an oauth token with no id', () => {
    expect(outcome(path('oauth', [budgeted(undefined, type, 100)]))).toBe('malformed');
  });
});

test('sums are decimal, so 0.1 and 0.2 fit in 0.3', () => {
  const [hops, totals] = [[budgeted('t', 'max_lifetime', 0.3)], [total('t', 'max_lifetime', 0.1)]];
  expect(spending(hops, 0.2, totals)).toBe('allow');
  const options = { config: config({ action: { fields: { amount: { type: 'decimal-string' } } } }) };
  expect(spending(hops, '0.20', totals, options)).toBe('allow');
  expect(spending(hops, '0.200000000000000000001', totals, options)).toBe('budget_exceeded');
});

describe('along a chain', () => {
  const ids = ['root', 'middle', 'leaf'];
  const hops = ids.map((id) => budgeted(id, 'max_subtree', 100));
  const totals = ids.map((id) => total(id, 'max_subtree', 0));

  test.each([0, 1, 2])('the subtree total of hop %i is needed, and binds', (hop) => {
    const reason = (given) => judge(path('agent-delegation', hops), { inputs: { totals: given } }).paths[0].reason;
    expect(reason(totals.toSpliced(hop, 1))).toMatchObject({ code: 'total_unavailable', hop });
    expect(reason(totals.with(hop, total(ids[hop], 'max_subtree', 51)))).toMatchObject({
      code: 'budget_exceeded',
      hop,
    });
  });

  test("a parent's lifetime total is its own affair", () => {
    const chain = ['root', 'leaf'].map((id) => budgeted(id, 'max_lifetime', 100));
    expect(spending(chain, 50, [total('root', 'max_lifetime', 100), total('leaf', 'max_lifetime', 0)])).toBe('allow');
  });

  test.each([
    ['an allow debits every ancestor', [], 'allow', ids.map((id) => [id, '50'])],
    ['a hold debits nothing', [bootstrap('in-loop')], 'hold', []],
  ])('%s', (_, ledger, decision, debits) => {
    const [engine, instant] = [new Engine(config()), NOW * 1e6];
    const inputs = { totals: totals.map((one) => ({ ...one, spent: new Decimal(0) })) };
    const state = new SuppliedState(engine.policy, verifyLedgers(ledger, engine.policy)).with(inputs, instant);
    const made = decide(
      examine(
        engine.read({ call: call(), paths: [path('agent-delegation', hops)], request: REQUEST }),
        instant,
        engine.policy,
      ),
      state,
    );
    expect(made.decision).toBe(decision);
    expect(made.debits.map(({ token, amount }) => [token, amount.toFixed()])).toEqual(debits);
  });
});

test('a spent budget breaks its own path alone', () => {
  const paths = ['a', 'b'].map((id) => path('agent-delegation', [budgeted(id, 'max_lifetime', 100)]));
  const result = judge(paths, { inputs: { totals: [total('a', 'max_lifetime', 100), total('b', 'max_lifetime', 0)] } });
  expect([result.decision, ...codes(result)]).toEqual(['allow', 'budget_exceeded', 'valid']);
});

test('of two oauth entries that permit, one that can pay suffices', () => {
  const details = [
    delegation([{ key: 'amount', max_lifetime: 60 }]),
    delegation([{ key: 'amount', max_subtree: 100 }]),
  ];
  const presented = path('oauth', [{ claims: { jti: 't', authorization_details: details } }]);
  const after = (spent) =>
    outcome(presented, { inputs: { totals: [total('t', 'max_lifetime', 60), total('t', 'max_subtree', spent)] } });
  expect([after(50), after(51)]).toEqual(['allow', 'budget_exceeded']);
});

test('a missing total is settled before the grant is looked at', () => {
  const options = { config: config({ domain: { baseline: {} } }) };
  expect(spending([budgeted('t', 'max_lifetime', 100)], 1, [], options)).toBe('total_unavailable');
});

test.each([
  ['negative', [total('t', 'max_lifetime', -1)], /zero or more/],
  ['not a number', [total('t', 'max_lifetime', 'lots')], /zero or more/],
  ['listed twice', [total('t', 'max_lifetime', 99), total('t', 'max_lifetime', 0)], /twice/],
])("a total that is %s is the operator's error", (_, totals, message) => {
  expect(complaint(() => judge([], { inputs: { totals } }))).toMatch(message);
});

test.each(['agent-delegation', 'oauth'])('each budget of %s counts as work, and more under a long id', (format) => {
  const drawing = (count, jti) => {
    const keys = Array.from({ length: count }, (_, index) => `k${String(index).padStart(3, '0')}`);
    const entry = delegation(keys.map((key) => ({ key, max_subtree: 1 })));
    const given = call(Object.fromEntries(keys.map((key) => [key, 0])));
    return outcome(path(format, [{ entry, claims: { jti } }]), { call: given });
  };
  expect([drawing(957, 't'), drawing(958, 't')]).toEqual(['total_unavailable', 'limit_exceeded']);
  expect([drawing(24, 't'.repeat(10_000)), drawing(25, 't'.repeat(10_000))]).toEqual([
    'total_unavailable',
    'limit_exceeded',
  ]);
});
