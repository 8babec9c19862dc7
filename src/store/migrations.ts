// The store's format. A migration that has been released never changes: add another.
import { sql } from 'kysely';
import { InputError } from '../config/input-error.js';
import type { Db } from './tables.js';

export interface Dialect {
  readonly text: string;
  /** An integer primary key by which rows are also laid out. */
  readonly sequence: string;
  /** Ends the definition of a small table that is only ever read by its key. */
  readonly keyedTable: string;
  /** Yields a row if the store has been made. */
  readonly findHead: string;
}

const MIGRATIONS: readonly ((dialect: Dialect) => string)[] = [
  ({ text, sequence, keyedTable }) => `
    create table head (
      version integer not null, audit_seq bigint not null, audit_hash text not null, ledger_seq bigint not null,
      proof_horizon bigint not null, prunes bigint not null, config text not null, moved_to text);
    insert into head values (0, 0, '', 0, 0, 0, '', null);

    create table records (
      seq ${sequence}, domain text not null, subject ${text} not null, kind text not null,
      record text not null, envelope text not null, appended_at bigint not null, superseded bigint);
    create index records_by_subject on records (subject);
    create index records_incidents on records (seq) where kind <> 'grant';

    create table instances (
      id ${text} primary key, state ${text} not null, open_root ${text}, same_call ${text} not null, whole_call ${text} not null,
      alike_call ${text} not null, domain text not null, user_name ${text} not null, class text not null, summary text not null,
      held_at bigint not null, due bigint, approval text, requested_changes text, released_by text, outcome text);
    create index instances_by_root on instances (open_root, due) where open_root is not null;
    create index instances_open_by_call on instances (same_call) where open_root is not null;
    create index instances_open_by_whole on instances (whole_call) where open_root is not null;
    create index instances_by_call on instances (alike_call, held_at);
    create index instances_by_state on instances (state, id);
    create index instances_by_user on instances (user_name, state, id);
    create index instances_by_outcome on instances (outcome, id) where outcome is not null;
    create index instances_by_due on instances (due) where due is not null;
    create table frozen_calls (instance ${text} primary key references instances on delete cascade, text text not null);
    create table results (instance ${text} primary key references instances on delete cascade, json text not null);
    create table consumptions (
      instance ${text} primary key references instances on delete cascade, event text not null, at bigint not null);

    create table proofs (key ${text} primary key, issued_at bigint not null) ${keyedTable};
    create index proofs_by_time on proofs (issued_at);
    create table budgets (key ${text} primary key, spent text not null, expires_at bigint not null) ${keyedTable};
    create table status_lists (key ${text} primary key, issued_at bigint not null, digest text not null) ${keyedTable};

    create table audit (
      seq ${sequence}, reference ${text} not null unique, at bigint not null, decision ${text} not null,
      user_name ${text}, agent ${text}, root_agent ${text}, instance ${text}, hash text not null, body text not null);
    create index audit_by_time on audit (at);
    create index audit_by_decision on audit (decision, seq);
    create index audit_by_user on audit (user_name, seq) where user_name is not null;
    create index audit_by_agent on audit (agent, seq) where agent is not null;
    create index audit_by_root_agent on audit (root_agent, seq) where root_agent is not null;
    create index audit_by_instance on audit (instance, seq) where instance is not null;
    create table inputs (digest ${text} primary key, json text not null);

    create table passkeys (
      id ${text} primary key, identity text not null, public_key text not null, rp_id text not null,
      counter bigint not null, enrolled_at bigint not null, enrolled_seq bigint not null, removed_seq bigint);
    create table tickets (
      key ${text} primary key, kind text not null, identity text not null, passkey ${text}, expires_at bigint not null);
    create table secrets (name ${text} primary key, secret text not null);
    create table outbox (
      id ${text} primary key, webhook ${text} not null, notice text not null, attempts integer not null, due bigint not null);
    create index outbox_by_due on outbox (webhook, due, id)`,
  () => `
    alter table proofs add column bundle text;
    alter table head add column proof_seq bigint not null default 0;
    alter table head add column lone_proofs_until bigint not null default -1;
    update head set lone_proofs_until = coalesce((select max(issued_at) from proofs), -1);

    alter table head add column instance_seq bigint not null default 0;
    alter table head add column audit_latest bigint not null default 0;
    alter table head add column audit_lag bigint not null default 0;
    update head set audit_latest = coalesce((select max(at) from audit), 0), audit_lag = coalesce(
      (select max(behind) from (select max(at) over (order by seq) - at as behind from audit) as lags), 0)`,
];

export const STORE_VERSION = MIGRATIONS.length;

export async function versionOf(db: Db, { findHead }: Dialect): Promise<number> {
  if ((await sql.raw(findHead).execute(db)).rows.length === 0) return 0;
  const { version } = await db.selectFrom('head').select('version').executeTakeFirstOrThrow();
  if (version > STORE_VERSION)
    throw new InputError(`the store has format ${version}, and this release knows only up to ${STORE_VERSION}`);
  return version;
}

/** Runs inside a transaction that no other process can be in, so that processes may start together. */
export async function migrate(db: Db, dialect: Dialect): Promise<void> {
  for (const migration of MIGRATIONS.slice(await versionOf(db, dialect))) {
    for (const statement of migration(dialect).split(';')) await sql.raw(statement).execute(db);
  }
  // Always written, so that a store which cannot be written stops start-up.
  await db.updateTable('head').set({ version: STORE_VERSION }).execute();
}
