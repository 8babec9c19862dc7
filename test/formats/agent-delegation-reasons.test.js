import { describe, expect, test } from 'vitest';
import { checkCall } from '../../src/core/inputs/call.js';
import { Engine } from '../../src/evaluator/engine.js';
import { CHAINS } from '../support/scenes.js';
import { call, config, delegation, path, PAY } from '../support/world.js';
import { because, limited, thrown, verdict } from './reasons.js';

const chain = (hops, options) => verdict(path('agent-delegation', hops), options);
const CAP = { key: 'amount', max: 100 };
const adding = (member) => ({ edit: (text) => text.replace(/}$/, `,${member}}`) });

test.each([
  ['"scopes" is not a list of strings', delegation([], PAY)],
  ['"constraints" is not a list', delegation({})],
  ['a constraint has no string "key"', delegation([{ max: 1 }])],
  ['the constraint on "amount" needs exactly one type', delegation([{ key: 'amount' }])],
  ['a "max_subtree" constraint needs a number', delegation([{ key: 'amount', max_subtree: '1' }])],
  ['the "max" constraint on "amount" appears twice', delegation([CAP, CAP])],
])('an entry is refused: %s', (words, entry) => {
  expect(chain([{ entry }])).toEqual(because('malformed', words, { rule: 'process-every-entry', hop: 0 }));
});

test.each([
  ['non_finite', 'too large to be finite', [adding('"z":1e999')]],
  ['malformed', 'an integer is beyond 2^53 - 1', [adding('"z":9007199254740992')]],
  ['non_canonical', 'not in RFC 8785 form', [adding('"a":1')]],
  ['malformed', '"typ" is not at+jwt', [{ header: { typ: 'JWT' } }]],
  ['malformed', 'a root has no "par_hash"', [{ claims: { par_hash: 'abc' } }]],
  ['malformed', '"par_hash" is not base64url', [{}, { claims: { par_hash: 'a+b' } }]],
  ['malformed', '"del_max_depth" is not positive', [{ claims: { del_max_depth: 0 } }]],
  ['depth_invalid', '"del_depth" is 2 at place 1', [{}, { claims: { del_depth: 2 } }]],
  ['signature_invalid', "not from the root's issuer", [{}, { claims: { iss: 'https://other.example' } }]],
  ['scope_not_granted', `no scope covers "${PAY}"`, [{}, { entry: delegation([CAP], []) }]],
  ['ceiling_exceeded', 'not meet the "max" constraint on "amount"', [{}, { entry: delegation([{ ...CAP, max: 1 }]) }]],
])('a chain gives %s: %s', (code, words, hops) => {
  expect(chain(hops)).toEqual(because(code, words, { hop: hops.length - 1 }));
});

test('a token that omits "del_max_depth" passes on that of its parent', () => {
  expect(chain([{}, { claims: { del_max_depth: undefined } }, {}])).toBe('valid');
});

test("a child's scope costs a comparison, and one for each wildcard of its parent", () => {
  const hops = [['crm.*', 'payments.*'], [PAY]].map((scopes) => ({ entry: delegation([], scopes) }));
  expect(chain(hops, limited({ comparisons: 3 }))).toBe('valid');
  expect(chain(hops, limited({ comparisons: 2 })).code).toBe('limit_exceeded');
});

test.each(CHAINS)('"scope" and "act" add nothing to the authority of an %s token', (format) => {
  const presented = path(format, [{ claims: { scope: 'crm.read', act: { sub: 'payer' } } }]);
  expect(new Engine(config()).reader.chain(presented).leaf.hop).toMatchObject({ scopes: [], actors: [] });
});

describe('even if an earlier check were to let it through', () => {
  /** Asks the format alone, about hops that were never linked or found evaluable. */
  function permitting(...lists) {
    const { reader, policy } = new Engine(config());
    const roots = lists.map((list) => reader.chain(path('agent-delegation', [{ entry: delegation(list) }])));
    const hops = roots.map(({ leaf }) => leaf.hop);
    return thrown(() => roots[0].format.permit(hops, checkCall(call(), policy), { spend() {} }));
  }

  test('no call meets an unknown constraint', () => {
    expect(permitting([{ key: 'amount', odd: true }])).toEqual(because('ceiling_exceeded', 'the "odd" constraint'));
  });

  test("no call passes an ancestor's budget without an amount", () => {
    expect(permitting([{ key: 'fee', max_subtree: 1 }], [])).toEqual(
      because('ceiling_exceeded', 'the call does not meet the "max_subtree" constraint on "fee"'),
    );
  });
});
