import { expect, test } from 'vitest';
import { checkStatus, keepsStatuses } from '../../src/core/status.js';
import { STATUS_URI, statusAt, statusList, withStatus } from '../support/scenes.js';
import { path } from '../support/world.js';
import { reasonFor } from './reasons.js';

const reasonOf = (claims, statusLists) =>
  reasonFor(path('aat', [{}, { claims }]), { config: withStatus(), inputs: { statusLists } });

test.each([
  [0, 'revoked', 'its status list marks the token invalid'],
  [1, 'revoked', 'its status list marks the token suspended'],
  [2, 'status_unknown', "the token's status is 3, which we do not know"],
  [3, 'status_unknown', 'the status index is past the list'],
])('index %i is %s: %s', (index, code, message) => {
  expect(reasonOf(statusAt(index), [statusList([1, 2, 3], { bits: 8 })])).toMatchObject({ code, message, hop: 1 });
});

test.each([
  ['https://localhost/2', 'status_unknown', 'is not configured'],
  [STATUS_URI, 'status_unavailable', 'cannot be used: it was not supplied'],
])('a reference to %s is %s, and its hop is named', (uri, code, cause) => {
  expect(reasonOf(statusAt(0, uri), [])).toMatchObject({ code, hop: 1, message: `the status list "${uri}" ${cause}` });
});

test('a reference that comes without its list is never skipped', () => {
  expect(() => checkStatus([{ uri: STATUS_URI, index: 0 }], [undefined])).toThrow();
});

test.each([
  ['the same marks', 1, [0b01, 0b10], true],
  ['more marks', 1, [0b11, 0b10, 1], true],
  ['one mark fewer', 1, [0b01, 0], false],
  ['a mark cut off', 1, [0b01], false],
  ['another width', 2, [0b01, 0b10], false],
])('whether a list with %s keeps the marks of the one before', (_, bits, bytes, expected) => {
  const before = { bits: 1, bytes: Uint8Array.of(0b01, 0b10) };
  expect(keepsStatuses({ bits, bytes: Uint8Array.from(bytes) }, before)).toBe(expected);
});
