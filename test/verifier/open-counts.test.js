// A root that is remembered as having nothing on hold must never hide a hold, or its call would run beside it.
import { expect, test, vi } from 'vitest';
import { AuditPage } from '../../src/audit/writer.js';
import { DAY, openDesk, paying, UNATTENDED } from '../support/desk.js';

test('a hold that another replica opens is joined, by one that had found none', async () => {
  const lenient = await openDesk(UNATTENDED);
  const strict = await lenient.beside({ domain: undefined });
  expect([await lenient.submitting(), await lenient.submitting()]).toEqual(['allow', 'allow']);
  const id = await strict.held();
  expect(await lenient.submit()).toMatchObject({ decision: 'hold', id });
});

test('calls in one transaction join the hold that the first of them opens', async () => {
  const desk = await openDesk();
  const call = desk.presentation();
  await desk.disposing('reject', (await desk.verifier.submit(call)).id);
  // This finds none open, and opens none.
  expect(await desk.verdict(desk.verifier.submit(call))).toBe('proof_spent');
  const [{ id }, ...others] = await Promise.all([desk.submit(), desk.submit(), desk.submit()]);
  expect(others).toMatchObject([0, 1].map(() => ({ decision: 'hold', id })));
});

test('a hold that a clock has passed, and then gone back before, is joined', async () => {
  const strict = await openDesk();
  const id = await strict.held();
  const desk = await strict.reopen(UNATTENDED);
  desk.clock.now += 2 * DAY;
  // Upkeep would write the expiry down.
  const { add } = AuditPage.prototype;
  const noExpiry = vi.spyOn(AuditPage.prototype, 'add').mockImplementation(function (event, contents) {
    if (event.kind === 'deadline') throw new Error('not now');
    return add.call(this, event, contents);
  });
  expect(await desk.submitting(undefined, paying(1))).toBe('allow');
  desk.clock.now -= 2 * DAY;
  noExpiry.mockRestore();
  expect(await desk.submit()).toMatchObject({ decision: 'hold', id });
});
