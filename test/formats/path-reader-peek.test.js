// Reading a path with no call in hand.
import { expect, test } from 'vitest';
import { Engine } from '../../src/evaluator/engine.js';
import { oauth } from '../../src/formats/oauth.js';
import { decodeHops, peekJws } from '../../src/formats/peek.js';
import { config, NOW, path, RECIPIENT, tokens } from '../support/world.js';

const BEARER = [{ claims: { cnf: undefined } }];

test.each([
  ['a bound token, with no proof', 'oauth', [{}], false, undefined],
  ['a chain that leaves its audience to its proofs', 'aat', [{ claims: { aud: undefined } }], false, undefined],
  ['a bearer token', 'oauth', BEARER, true, undefined],
  ['a bearer token where none is accepted', 'oauth', BEARER, false, 'holder_binding_failed'],
])('recognising %s', (_, format, hops, bearer, code) => {
  const engine = new Engine(config({ domain: { bearer } }));
  const [read] = engine.recognise([{ format, tokens: tokens(format, hops) }], RECIPIENT, NOW * 1e6);
  expect(read.code).toBe(code);
});

test('a chain is new once, even under a parent that is known', () => {
  const { reader } = new Engine(config());
  const whole = path('aat', [{}, {}, {}]);
  const parent = { format: 'aat', tokens: whole.tokens.slice(0, 2) };
  expect([parent, whole, whole, whole].map((one) => reader.chain(one).isNew)).toEqual([true, true, false, false]);
});

test('peeking gives the claims or the fault, and knows the entry types that it is given', () => {
  const [token] = tokens('oauth', [{ entry: { type: 'ticket' } }]);
  expect([peekJws(token).claims.sub, peekJws('junk').code]).toEqual(['alice', 'malformed']);
  const ticket = { type: 'ticket', members: [], parse: () => 'terms' };
  expect(decodeHops(oauth, [token], [ticket])[0].entries).toMatchObject([{ terms: 'terms' }]);
});
