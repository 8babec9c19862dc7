import { Kysely, PostgresDialect, type PostgresPoolClient, sql } from 'kysely';
import pg from 'pg';
import { InputError } from '../config/input-error.js';
import type { Driver } from './store.js';
import { ClosingClient, Connection, failure } from './postgres-connection.js';
import { prepared } from './prepared.js';
import { StoreError } from './store-error.js';
import type { Db, HeadRow, Tables } from './tables.js';

/** Any number that no other program on the database locks. */
const SCHEMA_LOCK = 0x77617272;

/** Checked in every transaction, since both can be changed while the server runs. The second is pinned until the commit. */
const NOT_DURABLE = sql<string | null>`case
  when current_setting('fsync') = 'off' then 'fsync'
  when set_config('synchronous_commit', current_setting('synchronous_commit'), true) = 'off' then 'synchronous_commit' end`;

function checkDurable(off: string | null | undefined): void {
  if (off !== null) throw new StoreError(`its commits are not durable: ${off} is off`);
}

/** Without its user, password and options. */
function postgresName(url: string): string {
  // A password with one of these in it would be taken for the host or the database, which messages repeat.
  if (/^[^/]*\/\/.*[/?#].*@/s.test(url))
    throw new InputError(
      'the store cannot be opened: in its URL, percent-encode the password and any "@" after the host',
    );
  return url.replace(/\?.*/s, '').replace(/\/\/.*@/s, '//');
}

export function postgresDriver(url: string): Driver {
  const name = postgresName(url);
  // Our largest integers are microseconds, which a double holds.
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    Client: ClosingClient,
    connectionString: url,
    application_name: 'warranto',
    max: 4,
    keepAlive: true,
    pipeline: true,
    connectionTimeoutMillis: 3000,
    query_timeout: 10_000,
    allowExitOnIdle: true,
    types,
  });
  // An idle connection that dies has been dropped from the pool already.
  pool.on('error', () => undefined);

  const connections = new WeakMap<pg.PoolClient, Connection>();
  const connect = async (): Promise<PostgresPoolClient> => {
    const client = await pool.connect().catch((error: unknown) => Promise.reject(failure(error)));
    return connections.getOrInsertComputed(client, () => new Connection(client)) as unknown as PostgresPoolClient;
  };

  return {
    name,
    db: new Kysely<Tables>({ dialect: new PostgresDialect({ pool: { connect, end: () => pool.end(), options: {} } }) }),
    dialect: {
      // Names are compared byte for byte, as in SQLite, whatever the database's locale.
      text: 'text collate "C"',
      sequence: 'bigint primary key',
      keyedTable: '',
      // Not `to_regclass`, which may answer from a cache that is older than the wait for the schema's lock.
      findHead: "select 1 from pg_class where relname = 'head' and pg_table_is_visible(oid)",
    },

    async lockHead(transaction: Db): Promise<HeadRow> {
      const [row] = await prepared(transaction, 'lock head', [], () =>
        transaction.selectFrom('head').selectAll().select(NOT_DURABLE.as('off')).forUpdate(),
      );
      if (!row) throw new Error('the store has no head');
      const { off, ...head } = row;
      checkDurable(off);
      return head;
    },

    async lockSchema(transaction: Db): Promise<void> {
      await sql`set local lock_timeout = '9s'`.execute(transaction);
      await sql`select pg_advisory_xact_lock(${SCHEMA_LOCK})`.execute(transaction);
      const { rows } = await sql<{
        off: string | null;
        encoding: string;
      }>`select ${NOT_DURABLE} as off, current_setting('server_encoding') as encoding`.execute(transaction);
      checkDurable(rows[0]?.off);
      if (rows[0]?.encoding !== 'UTF8') throw new StoreError("the database's encoding is not UTF8");
    },
  };
}
