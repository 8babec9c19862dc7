import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { probeHead, readHead, writeHead } from '../../src/store/head.js';
import { Store } from '../../src/store/store.js';
import { tempFolder } from '../support/stores.js';

test('a probe reaches the disk, as an unchanged row does not, and leaves the head as it was', async () => {
  const folder = tempFolder();
  const store = await Store.open('sqlite:head.db', { folder, create: true });
  const written = () => statSync(join(folder, 'head.db-wal')).size;
  const head = await readHead(store.db);
  const before = written();
  await store.write(writeHead);
  expect(written()).toBe(before);
  await store.write(probeHead);
  expect(written()).toBeGreaterThan(before);
  expect(await readHead(store.db)).toEqual(head);
  await store.close();
});
