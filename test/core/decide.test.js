import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { alike, bootstrap, CHAINS, codes, FORMATS, reused, statusAt, withStatus } from '../support/scenes.js';
import {
  at,
  call,
  config,
  ISSUER,
  judge,
  keys,
  NOW,
  path,
  principal,
  proof,
  record,
  tokens,
} from '../support/world.js';

test.each([
  ['aat', 3, 'payer'],
  ['agent-delegation', 3, 'payer'],
  ['oauth', 1, 'planner'],
])('a valid %s path of %i hops allows the call, as its last agent', (format, length, agent) => {
  const hops = Array.from({ length }, () => ({}));
  expect(judge(path(format, hops))).toMatchObject({ decision: 'allow', level: 'on-loop', principal: principal(agent) });
});

test.each([
  ['in-loop', 'hold'],
  ['on-loop', 'allow'],
  ['out-of-loop', 'allow'],
])('the level %s gives %s', (level, decision) => {
  const result = judge(path('oauth'), { ledger: [bootstrap(level)] });
  expect(result).toMatchObject({ decision, level, domain: ISSUER, principal: principal(), paths: [{ valid: true }] });
});

test('a refusal names the rule and the hop, and no level or principal', () => {
  const result = judge(path('aat', [{}, { claims: { exp: NOW } }]));
  expect(result).toMatchObject({
    decision: 'refuse',
    paths: [{ reason: { code: 'expired', rule: 'instant', hop: 1 } }],
  });
  for (const member of ['level', 'domain', 'principal']) expect(result).not.toHaveProperty(member);
});

describe('a refusal is evident only if the caller can work out every fault', () => {
  const expired = path('oauth', [{ claims: { exp: NOW } }]);
  const revoked = path('oauth', [{ claims: { jti: 'gone' } }]);
  test.each([
    ['expiry', [expired], true],
    ['a bad signature', [path('oauth', [{ signer: keys.stranger }])], true],
    ['another audience', [path('oauth', [{ claims: { aud: 'elsewhere' } }])], true],
    ['an unsupported entry', [path('oauth', [{ entry: { type: 'novel' } }])], true],
    ['a revocation', [revoked], false],
    ['a missing scope', [path('oauth', [{ claims: { scope: 'other' } }])], false],
    ['expiry beside a revocation', [expired, revoked], false],
  ])('%s', (_, paths, evident) => {
    const ledger = [record('revocation', { tokenId: 'gone' })];
    expect(judge(paths, { ledger })).toMatchObject({ decision: 'refuse', evident });
  });
});

describe('remembered chains', () => {
  const present = (format, chain) => ({ format, tokens: chain, proof: proof(format, chain) });

  test.each([0, 1, 9000, 30_000, undefined])(
    'with cacheBytes %s, history never changes a result',
    async (cacheBytes) => {
      const given = config({ limits: { cacheBytes } });
      const pool = CHAINS.flatMap((format) => {
        const [a, b] = [tokens(format, alike(3)), tokens(format, alike(3))];
        const altered = tokens(format, [{}, { claims: { sub: 'bob' } }]);
        const chains = [a, b, a.slice(0, 1), a.slice(0, 2), a.slice(1), [b[0], a[1]], [a[0], b[1], a[2]], altered];
        return [...chains, [a[0], a[0]]].flatMap((chain) => FORMATS.map((name) => present(name, chain)));
      });
      const cold = pool.map((presented) => judge(presented, { config: given }));
      expect(cold.filter(({ decision }) => decision === 'allow')).toHaveLength(8);
      await fc.assert(
        fc.property(fc.array(fc.nat(pool.length - 1), { minLength: 40, maxLength: 60 }), (picks) => {
          const warm = reused({ config: given });
          for (const pick of picks) expect(warm(pool[pick])).toEqual(cold[pick]);
        }),
        { numRuns: 12 },
      );
    },
  );

  describe.each(CHAINS)('a known %s child', (format) => {
    const [root, child] = tokens(format, alike(2));
    const [sibling] = tokens(format);
    test.each([
      ['under another known parent', format, [sibling, child], 'par_hash_mismatch'],
      ['as a root', format, [child], 'malformed'],
      ['above its parent', format, [child, root], 'malformed'],
      ['under itself', format, [root, child, child], format === 'aat' ? 'signature_invalid' : 'par_hash_mismatch'],
      ['in the other chain format', CHAINS.find((name) => name !== format), [root, child], 'malformed'],
      ['as an access token', 'oauth', [child], 'malformed'],
    ])('is broken %s', (_, name, chain, code) => {
      const warm = reused();
      expect(codes(warm([present(format, [root, child]), present(format, [sibling])]))).toEqual(['valid', 'valid']);
      expect(codes(warm(present(name, chain)))).toEqual([code]);
    });
  });

  test.each(FORMATS)("a known %s token's signature does not vouch for another payload", (format) => {
    const warm = reused();
    const genuine = path(format);
    const [header, , signature] = genuine.tokens[0].split('.');
    const payload = tokens(format, [{ claims: { sub: 'bob' } }])[0].split('.')[1];
    expect(warm(genuine).decision).toBe('allow');
    expect(codes(warm(present(format, [`${header}.${payload}.${signature}`])))).toEqual(['signature_invalid']);
  });

  test('no decision is remembered: time, call, proof and inputs are judged afresh', () => {
    const warm = reused({ config: withStatus() });
    const known = path('agent-delegation', alike(2));
    expect(warm(known).decision).toBe('allow');
    expect(codes(warm(known, { instant: at(3600) }))).toEqual(['expired']);
    expect(codes(warm(known, { call: call({ amount: 101 }) }))).toEqual(['ceiling_exceeded']);
    expect(codes(warm({ ...known, proof: undefined }))).toEqual(['holder_binding_failed']);
    expect(warm(path('oauth', [{ claims: statusAt(0) }])).decision).toBe('unavailable');
    expect(warm(known).decision).toBe('allow');
  });
});

describe('nothing that a program does to what it gave or got reaches a later decision', () => {
  function scribble(value) {
    for (const [name, inner] of Object.entries(value)) {
      if (typeof inner === 'object' && inner !== null) scribble(inner);
      Reflect.set(value, name, 'scribbled');
    }
  }

  test.each(FORMATS)('an %s result', (format) => {
    const warm = reused();
    const paths = [path(format), path(format, [{ claims: { exp: NOW } }])];
    const first = warm(paths);
    const before = structuredClone(first);
    scribble(first);
    expect(warm(paths)).toEqual(before);
  });

  test('the configuration and the ledger', () => {
    const unattended = [{ key: 'to', rank: 'acme', order: ['acme', 'anyone'] }];
    const given = structuredClone({ config: config({ action: { unattended } }), ledger: [bootstrap('out-of-loop')] });
    const warm = reused(given);
    scribble(given);
    expect(warm(path('oauth'))).toMatchObject({ decision: 'allow', level: 'out-of-loop' });
  });

  test('the list of tokens', () => {
    const warm = reused();
    const presented = path('aat', alike(2));
    const copy = structuredClone(presented);
    warm(presented);
    scribble(presented);
    expect(warm(copy).decision).toBe('allow');
  });
});
