import { expect, test } from 'vitest';
import { keys, outcome, path, record } from '../support/world.js';
import { reasonFor } from './reasons.js';

function changed(change) {
  const entry = record('bootstrap', { toLevel: 'on-loop' });
  return { ledger: [{ ...entry, envelope: { ...entry.envelope, ...change(entry.envelope) } }] };
}
const repeating =
  (count) =>
  ({ signatures }) => ({ signatures: Array(count).fill(signatures[0]) });

test('an envelope may have 8 signatures', () => expect(outcome(path('oauth'), changed(repeating(8)))).toBe('allow'));

test.each([
  ['the envelope has more than 8 signatures', repeating(9)],
  ["the envelope's payload is not base64", () => ({ payload: 5 })],
  ["the envelope's payload is not base64", () => ({ payload: '*' })],
  ['a signature is not base64', () => ({ signatures: [{ keyid: 'issuer' }] })],
])('a grant is quarantined because %s', (cause, change) => {
  expect(reasonFor(path('oauth'), changed(change))).toMatchObject({
    code: 'grant_quarantined',
    message: `the grant is quarantined: ${cause}`,
  });
});

test('a lowering record whose text is whole is blamed on its own grant, even one with no other record', () => {
  const demotion = record(
    'demotion',
    { fromLevel: 'on-loop', toLevel: 'in-loop' },
    { privateKey: keys.stranger.privateKey },
  );
  expect(outcome(path('oauth'), { ledger: [demotion] })).toBe('grant_quarantined');
});
