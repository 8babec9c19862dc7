import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { bootstrap, CHAINS, complaint, FORMATS, levelOf, step } from '../support/scenes.js';
import { formatInstant, parseInstant } from '../../src/encoding/time.js';
import { at, config, judge, NOW, outcome, path } from '../support/world.js';

describe('reading an instant', () => {
  test.each([
    ['1970-01-01T00:00:00Z', 0],
    ['1970-01-01t00:00:01.5z', 1_500_000],
    ['1970-01-01T00:00:00.000001+00:00', 1],
    ['1970-01-01T05:30:00+05:30', 0],
    ['1969-12-31T23:00:00-01:00', 0],
    ['1969-12-31T23:59:59.999999Z', -1],
    ['1972-02-29T00:00:00Z', 789 * 86_400e6],
  ])('%s is %i microseconds', (text, micros) => expect(parseInstant(text)).toBe(micros));

  test('any instant survives being written and read', async () => {
    await fc.assert(
      fc.property(fc.integer({ min: 0, max: 4e15 }), (micros) => parseInstant(formatInstant(micros)) === micros),
    );
  });

  test.each([
    '2027-03-01',
    '2027-03-01T12:00:00',
    '2027-02-29T12:00:00Z',
    '2027-04-31T12:00:00Z',
    '2027-03-01T24:00:00Z',
    '2027-03-01T12:00:00Z\n',
    '9999-01-01T00:00:00Z',
    'now',
    NOW,
    new Date(NaN),
  ])('%j is an error', (instant) => {
    expect(complaint(() => judge([], { instant }))).toMatch(/^instant: expected an RFC 3339 time/);
  });

  test('there is no default', () => {
    expect(complaint(() => judge([], { instant: undefined }))).toMatch(/^instant: is required/);
  });
});

test("the machine's clock plays no part", () => {
  const presented = path('aat');
  vi.setSystemTime('2040-01-01T00:00:00Z');
  onTestFinished(() => vi.useRealTimers());
  expect(outcome(presented, { instant: new Date(NOW * 1000) })).toBe('allow');
});

test('the instant zero is an instant', () => {
  expect(outcome(path('oauth', [{}], { now: 0 }), { instant: new Date(0) })).toBe('allow');
});

test('a term ends though the ledger has been quiet since before it', () => {
  const ledger = [bootstrap('in-loop'), step('promotion', 'in-loop', 'on-loop', -9000, { certifiedUntil: at(-1) })];
  expect(levelOf(path('oauth'), { ledger })).toBe('in-loop');
});

describe.each(FORMATS)('%s, with 5 s of skew', (format) => {
  test.each([
    ['exp a second ahead', { exp: NOW + 1 }, 'allow'],
    ['exp at the instant', { exp: NOW }, 'expired'],
    ['exp behind by less than the skew', { exp: NOW - 1 }, 'expired'],
    ['iat ahead by the skew', { iat: NOW + 5 }, 'allow'],
    ['iat ahead by more', { iat: NOW + 6 }, 'expired'],
    ['nbf at the instant', { nbf: NOW }, 'allow'],
    ['nbf ahead along with iat', { iat: NOW + 5, nbf: NOW + 5 }, 'allow'],
    ['nbf ahead and later than iat', { nbf: NOW + 1 }, 'expired'],
  ])('%s', (_, claims, expected) => expect(outcome(path(format, [{ claims }]))).toBe(expected));

  test('a token is good until the last microsecond', () => {
    const instant = at(-1).replace('.000Z', '.999999Z');
    expect(outcome(path(format, [{ claims: { exp: NOW } }]), { instant })).toBe('allow');
  });

  test("a large skew does not widen the proof's window", () => {
    const window = format === 'aat' ? 30 : 60;
    const options = { config: config({ clock: { source: 'loose', skewSeconds: 600 } }) };
    const dated = (offset) => outcome(path(format, [{}], { claims: { iat: NOW + offset } }), options);
    expect([-window, window].map(dated)).toEqual(['allow', 'allow']);
    expect([-window - 1, window + 1].map(dated)).toEqual(['holder_binding_failed', 'holder_binding_failed']);
  });
});

test('with no skew, nothing may be dated ahead', () => {
  const options = { config: config({ clock: { source: 'shared', skewSeconds: 0 } }) };
  expect(outcome(path('oauth', [{ claims: { iat: NOW + 1 } }]), options)).toBe('expired');
});

test.each(CHAINS)('in %s, a hop in the middle is held to its own times', (format) => {
  const [verdict] = judge(path(format, [{}, { claims: { nbf: NOW + 60 } }, {}])).paths;
  expect(verdict.reason).toMatchObject({ code: 'expired', hop: 1 });
});
