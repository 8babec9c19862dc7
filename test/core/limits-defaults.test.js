import { expect, test } from 'vitest';
import { valuesFor } from '../../src/core/limits.js';
import { Engine } from '../../src/evaluator/engine.js';
import { config, delegation, outcome, path } from '../support/world.js';
import { reasonFor } from './reasons.js';

const limitsOf = (limits) => new Engine(config({ limits })).policy.limits;

test('the default sizes are those that the manual gives', () => {
  expect(limitsOf()).toMatchObject({ proofBytes: 2_105_344, cacheBytes: 33_554_432, requestBytes: 16_777_216 });
});

test('the size of a proof follows that of the arguments', () => {
  expect(limitsOf({ argumentBytes: 1000 }).proofBytes).toBe(10_192);
});

test.each([{}, { argumentBytes: 8_000_000 }, { paths: 1000, tokens: 100 }])(
  'a request has room for the most values that %j admits, and for few more',
  (written) => {
    const { argumentBytes, paths, tokens } = limitsOf(written);
    // An array of zeros, and paths that each have a format, a list of tokens and a proof.
    const fullest = argumentBytes / 2 + paths * (4 + tokens);
    expect(valuesFor(limitsOf(written))).toBeGreaterThan(fullest);
    expect(valuesFor(limitsOf(written))).toBeLessThan(2 * fullest);
  },
);

test('a path may use every comparison that it is given', () => {
  const presented = path('oauth', [
    {
      entry: delegation([
        { key: 'amount', max: 99 },
        { key: 'amount', min: 1 },
        { key: 'to', prefix: 'a' },
      ]),
    },
  ]);
  const under = (comparisons) => ({ config: config({ limits: { comparisons } }) });
  expect(outcome(presented, under(3))).toBe('allow');
  expect(reasonFor(presented, under(2))).toMatchObject({
    code: 'limit_exceeded',
    message: 'the path needs more than 2 comparisons',
  });
});
