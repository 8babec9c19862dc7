import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { importPublicKey } from '../../src/crypto/public-key.js';
import { decodeJws, verifyJws } from '../../src/index.js';
import { b64, jws, keys, path } from '../support/world.js';
import { because, thrown, verdict, watch } from './reasons.js';

const EMPTY = b64('{}');
const decoding = (token, depth = 8) => thrown(() => decodeJws(token, depth));

/** A token whose header has not been seen before, and is `length` characters of base64url. */
function withHeader(length, members) {
  const header = (pad) => JSON.stringify({ kid: randomUUID(), ...members, pad });
  return `${b64(header('x'.repeat(Math.floor((length * 3) / 4) - header('').length)))}.${EMPTY}.`;
}

test.each([
  ['it is not a JWS of three parts', EMPTY],
  ['it is not a JWS of three parts', `${EMPTY}.${EMPTY}`],
  ['it is not a JWS of three parts', `${EMPTY}.${EMPTY}..`],
  ['the header is not base64url', `${EMPTY}=.${EMPTY}.`],
  ['the payload is not base64url', `${EMPTY}.${EMPTY}=.`],
  ['the signature is not base64url', `${EMPTY}.${EMPTY}.=`],
  ['the payload is not UTF-8', `${EMPTY}.${b64([0xff])}.`],
  ['the header is not a JSON object', `${b64('[]')}.${EMPTY}.`],
  ['the payload is not a JSON object', `${EMPTY}.${b64('7')}.`],
])('a token is malformed if %s (%#)', (words, token) => expect(decoding(token)).toEqual(because('malformed', words)));

test('a header may be 64 KiB, and no more', () => {
  expect(decoding(withHeader(65_536))).toBeUndefined();
  expect(decoding(withHeader(65_538))).toEqual(because('limit_exceeded', 'the header is larger than 65536 bytes'));
});

describe('a header that comes again', () => {
  test.each([
    ['is flat', 128, {}, 1],
    ['holds a key, and is as long as may be kept', 512, { jwk: {} }, 1],
    ['is longer', 514, {}, 2],
    ['is deeper', 128, { jwk: { key_ops: [] } }, 2],
  ])('and %s (%i characters, %j) is parsed %i times in two', (_, length, members, times) => {
    const token = withHeader(length, members);
    expect(new Set([token, token].map((same) => decodeJws(same, 8).header)).size).toBe(times);
  });

  test('is held to the depth that each reader allows', () => {
    const token = withHeader(128, { jwk: {} });
    expect(decodeJws(token, 2).header).toBe(decodeJws(token, 2).header);
    expect(decoding(token, 1)).toEqual(because('malformed', 'in the header, nested more than 1 deep'));
  });
});

describe('a signature', () => {
  const trusted = () => [keys.planner, keys.payer].map(({ kid, bare }) => ({ kid, key: importPublicKey(bare) }));
  const verifying = (signer, header) =>
    thrown(() => verifyJws(decodeJws(jws(signer, header, {}), 8), trusted(), ['Ed25519', 'ES256']));

  test.each([
    ['payer', 1],
    ['unheard-of', 2],
  ])('under the kid %s is tried against %i keys', (kid, count) => {
    const verify = watch(Object.getPrototypeOf(trusted()[0].key), 'verify');
    expect(verifying(keys.payer, { kid })).toBeUndefined();
    expect(verify).toHaveBeenCalledTimes(count);
  });

  test.each([
    ['planner', undefined],
    ['next', { kid: 'next' }],
    [7, { kid: '' }],
  ])('that fails under the kid %j asks for the key %j', (kid, unknownKey) => {
    const fault = verifying(keys.stranger, { kid });
    expect([fault.code, fault.unknownKey]).toEqual(['signature_invalid', unknownKey]);
  });

  test('under another algorithm is told which would do', () => {
    expect(verifying(keys.payer, { alg: 'none' })).toEqual(because('signature_invalid', 'none of Ed25519, ES256'));
  });

  test('on an oauth token is offered RS256 and EdDSA too', () => {
    expect(verdict(path('oauth', [{ header: { alg: 'none' } }]))).toEqual(because('signature_invalid', 'RS256, EdDSA'));
  });
});
