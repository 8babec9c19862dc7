import { calculateJwkThumbprint } from 'jose';
import { describe, expect, test } from 'vitest';
import { importPublicKey, importTrustedKey, KeyError } from '../../src/crypto/public-key.js';
import { b64, jws, keyPair, signingInput } from '../support/world.js';

const pairs = Object.fromEntries(['Ed25519', 'ES256', 'RS256', 'PS256'].map((name) => [name, keyPair(name, name)]));
const { Ed25519: ed, ES256: ec, RS256: rsa } = pairs;
const bytes = (text) => Buffer.from(text, 'base64url');

function signed(pair) {
  const token = jws(pair, {}, { n: 1 });
  return [Buffer.from(signingInput(token)), bytes(token.split('.')[2])];
}

describe.each(Object.entries(pairs))('%s', (algorithm, pair) => {
  const key = importTrustedKey(pair.publicKey);
  const [message, signature] = signed(pair);

  test('the key decides the algorithm, and verifies its own signature', () => {
    expect(key.algorithm).toBe(algorithm);
    expect(key.verify(message, signature)).toBe(true);
  });

  test('another message, or a damaged signature, is false and no error', () => {
    expect(key.verify(Buffer.from('other'), signature)).toBe(false);
    const flipped = signature.map((byte, index) => (index === 9 ? byte ^ 1 : byte));
    const longer = Buffer.concat([signature, Buffer.alloc(1)]);
    for (const bad of [flipped, longer, signature.subarray(2), Buffer.alloc(0), Buffer.alloc(signature.length)]) {
      expect(key.verify(message, bad)).toBe(false);
    }
  });

  test("the thumbprint is jose's, whatever optional members the key has", async () => {
    const labelled = importPublicKey({ ...pair.publicKey, kid: 'another', use: 'sig' });
    expect(labelled.thumbprint).toBe(await calculateJwkThumbprint(pair.bare));
  });

  test('the private half is refused', () => {
    expect(() => importPublicKey(pair.privateKey)).toThrow(/private key material/);
  });
});

test('an RSA key with no "alg" is RS256, and takes no PSS signature', () => {
  const key = importPublicKey(pairs.PS256.bare);
  expect(key.algorithm).toBe('RS256');
  expect(key.verify(...signed(pairs.PS256))).toBe(false);
});

test('an Ed25519 key may be labelled EdDSA', () => {
  expect(importPublicKey({ ...ed.bare, alg: 'EdDSA' }).algorithm).toBe('Ed25519');
});

test.each([
  ['null', null, /not a JWK/],
  ['a list', [ed.bare], /not a JWK/],
  ['a MAC key', { kty: 'oct', k: 'AAAA' }, /private/],
  ['a lone RSA prime', { ...rsa.bare, q: 'AQ' }, /private/],
  ['X25519', { ...ed.bare, crv: 'X25519' }, /not an Ed25519/],
  ['P-384', { ...ec.bare, crv: 'P-384' }, /not an Ed25519/],
  ['a short coordinate', { ...ed.bare, x: b64(Buffer.alloc(31, 1)) }, /"x"/],
  ['a padded coordinate', { ...ed.bare, x: `${ed.bare.x}=` }, /"x"/],
  ['spare bits set, which would give a second thumbprint', { ...ed.bare, x: `${ed.bare.x.slice(0, -1)}B` }, /"x"/],
  ['a point with no y', { ...ec.bare, y: undefined }, /"y"/],
  ['a modulus of 1024 bits', { ...rsa.bare, n: b64(Buffer.alloc(128, 255)) }, /"n"/],
  ['a huge modulus', { ...rsa.bare, n: b64(Buffer.alloc(4096, 255)) }, /"n"/],
  ['a modulus with a leading zero', { ...rsa.bare, n: b64(Buffer.from([0, ...bytes(rsa.bare.n)])) }, /"n"/],
  ['an exponent of 1', { ...rsa.bare, e: 'AQ' }, /"e"/],
  ['an even exponent', { ...rsa.bare, e: 'BA' }, /"e"/],
  ["another type's algorithm", { ...ed.bare, alg: 'ES256' }, /"alg"/],
  ['a MAC algorithm', { ...rsa.bare, alg: 'HS256' }, /"alg"/],
  ['an encryption key', { ...ec.bare, use: 'enc' }, /"use"/],
])('refuses %s', (_, jwk, message) => {
  expect(() => importPublicKey(jwk)).toThrow(KeyError);
  expect(() => importPublicKey(jwk)).toThrow(message);
});

test('the neutral Ed25519 point, for which anyone can sign, is never trusted and verifies nothing', () => {
  const neutral = Buffer.alloc(32).fill(1, 0, 1);
  const jwk = { ...ed.bare, x: b64(neutral) };
  expect(() => importTrustedKey(jwk)).toThrow(KeyError);
  expect(importPublicKey(jwk).verify(Buffer.from('anything'), Buffer.concat([neutral, Buffer.alloc(32)]))).toBe(false);
});

test('a P-256 point off its curve is never trusted and verifies nothing', () => {
  const jwk = { ...ec.bare, y: ec.bare.x };
  expect(() => importTrustedKey(jwk)).toThrow(KeyError);
  expect(importPublicKey(jwk).verify(...signed(ec))).toBe(false);
});

test('a PSS signature that has lost its leading zero does not verify', () => {
  const key = importTrustedKey(pairs.PS256.publicKey);
  let message, signature;
  do [message, signature] = signed(pairs.PS256);
  while (signature[0] !== 0);
  expect([key.verify(message, signature), key.verify(message, signature.subarray(1))]).toEqual([true, false]);
});
