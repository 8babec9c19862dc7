// The rows. Times are microseconds. Text that someone else wrote is stored as JSON, since PostgreSQL keeps no NUL.
import type { Kysely } from 'kysely';
import type { InstanceState, Outcome } from '../core/rules/consumption.js';

/** One row, which every write locks, so that all writers form one line. */
export interface HeadRow {
  version: number;
  audit_seq: number;
  audit_hash: string;
  /** The latest date of any record, and the furthest that one has been dated before the latest of its time. */
  audit_latest: number;
  audit_lag: number;
  ledger_seq: number;
  /** Goes up with each instance that is opened. */
  instance_seq: number;
  /** Spent proofs dated before this have been dropped, so any proof that old counts as spent. */
  proof_horizon: number;
  /** The newest bundle of proofs. */
  proof_seq: number;
  /** The latest date of any proof that has a row of its own. */
  lone_proofs_until: number;
  /** Goes up whenever inputs are deleted, so that writers forget which ones they had stored. */
  prunes: number;
  /** The digest of the configuration that was last announced in the log. */
  config: string;
  /** Set once its contents live elsewhere. Nothing is written here again, or an approval could be spent in both. */
  moved_to: string | null;
}

export interface RecordRow {
  seq: number;
  domain: string;
  subject: string;
  kind: 'grant' | 'incident';
  record: string;
  envelope: string;
  /** By our clock, unlike the record's own time, which whoever holds its key chooses. */
  appended_at: number;
  /** The ledger version from which this row no longer counts. Rows are never deleted, so that replay finds them. */
  superseded: number | null;
}

export interface InstanceRow {
  id: string;
  state: InstanceState;
  /** The root principal's key while the instance is open, and null once it has closed. */
  open_root: string | null;
  same_call: string;
  whole_call: string;
  alike_call: string;
  domain: string;
  user_name: string;
  class: string;
  /** What an inbox shows, so that listing never reads a frozen call. */
  summary: string;
  held_at: number;
  due: number | null;
  approval: string | null;
  requested_changes: string | null;
  released_by: string | null;
  outcome: Outcome | null;
}

export interface AuditRow {
  seq: number;
  reference: string;
  at: number;
  decision: string;
  user_name: string | null;
  agent: string | null;
  root_agent: string | null;
  instance: string | null;
  hash: string;
  body: string;
}

export interface PasskeyRow {
  id: string;
  identity: string;
  public_key: string;
  rp_id: string;
  counter: number;
  enrolled_at: number;
  enrolled_seq: number;
  removed_seq: number | null;
}

export interface TicketRow {
  key: string;
  kind: 'invitation' | 'session';
  identity: string;
  passkey: string | null;
  expires_at: number;
}

export interface OutboxRow {
  id: string;
  webhook: string;
  notice: string;
  attempts: number;
  due: number;
}

export interface Tables {
  head: HeadRow;
  records: RecordRow;
  instances: InstanceRow;
  frozen_calls: { instance: string; text: string };
  results: { instance: string; json: string };
  consumptions: { instance: string; event: InstanceState; at: number };
  /** One proof, or with `bundle` those of one transaction, under the date of the newest. */
  proofs: { key: string; issued_at: number; bundle?: string | null };
  budgets: { key: string; spent: string; expires_at: number };
  /** When the newest list that any replica has seen was issued. */
  status_lists: { key: string; issued_at: number; digest: string };
  audit: AuditRow;
  inputs: { digest: string; json: string };
  passkeys: PasskeyRow;
  tickets: TicketRow;
  secrets: { name: string; secret: string };
  outbox: OutboxRow;
}

export type Db = Kysely<Tables>;

const CHUNK = 500;
const NAME_LENGTH = 200;

/** A name as an indexed column holds it: escaped, and short enough for any index. Readers check the whole name. */
export function indexed(name: string): string {
  return JSON.stringify(name.slice(0, NAME_LENGTH)).slice(1, -1);
}

/** Both engines bound the number of values in one statement. */
export async function inChunks<Item, Row>(
  items: readonly Item[],
  query: (some: Item[]) => Promise<Row[]>,
): Promise<Row[]> {
  if (items.length <= CHUNK) return items.length === 0 ? [] : query(items as Item[]);
  const rows = [];
  for (let start = 0; start < items.length; start += CHUNK) rows.push(await query(items.slice(start, start + CHUNK)));
  return rows.flat();
}
