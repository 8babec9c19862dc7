import { describe, expect, test } from 'vitest';
import { attempt } from '../../src/core/fault.js';
import { VerifiedLedger } from '../../src/core/grants/ledger.js';
import { Engine } from '../../src/evaluator/engine.js';
import { bootstrap, roleKey, sha256Hex, step } from '../support/scenes.js';
import { at, config, ISSUER, keys, NOW, outcome, path, PAY, record } from '../support/world.js';
import { reasonFor } from './reasons.js';

const GRANT = `["grant","planner","billing","alice","B","${PAY}"]`;
const edited = (entry, from, to) => ({ ...entry, record: entry.record.replace(from, to) });
const lowering = (members) => record('demotion', { fromLevel: 'on-loop', toLevel: 'in-loop', ts: at(-50), ...members });
const ledgerOf = (entries, given = config()) =>
  new VerifiedLedger(entries, new Engine(given).policy.domains.get(ISSUER).keys);
const offer = (ledger, entry) => attempt(() => ledger.admit(entry, NOW * 1e6, 0));

describe("a store's note of a record's subject", () => {
  test('is accepted where it is right', () => {
    expect(outcome(path('oauth'), { ledger: [{ ...bootstrap('in-loop'), subject: GRANT }] })).toBe('hold');
  });

  test('decides which grant a damaged record quarantines', () => {
    const entry = { ...edited(bootstrap('on-loop'), 'alice', 'bob'), subject: GRANT };
    expect(reasonFor(path('oauth'), { ledger: [entry] }).message).toBe(
      'the grant is quarantined: the text of the record is not the text that was signed',
    );
  });

  test("quarantines a grant under which another's record is filed", () => {
    const entry = { ...bootstrap('out-of-loop', { actionClass: 'crm.read' }), subject: GRANT };
    expect(ledgerOf([entry]).grant(GRANT)).toMatchObject({
      code: 'record_invalid',
      message: 'a record is filed under another subject than its own',
    });
  });
});

test('a quarantine keeps its first cause, and takes no further record', () => {
  const ledger = ledgerOf([lowering(), step('promotion', 'in-loop', 'on-loop', -40)]);
  expect(offer(ledger, bootstrap('on-loop'))).toMatchObject({
    code: 'record_conflict',
    message: 'the grant is quarantined: the demotion starts from on-loop, but the ledger holds no grant',
  });
});

describe('with no note, an edited record', () => {
  test('that only raised quarantines the grant that it now names', () => {
    const promotion = record('promotion', { fromLevel: 'in-loop', toLevel: 'on-loop', actionClass: 'crm.read' });
    expect(outcome(path('oauth'), { ledger: [edited(promotion, 'crm.read', PAY)] })).toBe('grant_quarantined');
  });

  test.each([
    ['that lowered another class', () => edited(lowering({ actionClass: 'crm.read' }), 'crm.read', PAY)],
    ['that names no grant', () => edited(lowering(), 'principal', 'x')],
    ['that is no JSON', () => edited(bootstrap('on-loop'), '{', '')],
    ['that passes for an incident', () => edited(bootstrap('on-loop'), 'bootstrap', 'ceiling')],
  ])('%s makes the domain unavailable', (_, entry) => {
    expect(reasonFor(path('oauth'), { ledger: [bootstrap('on-loop'), entry()] })).toMatchObject({
      code: 'ledger_unavailable',
      message: "the domain's ledger is unusable: the text of the record is not the text that was signed",
    });
  });
});

test('an incident cannot be offered twice', () => {
  const ceiling = record('ceiling', { user: 'alice', level: 'none' });
  const ledger = ledgerOf([ceiling]);
  expect(ledger.incidents('["ceiling",null,"alice"]')).toMatchObject([
    { type: 'ceiling', id: sha256Hex(ceiling.record) },
  ]);
  expect(offer(ledger, ceiling).code).toBe('record_conflict');
});

test.each([
  ['retired', 'allow'],
  ['withdrawn', 'grant_quarantined'],
])('a %s key signs no new record, and its stored ones give %s', (state, expected) => {
  const given = config();
  given.domains[0].keys.push(roleKey('issuer', 'platform', keys.stranger, { state }));
  const entry = record('bootstrap', { toLevel: 'on-loop' }, keys.stranger);
  expect(offer(ledgerOf([], given), entry)).toMatchObject({
    code: 'record_invalid',
    message: `the key "stranger" is ${state}`,
  });
  expect(outcome(path('oauth'), { config: given, ledger: [entry] })).toBe(expected);
});
