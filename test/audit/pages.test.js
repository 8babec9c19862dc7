import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { AuditWriter } from '../../src/audit/writer.js';
import { auditPages } from '../../src/store/audit-search.js';
import { readHead, writeHead } from '../../src/store/head.js';
import { Store } from '../../src/store/store.js';
import { backToFormat1 } from '../support/format-1.js';
import { newStore } from '../support/stores.js';

const seed = Number(process.env.SEED ?? 1);
const START = 1_800_000_000_000_000;
const LONG = 'x'.repeat(200);
const mostly = (usual, ...rare) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 3 }, { arbitrary: fc.constantFrom(...rare), weight: 1 });
const [users, agents] = [mostly('alice', 'bob', 'carol'), mostly('planner', 'payer', LONG)];
const decisions = mostly('allow', 'refuse', 'hold');

async function opened({ url }) {
  const store = await Store.open(url, { create: true });
  onTestFinished(() => store.close());
  return store;
}

/** Several steps' worth of records, ten microseconds apart, by writers whose clocks are up to 40 records out. */
async function written(store) {
  const drawn = fc.record({ user: users, agentId: agents, rootAgent: agents, decision: decisions, off: fc.nat(400) });
  const records = (await fc.sample(drawn, { seed, numRuns: 3500 })).map((record, index) => ({
    ...record,
    seq: index + 1,
    at: START + 10 * index + record.off,
  }));
  const writer = new AuditWriter();
  await store.write(async (db, head) => {
    for (const { user, agentId, rootAgent, decision, at } of records) {
      const page = writer.begin(head, at);
      page.add({ kind: 'call', decision, principal: { user, agentId }, rootAgent });
      await page.flush(db);
    }
    await writeHead(db, head);
  });
  return records;
}

test('pages hold exactly the rows that match, in order, though the clocks of their writers differ', async () => {
  const store = await opened(await newStore());
  const records = await written(store);
  const time = fc.integer({ min: START - 1000, max: START + 36_000 });
  const queries = fc.record(
    { user: users, agent: agents, decision: decisions, since: time, until: time },
    { requiredKeys: [] },
  );
  const from = fc.option(fc.nat(3600), { nil: undefined, freq: 2 });
  const search = async (query, order, size, start) => {
    const found = [];
    for await (const page of auditPages(store.db, query, order, size, start)) found.push(...page.map(({ seq }) => seq));
    const { user, agent, decision, since = 0, until = Infinity } = query;
    const expected = records
      .filter((one) => one.user === (user ?? one.user) && one.decision === (decision ?? one.decision))
      .filter((one) => agent === undefined || [one.agentId, one.rootAgent].includes(agent))
      .filter(({ at }) => at >= since && at < until)
      .map(({ seq }) => seq)
      .filter((seq) => start === undefined || (order === 'asc' ? seq > start : seq < start));
    expect(found).toEqual(order === 'asc' ? expected : expected.reverse());
  };
  await fc.assert(fc.property(queries, fc.constantFrom('asc', 'desc'), fc.constantFrom(50, 2000), from, search), {
    seed,
    numRuns: 120,
    examples: [
      [{ user: 'alice', agent: 'planner', decision: 'allow' }, 'asc', 2000, undefined],
      [{ user: 'alice', agent: 'planner', decision: 'allow' }, 'desc', 2000, undefined],
    ],
  });
});

test('a search goes on past steps that hold no match', async () => {
  const store = await opened(await newStore());
  await store.write(async (db, head) => {
    const page = new AuditWriter().begin(head, START);
    for (let seq = 1; seq <= 9000; seq++) {
      const [user, decision] = [seq % 2 ? 'alice' : 'bob', seq % 2 && seq !== 4501 ? 'allow' : 'refuse'];
      page.add({ kind: 'call', decision, principal: { user, agentId: 'planner' } });
    }
    await page.flush(db);
    await writeHead(db, head);
  });
  const found = async (order, size) => {
    const pages = [];
    for await (const page of auditPages(store.db, { user: 'alice', decision: 'refuse' }, order, size))
      pages.push(page.map(({ seq }) => seq));
    return pages;
  };
  expect([await found('asc', 50), await found('desc', 50), await found('desc', 0)]).toEqual([[[4501]], [[4501]], []]);
});

test('a store of format 1 learns how far its records are out of order', async () => {
  const place = await newStore();
  const store = await opened(place);
  await written(store);
  const { audit_latest, audit_lag } = await readHead(store.db);
  expect(audit_lag).toBeGreaterThan(300);
  await backToFormat1(place);
  expect(await readHead((await opened(place)).db)).toMatchObject({ audit_latest, audit_lag });
});
