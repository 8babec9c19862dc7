import { expect, test } from 'vitest';
import { prune } from '../../src/audit/prune.js';
import { verifyLog } from '../../src/audit/verify.js';
import { logging, opened } from '../support/log.js';
import { bootstrap } from '../support/scenes.js';
import { presenting } from '../support/service.js';
import { asking, auditRecords, countOf, running, UNATTENDED } from '../support/traffic.js';
import { at, NOW, tokens } from '../support/world.js';

const micro = (seconds) => seconds * 1_000_000;
const pruning = (store, before) => prune(store, micro(before), 'operator:test', () => micro(before));

test('old records go, with what only they needed, and the rest verifies and replays', async () => {
  const { verifier, clock, operator, store, reproduces } = await logging();
  await verifier.append([bootstrap('on-loop')]);
  const shared = tokens('aat');
  // A chain gets a row of its own at second sight.
  for (const chain of [tokens('aat'), shared])
    for (let sight = 0; sight < 2; sight++) await verifier.submit(presenting('aat', chain, NOW));
  const { head: old } = await verifyLog(operator.db);
  clock.now += 100;
  const kept = await verifier.submit(presenting('aat', shared, clock.now));

  expect(await pruning(operator, NOW)).toEqual({ records: 0, instances: 0, inputs: 0 });
  expect(await pruning(operator, clock.now)).toEqual({ records: 6, instances: 0, inputs: 1 });
  expect(await auditRecords(store)).toMatchObject([
    { reference: kept.reference, decision: 'allow' },
    { decision: 'pruned', by: 'operator:test', through: old },
  ]);
  expect(await verifyLog(operator.db, old)).toMatchObject({ records: 2, prunedThrough: 6, faults: [] });
  expect((await verifyLog(operator.db, { ...old, seq: 3 })).faults).toEqual([expect.stringContaining('pruned')]);
  await reproduces(kept);

  await store.sql('delete from audit where seq = 7');
  expect((await verifyLog(operator.db)).faults, 'a prune covers no more than it cut').toEqual([
    'records 7 to 7 are missing',
  ]);
});

test('open holds and unsettled outcomes stay, and a pruned instance is never released again', async () => {
  const { verifier, submit, release, dispose, clock, operator, store } = await logging();
  const held = async (to, ...verbs) => {
    const { id } = await submit({ amount: 1, to });
    for (const verb of verbs) await dispose(verb, id);
    return id;
  };
  const released = async (to, outcome) => {
    const id = await held(to, 'approve');
    await release(id, { amount: 1, to });
    if (outcome) await verifier.report(id, outcome);
    return id;
  };
  const approved = await held('a', 'approve');
  const staying = [approved, await held('b'), await released('c'), await released('d', 'indeterminate')];
  const done = await released('e', 'executed');
  await held('f', 'reject');

  clock.now += 10;
  expect((await pruning(operator, clock.now)).instances).toBe(2);
  expect((await store.sql('select id from instances')).map(({ id }) => id).sort()).toEqual(staying.sort());
  expect([await countOf(store, 'frozen_calls'), await countOf(store, 'consumptions')]).toEqual([4, 2]);
  expect((await release(done, { amount: 1, to: 'e' })).decision).toBe('refuse');
  expect((await release(approved, { amount: 1, to: 'a' })).decision).toBe('allow');
  expect((await verifyLog(operator.db)).faults).toEqual([]);
});

test('a running verifier stores again what a prune took from it', async () => {
  const { verifier, clock, operator, store, reproduces } = await logging(UNATTENDED);
  const chain = tokens('aat', [{}, {}]);
  for (let round = 0; round < 2; round++) {
    await reproduces(await verifier.submit(presenting('aat', chain, clock.now)));
    await pruning(operator, ++clock.now);
    expect(await countOf(store, 'inputs')).toBe(0);
    expect(await verifyLog(operator.db)).toMatchObject({ records: 1, faults: [] });
  }
});

test('a log longer than one transaction is pruned, but not past a newer record from another clock', async () => {
  const { verifier, ask, submit, clock, operator } = await logging();
  const junk = { ...ask(), paths: [] };
  // Fewer at once than a batch holds, or a slow machine would turn some away as overload.
  for (let count = 0; count < 10; count++) await Promise.all(Array.from({ length: 210 }, () => verifier.submit(junk)));
  for (const now of [NOW + 100, NOW]) {
    clock.now = now;
    await submit();
  }
  expect((await pruning(operator, NOW + 50)).records).toBe(2101);
  expect(await verifyLog(operator.db)).toMatchObject({ records: 4, prunedThrough: 2101, faults: [] });
});

test('a prune that comes in the middle of a verification is not taken for damage', async () => {
  const { submit, clock, operator, store } = await logging(UNATTENDED);
  const other = await opened(store);
  // Once after each of the verification's first queries.
  for (let moment = 1; moment <= 4; moment++) {
    await submit();
    clock.now++;
    await submit();
    let queries = 0;
    const interrupted = operator.db.withPlugin({
      transformQuery: ({ node }) => node,
      transformResult: async ({ result }) => (++queries === moment && (await pruning(other, clock.now)), result),
    });
    expect((await verifyLog(interrupted)).faults, `after query ${moment}`).toEqual([]);
    expect(queries).toBeGreaterThan(moment);
  }
});

test('`audit prune` beside a server under load loses nothing that came after it', async () => {
  const { post, run, store } = await running(UNATTENDED);
  const { call, paths, request } = asking();
  const again = () => presenting(paths[0].format, paths[0].tokens, Math.floor(Date.now() / 1000));
  await post('/v1/calls', { call, paths, request });
  let pruned;
  const done = run(['audit', 'prune', '--before', at(10 ** 9)]).then((result) => (pruned = result));
  while (!pruned) expect((await post('/v1/calls', again())).status).toBe(200);
  expect(await done).toMatchObject({ exit: 0, stdout: expect.stringMatching(/^Deleted [1-9]\d* records/) });
  const { reference } = (await post('/v1/calls', again())).body;
  expect((await verifyLog((await opened(store)).db)).faults).toEqual([]);
  expect((await run(['replay', reference])).exit).toBe(0);
});

test('`audit prune` will not hide damage unless it is forced', async () => {
  const { submit, run, store } = await logging();
  await submit();
  await store.sql("update audit set body = 'damaged' where seq = 1");
  const command = ['audit', 'prune', '--before', at(1)];
  expect(await run(command)).toMatchObject({ exit: 1, stderr: expect.stringContaining('nothing was pruned') });
  expect(await countOf(store, 'audit')).toBe(2);
  expect(await run([...command, '--force'])).toMatchObject({ exit: 0, stdout: expect.stringContaining('2 records') });
});
