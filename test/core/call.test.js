import { describe, expect, test } from 'vitest';
import { createEvaluator, jsonText } from '../../src/index.js';
import { calling, codes, complaint, constrained } from '../support/scenes.js';
import { aatTools, at, call, config, judge, outcome, path, RECIPIENT } from '../support/world.js';

const cyclic = {};
cyclic.self = cyclic;

test.each([
  ['an undeclared capability', call({}, { capability: 'payments.refund' })],
  ['a capability that every object inherits', call({}, { capability: 'constructor' })],
  ['another recipient', call({}, { recipient: 'https://other.example' })],
  ['a recipient spelled differently', call({}, { recipient: `${RECIPIENT}/` })],
  ['a repeated key', call(jsonText('{"a":[{"b":1,"b":1}]}'))],
  ['text that is not JSON', call(jsonText('{"a":'))],
  ['a lone surrogate in text', call(jsonText('{"a":"\\ud800"}'))],
  ['a lone surrogate in a value', call({ a: ['\ud800'] })],
  ['a lone surrogate in a key', call({ '\udc00': 1 })],
  ['an infinity', call({ a: Infinity })],
  ['undefined', call({ a: undefined })],
  ['a bigint', call({ a: 1n })],
  ['a Date', call({ a: new Date(0) })],
  ['a toJSON method', call({ toJSON: () => ({}) })],
  ['a cycle', call(cyclic)],
])('a call with %s is refused, and no path is valid', (_, faulty) => {
  const result = judge([path('oauth'), path('oauth')], { call: faulty });
  expect(result).toMatchObject({ decision: 'refuse', reason: { code: 'call_invalid' } });
  expect(codes(result)).toEqual(['call_invalid', 'call_invalid']);
});

test.each([
  [undefined, 'call: is required'],
  [call({}, { arguments: undefined }), 'call.arguments: is required'],
  [call({}, { recipient: undefined }), 'call.recipient: is required'],
  [call({}, { principle: {} }), 'call.principle: is not a known member'],
  [call({}, { principal: { agentId: 'a', skill: 's', user: 'u' } }), 'call.principal.tier: is required'],
])("a call of the wrong shape is the operator's error (%#)", (faulty, message) => {
  expect(complaint(() => judge(path('oauth'), { call: faulty }))).toBe(message);
});

describe('a key that differs from a named field only in case', () => {
  test.each(['agent-delegation', 'aat'])('is refused where an %s constraint names the field', (format) => {
    expect(calling(format, [{}], { amount: 1, Amount: 9999 })).toBe('call_invalid');
  });

  test.each([
    ['a material list', { material: ['sku'] }, { sku: 1, SKU: 2 }],
    ['a material list, with the field itself absent', { material: ['sku'] }, { Sku: 2 }],
    ['a material list, by a long s', { material: ['sku'] }, { sku: 1, '\u017fku': 2 }],
    ['a material list, by a Kelvin sign', { material: ['sku'] }, { sku: 1, 's\u212au': 2 }],
    ['a step of a pointer', { material: ['n'], fields: { n: { at: '/body/n' } } }, { body: { n: 1 }, Body: {} }],
    ['an unattended condition', { unattended: [{ key: 'n', max: 5 }] }, { n: 1, N: 9 }],
    [
      'an alternative that is not needed',
      {
        unattended: [
          {
            anyOf: [
              { key: 'a', max: 5 },
              { key: 'n', max: 5 },
            ],
          },
        ],
      },
      { a: 1, N: 9 },
    ],
  ])('is refused for %s', (_, action, args) => {
    expect(calling('oauth', [{}], args, { config: config({ action }) })).toBe('call_invalid');
  });

  test('is fine where nothing names the field', () => {
    expect(calling('agent-delegation', [{}], { amount: 1, note: 'a', Note: 'b' })).toBe('allow');
  });
});

describe('fields', () => {
  const DECIMAL = { type: 'decimal-string' };
  test.each([
    [{ at: '/body/n' }, { max: 5 }, { body: { n: 5 }, n: 99 }, 'allow'],
    [{ at: '/body/n' }, { max: 5 }, { body: { n: 99 }, n: 5 }, 'ceiling_exceeded'],
    [{ at: '/body/n' }, { max: 5 }, { n: 5 }, 'ceiling_exceeded'],
    [{ at: '/a~1b/~01/1' }, { max: 5 }, { 'a/b': { '~1': [99, 5] } }, 'allow'],
    [{ at: '/list/length' }, { max: 5 }, { list: [] }, 'ceiling_exceeded'],
    [{ type: 'integer' }, { max: 5 }, { n: 4 }, 'allow'],
    [{ type: 'integer' }, { max: 5 }, { n: 4.5 }, 'ceiling_exceeded'],
    [{ type: 'string' }, { not_one_of: ['7'] }, { n: 7 }, 'ceiling_exceeded'],
    [{ type: 'boolean' }, { not_one_of: [true] }, { n: 'true' }, 'ceiling_exceeded'],
    [{ type: 'number' }, { max: 5 }, { n: '4' }, 'ceiling_exceeded'],
    [DECIMAL, { max: 12.5 }, { n: '12.50' }, 'allow'],
    [DECIMAL, { max: 12.5 }, { n: '12.500000000000000001' }, 'ceiling_exceeded'],
    [DECIMAL, { min: 0.1 }, { n: '0.099999999999999999999' }, 'ceiling_exceeded'],
    [DECIMAL, { max: 12.5 }, { n: 12 }, 'ceiling_exceeded'],
    [DECIMAL, { max: 12.5 }, { n: '1e1' }, 'ceiling_exceeded'],
    [DECIMAL, { one_of: [12.5] }, { n: '12.50' }, 'allow'],
    [DECIMAL, { not_one_of: ['12.50'] }, { n: '12.5' }, 'ceiling_exceeded'],
  ])('pinned as %j, under %j, %j gives %s', (n, bound, args, expected) => {
    const options = { config: config({ action: { fields: { n } } }) };
    expect(constrained([[{ key: 'n', ...bound }]], args, options)).toBe(expected);
  });

  test('an inherited member is absent', () => {
    expect(constrained([[{ key: 'constructor', not_one_of: ['x'] }]], {})).toBe('ceiling_exceeded');
  });

  test('aat reads its own argument, whatever the action pins', () => {
    const options = { config: config({ action: { fields: { amount: { at: '/body/n' } } } }) };
    expect(calling('aat', [{}], { amount: 999, body: { n: 1 } }, options)).toBe('ceiling_exceeded');
  });
});

test.each([
  ['{"amount":5,"id":12345678901234567891}', 'allow'],
  ['{"amount":5.00000000000000000001}', 'ceiling_exceeded'],
])('a number beyond a double is carried, and satisfies no constraint: %s', (text, expected) => {
  expect(outcome(path('agent-delegation'), { call: call(jsonText(text)) })).toBe(expected);
});

test.each([[[]], [null], ['x'], [jsonText('7')]])(
  'arguments that are no object come from the agent, and are refused (%#)',
  (given) => {
    expect(judge(path('oauth'), { call: call(given) })).toMatchObject({
      decision: 'refuse',
      reason: { code: 'call_invalid' },
    });
  },
);

test('arguments that are too long are refused unread', () => {
  const text = jsonText(`{"a":"${'x'.repeat(1 << 20)}"}`);
  Object.defineProperty(text, 'parsed', { get: () => expect.unreachable() });
  expect(outcome(path('oauth'), { call: call(text) })).toBe('call_invalid');
});

test("a program's own arguments are judged anew each time, though it is the same object", () => {
  const evaluator = createEvaluator({ config: config() });
  const given = call({ to: ['acme'] });
  const hops = [{ entry: aatTools({ to: { constraint_type: 'subset', allowed: ['acme'] } }) }];
  const decide = () =>
    evaluator.evaluate({ instant: at(), call: given, paths: [path('aat', hops, { call: given })] }).decision;
  expect(decide()).toBe('allow');
  given.arguments.to.push('mallory');
  expect(decide()).toBe('refuse');
});
