import { createHash } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { AuditPage } from '../../src/audit/writer.js';
import { ProofMirror } from '../../src/verifier/proof-mirror.js';
import { eventually, openDesk, tally, UNATTENDED } from '../support/desk.js';
import { backToFormat1 } from '../support/format-1.js';
import { claimsOf, keys, NOW } from '../support/world.js';

const again = (desk, presentation) => desk.verdict(desk.verifier.submit(presentation));
const rowsOf = (desk) => desk.store.sql('select bundle from proofs order by key');

test('proofs that are spent together take one row, and stay spent for a replica that starts later', async () => {
  const desk = await openDesk(UNATTENDED);
  const calls = Array.from({ length: 20 }, () => desk.presentation());
  expect(tally(await Promise.all(calls.map((one) => again(desk, one))))).toEqual({ allow: 20 });
  expect(await rowsOf(desk)).toHaveLength(1);
  const other = await desk.beside();
  expect(tally(await Promise.all(calls.map((one) => again(other, one))))).toEqual({ proof_spent: 20 });
});

test('a replica reads a log of any length', async () => {
  const desk = await openDesk(UNATTENDED);
  await desk.store.sql(`with recursive n(i) as (select 1 union all select i + 1 from n where i < 4500)
    insert into proofs select '~' || substr(cast(10000000000000000 + i as text), 2), ${NOW}000000, 'aaaaaaaaaaaa' from n`);
  await desk.store.sql('update head set proof_seq = 4500');
  const call = desk.presentation();
  expect(await again(desk, call)).toBe('allow');
  expect(await again(await desk.beside(), call)).toBe('proof_spent');
});

test('once memory is full a proof gets a row of its own, and is spent all the same', async () => {
  const desk = await openDesk(UNATTENDED);
  const full = vi.spyOn(ProofMirror.prototype, 'isFull', 'get').mockReturnValue(true);
  const call = desk.presentation();
  expect(await again(desk, call)).toBe('allow');
  full.mockRestore();
  expect(await rowsOf(desk)).toEqual([{ bundle: null }]);
  expect([await again(desk, call), await again(await desk.beside(), call)]).toEqual(['proof_spent', 'proof_spent']);
});

test('memory forgets a proof only when the store has dropped all that are as old', async () => {
  const mirror = new ProofMirror();
  mirror.add({ seq: 1, newest: 29_999_999, keys: ['old'] });
  mirror.add({ seq: 2, newest: 30_000_000, keys: ['new'] });
  const under = async (horizon) => {
    await mirror.sync(undefined, { proof_seq: 2, proof_horizon: horizon });
    return ['old', 'new'].filter((key) => mirror.has(key));
  };
  expect([await under(29_999_999), await under(30_000_000)]).toEqual([['old', 'new'], ['new']]);
});

test('upkeep that is rolled back makes memory forget nothing', async () => {
  const desk = await openDesk(UNATTENDED);
  const call = desk.presentation();
  expect(await again(desk, call)).toBe('allow');
  // A later bundle takes the horizon past the first one's whole generation.
  desk.clock.now += 100;
  await desk.submit();
  const failing = vi.spyOn(AuditPage.prototype, 'flush').mockRejectedValue(new Error('the disk is gone'));
  desk.clock.now += 1000;
  await eventually(() => desk.logged.map(({ message }) => message)).toContain('upkeep failed');
  desk.clock.now = NOW;
  failing.mockRestore();
  expect(await again(desk, call)).toBe('proof_spent');
});

test('a proof that was spent in a store of format 1 stays spent', async () => {
  const first = await openDesk(UNATTENDED);
  const [spent, fresh] = [first.presentation(), first.presentation()];
  await first.verifier.close();
  const named = JSON.stringify([keys.planner.thumbprint, claimsOf(spent.paths[0].proof).jti]);
  await backToFormat1(first.store);
  const key = createHash('sha256').update(named).digest('base64url').slice(0, 22);
  await first.store.sql(`insert into proofs values ('${key}', ${NOW}000000)`);
  const desk = await first.beside();
  expect([await again(desk, spent), await again(desk, fresh)]).toEqual(['proof_spent', 'allow']);
});
