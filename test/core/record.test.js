import { expect, test } from 'vitest';
import { attempt } from '../../src/core/fault.js';
import { parseRecord } from '../../src/core/grants/record.js';

const TS = '2027-03-01T12:00:00Z';
const GRANT = { principal: { agentId: 'a', skill: 's', user: 'u', tier: 't' }, actionClass: 'pay', ts: TS };
const GAL = { ...GRANT, evidence: '', proposedBy: 'maker', ratifiedBy: 'system:demotion-evaluator', envelopeHash: '' };
const BOOTSTRAP = { ...GAL, recordType: 'bootstrap', toLevel: 'on-loop' };
const LAPSE = {
  ...GAL,
  recordType: 'lapse',
  fromLevel: 'on-loop',
  toLevel: 'in-loop',
  demotionReason: 'pending-evidence',
};
const RESTART = { ...GRANT, recordType: 'restart', toLevel: 'in-loop' };
const revoking = (holderKey) => ({ recordType: 'revocation', ts: TS, holderKey });
const lifting = (ceiling) => ({ recordType: 'lift', ts: TS, user: 'u', ceiling });
const sized = (bytes) => JSON.stringify(BOOTSTRAP).padEnd(bytes);
const read = (given) => attempt(() => parseRecord(typeof given === 'string' ? given : JSON.stringify(given)));

test.each([
  ['an attestation', { ...BOOTSTRAP, attestation: 'solo-local' }, { type: 'bootstrap' }],
  ['64 KiB', sized(65_536), { type: 'bootstrap' }],
  ['a lapse at the end of its term', { ...LAPSE, certifiedUntil: TS }, { type: 'lapse' }],
  ['a restart', RESTART, { type: 'restart', subject: '["grant","a","s","u","t","pay"]', from: null, to: 'in-loop' }],
  ['a revoked key', revoking('k'.repeat(43)), { subject: `["key","${'k'.repeat(43)}"]` }],
  ['a ceiling at in-loop', { recordType: 'ceiling', ts: TS, user: 'u', level: 'in-loop' }, { level: 'in-loop' }],
  ['a ceiling at on-loop', { recordType: 'ceiling', ts: TS, user: 'u', level: 'on-loop' }, { level: 'on-loop' }],
  ['no type, and is then a promotion', { ...GAL, toLevel: 'in-loop', predicate: 'passed' }, { type: 'promotion' }],
  ['a lift', lifting('0'.repeat(64)), { type: 'lift' }],
])('a record may be or have %s', (_, given, expected) => expect(read(given)).toMatchObject(expected));

test.each([
  ['the record is larger than 65536 bytes', sized(65_537)],
  ['the record cannot be read: ', '{'],
  ['the record: ', '[]'],
  ['principal.user: ', { ...BOOTSTRAP, principal: { ...GRANT.principal, user: '' } }],
  ['ts: not a UTC time', { ...BOOTSTRAP, ts: '2027-03-01T12:00:00+01:00' }],
  ['a tightening cannot go from no grant to in-loop', { ...GAL, recordType: 'tightening', toLevel: 'in-loop' }],
  ['the lapse is dated before the end of its term', { ...LAPSE, certifiedUntil: '2027-03-01T12:00:00.000001Z' }],
  ['toLevel: ', { ...RESTART, toLevel: 'none' }],
  ['holderKey: not a JWK thumbprint', revoking('k'.repeat(44))],
  ['holderKey: not a JWK thumbprint', revoking('k')],
  ['ceiling: ', lifting('0'.repeat(65))],
])('a record is invalid: %s (%#)', (start, given) => {
  const { code, message } = read(given);
  expect([code, message?.slice(0, start.length)]).toEqual(['record_invalid', start]);
});

test("a record's own text cannot make its reason long", () => {
  expect(read({ ...BOOTSTRAP, ['x'.repeat(1000)]: 1 }).message).toHaveLength(300);
});
