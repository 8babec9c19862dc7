// A new, empty store for each test, and a way into it behind the product's back.
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import pg from 'pg';
import { inject, onTestFinished } from 'vitest';

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'warranto-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** `sql` runs one statement, with `$1`, `$2` for its values, and returns its rows. `file` is SQLite's. */
export function newStore() {
  const cluster = inject('postgres');
  return cluster ? newPostgresStore(cluster) : newSqliteStore();
}

/** A schema of its own, in the cluster at `cluster`. */
export async function newPostgresStore(cluster) {
  const schema = `s${randomBytes(8).toString('hex')}`;
  const url = `${cluster}?options=${encodeURIComponent(`-c search_path=${schema}`)}`;
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({ connectionString: url, max: 1, types }).on('error', () => {});
  onTestFinished(() => pool.end());
  await pool.query(`create schema ${schema}`);
  return { url, sql: async (text, values) => (await pool.query(text, values)).rows };
}

export async function newSqliteStore() {
  const file = join(tempFolder(), 'warranto.db');
  let database;
  onTestFinished(() => database?.close());
  return {
    url: `sqlite:${file}`,
    file,
    async sql(text, values = []) {
      database ??= new DatabaseSync(file, { timeout: 5000 });
      const statement = database.prepare(text.replace(/\$(\d+)/g, '?$1'));
      return statement.all(...values).map((row) => ({ ...row }));
    },
  };
}
