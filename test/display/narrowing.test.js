import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareHops } from '../../src/display/narrowing.js';
import { delegation } from '../support/world.js';

const hop = (constraints, scopes) => ({ entries: [delegation(constraints, scopes)], scopes: [] });
const limitsOf = ({ permissions }) => permissions.flatMap(({ limits }) => limits);

test('each maximum is drawn against the largest, and says what it was', async () => {
  await fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 6 }), { minLength: 1 }), (maxima) => {
      const compared = compareHops(maxima.map((max) => hop([{ key: 'amount', max }])));
      expect(compared.flatMap(limitsOf)).toMatchObject(
        maxima.map((max, index) => ({
          words: `amount at most ${max}`,
          share: max / Math.max(...maxima),
          change: index === 0 || max === maxima[index - 1] ? undefined : { was: `amount at most ${maxima[index - 1]}` },
        })),
      );
    }),
  );
});

test('a new limit and a scope that is not passed on are pointed out', () => {
  const [root, child] = compareHops([hop([], ['pay', 'read']), hop([{ key: 'to', prefix: 'a' }], ['pay'])]);
  expect([root.dropped, child.dropped]).toEqual([[], ['read']]);
  expect(limitsOf(child)).toMatchObject([{ words: 'to starts with "a"', change: 'new', share: undefined }]);
});

test('nothing is said to have changed beside a token that cannot be read', () => {
  const limited = hop([{ key: 'amount', max: 5 }]);
  const [, unreadable, child] = compareHops([limited, undefined, limited]);
  expect(unreadable).toEqual({ permissions: [], dropped: [] });
  expect(limitsOf(child)).toMatchObject([{ change: undefined }]);
});

test('any entries can be compared, and no bar leaves its track', async () => {
  const limit = fc.record({ key: fc.constant('amount'), max: fc.oneof(fc.integer(), fc.jsonValue()) });
  const entry = fc.oneof(
    fc.jsonValue(),
    fc.array(fc.oneof(limit, fc.jsonValue())).map((all) => delegation(all)),
  );
  await fc.assert(
    fc.property(
      fc.array(fc.record({ entries: fc.array(entry, { maxLength: 3 }), scopes: fc.array(fc.string()) }), {
        maxLength: 4,
      }),
      (hops) => {
        const compared = compareHops(hops);
        expect(compared).toHaveLength(hops.length);
        for (const { share = 0 } of compared.flatMap(limitsOf)) expect(share >= 0 && share <= 1).toBe(true);
      },
    ),
  );
});
