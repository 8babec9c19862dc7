import { expect, test } from 'vitest';
import { at, judge, outcome, path, PAY, principal, record } from '../support/world.js';
import { sha256 } from '../../src/crypto/hash.js';

const bootstrap = record('bootstrap', { toLevel: 'out-of-loop', ts: at(-9000) });
const demotion = record('demotion', { fromLevel: 'out-of-loop', toLevel: 'in-loop', ts: at(-8000) });
const edited = (entry, from, to) => ({ ...entry, record: entry.record.replace(from, to) });

test.each([
  ['its user', edited(demotion, 'alice', 'alicf')],
  ['its class', edited(demotion, PAY, 'crm.read')],
  [
    'a revocation into a grant',
    { ...record('revocation', { tokenId: 't' }), record: JSON.stringify({ principal: principal(), actionClass: 'z' }) },
  ],
])('an edit of %s cannot move a lowering record off what it lowers', (_, entry) => {
  expect(outcome(path('aat'), { ledger: [bootstrap, entry] })).toBe('ledger_unavailable');
});

test('an edit that leaves a lowering record on its grant quarantines only that grant', () => {
  expect(
    outcome(path('aat'), { ledger: [bootstrap, edited(demotion, '"toLevel":"in-loop"', '"toLevel":"on-loop"')] }),
  ).toBe('grant_quarantined');
});

test('a lift that is dated before its ceiling lifts nothing', () => {
  const ceiling = record('ceiling', { user: 'alice', level: 'none', ts: at(-100) });
  const lift = record('lift', { user: 'alice', ceiling: sha256(ceiling.record, 'hex'), ts: at(-200) });
  expect(outcome(path('aat'), { ledger: [ceiling, lift] })).toBe('stopped');
});

test('a lapse that is recorded before its term does not let what is delegated afresh outlast the term', () => {
  const ledger = [
    record('bootstrap', { toLevel: 'in-loop', ts: at(-9000) }),
    record('promotion', { fromLevel: 'in-loop', toLevel: 'on-loop', certifiedUntil: at(-100), ts: at(-8000) }),
    record('lapse', { fromLevel: 'on-loop', toLevel: 'in-loop', ts: at(-7000) }),
  ];
  expect(judge(path('aat', [{}, {}]), { ledger }).decision).toBe('refuse');
});

test('a restart confers nothing before its time, and leaves the grant no baseline until then', () => {
  const absent = ['fromLevel', 'evidence', 'proposedBy', 'ratifiedBy', 'envelopeHash'];
  const bare = Object.fromEntries(absent.map((name) => [name, undefined]));
  const restartAt = (seconds) => [record('restart', { ...bare, toLevel: 'out-of-loop', ts: at(seconds) })];
  const decisions = [0, 1, 3600].map((seconds) => outcome(path('oauth'), { ledger: restartAt(seconds) }));
  expect(decisions).toEqual(['allow', 'grant_quarantined', 'grant_quarantined']);
});
