import { sql } from 'kysely';
import { type AuditRow, type Db, inChunks, indexed } from './tables.js';
import type { Instant } from '../encoding/time.js';
import { insertRows, prepared } from './prepared.js';
import { readHead } from './head.js';

const MOST_DECIDING = 50;

export async function insertAudit(db: Db, rows: readonly AuditRow[]): Promise<void> {
  await insertRows(db, 'audit', rows);
}

/** The text of an object or a list is stored as it is, which spares large arguments a second escaping. Any other is a string. */
function packed(text: string): string {
  return /^[{[]/.test(text) && !text.includes('\0') && text.isWellFormed() ? text : JSON.stringify(text);
}

function unpacked(json: string): string | undefined {
  try {
    const text: unknown = /^[{[]/.test(json) ? json : JSON.parse(json);
    return typeof text === 'string' ? text : undefined;
  } catch {
    return undefined;
  }
}

/** `texts` are by their digests. */
export async function insertInputs(db: Db, texts: ReadonlyMap<string, string>): Promise<void> {
  const rows = [...texts].map(([digest, text]) => ({ digest, json: packed(text) }));
  await insertRows(db, 'inputs', rows, 'unless present');
}

/** The text of each that is stored. A row that has been damaged may have none. */
export async function readInputs(db: Db, digests: readonly string[]): Promise<Map<string, string | undefined>> {
  const rows = await inChunks(digests, (some) =>
    db.selectFrom('inputs').selectAll().where('digest', 'in', some).execute(),
  );
  return new Map(rows.map(({ digest, json }) => [digest, unpacked(json)]));
}

export function readAuditRow(db: Db, reference: string): Promise<AuditRow | undefined> {
  return db.selectFrom('audit').selectAll().where('reference', '=', indexed(reference)).executeTakeFirst();
}

/** The newest rows that record one of `decisions` on an instance, oldest first. The `||` rules out the index of decisions. */
export async function rowsDeciding(db: Db, instance: string, decisions: readonly string[]): Promise<AuditRow[]> {
  const rows = await prepared(db, `deciding ${decisions.length}`, [instance, ...decisions, MOST_DECIDING], () =>
    db
      .selectFrom('audit')
      .selectAll()
      .where('instance', '=', instance)
      .where(sql<string>`decision || ''`, 'in', decisions)
      .orderBy('seq', 'desc')
      .limit(MOST_DECIDING),
  );
  return rows.reverse();
}

/** The end of the run of records, from the start of the log, that all lie before a time. */
export async function prunableThrough(db: Db, before: Instant): Promise<number> {
  const { audit_seq: last } = await readHead(db);
  const { first } = await db
    .selectFrom('audit')
    .select((eb) => eb.fn.min<number | null>(eb('seq', '+', 0)).as('first'))
    .where('at', '>=', before)
    .executeTakeFirstOrThrow();
  return Math.min((first ?? Infinity) - 1, last);
}

/** Deletes up to `most` of the oldest rows, and returns the last of them. */
export async function deleteAuditThrough(
  db: Db,
  last: number,
  most: number,
): Promise<{ count: number; through: Pick<AuditRow, 'seq' | 'hash'> | undefined }> {
  const rows = await db
    .selectFrom('audit')
    .select(['seq', 'hash'])
    .where('seq', '<=', last)
    .orderBy('seq')
    .limit(most)
    .execute();
  const through = rows.at(-1);
  if (through) await db.deleteFrom('audit').where('seq', '<=', through.seq).execute();
  return { count: rows.length, through };
}

export async function* inputDigests(db: Db, size: number): AsyncGenerator<string[]> {
  for (let after = ''; ;) {
    const rows = await db
      .selectFrom('inputs')
      .select('digest')
      .where('digest', '>', after)
      .orderBy('digest')
      .limit(size)
      .execute();
    if (rows.length === 0) return;
    yield rows.map(({ digest }) => (after = digest));
  }
}

export async function deleteInputs(db: Db, digests: readonly string[]): Promise<void> {
  await inChunks(digests, (some) => db.deleteFrom('inputs').where('digest', 'in', some).execute());
}
