import { expect, test } from 'vitest';
import { generateKey, publicKeyOf, thumbprintOf } from '../../src/issue/index.js';
import { expectRefusal, root } from '../support/issuing.js';
import { keys } from '../support/world.js';

test.each([
  [undefined, ['crv', 'kid', 'kty', 'x']],
  ['ES256', ['crv', 'kid', 'kty', 'x', 'y']],
  ['PS256', ['alg', 'e', 'kid', 'kty', 'n']],
  ['RS256', ['alg', 'e', 'kid', 'kty', 'n']],
])('the public half of a key for %s holds %j and no more', (algorithm, members) => {
  const { privateKey, publicKey } = generateKey({ algorithm, role: 'agent' });
  expect(Object.keys(publicKey).sort()).toEqual(members);
  expect(privateKey).toMatchObject({ ...publicKey, d: expect.any(String), warranto_role: 'agent' });
  expect(publicKeyOf(privateKey)).toEqual(publicKey);
  expect([thumbprintOf(privateKey), thumbprintOf(publicKey)]).toEqual([publicKey.kid, publicKey.kid]);
});

test('each key is new, and may be named', () => {
  const [one, two] = [generateKey({ kid: 'k' }), generateKey({ kid: 'k' })];
  expect(one.publicKey.kid).toBe('k');
  expect(one.publicKey.x).not.toBe(two.publicKey.x);
});

test.each([
  [{ algorithm: 'HS256' }, /not an algorithm/],
  [{ algorithm: 'none' }, /not an algorithm/],
  [{ algorithm: 'constructor' }, /not an algorithm/],
  [{ role: 'admin' }, /role/],
  [{ kid: '' }, /kid/],
])('no key is made for %j', (options, cause) => {
  expectRefusal(() => generateKey(options), cause);
});

test.each([
  ['a public key', keys.issuer.publicKey, /is public/],
  ['a damaged key', { ...keys.issuer.privateKey, d: 'AAAA' }, /damaged/],
  // Node refuses this one itself.
  ['halves of two keys', { ...keys.issuer.privateKey, x: keys.dana.publicKey.x }, /do not belong together|damaged/],
  ['a shared secret', { kty: 'oct', k: 'c2VjcmV0' }, /unusable/],
  ['a file name', 'issuer.jwk', /not a JWK/],
])('%s signs nothing', (_name, key, cause) => {
  expectRefusal(() => root('oauth', { key }), cause);
});
