// New, empty stores on either engine. PostgreSQL starts when it is first needed, with its default durability.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { postgresPrograms, startCluster } from '../../test/support/postgres.js';
import { scratch } from './service.js';

let [cluster, databases] = [undefined, 0];

async function startPostgres() {
  const started = await startCluster();
  const [{ data_directory: folder }] = await started.sql('show data_directory');
  // For a run that fails or is interrupted.
  process.once('exit', () => (started.crash(), rmSync(folder, { recursive: true, force: true, maxRetries: 5 })));
  return started;
}

export const SQLITE = {
  name: 'SQLite',
  async create() {
    const folder = scratch();
    return { store: `sqlite:${join(folder, 'store.db')}`, remove: () => rmSync(folder, { recursive: true }) };
  },
};

export const POSTGRES = {
  name: 'PostgreSQL',
  async create() {
    cluster ??= await startPostgres();
    const name = `bench_${++databases}`;
    await cluster.sql(`create database ${name}`);
    return {
      store: cluster.url.replace(/\w+$/, name),
      remove: () => cluster.sql(`drop database ${name} with (force)`),
    };
  },
};

export const ENGINES = postgresPrograms() ? [SQLITE, POSTGRES] : [SQLITE];
if (ENGINES.length === 1)
  console.log("PostgreSQL is absent, so it has no figures. Install Debian's, or name its programs' folder in PG_BIN.");

export const stopEngines = () => cluster?.stop();
