import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { attempt } from '../../src/core/fault.js';
import { VerifiedLedger } from '../../src/core/grants/ledger.js';
import { parseRecord } from '../../src/core/grants/record.js';
import { Engine } from '../../src/evaluator/engine.js';
import { alike, bootstrap, CHAINS, levelOf, step } from '../support/scenes.js';
import { at, config, ISSUER, judge, keys, NOW, path, PAY, principal } from '../support/world.js';

const [IN, ON, OUT] = ['in-loop', 'on-loop', 'out-of-loop'];
const root = path('oauth');
const read = (entry) => attempt(() => parseRecord(entry.record));
const ofResearcher = { principal: principal('researcher') };
/** Promoted to `level`, with a term that ends this many seconds from now. */
const termed = (seconds, level = ON) => {
  const from = level === ON ? IN : ON;
  return [bootstrap(from), step('promotion', from, level, -9000, { certifiedUntil: at(seconds) })];
};

describe('the shape of a record', () => {
  const LOWERING = [
    [IN, IN],
    [ON, IN],
    [ON, ON],
    [OUT, IN],
    [OUT, ON],
  ];
  test.each([
    [
      'bootstrap',
      [
        [null, IN],
        [null, ON],
        [null, OUT],
      ],
    ],
    [
      'promotion',
      [
        [null, IN],
        [IN, ON],
        [ON, OUT],
      ],
    ],
    [
      'tightening',
      [
        [IN, IN],
        [ON, IN],
        [OUT, IN],
      ],
    ],
    [
      'reattestation',
      [
        [IN, IN],
        [ON, ON],
        [OUT, OUT],
      ],
    ],
    ['demotion', LOWERING],
    ['lapse', LOWERING],
  ])('a %s goes in its own directions, and in no other', (type, directions) => {
    const all = [null, IN, ON, OUT].flatMap((from) => [IN, ON, OUT].map((to) => [from, to]));
    expect(all.filter(([from, to]) => read(step(type, from, to, 0)).type === type)).toEqual(directions);
  });

  const LEVELS = { bootstrap: [null, ON], promotion: [IN, ON], demotion: [ON, IN], lapse: [ON, IN] };
  test.each([
    ['bootstrap', { scope: 'all' }, /scope/],
    ['bootstrap', { toLevel: 'root' }, /toLevel/],
    ['bootstrap', { principal: { ...principal(), team: 'x' } }, /principal/],
    ['bootstrap', { ts: '2027-03-01T12:00:00+01:00' }, /ts/],
    ['bootstrap', { predicate: 'x' }, /predicate/],
    ['bootstrap', { triggeredBy: ['x'] }, /triggers/],
    ['bootstrap', { demotionReason: 'failing' }, /demotionReason/],
    ['bootstrap', { certifiedUntil: at(60) }, /no term/],
    ['promotion', { predicate: '' }, /predicate/],
    ['promotion', { ratifiedBy: 'maker' }, /other than its proposer/],
    ['promotion', { certifiedUntil: at(0) }, /term ends before/],
    ['promotion', { certifiedUntil: '2030-01-01T00:00:00' }, /certifiedUntil/],
    ['promotion', { certifiedUntil: '' }, /certifiedUntil/],
    ['demotion', { triggeredBy: [] }, /triggers/],
    ['demotion', { demotionReason: null }, /demotionReason/],
    ['demotion', { ratifiedBy: 'checker' }, /ratified by/],
    ['lapse', { demotionReason: 'failing' }, /pending-evidence/],
    ['lapse', { certifiedUntil: at(1) }, /before the end of its term/],
  ])('a %s with %j is invalid', (type, members, message) => {
    const fault = read(step(type, ...LEVELS[type], 0, members));
    expect(fault).toMatchObject({ code: 'record_invalid', message: expect.stringMatching(message) });
  });

  test.each([
    { attestation: null, certifiedUntil: null },
    { ratifiedBy: 'maker' },
    { ts: '2027-01-01T00:00:00.000001+00:00' },
  ])('a bootstrap with %j is valid', (members) => expect(read(bootstrap(ON, members)).type).toBe('bootstrap'));
});

describe("a grant's level", () => {
  test.each([
    ['is the baseline with no record', [], ON],
    ['is the record, above the baseline', [bootstrap(OUT)], OUT],
    ['is the record, below the baseline', [bootstrap(IN)], IN],
    ['is the baseline until the first record applies', [step('bootstrap', null, OUT, 1)], ON],
    ['rises at the time of a promotion', [bootstrap(IN), step('promotion', IN, ON, 0)], ON],
    ['does not rise early', [bootstrap(IN), step('promotion', IN, ON, 1)], IN],
    ...['demotion', 'lapse', 'tightening'].flatMap((type) => [
      [`falls early by the skew on a ${type}`, [bootstrap(OUT), step(type, OUT, IN, 5)], IN],
      [`falls no earlier on a ${type}`, [bootstrap(OUT), step(type, OUT, IN, 6)], OUT],
    ]),
    [
      'does not rise by an early demotion from a promotion still to come',
      [bootstrap(IN), step('promotion', IN, ON, 1), step('demotion', ON, ON, 2)],
      IN,
    ],
    ['is kept by a reattestation', [bootstrap(OUT), step('reattestation', OUT, OUT, -60)], OUT],
    ['holds until the end of its term, skew or not', termed(1), ON],
    ['is in-loop at the end of its term', termed(0, OUT), IN],
    ['is in-loop past its term, whatever the lapse names', [...termed(-60, OUT), step('lapse', OUT, ON, -30)], IN],
    ['is not renewed by a reattestation', [...termed(-60), step('reattestation', ON, ON, -30)], IN],
    ['keeps its term through a demotion', [...termed(-60, OUT), step('demotion', OUT, ON, -90)], IN],
    ['is renewed by a promotion', [...termed(-60), step('lapse', ON, IN, -50), step('promotion', IN, ON, -40)], ON],
    ['loses its term to a promotion that has none', [...termed(-60), step('promotion', ON, OUT, -90)], OUT],
  ])('%s', (_, ledger, level) => expect(levelOf(root, { ledger })).toBe(level));

  test.each([
    ['does not start with its creation', [step('promotion', IN, ON, -60)]],
    ['is created twice', [bootstrap(IN), step('bootstrap', null, OUT, -60)]],
    ['has a gap', [bootstrap(IN), step('promotion', ON, OUT, -60)]],
    ['has a lapse of another term', [...termed(-60), step('lapse', ON, IN, -30, { certifiedUntil: at(-40) })]],
  ])('is nothing if its history %s', (_, ledger) => expect(levelOf(root, { ledger })).toBe('grant_quarantined'));

  test('follows the dates of the records, in whatever order they are given', async () => {
    const records = [
      bootstrap(IN),
      step('promotion', IN, ON, -90),
      step('tightening', ON, IN, -80),
      step('promotion', IN, ON, -70),
      step('promotion', ON, OUT, -60),
    ];
    const shuffled = fc.shuffledSubarray(records, { minLength: records.length });
    await fc.assert(
      fc.property(shuffled, (ledger) => levelOf(root, { ledger }) === OUT),
      { numRuns: 25 },
    );
  });

  test("is that of the action's class", () => {
    const given = config({ action: { class: 'money' } });
    expect(levelOf(root, { config: given, ledger: [bootstrap(OUT)] })).toBe('no_grant');
    expect(levelOf(root, { config: given, ledger: [bootstrap(OUT, { actionClass: 'money' })] })).toBe(OUT);
  });
});

describe.each(CHAINS)('the level of an %s path', (format) => {
  test.each([
    ["is the root's, where sub-agents have no records", {}, [bootstrap(OUT)], OUT],
    ["is lowered by a middle hop's grant", {}, [bootstrap(OUT), bootstrap(IN, ofResearcher)], IN],
    ["is not raised by a later hop's grant", {}, [bootstrap(IN), bootstrap(OUT, ofResearcher)], IN],
    ['needs a grant at the root', { baseline: {} }, [bootstrap(OUT, ofResearcher)], 'no_grant'],
    [
      'is nothing through a quarantined grant',
      {},
      [{ ...bootstrap(ON, ofResearcher), envelope: {} }],
      'grant_quarantined',
    ],
    ['is capped by the trust map', { confers: { [PAY]: IN } }, [bootstrap(OUT)], IN],
    ['is not raised by the trust map', { confers: { [PAY]: OUT } }, [], ON],
    ['is nothing for a class that the trust map omits', { confers: {} }, [bootstrap(OUT)], 'not_conferred'],
  ])('%s', (_, domain, ledger, level) => {
    expect(levelOf(path(format, alike(3)), { config: config({ domain }), ledger })).toBe(level);
  });
});

describe('derived grants', () => {
  const ENDED = 'derived_grant_ended';
  const demoted = [bootstrap(OUT), step('demotion', OUT, ON, -100)];
  const issued = (format, ...offsets) =>
    path(
      format,
      offsets.map((offset) => ({ claims: { iat: NOW + offset } })),
    );

  test.each([
    ['die when issued before a demotion', demoted, -101, ENDED],
    ['die when issued within the skew after it', demoted, -95, ENDED],
    ['live at the lower level when issued later', demoted, -94, ON],
    ['stay dead after a new promotion', [...demoted, step('promotion', ON, OUT, -50)], -101, ENDED],
    ['die with the later of two demotions', [...demoted, step('demotion', ON, ON, -20)], -50, ENDED],
    ['die early with a demotion that is within the skew', [bootstrap(OUT), step('demotion', OUT, ON, 5)], -1, ENDED],
    ['die at the end of a term, with no record', termed(-100), -95, ENDED],
    [
      'live when issued after the term, though before the lapse was written',
      [...termed(-100), step('lapse', ON, IN, -20)],
      -94,
      IN,
    ],
    ['die with a lapse that is written before the term ends', [...termed(100), step('lapse', ON, IN, -20)], -50, ENDED],
    [
      'stay dead when a lapsed grant is renewed',
      [...termed(-100), step('lapse', ON, IN, -90), step('promotion', IN, ON, -80)],
      -200,
      ENDED,
    ],
    ['are only capped by a tightening', [bootstrap(OUT), step('tightening', OUT, IN, -100)], -200, IN],
  ])('%s', (_, ledger, offset, expected) => {
    expect(levelOf(issued('agent-delegation', -600, offset), { ledger })).toBe(expected);
  });

  test("a holder's own date proves nothing, so the root's counts", () => {
    expect(levelOf(issued('aat', -600, -10), { ledger: demoted })).toBe(ENDED);
    expect(levelOf(issued('aat', -20, -10), { ledger: demoted })).toBe(ON);
  });

  test('a fresh leaf does not revive a dead hop above it', () => {
    expect(levelOf(issued('agent-delegation', -600, -200, -10), { ledger: demoted })).toBe(ENDED);
  });

  test.each(CHAINS)('in %s, a demoted sub-agent goes on, and what it delegated does not', (format) => {
    const ledger = [bootstrap(ON, ofResearcher), step('demotion', ON, IN, -100, ofResearcher)];
    expect(levelOf(path(format, alike(2)), { ledger })).toBe(IN);
    expect(judge(path(format, alike(3)), { ledger }).paths[0].reason).toMatchObject({
      code: ENDED,
      hop: 2,
      record: 'demotion',
    });
  });
});

describe('a record that is offered', () => {
  const { policy } = new Engine(config());
  const ledger = new VerifiedLedger([bootstrap(ON)], policy.domains.get(ISSUER).keys);
  const offer = (entry) => attempt(() => ledger.admit(entry, NOW * 1e6, policy.skew));

  test.each([
    ['beyond the instant and the skew', step('demotion', ON, IN, 6), /in the future/, 'record_invalid'],
    ['no later than the newest', step('demotion', ON, IN, -86_400), /not dated after/, 'record_conflict'],
    [
      'from a level that the grant does not have',
      step('demotion', OUT, IN, 0),
      /ledger holds on-loop/,
      'record_conflict',
    ],
    [
      'under the wrong role',
      step('promotion', ON, OUT, 0, {}, keys.evaluator),
      /needs an issuer key/,
      'record_invalid',
    ],
  ])('%s is refused, and changes nothing', (_, entry, message, code) => {
    expect(offer(entry)).toMatchObject({ code, message: expect.stringMatching(message) });
    expect(offer(step('demotion', ON, IN, 5)).type).toBe('demotion');
  });
});
