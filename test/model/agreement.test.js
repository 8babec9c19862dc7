import { describe, expect, test } from 'vitest';
import * as product from '../../src/index.js';
import { compare, judgeWith, newTally, outcome } from './compare.js';
import { CASES_PER_WORLD, generate } from './generator/cases.js';
import { evaluate } from './model.js';

const SEED = Number(process.env.SEED ?? 1);
const [BATCHES, WORLDS, CASES] = [12, 12, 24];
const judge = judgeWith(product);

/** The first few cases of many worlds, since ledgers and chains differ only between worlds. */
function runBatch(number) {
  const [tally, differing] = [newTally(), []];
  for (let world = number * WORLDS; world < (number + 1) * WORLDS; world++)
    for (let index = world * CASES_PER_WORLD; index < world * CASES_PER_WORLD + CASES; index++)
      if (compare(judge, SEED, index, tally))
        differing.push(`npm run model -- --seed ${SEED} --from ${index} --cases 1`);
  return { tally, differing };
}
const results = [];
const batch = (number) => (results[number] ??= runBatch(number));
const numbers = [...Array(BATCHES).keys()];
const total = (read) => numbers.reduce((sum, number) => sum + (read(batch(number).tally) ?? 0), 0);

test.each(numbers)('the model and the product agree on batch %i', (number) => {
  expect(batch(number).differing).toEqual([]);
});

describe('the generated cases reach deep', () => {
  test.each([
    ['allow', 0.1],
    ['hold', 0.1],
    ['refuse', 0.3],
    ['unavailable', 0.04],
    ['error', 0.015],
  ])('%s is at least %f of the decisions', (decision, least) => {
    expect(total((tally) => tally.decisions[decision]) / total((tally) => tally.cases)).toBeGreaterThan(least);
  });

  test('most paths pass every signature check, and few are forged', () => {
    const paths = total((tally) => tally.paths);
    expect(total((tally) => tally.verified) / paths).toBeGreaterThan(0.75);
    expect(total((tally) => tally.faults.signature_invalid) / paths).toBeLessThan(0.04);
  });

  test.each([
    'not_narrower',
    'depth_invalid',
    'par_hash_mismatch',
    'expired',
    'holder_binding_failed',
    'audience_mismatch',
    'principal_altered',
    'principal_missing',
    'principal_mismatch',
    'scope_not_granted',
    'ceiling_exceeded',
    'holder_is_role_key',
    'no_grant',
    'not_conferred',
    'grant_quarantined',
    'derived_grant_ended',
    'stopped',
    'revoked',
    'status_unknown',
    'proof_spent',
    'budget_exceeded',
    'keys_unavailable',
    'status_unavailable',
    'total_unavailable',
    'ledger_unavailable',
  ])('some paths break with %s', (code) => {
    expect(total((tally) => tally.faults[code])).toBeGreaterThan(0);
  });
});

test('a case follows from its seed and index alone, and means the same as a file', () => {
  const indexes = [5, 700, 6, 1400, 701];
  const files = indexes.map((index) => JSON.stringify(generate(SEED, index).input));
  expect(indexes.toReversed().map((index) => JSON.stringify(generate(SEED, index).input))).toEqual(files.toReversed());
  expect(JSON.stringify(generate(SEED + 1, 5).input)).not.toBe(files[0]);
  files.forEach((file, i) =>
    expect(outcome(judge(JSON.parse(file)))).toEqual(outcome(evaluate(generate(SEED, indexes[i]).input))),
  );
});

test('the comparison notices a product that is wrong', () => {
  const lenient = (input) => ({ ...judge(input), level: 'out-of-loop' });
  expect(Array.from({ length: 20 }, (_, index) => compare(lenient, SEED, index, newTally())).some(Boolean)).toBe(true);
});
