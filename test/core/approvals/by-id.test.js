import { expect, test } from 'vitest';
import { releaseCall } from '../../../src/core/approvals/by-id.js';
import { OTHER } from '../../support/scenes.js';
import { path, PAY, RECIPIENT } from '../../support/world.js';
import { hold, ID, release } from './steps.js';

const BY_ID = { capability: 'warranto_release', arguments: { id: ID }, recipient: RECIPIENT };

test('an aat proof over the id alone releases the stored call', () => {
  const call = releaseCall(ID, RECIPIENT);
  expect(call).toEqual(BY_ID);
  const made = release(hold({ paths: path('aat') }), { call, paths: path('aat', [{}], { call }) });
  expect(made).toMatchObject({ decision: 'allow', call: { capability: PAY, arguments: { amount: 50, to: 'acme' } } });
});

test.each([
  ['another id', { arguments: { id: 'b'.repeat(32) } }],
  ['more than the id', { arguments: { id: ID, amount: 1 } }],
  ['another recipient', { recipient: OTHER }],
  ['another tool', { capability: 'crm.read' }],
])('a release that names %s is for another call', (_, changes) => {
  expect(release(hold(), { call: { ...BY_ID, ...changes } }).fault.code).toBe('call_differs');
});

test('an unknown id is a concealed refusal', () => {
  expect(release()).toMatchObject({
    decision: 'refuse',
    class: 'concealed',
    fault: { code: 'unknown_instance', message: 'there is no such instance' },
  });
});
