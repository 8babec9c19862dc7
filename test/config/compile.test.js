import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Engine } from '../../src/evaluator/engine.js';
import { createEvaluator } from '../../src/index.js';
import { complaint, configComplaint, OTHER, roleKey, twoDomains } from '../support/scenes.js';
import { config, ISSUER, keys, PAY, RECIPIENT } from '../support/world.js';

const DOMAIN = 'config.domains[0]';
const ACTION = `config.actions["${PAY}"]`;
const domain = (members) => config({ domain: members });
const action = (members) => config({ action: members });
const withJwk = (jwk) => domain({ keys: [{ role: 'issuer', identity: 'platform', jwk }] });
const approver = (members) => ({
  approvers: [{ identity: 'dana', jwk: keys.dana.publicKey, users: 'any', ...members }],
});

function expectProblem(given, place, cause) {
  const [found, ...others] = configComplaint(given)?.split('\n') ?? [];
  expect(found).toMatch(cause);
  expect(found.slice(0, place.length + 2)).toBe(`${place}: `);
  expect(others).toEqual([]);
}

test('what is left out takes the strict default', () => {
  const { policy } = new Engine(domain({ baseline: undefined }));
  expect(policy.domains.get(ISSUER)).toMatchObject({ bearer: false, baseline: new Map(), scopeClaim: ['scope'] });
  expect(policy.actions.get(PAY)).toMatchObject({ class: PAY, scope: PAY, material: 'all', unattended: [] });
});

test('one limit can be set without the others, and the proof grows with the arguments', () => {
  const { limits } = new Engine(config({ limits: { argumentBytes: 9e6, paths: undefined } })).policy;
  expect(limits).toMatchObject({ argumentBytes: 9e6, paths: 16, tokens: 16 });
  expect(limits.proofBytes).toBeGreaterThan((9e6 * 4) / 3);
});

test.each([
  ['config', undefined, /is required/],
  ['config', 'warranto.yaml', /expected object/],
  ['config.recipients', config({ recipients: [] }), /must not be empty/],
  ['config.clock', config({ clock: undefined }), /is required/],
  ['config.clock.source', config({ clock: { skewSeconds: 0 } }), /is required/],
  ['config.clock.skewSeconds', config({ clock: { source: 'ntp' } }), /is required/],
  ['config.clock.skewSeconds', config({ clock: { source: 'ntp', skewSeconds: -1 } }), />=0/],
  ['config.clock.skewSeconds', config({ clock: { source: 'ntp', skewSeconds: 86_401 } }), /<=86400/],
  ['config.domains', config({ domains: [] }), /must not be empty/],
  ['config.actions', config({ actions: undefined }), /is required/],
  ['config.actions', config({ actions: JSON.parse('{"__proto__":{}}') }), /__proto__/],
  ['config.limits.paths', config({ limits: { paths: 0 } }), />0/],
  ['config.limits.jsonDepth', config({ limits: { jsonDepth: 100_000 } }), /<=/],
  ['config.approvers[0].jwk', config(approver({ jwk: keys.dana.privateKey })), /private key material/],
  ['config.approvers[0].domain', config(approver({ domain: OTHER })), /one of the domains/],
  ['config.approvers[0].domain', { ...twoDomains(), ...approver() }, /one of the domains/],
  ['config.domains[1].issuer', twoDomains({ issuer: ISSUER }), /another domain/],
  ['config.domains[1].confers', twoDomains({ confers: undefined }), /required with several domains/],
  [`${DOMAIN}.formats[1]`, domain({ formats: ['aat', 'biscuit'] }), /"biscuit" is none of/],
  [`${DOMAIN}.keys`, domain({ keys: [] }), /must not be empty/],
  [`${DOMAIN}.keys[0].role`, domain({ keys: [roleKey('admin', 'a', keys.issuer)] }), /"issuer"\|"evaluator"/],
  [`${DOMAIN}.keys[0].jwk`, withJwk(keys.issuer.privateKey), /private key material/],
  [`${DOMAIN}.keys[0].jwk`, withJwk({ kty: 'oct', k: 'c2VjcmV0' }), /not a usable public key/],
  [`${DOMAIN}.keys[0].jwk`, withJwk({ ...keys.issuer.bare, x: 'AAAA' }), /not a usable public key/],
  [`${DOMAIN}.principal.user`, domain({ principal: { user: { value: 'alice' } } }), /cannot be a constant/],
  [`${DOMAIN}.principal.tier`, domain({ principal: { tier: { claim: 't', value: 'B' } } }), /either/],
  [`${DOMAIN}.principal.tier`, domain({ principal: { tier: {} } }), /either/],
  [`${DOMAIN}.scopeClaim`, domain({ scopeClaim: '/a~2' }), /JSON pointer/],
  [`${DOMAIN}.baseline.pay`, domain({ baseline: { pay: 'high' } }), /"in-loop"/],
  [`${DOMAIN}.bearer`, domain({ bearer: 'false' }), /expected boolean/],
  [`${DOMAIN}.audiences.other`, domain({ audiences: { other: ['x'] } }), /not in "recipients"/],
  [`${DOMAIN}.statusLists[1].uri`, domain({ statusLists: [{ uri: 'u' }, { uri: 'u' }] }), /twice/],
  [
    `${DOMAIN}.statusLists[0]`,
    domain({ keys: [roleKey('issuer', 'a', keys.issuer)], statusLists: [{ uri: 'u' }] }),
    /needs "keys"/,
  ],
  [`${ACTION}.material`, action({ material: 'some' }), /"all" or a list/],
  [`${ACTION}.fields.n.at`, action({ fields: { n: { at: 'body.n' } } }), /JSON pointer/],
  [`${ACTION}.fields.n.type`, action({ fields: { n: { type: 'money' } } }), /"decimal-string"/],
])('a fault at %s is named, with its cause (%#)', (place, given, cause) => expectProblem(given, place, cause));

test.each([
  ['config.typo', config({ typo: 1 })],
  ['config.clock.typo', config({ clock: { source: 'ntp', skewSeconds: 0, typo: 1 } })],
  ['config.limits.typo', config({ limits: { typo: 1 } })],
  ['config.approvers[0].typo', config(approver({ typo: 1 }))],
  [`${DOMAIN}.typo`, domain({ typo: 1 })],
  [`${DOMAIN}.principal.typo`, domain({ principal: { typo: 1 } })],
  [`${DOMAIN}.statusLists[0].typo`, domain({ statusLists: [{ uri: 'u', typo: 1 }] })],
  [`${ACTION}.typo`, action({ typo: 1 })],
  [`${ACTION}.fields.n.typo`, action({ fields: { n: { typo: 1 } } })],
  [`${ACTION}.unattended[0].each.typo`, action({ unattended: [{ key: 'n', each: { max: 1, typo: 1 } }] })],
])('%s is an error, and is not ignored', (place, given) => expectProblem(given, place, /is not a known member/));

test('a misspelled option is an error too', () => {
  expect(complaint(() => createEvaluator({ config: config(), legder: [] }))).toBe('legder: is not a known member');
});

describe('an unattended condition', () => {
  test.each([
    [{ key: 'n' }, '', /exactly one test/],
    [{ key: 'n', min: 1, max: 2 }, '', /exactly one test/],
    [{ max: 1 }, '', /needs a "key"/],
    [{ key: 'n', max: 1, order: ['a', 'b'] }, '', /goes with "rank"/],
    [{ key: 'n', rank: 'a' }, '', /"order"/],
    [{ key: 'n', rank: 'c', order: ['a', 'b'] }, '', /in its "order"/],
    [{ key: 'n', max: '1' }, '.max', /expected number/],
    [{ key: 'n', max_lifetime: 1 }, '.max_lifetime', /not a known member/],
    [{ key: 'n', pathUnder: 'docs' }, '.pathUnder', /absolute path/],
    [{ key: 'n', pathUnder: '/docs/..' }, '.pathUnder', /absolute path/],
    [{ key: 'n', each: {} }, '.each', /exactly one test/],
    [{ anyOf: [] }, '.anyOf', />=1/],
    [{ anyOf: [{ key: 'n', max: 1 }, { max: 1 }] }, '.anyOf[1]', /needs a "key"/],
  ])('%j is an error', (condition, below, cause) => {
    expectProblem(action({ unattended: [condition] }), `${ACTION}.unattended[0]${below}`, cause);
  });

  test('cannot have an empty alternative, which every call would meet', () => {
    expect(configComplaint(action({ unattended: [{ anyOf: [[]] }] }))).toContain(`${ACTION}.unattended[0].anyOf[0]: `);
  });
});

test('every fault is reported at once', () => {
  expect(configComplaint(domain({ formats: ['x'], audiences: { y: ['z'] } })).split('\n')).toHaveLength(2);
});

test('a message repeats no private key, and a name cannot forge a line of it', () => {
  expect(configComplaint(withJwk(keys.issuer.privateKey))).not.toContain(keys.issuer.privateKey.d);
  expect(configComplaint(config({ 'a\nb': 1 }))).toBe('config["a\\nb"]: is not a known member');
});

test('junk at any place is accepted or named, and never a crash', async () => {
  const whole = config({
    ...approver(),
    limits: { cacheBytes: 1000, statusListBytes: 1000 },
    domain: { principal: { tier: { value: 'B' } }, audiences: { [RECIPIENT]: ['x'] }, statusLists: [{ uri: 'u' }] },
    action: { fields: { n: { at: '/n' } }, unattended: [{ key: 'n', anyOf: [{ each: { max: 1 } }] }] },
  });
  const placesIn = (value) =>
    typeof value === 'object'
      ? Object.keys(value).flatMap((name) => [[name], ...placesIn(value[name]).map((rest) => [name, ...rest])])
      : [];
  await fc.assert(
    fc.property(fc.constantFrom(...placesIn(whole)), fc.jsonValue({ maxDepth: 2 }), (place, junk) => {
      const given = structuredClone(whole);
      place.slice(0, -1).reduce((value, name) => value[name], given)[place.at(-1)] = junk;
      expect(configComplaint(given) ?? 'config is fine').toMatch(/^config/);
    }),
    { numRuns: 500 },
  );
});
