import { describe, expect, test } from 'vitest';
import { operandOf } from '../../src/formats/aat/constraints.js';
import { jsonText } from '../../src/index.js';
import { aatTools, call, keys, NOW, path, PAY, proof, tokens } from '../support/world.js';
import { because, limited, verdict } from './reasons.js';

const of = (type, members) => ({ constraint_type: type, ...members });
const ANY = of('wildcard');
const aat = (hops, options, judging) => verdict(path('aat', hops, options), judging);
const onAmount = (constraint) => aatTools({ amount: constraint, '*': ANY });
const INEXACT = '100.00000000000000000001';

test.each([
  ['a bound of a range is not a number', onAmount(of('range', { max: '100' }))],
  ['an inclusivity flag is not a boolean', onAmount(of('range', { max: 100, max_inclusive: 1 }))],
  ['"min" above its "max"', onAmount(of('range', { min: 2, max: 1 }))],
  ['"values" is not a non-empty list', onAmount(of('one_of', { values: [] }))],
  ['"excluded" is not a list', onAmount(of('not_one_of', { excluded: 1 }))],
  ['"value" is not a scalar', onAmount(of('exact', { value: [] }))],
  ['nested too deep', onAmount(of('all', { constraints: [of('any', { constraints: [ANY] })] }))],
  ['a constraint is not an object', onAmount(100)],
  ['of a type that we cannot evaluate', onAmount(of('regex'))],
  ['a "wildcard" constraint has the member "max"', onAmount(of('wildcard', { max: 1 }))],
  ['"optional" is not a boolean', onAmount(of('wildcard', { optional: 1 }))],
  ['"*" is not a plain wildcard', aatTools({ '*': of('exact', { value: 1 }) })],
  ["a tool's constraints are not an object", aatTools([])],
  ['"tools" is not an object', { ...aatTools(), tools: [] }],
])('an entry is refused: %s', (words, entry) => {
  expect(aat([{ entry }], {}, limited({ constraintDepth: 2 }))).toEqual(
    because('malformed', words, { rule: 'process-every-entry', hop: 0 }),
  );
});

test.each([
  ['scope_not_granted', `the tool "${PAY}" is not delegated`, { ...aatTools(), tools: {} }],
  ['ceiling_exceeded', 'the argument "memo" is required', aatTools({ memo: ANY })],
  ['ceiling_exceeded', 'the argument "amount" does not meet its constraint', onAmount(of('exact', { value: 1 }))],
  ['ceiling_exceeded', 'the argument "to" is not delegated', aatTools({ amount: ANY })],
])('a call gives %s: %s', (code, words, entry) => expect(aat([{ entry }])).toEqual(because(code, words, { hop: 0 })));

test.each([
  ['malformed', '"typ" is not aat+jwt', [{ header: { typ: 'JWT' } }]],
  ['expired', 'expires before it is issued', [{ claims: { iat: NOW + 2, exp: NOW + 2 } }]],
  ['malformed', 'a root has no "par_hash"', [{ claims: { par_hash: 'abc' } }]],
  ['malformed', '"iss" is not a URI', [{ claims: { iss: '//auth.example.com:443' } }]],
  ['malformed', '"iss" is not a URI', [{ claims: { iss: 'auth/realm:1' } }]],
  ['limit_exceeded', 'it lives longer than 7776000 s', [{ claims: { exp: NOW + 7_776_000 } }]],
  ['limit_exceeded', '"del_max_depth" is above 64', [{ claims: { del_max_depth: 65 } }]],
  ['malformed', 'a number that a double would change', [{ edit: (text) => text.replace(':100}', `:${INEXACT}}`) }]],
  ['depth_invalid', '"del_depth" is 2 at place 1', [{}, { claims: { del_depth: 2 } }]],
  ['malformed', '"jti" repeats', [{ claims: { jti: 'one' } }, {}, { claims: { jti: 'one' } }]],
  ['malformed', `"iss" does not name the parent's key`, [{}, { claims: { iss: 'urn:planner' } }]],
  ['expired', 'dated before its parent', [{}, { claims: { iat: NOW - 601 } }]],
  ['not_narrower', `it drops the constraint on "amount" of "${PAY}"`, [{}, { entry: aatTools({}) }]],
])('a token gives %s: %s (%#)', (code, words, hops) => {
  expect(aat(hops)).toEqual(because(code, words, { hop: hops.length - 1 }));
});

test('a root may allow the greatest depth', () => expect(aat([{ claims: { del_max_depth: 64 } }])).toBe('valid'));

test.each([
  ["the leaf's holder did not sign the proof", { signer: keys.stranger }],
  ['the proof is for another token', { claims: { aat_id: 'other' } }],
  ['the proof is for another tool', { claims: { aat_tool: 'crm.read' } }],
  ['the proof is for other arguments', { claims: { hta: {} } }],
])('a proof binds nothing: %s', (words, options) => {
  expect(aat([{}], options)).toEqual(because('holder_binding_failed', words));
});

test('a proof has room for arguments of the greatest depth', () => {
  const made = call({ amount: 50, to: JSON.parse(`${'['.repeat(7)}${']'.repeat(7)}`) });
  expect(aat([{}], { call: made }, { call: made, ...limited({ jsonDepth: 8 }) })).toBe('valid');
});

describe('a number that a double would change', () => {
  test('is harmless outside the entry', () => {
    const entry = onAmount(of('one_of', { values: [null, 50] }));
    expect(aat([{ entry, edit: (text) => text.replace('{', `{"score":${INEXACT},`) }])).toBe('valid');
  });

  test('is refused in any argument', () => {
    const chain = tokens('aat');
    const made = proof('aat', chain, { edit: (text) => text.replace('"acme"', INEXACT) });
    const options = { call: call(jsonText(`{"amount":50,"to":${INEXACT}}`)) };
    expect(verdict({ format: 'aat', tokens: chain, proof: made }, options)).toEqual(
      because('ceiling_exceeded', 'the arguments hold a number that a double would change'),
    );
  });
});

test('a large argument is written out once for a call, however many paths look at it', () => {
  let reads = 0;
  const argument = Object.defineProperty({}, 'body', { enumerable: true, get: () => `read ${++reads} times` });
  const made = call();
  expect(operandOf(made, argument).text).toBe(operandOf(made, argument).text);
});
