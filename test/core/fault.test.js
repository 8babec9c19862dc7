import { expect, test } from 'vitest';
import { Fault, onlyFaults } from '../../src/core/fault.js';
import { path } from '../support/world.js';
import { reasonFor } from './reasons.js';

test.each([
  ['a long message', new Error('x'.repeat(301)), 'x'.repeat(300)],
  ['what is no error', 'text', 'something threw a non-error'],
])('a plug-in that throws %s breaks its path with a short reason', (_, thrown, message) => {
  const judge = () => {
    throw thrown;
  };
  const entryTypes = [{ type: 'own', members: [], parse: () => null, judge }];
  expect(reasonFor(path('oauth', [{ entry: { type: 'own' } }]), { entryTypes })).toMatchObject({
    code: 'path_error',
    message,
  });
});

test("a store's error is never taken for a refusal", async () => {
  const [fault, error] = [new Fault('wrong_state', 'it is closed'), new Error('the disk is full')];
  await expect(Promise.reject(fault).catch(onlyFaults)).resolves.toBe(fault);
  await expect(Promise.reject(error).catch(onlyFaults)).rejects.toBe(error);
});
