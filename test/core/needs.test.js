import { expect, test } from 'vitest';
import { proofsToSpend } from '../../src/core/needs.js';
import { Engine } from '../../src/evaluator/engine.js';
import { call, config, NOW, path, REQUEST, tokens } from '../support/world.js';

function spent(paths) {
  const reading = new Engine(config({ domain: { bearer: true } })).read({ call: call(), paths, request: REQUEST });
  return proofsToSpend(reading).map(({ id }) => id);
}
const proven = (jti, iat = NOW) => path('oauth', [{}], { claims: { jti, iat } });

test('only proofs that verify are spent', () => {
  const bearer = { format: 'oauth', tokens: tokens('oauth', [{ claims: { cnf: undefined } }]) };
  expect(spent([null, bearer, { ...proven('bad'), proof: 'x' }, proven('good')])).toEqual(['good']);
});

test('a proof is spent only if its window opens before its token ends', () => {
  expect(spent([proven('usable', NOW + 3659), proven('never', NOW + 3660)])).toEqual(['usable']);
});
