import { expect, test } from 'vitest';
import { Engine } from '../../src/evaluator/engine.js';
import { asProof, verifyDisposition, verifyRead } from '../../src/formats/approver-token.js';
import { fromSeconds } from '../../src/index.js';
import { config, jws, keys, NOW } from '../support/world.js';
import { because, thrown } from './reasons.js';

const [DISPOSITION, READ] = ['warranto-disposition+jwt', 'warranto-read+jwt'];
const HOLDS = 'https://localhost/v1/holds';

const policy = (state) =>
  new Engine(config({ approvers: [{ identity: 'dana', jwk: keys.dana.publicKey, users: 'any', state }] })).policy;
const signed = (typ, claims, key = keys.dana) =>
  jws(key, { typ, kid: keys.dana.thumbprint }, { jti: 'one', iat: NOW, ...claims });
const disposition = (claims, key) =>
  signed(DISPOSITION, { verb: 'approve', instance: 'hold', frozen: 'digest', ...claims }, key);

test('a disposition says who decided what, with a note of up to 2000 characters', () => {
  const note = 'x'.repeat(2000);
  expect(verifyDisposition(disposition({ note }), policy())).toMatchObject({
    identity: 'dana',
    verb: 'approve',
    instance: 'hold',
    frozenDigest: 'digest',
    note,
  });
});

test('a read names its URL, and is good once within two minutes', () => {
  const read = verifyRead(signed(READ, { htu: HOLDS }), policy());
  expect(read).toMatchObject({ identity: 'dana', url: HOLDS });
  expect(asProof(read)).toEqual({
    holder: keys.dana.thumbprint,
    id: 'one',
    issuedAt: fromSeconds(NOW),
    window: fromSeconds(120),
  });
});

test.each([
  ['malformed', 'it is not a JWS', 'x'.repeat(32_768)],
  ['limit_exceeded', 'it is larger than 32768 bytes', 'x'.repeat(32_769)],
  ['malformed', `"typ" is not ${DISPOSITION}`, signed(READ, { htu: HOLDS })],
  ['signature_invalid', "no approver's key signed it", disposition({}, keys.stranger)],
  ['malformed', 'a claim that we do not know', disposition({ until: 'noon' })],
  ['malformed', '"verb" is none of approve, ', disposition({ verb: 'allow' })],
  ['limit_exceeded', 'the note is longer than 2000 characters', disposition({ note: 'x'.repeat(2001) })],
])('a disposition is refused as %s: %s', (code, words, token) => {
  expect(thrown(() => verifyDisposition(token, policy()))).toEqual(because(code, words));
});

test.each([
  ['retired', 'still counts'],
  ['withdrawn', 'no longer counts'],
])('a %s key signs nothing new, and its stored disposition %s', (state, stored) => {
  const [barred, given] = [because('signature_invalid', `the approver's key is ${state}`), policy(state)];
  expect(thrown(() => verifyDisposition(disposition(), given))).toEqual(barred);
  expect(thrown(() => verifyRead(signed(READ, { htu: HOLDS }), given))).toEqual(barred);
  expect(thrown(() => verifyDisposition(disposition(), given, true))).toEqual(
    stored === 'still counts' ? undefined : barred,
  );
});
