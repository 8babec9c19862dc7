import pg from 'pg';
import { expect, inject, onTestFinished, test, vi } from 'vitest';
import { readHead, writeHead } from '../../src/store/head.js';
import { insertRows } from '../../src/store/prepared.js';
import { Store } from '../../src/store/store.js';
import { ConstraintError } from '../../src/store/store-error.js';
import { newPostgresStore } from '../support/stores.js';

async function opened() {
  const { url, sql } = await newPostgresStore(inject('postgres'));
  const store = await Store.open(url, { create: true });
  onTestFinished(() => store.close());
  return { store, digests: async () => (await sql('select digest from inputs order by 1')).map((row) => row.digest) };
}

const insert = (db, digest) => insertRows(db, 'inputs', [{ digest, json: '{}' }]);

test.each([
  ['the commit', () => {}],
  ['a write of the head', (db, head) => writeHead(db, { ...head, prunes: 7 })],
  ['a read', (db) => readHead(db)],
])('a write that is not waited for fails with its own error, and keeps nothing, when %s follows', async (_, next) => {
  const { store, digests } = await opened();
  await store.write((db) => insert(db, 'a'));
  const failing = store.write(async (db, head) => {
    await insert(db, 'b');
    await writeHead(db, { ...head, prunes: 5 });
    await insert(db, 'a');
    await next(db, head);
  });
  await expect(failing).rejects.toBeInstanceOf(ConstraintError);
  await store.write((db) => insert(db, 'c'));
  expect([await digests(), (await readHead(store.db)).prunes]).toEqual([['a', 'c'], 0]);
});

test('a transaction reads its own writes, and one that throws leaves none for the next', async () => {
  const { store, digests } = await opened();
  const failing = store.write(async (db, head) => {
    await insert(db, 'a');
    expect(await db.selectFrom('inputs').select('digest').execute()).toEqual([{ digest: 'a' }]);
    await writeHead(db, { ...head, prunes: 5 });
    await insert(db, 'b');
    throw new Error('a job failed');
  });
  await expect(failing).rejects.toThrow('a job failed');
  await store.write((db) => insert(db, 'c'));
  expect([await digests(), (await readHead(store.db)).prunes]).toEqual([['c'], 0]);
});

test('large rows are sent as they come, and not gathered into one statement', async () => {
  const { store, digests } = await opened();
  const sent = vi.spyOn(pg.Client.prototype, 'query');
  onTestFinished(() => sent.mockRestore());
  await store.write(async (db) => {
    for (let row = 0; row < 30; row++)
      await insertRows(db, 'inputs', [{ digest: `${row}`, json: 'x'.repeat(1 << 20) }]);
  });
  expect(Math.max(...sent.mock.calls.map(([, values = []]) => values.join('').length))).toBeLessThan(10 << 20);
  expect(await digests()).toHaveLength(30);
});
