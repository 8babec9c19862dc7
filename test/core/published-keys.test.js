import { expect, test } from 'vitest';
import { isThisHost } from '../../src/encoding/url.js';
import { createEvaluator } from '../../src/index.js';
import { at, call, config, ISSUER, keyPair, keys, outcome, path, PAY } from '../support/world.js';

const [OTHER, SOURCE] = ['https://other.example', 'https://keys.example/jwks'];
const published = { role: 'issuer', identity: 'provider', jwksUrl: SOURCE };
const publishing = (domain) => ({ keySets: [{ domain, source: SOURCE, asOf: at(), keys: [keys.planner.publicKey] }] });

test("a provider that publishes an agent's key breaks its paths in that domain, and in no other", () => {
  const [own] = config({ domain: { confers: { [PAY]: 'on-loop' } } }).domains;
  const other = { issuer: OTHER, formats: ['oauth'], keys: [published], confers: {} };
  const under = (domains, domain) => outcome(path('aat'), { config: config({ domains }), inputs: publishing(domain) });
  expect(under([own, other], OTHER)).toBe('allow');
  expect(under([{ ...own, keys: [...own.keys, published] }], ISSUER)).toBe('holder_is_role_key');
});

test.each([
  ...['localhost', 'localhost.', 'a.localhost', '127.1', '0', '0.0.0.0'].map((host) => [host, true]),
  ...['[::]', '[::1]', '[::ffff:127.0.0.1]', '[::ffff:0.0.0.0]'].map((host) => [host, true]),
  ...['notlocalhost', 'localhost.example', '0.example', '192.0.2.1', '[2001:db8::1]'].map((host) => [host, false]),
])('whether discovery takes %s for this host: %s', (host, expected) => {
  expect(isThisHost(new URL(`https://${host}/`))).toBe(expected);
});

test('one evaluator follows the key sets of each call, also where a program changes them in place', () => {
  const [own] = config().domains;
  const { evaluate } = createEvaluator({ config: config({ domains: [{ ...own, keys: [...own.keys, published] }] }) });
  const inputs = publishing(ISSUER);
  const cause = () => evaluate({ instant: at(), call: call(), paths: [path('aat')], inputs }).paths[0].reason?.code;
  expect([cause(), cause()]).toEqual(['holder_is_role_key', 'holder_is_role_key']);
  inputs.keySets[0].keys[0] = keyPair('another').publicKey;
  expect(cause()).not.toBe('holder_is_role_key');
  inputs.keySets[0].keys.push({ kty: 1n });
  expect(cause).toThrow('inputs.keySets: is not JSON');
});
