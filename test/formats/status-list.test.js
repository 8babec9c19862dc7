import { expect, test } from 'vitest';
import { statusAt, statusList, withStatus } from '../support/scenes.js';
import { NOW, path } from '../support/world.js';
import { because, verdict } from './reasons.js';

const under = (statusLists, limits) =>
  verdict(path('oauth', [{ claims: statusAt(0) }]), { config: { ...withStatus(), limits }, inputs: { statusLists } });
const unusable = (words) => because('status_unavailable', words);

test.each([
  ['it holds no list', 'none'],
  ['"lst" is not base64url', { bits: 1, lst: 7 }],
  ['"lst" is not base64url', { bits: 1, lst: 'a+b=' }],
])('a list is unusable if %s (%#)', (words, list) => {
  expect(under([statusList([0], { claims: { status_list: list } })])).toEqual(unusable(words));
});

test.each([
  [2000, 'it is not a JWS'],
  [2001, 'it is too large'],
])('with lists of 1000 bytes, of a token of %i characters we say that %s', (length, words) => {
  const list = { ...statusList([0]), token: 'x'.repeat(length) };
  expect(under([list], { statusListBytes: 1000 })).toEqual(unusable(words));
});

test('a list may be dated after its fetch by the skew, and no more', () => {
  const dated = (seconds) => under([statusList([0], { asOf: -10, claims: { iat: NOW - 10 + seconds } })]);
  expect([dated(5), dated(6)]).toEqual(['valid', unusable('dated in the future')]);
});

test.each([
  ['longer', 31, 'revoked'],
  ['as long', 30, 'revoked'],
  ['less long', 29, undefined],
])('of two lists of one date, if the second lasts %s (%i s), the fault is %s', (_, seconds, code) => {
  const lasting = (bytes, left) => statusList(bytes, { claims: { exp: NOW + left } });
  expect(under([lasting([0], 30), lasting([1], seconds)]).code).toBe(code);
});
