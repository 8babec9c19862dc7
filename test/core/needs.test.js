import { expect, test } from 'vitest';
import { examine } from '../../src/core/decide.js';
import { listNeeds } from '../../src/core/needs.js';
import { Engine } from '../../src/evaluator/engine.js';
import { proofsToSpend } from '../../src/core/proofs.js';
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

test('a call that is at fault needs nothing from the store', () => {
  const engine = new Engine(config());
  const needed = (made) => {
    const subjects = [];
    const reading = engine.read({ call: made, paths: [path('oauth')], request: REQUEST });
    listNeeds(examine(reading, NOW * 1e6, engine.policy), { grant: (_, subject) => subjects.push(subject) });
    return subjects;
  };
  expect([call(), call([])].map(needed)).toEqual([
    ['["grant","planner","billing","alice","B","payments.transfer"]'],
    [],
  ]);
});
