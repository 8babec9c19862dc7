// A server that asks for a password, as the one in compose.yaml does.
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { read, ROOT } from '../docs/manual.js';
import { startCluster } from '../support/postgres.js';

const PASSWORD = 'p@ss/w:rd #1';
let cluster;
beforeAll(async () => {
  cluster = await startCluster(['authentication_timeout=600']);
  await cluster.sql(`create role warranto login superuser password '${PASSWORD}'`);
  const [{ hba_file: file }] = await cluster.sql('show hba_file');
  writeFileSync(file, 'host all warranto 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n');
  await cluster.crash();
  await cluster.start();
});
afterAll(() => cluster.stop());

test.each([
  ['the right one', PASSWORD, 0, /^(?!error)/],
  ['a wrong one', 'other', 2, /password authentication failed/],
  ['none', undefined, 2, /asks for a password; give it in PGPASSWORD/],
  ['an empty one', '', 2, /asks for a password; give it in PGPASSWORD/],
])('with %s in PGPASSWORD, a command ends by itself', async (_name, PGPASSWORD, exit, words) => {
  const store = `store: postgres://warranto@127.0.0.1:${cluster.port}/postgres`;
  const result = await new Promise((resolve) => {
    const args = [join(ROOT, 'dist/cli/main.js'), 'store', 'migrate', '--config', '-'];
    execFile(process.execPath, args, { env: { PGPASSWORD } }, (error, _stdout, stderr) =>
      resolve({ exit: error ? error.code : 0, stderr }),
    ).stdin.end(read('examples/warranto.yaml').replace(/^store: .*/m, store));
  });
  expect(result).toEqual({ exit, stderr: expect.stringMatching(words) });
});
