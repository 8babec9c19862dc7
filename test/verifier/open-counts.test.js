// A root that is remembered as having nothing on hold must never hide a hold, or its call would run beside it.
import { expect, onTestFinished, test, vi } from 'vitest';
import { AuditPage } from '../../src/audit/writer.js';
import { upkeep } from '../../src/verifier/jobs/upkeep.js';
import { IdleRoots } from '../../src/verifier/open-counts.js';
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
  // Upkeep would write the expiry down.
  const noUpkeep = vi.spyOn(upkeep, 'run').mockResolvedValue(false);
  onTestFinished(() => noUpkeep.mockRestore());
  const strict = await openDesk();
  const id = await strict.held();
  const desk = await strict.reopen(UNATTENDED);
  desk.clock.now += 2 * DAY;
  expect(await desk.submitting(undefined, paying(1))).toBe('allow');
  desk.clock.now -= 2 * DAY;
  expect(await desk.submit()).toMatchObject({ decision: 'hold', id });
});

test('a hold that is open again in a store that went back is joined', async () => {
  const strict = await openDesk();
  const id = await strict.held();
  const [{ open_root: root, due }] = await strict.store.sql('select open_root, due from instances');
  const [{ audit_seq: seq, audit_hash: hash }] = await strict.store.sql('select * from head');
  const desk = await strict.reopen(UNATTENDED);
  await desk.disposing('reject', id);
  expect(await desk.submitting()).toBe('allow');
  await desk.store.sql('delete from consumptions');
  await desk.store.sql("update instances set state = 'pending', open_root = $1, due = $2", [root, due]);
  await desk.store.sql('delete from audit where seq > $1', [seq]);
  await desk.store.sql('update head set audit_seq = $1, audit_hash = $2', [seq, hash]);
  expect(await desk.submit()).toMatchObject({ decision: 'hold', id });
});

test('a transaction that is rolled back marks no root as idle', async () => {
  const [desk, idle] = [await openDesk(UNATTENDED), vi.spyOn(IdleRoots.prototype, 'add')];
  const failing = vi.spyOn(AuditPage.prototype, 'flush').mockRejectedValue(new Error('the disk is gone'));
  await expect(desk.submit()).rejects.toThrow('the disk is gone');
  expect(idle).not.toHaveBeenCalled();
  failing.mockRestore();
  await desk.submit();
  expect(idle).toHaveBeenCalledOnce();
});
