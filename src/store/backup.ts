import { closeSync, fsyncSync, openSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { sql } from 'kysely';
import { fileError } from '../files/source.js';
import type { Db } from './tables.js';

/** Copies a SQLite store, which may be in use, into a new private file. */
export async function backUp(db: Db, file: string): Promise<void> {
  let descriptor;
  try {
    descriptor = openSync(file, 'wx', 0o600);
  } catch (error) {
    throw fileError(file, error);
  }
  try {
    await sql`vacuum into ${resolve(file)}`.execute(db);
    fsyncSync(descriptor);
  } catch (error) {
    rmSync(file);
    throw error;
  } finally {
    closeSync(descriptor);
  }
}
