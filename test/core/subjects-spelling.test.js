import { expect, test } from 'vitest';
import { coordinateOf, grantsOfAgent, grantSubject, rootKey } from '../../src/core/grants/subjects.js';
import { Engine } from '../../src/evaluator/engine.js';
import { config, path, principal } from '../support/world.js';

test("a grant's subject gives back its principal and class, and begins with its own agent's prefix alone", () => {
  const subject = grantSubject(principal('plan"ner'), 'pay');
  expect(coordinateOf(subject)).toEqual({ principal: principal('plan"ner'), actionClass: 'pay' });
  const prefixes = [undefined, 'plan"ner', 'plan', 'payer'].map(grantsOfAgent);
  expect(prefixes.map((prefix) => subject.startsWith(prefix))).toEqual([true, true, false, false]);
});

test('holds are counted by the root, whatever is delegated below it', () => {
  const { reader } = new Engine(config());
  const keyOf = (hops) => rootKey(reader.chain(path('aat', hops)));
  expect(keyOf([{}, {}])).toBe(keyOf([{}]));
  expect(keyOf([{ claims: { sub: 'bob' } }])).not.toBe(keyOf([{}]));
});
