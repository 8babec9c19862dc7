// What a record costs on disk. RECORDS sets the size; the manual's figures are from RECORDS=2000.
import { expect, test } from 'vitest';
import { presenting, startVerifier } from '../support/service.js';
import { newSqliteStore, newStore } from '../support/stores.js';
import { sizeFrom, UNATTENDED } from '../support/traffic.js';
import { call, NOW, tokens } from '../support/world.js';

const RECORDS = sizeFrom('RECORDS', 200);
const FORMAT = 'agent-delegation';
const ENGINES = {
  SQLite: [newSqliteStore, 'select page_count * page_size as bytes from pragma_page_count, pragma_page_size'],
  PostgreSQL: [
    newStore,
    `select sum(pg_total_relation_size(oid))::bigint as bytes from pg_class
      where relkind = 'r' and relnamespace = current_schema()::regnamespace`,
  ],
};

test.each(Object.keys(ENGINES))(
  '%s keeps a chain once, however many calls use it',
  { timeout: 600_000 },
  async (name) => {
    const [open, query] = ENGINES[name];
    const newChain = () => tokens(FORMAT, [{}, {}, {}]);
    const known = newChain();
    const bytesEach = async (decision, chain, options) => {
      const { verifier, store } = await startVerifier({
        store: await open(),
        limits: { openHolds: RECORDS },
        ...options,
      });
      const size = async () => (await store.sql(query))[0].bytes;
      const before = await size();
      for (let done = 0; done < RECORDS; done += 50) {
        const batch = Array.from({ length: Math.min(50, RECORDS - done) }, (_, index) =>
          verifier.submit(
            presenting(FORMAT, chain(), NOW, { call: call({ amount: 50, to: `payee-${done + index}` }) }),
          ),
        );
        for (const answer of await Promise.all(batch)) expect(answer.decision).toBe(decision);
      }
      return Math.round(((await size()) - before) / RECORDS);
    };
    const bytes = {
      allow: await bytesEach('allow', () => known, UNATTENDED),
      allowUnderNewChain: await bytesEach('allow', newChain, UNATTENDED),
      hold: await bytesEach('hold', () => known),
    };
    expect(bytes.allow).toBeLessThan(bytes.allowUnderNewChain);
    console.log(`sizing: ${name} ${JSON.stringify(bytes)}`);
  },
);
