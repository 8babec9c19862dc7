import { expect, test } from 'vitest';
import { NOW, path } from '../support/world.js';
import { formatInstant, parseInstant } from '../../src/encoding/time.js';
import { reasonFor } from './reasons.js';

test.each([
  ['2027-03-01T12:00:00.1234569Z', NOW * 1e6 + 123_456],
  ['2027-03-01T11:59:60Z', NOW * 1e6],
  ['2027-03-01T12:00:60Z', undefined],
  ['2027-03-02T11:59:00+23:59', NOW * 1e6],
  ['2027-03-01T01:30:00-10:30', NOW * 1e6],
  ['2027-03-01T12:00:00+24:00', undefined],
  ['12027-03-01T12:00:00Z', undefined],
  ['2027-03-01T12:00:00Zx', undefined],
])('%s is the instant %s', (text, expected) => expect(parseInstant(text)).toBe(expected));

test('a time beyond the calendar can still be named', () =>
  expect(formatInstant(1e19)).toBe('10000000000000 s after 1970'));

test.each([
  ['the token expired at 2027-03-01T12:00:00Z', { exp: NOW }],
  ['the token is dated in the future, at 2027-03-01T12:00:06Z', { iat: NOW + 6 }],
  ['the token is not valid before 2027-03-01T12:00:01Z', { nbf: NOW + 1 }],
])('the reason says that %s', (message, claims) => {
  expect(reasonFor(path('oauth', [{ claims }]))).toEqual({ code: 'expired', rule: 'instant', hop: 0, message });
});

test('a token that outlives its parent is named', () => {
  expect(reasonFor(path('agent-delegation', [{}, { claims: { exp: NOW + 3601 } }]))).toMatchObject({
    hop: 1,
    message: 'the token outlives its parent',
  });
});

test("a stale proof's reason gives its date and the window", () => {
  expect(reasonFor(path('oauth', [{}], { claims: { iat: NOW - 61 } }))).toEqual({
    code: 'holder_binding_failed',
    rule: 'instant',
    message: 'the proof is dated 2027-03-01T11:58:59Z, more than 60 s from the instant',
  });
});
