import { describe, expect, test } from 'vitest';
import { Engine } from '../../src/evaluator/engine.js';
import { config, keys, path } from '../support/world.js';
import { counting, ticket, took } from './counting.js';
import { because, verdict, watch } from './reasons.js';

test.each([
  ['format_not_accepted', 'there is no format "macaroon"', () => verdict({ ...path('oauth'), format: 'macaroon' })],
  ['malformed', 'the token is not ASCII', () => verdict({ format: 'oauth', tokens: ['é'] }), { hop: 0 }],
  [
    'signature_invalid',
    'the issuer "https://other.example" is not a configured domain',
    () => verdict(path('oauth', [{ claims: { iss: 'https://other.example' } }])),
    { hop: 0 },
  ],
  [
    'format_not_accepted',
    'the domain does not accept "oauth"',
    () => verdict(path('oauth'), { config: config({ domain: { formats: ['aat'] } }) }),
    { hop: 0 },
  ],
])('%s: %s', (code, words, judged, rest) => expect(judged()).toEqual(because(code, words, rest)));

test('a bearer token is told that the domain takes none', () => {
  expect(verdict(path('oauth', [{ claims: { cnf: undefined } }]))).toMatchObject({
    code: 'holder_binding_failed',
    message: 'the domain does not accept bearer tokens',
  });
});

test("a format cannot waive the proof of a token's holder", () => {
  expect(counting()([ticket({ holder: keys.planner.thumbprint })]).reason).toMatchObject({
    code: 'holder_binding_failed',
    message: "the proof is not by the leaf's holder",
  });
});

describe("while a domain's published keys are missing", () => {
  const source = { role: 'issuer', identity: 'provider', jwksUrl: 'https://localhost/jwks' };
  const options = () => ({ config: config({ domain: { keys: [...config().domains[0].keys, source] } }) });

  test.each(['oauth', 'aat', 'agent-delegation'])('an %s root under an unknown key may be retried', (format) => {
    expect(verdict(path(format, [{ signer: keys.stranger }]), options())).toEqual(
      because('keys_unavailable', `the keys at "${source.jwksUrl}" are missing or stale`),
    );
  });

  test.each([
    ['names a key that we hold', [{ signer: keys.stranger, header: { kid: 'issuer' } }]],
    ["is under the evaluator's key", [{ signer: keys.evaluator }]],
    ['has no algorithm', [{ signer: keys.stranger, header: { alg: 'none' } }]],
    ['its parent should have signed', [{}, { signer: keys.stranger }]],
  ])('no key could save a token that %s', (_, hops) => {
    expect(verdict(path('aat', hops), options()).code).toBe('signature_invalid');
  });
});

describe('below a remembered parent', () => {
  test('only the new token is decoded and verified, and once for each parent', () => {
    const [present, first, second, child] = [counting(), ticket(), ticket(), ticket()];
    for (const root of [first, first, second, second]) present([root]);
    const chains = [first, second, second, second].map((root) => [root, child]);
    expect(chains.map((chain) => present(chain))).toEqual([took(1, 1), took(1, 1), took(1, 0), took(0, 0)]);
  });

  test.each([0, 1, 2, 3])('a chain costs the same comparisons with %i of its tokens remembered', (known) => {
    const present = counting({ limits: { comparisons: 100 } });
    const chain = [5, 10, 15].map((cost) => ticket({ cost }));
    const start = chain.slice(0, known);
    for (const tokens of [start, start]) present(tokens);
    expect(present([...chain, ticket({ cost: 21 })]).reason).toMatchObject({ code: 'limit_exceeded', hop: 3 });
    expect(present(chain, { cost: 40 }).reason).toBe('valid');
    expect(present(chain, { cost: 41 }).reason.code).toBe('limit_exceeded');
  });
});

test('a chain that is remembered whole goes through no stage, not even the search for its domain', () => {
  const [{ reader, policy }, presented] = [new Engine(config()), path('aat', [{}, {}])];
  const search = watch(policy.domains, 'get');
  for (let sight = 0; sight < 4; sight++) reader.chain(presented);
  expect(search).toHaveBeenCalledTimes(2);
});

test('a token is copied out of its request only when it is about to be kept', () => {
  const [present, token] = [counting(), ticket()];
  const from = watch(Buffer, 'from');
  const copies = () => {
    from.mockClear();
    present([token]);
    return from.mock.calls.filter(([text]) => text === token).length;
  };
  expect([copies(), copies(), copies()]).toEqual([0, 1, 0]);
});
