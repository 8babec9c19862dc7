import { describe, expect, test } from 'vitest';
import { OTHER, partnerPath, sha256Hex, twoDomains } from '../support/scenes.js';
import { call, ISSUER, jcs, judge, keys, path, PAY, principal, RECIPIENT, record } from '../support/world.js';
import { hold } from './approvals/steps.js';
import { reasonFor } from './reasons.js';

/** The path that serves, which must be the same in either order. */
function serving(paths, options) {
  const [one, other] = [paths, paths.toReversed()].map((list) => list[judge(list, options).path]);
  expect(one).toBe(other);
  return one;
}

describe('among valid paths', () => {
  test('the highest level serves', () => {
    const paths = ['low', 'high'].map((client_id) => path('agent-delegation', [{ claims: { client_id } }, {}]));
    const ledger = [record('bootstrap', { principal: principal('low'), toLevel: 'in-loop' })];
    expect(serving(paths, { ledger })).toBe(paths[1]);
  });

  test('at one level, the lowest authority digest serves, whatever the tokens are', () => {
    const digest = (paths) => sha256Hex(jcs(hold({ paths }).authority));
    for (const scope of ['a', 'b', 'c', 'd', 'e', 'f']) {
      const paths = [PAY, `${PAY} ${scope}`].map((own) => path('oauth', [{ claims: { scope: own, jti: 'one' } }]));
      expect(serving(paths)).toBe(paths[digest(paths[0]) < digest(paths[1]) ? 0 : 1]);
    }
  });

  test('at one authority, the lowest leaf token serves', () => {
    const paths = [path('oauth'), path('oauth')];
    expect(serving(paths).tokens[0]).toBe(paths.map(({ tokens }) => tokens[0]).sort()[0]);
  });

  test('the first of two copies serves', () => expect(judge(Array(2).fill(path('oauth'))).path).toBe(0));
});

test.each([
  ['no_valid_path', 'no path was presented', () => []],
  ['no_valid_path', 'no path is fully valid', () => [null]],
  [
    'principals_disagree',
    'the valid paths end in different principals, and the call does not choose',
    () => [path('oauth'), partnerPath()],
  ],
])('%s: %s', (code, message, paths) => {
  expect(judge(paths(), { config: twoDomains() }).reason).toMatchObject({ code, message });
});

test.each([
  [`the path was not made for "${RECIPIENT}"`, { aud: OTHER }, {}],
  ['the path ends in another principal than the call names', {}, { call: call({}, { principal: principal('payer') }) }],
  ['the path is from another domain than the call names', {}, { call: call({}, { domain: `${ISSUER}/2` }) }],
  [
    'the proof has been used before',
    {},
    { inputs: { spentProofs: [{ holder: keys.planner.thumbprint, id: 'once' }] } },
  ],
])('a path is broken because %s', (message, claims, options) => {
  expect(reasonFor(path('oauth', [{ claims }], { claims: { jti: 'once' } }), options).message).toBe(message);
});
