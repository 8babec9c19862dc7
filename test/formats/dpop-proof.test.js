import { expect, test } from 'vitest';
import { importPublicKey } from '../../src/crypto/public-key.js';
import { codes, reused } from '../support/scenes.js';
import { keyPair, path, REQUEST } from '../support/world.js';
import { because, limited, verdict, watch } from './reasons.js';

const UNBOUND = 'holder_binding_failed';

test.each([
  ['no proof', () => verdict({ ...path('oauth'), proof: undefined }), /^the token is bound to a key, and no proof/],
  ['no request', () => verdict(path('oauth'), { request: undefined }), /^no request was given/],
  ['a URL in a list', () => verdict(path('oauth', [{}], { claims: { htu: [REQUEST.url] } })), /^the proof is for an/],
  ['a proof that is no JWS', () => verdict({ ...path('oauth'), proof: 'abc' }), /^the proof is unusable: it is not a/],
])('with %s, the reason is about the proof', (_, judged, message) => {
  expect(judged()).toMatchObject({ code: UNBOUND, message: expect.stringMatching(message) });
});

test('a proof may reach the limit on its size, and not pass it', () => {
  const presented = path('oauth');
  const size = presented.proof.length;
  expect(verdict(presented, limited({ dpopBytes: size }))).toBe('valid');
  expect(verdict(presented, limited({ dpopBytes: size - 1 }))).toEqual(
    because('limit_exceeded', `the proof is larger than ${size - 1} bytes`),
  );
});

test("a URL that is spelled as the request's is not parsed", () => {
  const [judging, presented] = [reused(), path('oauth')];
  const parse = watch(URL, 'canParse');
  expect(codes(judging(presented))).toEqual(['valid']);
  expect(parse).not.toHaveBeenCalled();
});

test.each([
  ['ES256', 'is costly to import, so it is kept', 1],
  ['Ed25519', 'is cheap to import, so it takes no room', 3],
])("the %s key of a remembered token's holder %s", (algorithm, _, imports) => {
  const holder = keyPair('holder', algorithm);
  const [judging, presented] = [reused(), path('oauth', [{ holder }])];
  judging([presented, presented]);
  const verify = watch(Object.getPrototypeOf(importPublicKey(holder.bare)), 'verify');
  expect(codes(judging([presented, presented, presented]))).toEqual(['valid', 'valid', 'valid']);
  expect(new Set(verify.mock.contexts).size).toBe(imports);
});
