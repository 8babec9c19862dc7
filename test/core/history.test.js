import { describe, expect, test } from 'vitest';
import { GrantHistory } from '../../src/core/grants/history.js';
import { parseRecord } from '../../src/core/grants/record.js';
import { bootstrap, levelOf, step } from '../support/scenes.js';
import { at, NOW, path, record } from '../support/world.js';
import { reasonFor } from './reasons.js';

const [IN, ON, OUT] = ['in-loop', 'on-loop', 'out-of-loop'];
const micros = (seconds) => (NOW + seconds) * 1e6;
const until = (seconds) => ({ certifiedUntil: at(seconds) });
const certified = (seconds) => [bootstrap(ON), step('promotion', ON, OUT, -9000, until(seconds))];
const fall = (type, seconds) => ({ record: type, at: micros(seconds) });

test.each([
  ['no record in effect', () => [step('bootstrap', null, ON, 60)], { level: undefined, lapseDue: false, falls: 0 }],
  ['a promotion within the skew', () => [bootstrap(ON), step('promotion', ON, OUT, 2)], { level: ON, falls: 0 }],
  ['a reattestation', () => [bootstrap(ON), step('reattestation', ON, ON, -50)], { level: ON, falls: 0 }],
  ['a term that has ended', () => certified(-100), { level: IN, lapseDue: true, fall: fall('lapse', -100), falls: 1 }],
  [
    'its lapse, recorded late',
    () => [...certified(-100), step('lapse', OUT, IN, -50)],
    { level: IN, lapseDue: false, fall: fall('lapse', -100), falls: 1 },
  ],
  [
    'a demotion after the term',
    () => [...certified(-100), step('demotion', OUT, IN, -50)],
    { fall: fall('demotion', -50), falls: 2 },
  ],
  [
    'a lapse with no term',
    () => [bootstrap(OUT), step('lapse', OUT, ON, -50)],
    { level: ON, fall: fall('lapse', -50) },
  ],
  [
    'an early lapse to on-loop, and then the term',
    () => [...certified(-100), step('lapse', OUT, ON, -200)],
    { level: IN, fall: fall('lapse', -100), falls: 2 },
  ],
  [
    'a demotion and the lapse of an earlier term, both within the skew',
    () => [...certified(1), step('demotion', OUT, ON, 2), step('lapse', ON, IN, 3)],
    { fall: fall('demotion', 2), falls: 2 },
  ],
  [
    'a demotion at the very end of the term, and its lapse',
    () => [...certified(2), step('demotion', OUT, ON, 2), step('lapse', ON, IN, 3)],
    { fall: fall('demotion', 2), falls: 2 },
  ],
])('the standing after %s', (_, entries, expected) => {
  const history = new GrantHistory();
  for (const entry of entries()) history.append(parseRecord(entry.record));
  expect(history.standingAt(micros(0), 5e6)).toMatchObject(expected);
});

test("a lapse may name the newest promotion's term, across other records", () => {
  const ledger = [...certified(-100), step('demotion', OUT, ON, -200), step('lapse', ON, IN, -50, until(-100))];
  expect(levelOf(path('oauth'), { ledger })).toBe(IN);
});

test.each([
  [
    "the lapse names another term than the grant's",
    () => [...certified(-100), step('lapse', OUT, IN, -50, until(-99))],
  ],
  ['the demotion starts from on-loop, but the ledger holds no grant', () => [step('demotion', ON, IN, -50)]],
  [
    'the bootstrap starts from no grant, but the ledger holds on-loop',
    () => [bootstrap(ON), step('bootstrap', null, OUT, -50)],
  ],
])('a history breaks where %s', (cause, entries) => {
  const ledger = entries();
  expect(reasonFor(path('oauth'), { ledger }).message).toBe(`the grant is quarantined: ${cause}`);
  const history = new GrantHistory();
  expect(() => ledger.forEach((entry) => history.append(parseRecord(entry.record)))).toThrow(
    expect.objectContaining({ code: 'record_conflict' }),
  );
});

describe('a restart', () => {
  const restarted = (toLevel, seconds) => ({
    ledger: [record('restart', { toLevel, ts: at(seconds), reason: 'forged' })],
  });

  test('sets the level', () => expect(levelOf(path('oauth'), restarted(OUT, -50))).toBe(OUT));

  test('never leaves the grant to its baseline, even before its time', () => {
    expect(reasonFor(path('oauth'), restarted(IN, 60))).toMatchObject({
      code: 'grant_quarantined',
      record: 'restart',
      message: 'the grant is quarantined until its restart at 2027-03-01T12:01:00Z',
    });
  });

  test('ends what was delegated before it, and nothing after', () => {
    expect(levelOf(path('aat', [{}, {}]), restarted(ON, -900))).toBe(ON);
    expect(reasonFor(path('aat', [{}, {}]), restarted(ON, -50))).toMatchObject({
      code: 'derived_grant_ended',
      hop: 1,
      record: 'restart',
      message: "the hop was delegated before the restart of its parent's grant at 2027-03-01T11:59:10Z",
    });
  });
});
