import { expect, test } from 'vitest';
import { isWithin, parseBound } from '../../src/core/constraints/bounds.js';
import { Work } from '../../src/core/limits.js';
import { calling, constrained } from '../support/scenes.js';
import { config, delegation, path } from '../support/world.js';
import { reasonFor } from './reasons.js';

test.each([
  ['max', '5', 'a number that a double holds'],
  ['one_of', [[]], 'a list of strings, numbers, booleans or null'],
  ['prefix', 5, 'a string'],
])('a %s of %j refuses its token, which is told what it needs', (type, value, needs) => {
  expect(reasonFor(path('oauth', [{ entry: delegation([{ key: 'v', [type]: value }]) }]))).toEqual({
    code: 'malformed',
    rule: 'process-every-entry',
    hop: 0,
    message: `a "${type}" constraint needs ${needs}`,
  });
});

test("null passes no exclusion, since it may stand for a tool's default", () => {
  const excluding = (v) => constrained([[{ key: 'v', not_one_of: ['wipe'] }]], { v });
  expect(['ls', null].map(excluding)).toEqual(['allow', 'ceiling_exceeded']);
});

test.each([
  ['12.5', 'allow'],
  ['7.00', 'allow'],
  ['8', 'hold'],
])('the decimal string %s is looked up by value in a mixed list: %s', (v, expected) => {
  const action = {
    fields: { v: { type: 'decimal-string' } },
    unattended: [{ key: 'v', one_of: ['none', null, '12.50', 7] }],
  };
  expect(calling('oauth', [{}], { v }, { config: config({ action }) })).toBe(expected);
});

test('no type of bound stands in for another', () => {
  const written = { max: 5, min: 5, one_of: ['a'], not_one_of: ['a'], prefix: 'a', rank: 'a' };
  const bounds = Object.keys(written).map((type) => parseBound(type, { ...written, order: ['a', 'b'] }));
  for (const parent of bounds) expect(bounds.filter((child) => isWithin(child, parent, new Work(9)))).toEqual([parent]);
});
