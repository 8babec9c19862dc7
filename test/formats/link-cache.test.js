import { describe, expect, test } from 'vitest';
import { signingInput } from '../support/world.js';
import { counting, ticket, took } from './counting.js';

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const sights = (present, chain) => many(3, () => present(chain));

test('a signature is checked at first sight only, and a token is decoded at the first two', () => {
  expect(sights(counting(), [ticket(), ticket(), ticket()])).toEqual([took(3, 3), took(3, 0), took(0, 0)]);
});

describe('a remembered token', () => {
  test.each([
    ['under another parent', (root, child) => [[ticket(), child]], took(2, 2)],
    ['as a root', (root, child) => [[child]], took(1, 1)],
    ['under itself', (root) => [[root, root]], took(1, 1)],
    ['in another format', (root) => [[root], { format: 'voucher' }], took(1, 1)],
  ])('is verified anew %s', (_, moved, expected) => {
    const [present, chain] = [counting(), [ticket(), ticket()]];
    sights(present, chain);
    expect(present(...moved(...chain))).toEqual(expected);
  });

  test('does not lend its signature to other claims', () => {
    const [present, token] = [counting(), ticket()];
    sights(present, [token]);
    const forged = token.replace(signingInput(token), signingInput(ticket()));
    expect(present([forged]).reason.code).toBe('signature_invalid');
  });
});

test.each([
  [799, [1, 1, 1, 1, 1, 1]],
  [800, [1, 0, 1, 1, 1, 1]],
  [1600, [1, 0, 1, 0, 1, 1]],
  [2400, [1, 0, 1, 0, 1, 0]],
])('with %i bytes, the tokens A, A, B, A, C, B cost %j signatures', (cacheBytes, expected) => {
  const [present, a, b, c] = [counting({ limits: { cacheBytes } }), ticket(), ticket(), ticket()];
  expect([a, a, b, a, c, b].map((token) => present([token]))).toEqual(expected.map((count) => took(1, count)));
});

describe('with 64 KiB, of which 48 are for whole tokens', () => {
  const limits = { cacheBytes: 64 * 1024 };

  test.each([
    ['nothing unusual', 'kept', {}],
    ['250 nulls', 'kept', { claims: { x: many(250, () => null) } }],
    ['250 empty objects', 'too large', { claims: { x: many(250, () => ({})) } }],
    ['a long text', 'too large', { claims: { x: 'x'.repeat(10_000) } }],
    ['400 items', 'too large', { claims: { x: many(400, () => 0) } }],
    ['400 members', 'too large', { claims: Object.fromEntries(many(400, (index) => [index, 0])) }],
    ['400 items in its header', 'too large', { header: { x: many(400, () => 0) } }],
    ['200 actors', 'too large', { claims: { actors: many(200, (index) => `a${index}`).join(' ') } }],
    ['a long name from elsewhere', 'too large', { domain: { principal: { skill: { value: 'x'.repeat(13_000) } } } }],
  ])('a token with %s is %s', (_, fate, { claims, header, domain }) => {
    const third = sights(counting({ limits, domain }), [ticket(claims, header)]).at(-1);
    expect(third).toEqual(took(fate === 'kept' ? 0 : 1, 0));
  });

  test('the token that was used least recently goes first, and its signature stays known', () => {
    const present = counting({ limits });
    const [a, b, c] = many(3, () => [ticket({ x: 'x'.repeat(2500) })]);
    for (const chain of [a, a, b, b, a, c, c]) present(chain);
    expect([a, c, b].map((chain) => present(chain))).toEqual([took(0, 0), took(0, 0), took(1, 0)]);
  });
});
