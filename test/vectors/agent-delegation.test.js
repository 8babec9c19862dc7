import { createHmac } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { attempt, fail, Fault } from '../../src/core/fault.js';
import { checkLifetimes } from '../../src/core/inputs/instant.js';
import { Engine } from '../../src/evaluator/engine.js';
import { fromSeconds } from '../../src/encoding/time.js';
import { agentDelegation } from '../../src/formats/agent-delegation/format.js';
import { PathReader } from '../../src/formats/path-reader.js';
import { createEvaluator } from '../../src/index.js';
import { PINNED, vectorJson, vectorsIn } from '../support/vectors.js';
import { config, judge, keys } from '../support/world.js';

const vectors = vectorsIn('agent-delegation/draft02');
const valid = vectors.find(({ name }) => name === 'valid_chain.json');
const expected = (vector) => vector.expect ?? vector.expect_reject_reason;
const configWith = (domain) => config({ domain: { issuer: 'attenu-guard', principal: PINNED, ...domain } });

/** The real format, but for who signs. */
function withHmac({ signer, verifier }) {
  return {
    ...agentDelegation,
    verify({ jws: { header, signingInput, token } }) {
      const mac = createHmac('sha256', Buffer.from(signer.secret_hex, 'hex')).update(signingInput).digest('base64url');
      if (!verifier.accepted_algs.includes(header.alg)) fail('signature_invalid', 'the algorithm is not accepted');
      if (token !== `${signingInput}.${mac}`) fail('signature_invalid', 'the MAC differs');
    },
  };
}

/** No key stands behind the vectors' holders, so this stops short of the proof and the call. */
function run(vector) {
  const { policy } = new Engine(configWith());
  const format = withHmac(vector);
  const reader = new PathReader(policy, new Map([[format.name, format]]), new Map());
  const outcome = attempt(() => {
    const hops = reader.verify(format.name, vector.tokens).links.map(({ hop }) => hop);
    checkLifetimes(hops, fromSeconds(vector.now), policy.skew);
    return format.addresses(hops, [vector.verifier.audience], undefined) ? 'accept' : 'audience_mismatch';
  });
  return outcome instanceof Fault ? outcome.code : outcome;
}

describe('the -02 vectors', () => {
  test('are all there', () => {
    expect(vectors).toHaveLength(39);
    expect(vectors.filter((vector) => expected(vector) === 'accept')).toHaveLength(6);
  });

  test.each(vectors)('$name', (vector) => {
    expect(run(vector)).toBe(expected(vector));
  });

  test('fail under another secret', () => {
    expect(run({ ...valid, signer: { secret_hex: '00' } })).toBe('signature_invalid');
  });
});

test.each(['duplicate_member', 'non_finite'])('the -01 vector for %s keeps its name', (name) => {
  const vector = vectorJson(`agent-delegation/draft01/reject_${name}.json`);
  const { paths } = judge({ format: 'agent-delegation', tokens: vector.tokens }, { config: configWith() });
  expect([paths[0].reason.code, vector.expect_reject_reason]).toEqual([name, name]);
});

describe('no configuration reaches HS256', () => {
  const { kid, secret_hex } = valid.signer;
  const k = Buffer.from(secret_hex, 'hex').toString('base64url');
  const withKey = (jwk) => configWith({ keys: [{ role: 'issuer', identity: 'platform', jwk }] });

  test.each([
    ['the secret as a key', { kty: 'oct', alg: 'HS256', kid, k }, /private key material/],
    ['a symmetric key with no secret', { kty: 'oct', alg: 'HS256', kid }, /not an Ed25519, P-256 or RSA key/],
    ['a public key that names HS256', { ...keys.issuer.publicKey, alg: 'HS256' }, /"alg"/],
    ['a public key with the secret beside it', { ...keys.issuer.publicKey, k }, /private key material/],
  ])('%s is unusable', (_name, jwk, cause) => {
    expect(() => createEvaluator({ config: withKey(jwk) })).toThrow(cause);
  });

  test("a valid chain is refused under a key with its signer's kid", () => {
    const given = withKey({ ...keys.issuer.publicKey, kid });
    const { paths } = judge({ format: 'agent-delegation', tokens: valid.tokens }, { config: given });
    expect(paths[0].reason).toMatchObject({
      code: 'signature_invalid',
      hop: 0,
      message: expect.stringMatching(/"alg"/),
    });
  });

  test("the test's format cannot take the place of the built-in one", () => {
    expect(() => createEvaluator({ config: configWith(), formats: [withHmac(valid)] })).toThrow(/registered already/);
  });
});
