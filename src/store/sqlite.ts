import { closeSync, existsSync, openSync, statSync } from 'node:fs';
import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver as KyselyDriver,
  Kysely,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from 'kysely';
import { LRUCache } from 'lru-cache';
import { InputError } from '../config/input-error.js';
import { readHead } from './head.js';
import type { Driver } from './store.js';
import { ConstraintError, StoreError } from './store-error.js';
import type { Tables } from './tables.js';

/** How long to wait for another process's lock, before the answer is `unavailable`. */
const PATIENCE_MS = 2000;

// SQLite's result codes. An extended one has the plain one in its low byte.
const BUSY = 5;
/** Foreign, primary and unique keys. */
const KEY_CONSTRAINTS = [787, 1555, 2067];

const SETTINGS = `
  pragma journal_mode = wal;
  pragma synchronous = full;
  pragma fullfsync = on;
  pragma secure_delete = on;
  pragma foreign_keys = on;
  pragma temp_store = memory;
  pragma cache_size = -8000;
  pragma wal_autocheckpoint = 12000;
  pragma journal_size_limit = 67108864`;

/** Another worker's commit is usually over sooner than a timer can fire. */
function pause(waitedMs: number): Promise<void> {
  return waitedMs < 2 ? setImmediate() : sleep(1 + Math.random() * 4);
}

/** SQLite's own wait would block the event loop, and every request with it. */
async function patiently<T>(attempt: () => T): Promise<T> {
  for (const start = performance.now(); ; await pause(performance.now() - start)) {
    try {
      return attempt();
    } catch (error) {
      const { errcode = 0, message } = error as Error & { errcode?: number };
      if (KEY_CONSTRAINTS.includes(errcode)) throw new ConstraintError(message, { cause: error });
      if (errcode % 256 !== BUSY || performance.now() - start > PATIENCE_MS)
        throw new StoreError(message, { cause: error });
    }
  }
}

/** We write no integer that a double cannot hold. One that damage has left is rounded, for `audit verify` to report. */
function rowsOf(statement: StatementSync, values: SQLInputValue[]): unknown[] {
  try {
    return statement.all(...values);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_OUT_OF_RANGE') throw error;
    const rounded = ([name, value]: [string, unknown]) => [name, typeof value === 'bigint' ? Number(value) : value];
    statement.setReadBigInts(true);
    try {
      return statement.all(...values).map((row): unknown => Object.fromEntries(Object.entries(row).map(rounded)));
    } finally {
      statement.setReadBigInts(false);
    }
  }
}

class Connection implements DatabaseConnection {
  private readonly statements = new LRUCache<string, { statement: StatementSync; reads: boolean }>({ max: 400 });

  constructor(readonly database: DatabaseSync) {}

  executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    return patiently(() => {
      let prepared = this.statements.get(sql);
      if (!prepared) {
        const statement = this.database.prepare(sql);
        this.statements.set(sql, (prepared = { statement, reads: statement.columns().length > 0 }));
      }
      const values = parameters as SQLInputValue[];
      if (prepared.reads) return { rows: rowsOf(prepared.statement, values) as Row[] };
      return { rows: [], numAffectedRows: BigInt(prepared.statement.run(...values).changes) };
    });
  }

  async execute(sql: string): Promise<void> {
    await patiently(() => this.database.exec(sql));
  }

  streamQuery(): never {
    throw new Error('queries are paged, and never streamed');
  }
}

/** Kysely queues its users for the one connection. A transaction takes the write lock up front. */
function dialectOver(connection: Connection): Dialect {
  const { database } = connection;
  const driver: KyselyDriver = {
    // Kysely does not destroy a driver that failed to start.
    init: () =>
      connection.execute(SETTINGS).catch((error: unknown) => {
        database.close();
        throw error;
      }),
    acquireConnection: () => Promise.resolve(connection),
    releaseConnection: () => Promise.resolve(),
    beginTransaction: () => connection.execute('begin immediate'),
    commitTransaction: () => connection.execute('commit'),
    // A full disk has rolled back already, and a second error would hide the first.
    rollbackTransaction: () => (database.isTransaction ? connection.execute('rollback') : Promise.resolve()),
    destroy: () => Promise.resolve(database.close()),
  };
  return {
    createDriver: () => driver,
    createAdapter: () => new SqliteAdapter(),
    createQueryCompiler: () => new SqliteQueryCompiler(),
    createIntrospector: (db) => new SqliteIntrospector(db),
  };
}

export function sqliteDriver(file: string, create: boolean): Driver {
  let database;
  try {
    // Made here so that only its owner can read it. SQLite gives its other files the same mode.
    // Never opened again: closing any descriptor of a file drops all of this process's locks on it.
    if (create && !existsSync(file)) closeSync(openSync(file, 'a', 0o600));
    else statSync(file);
    database = new DatabaseSync(file);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new InputError(
      `the store ${file} cannot be opened: ${code === 'ENOENT' && !create ? 'it does not exist' : message}`,
    );
  }
  const { ino } = statSync(file);
  return {
    name: file,
    db: new Kysely<Tables>({ dialect: dialectOver(new Connection(database)) }),
    dialect: {
      text: 'text',
      sequence: 'integer primary key',
      keyedTable: 'without rowid',
      findHead: "select 1 from sqlite_schema where name = 'head'",
    },
    // The transaction itself holds the lock.
    lockHead(transaction) {
      // Writes to a deleted file succeed, and are lost.
      if (statSync(file, { throwIfNoEntry: false })?.ino !== ino)
        throw new StoreError('its file has been deleted or replaced');
      return readHead(transaction);
    },
    lockSchema: () => Promise.resolve(),
  };
}
