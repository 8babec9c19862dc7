import { closeSync, existsSync, openSync, statSync } from 'node:fs';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import {
  type CompiledQuery,
  type DatabaseConnection,
  Kysely,
  type QueryResult,
  SqliteDialect,
  SqliteDriver,
} from 'kysely';
import Database from 'libsql';
import { LRUCache } from 'lru-cache';
import { InputError } from '../config/input-error.js';
import { readHead } from './head.js';
import type { Driver } from './store.js';
import { ConstraintError, StoreError } from './store-error.js';
import type { Tables } from './tables.js';

/** How long to wait for another process's lock, before the answer is `unavailable`. */
const PATIENCE_MS = 2000;

const SETTINGS = `
  pragma journal_mode = wal;
  pragma synchronous = full;
  pragma fullfsync = on;
  pragma secure_delete = on;
  pragma foreign_keys = on;
  pragma temp_store = memory;
  pragma cache_size = -32000;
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
      const { code = '', message } = error as NodeJS.ErrnoException;
      if (/^SQLITE_CONSTRAINT_\w*(?:KEY|UNIQUE)$/.test(code)) throw new ConstraintError(message, { cause: error });
      if (!code.startsWith('SQLITE_BUSY') || performance.now() - start > PATIENCE_MS)
        throw new StoreError(message, { cause: error });
    }
  }
}

class Connection implements DatabaseConnection {
  private readonly statements = new LRUCache<string, { statement: Database.Statement; reads: boolean }>({ max: 400 });

  constructor(readonly database: Database.Database) {}

  executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    return patiently(() => {
      let prepared = this.statements.get(sql);
      if (!prepared) {
        const statement = this.database.prepare(sql);
        this.statements.set(sql, (prepared = { statement, reads: statement.reader }));
      }
      if (prepared.reads) return { rows: prepared.statement.all(parameters) as Row[] };
      return { rows: [], numAffectedRows: BigInt(prepared.statement.run(parameters).changes) };
    });
  }

  async execute(sql: string): Promise<void> {
    await patiently(() => this.database.exec(sql));
  }

  streamQuery(): never {
    throw new Error('queries are paged, and never streamed');
  }
}

/** Kysely's driver, for its queue to the one connection, with prepared statements and a write lock taken up front. */
class LibsqlDriver extends SqliteDriver {
  constructor(private readonly connection: Connection) {
    super({ database: connection.database });
  }

  override async init(): Promise<void> {
    await super.init();
    await this.connection.execute(SETTINGS);
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    await super.acquireConnection();
    return this.connection;
  }

  override beginTransaction(): Promise<void> {
    return this.connection.execute('begin immediate');
  }

  override commitTransaction(): Promise<void> {
    return this.connection.execute('commit');
  }

  override async rollbackTransaction(): Promise<void> {
    // A full disk has rolled back already, and a second error would hide the first.
    if (this.connection.database.inTransaction) await this.connection.execute('rollback');
  }
}

export function sqliteDriver(file: string, create: boolean): Driver {
  try {
    // Made here so that only its owner can read it. SQLite gives its other files the same mode.
    // Never opened again: closing any descriptor of a file drops all of this process's locks on it.
    if (create && !existsSync(file)) closeSync(openSync(file, 'a', 0o600));
    else statSync(file);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new InputError(
      `the store ${file} cannot be opened: ${code === 'ENOENT' && !create ? 'it does not exist' : message}`,
    );
  }
  const { ino } = statSync(file);
  const connection = new Connection(new Database(file));
  const dialect = new SqliteDialect({ database: connection.database });
  dialect.createDriver = () => new LibsqlDriver(connection);
  return {
    name: file,
    db: new Kysely<Tables>({ dialect }),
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
