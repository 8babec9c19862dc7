import { expect, test } from 'vitest';
import { afterDisposition, possibleVerbs } from '../../../src/core/approvals/dispositions.js';
import { attempt } from '../../../src/core/fault.js';
import { opened } from '../../../src/core/rules/consumption.js';

test.each([
  ['pending', {}, ['approve', 'reject', 'defer', 'request-changes']],
  ['pending', { touched: true }, ['reject']],
  ['approved', {}, ['reject']],
  ['approved', { lapsed: true }, ['approve', 'reject']],
  ['approved', { lapsed: true, touched: true }, ['reject']],
  ['released', {}, []],
  ['rejected', {}, []],
  ['expired', {}, []],
])('a hold that is %s, with %j, takes %j', (state, circumstances, verbs) => {
  expect(possibleVerbs({ state, ...circumstances })).toEqual(verbs);
});

test('a touched hold says what can still be done with it', () => {
  expect(attempt(() => afterDisposition(opened(1), { type: 'approve' }, { touched: true }, 0))).toMatchObject({
    code: 'authority_touched',
    message: expect.stringContaining('can only be rejected or expire'),
  });
});
