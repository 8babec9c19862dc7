import { setImmediate } from 'node:timers/promises';
import { type AuditRow, type Db, inChunks, indexed } from './tables.js';
import type { Instant } from '../encoding/time.js';
import { insertRows } from './prepared.js';
import { readHead } from './head.js';

const SPARSE_ROWS = 4000;

export interface AuditQuery {
  readonly user?: string | undefined;
  /** The agent that called, or the root's. */
  readonly agent?: string | undefined;
  readonly decision?: string | undefined;
  readonly instance?: string | undefined;
  readonly reference?: string | undefined;
  readonly since?: Instant | undefined;
  readonly until?: Instant | undefined;
}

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

/** The first and last sequence numbers that a span of time can hold. Writers' clocks differ, so rows are checked too. */
async function span(db: Db, { since, until }: AuditQuery): Promise<[number, number]> {
  if (since === undefined && until === undefined) return [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER];
  const { first, last } = await db
    .selectFrom('audit')
    .select((eb) => [eb.fn.min<number | null>('seq').as('first'), eb.fn.max<number | null>('seq').as('last')])
    .where('at', '>=', since ?? 0)
    .where('at', '<', until ?? Number.MAX_SAFE_INTEGER)
    .executeTakeFirstOrThrow();
  return [first ?? 1, last ?? 0];
}

/** Pages of matching rows, from the sequence number after `from`. Each page is one short query, so writers never wait. */
export async function* auditPages(
  db: Db,
  query: AuditQuery,
  order: 'asc' | 'desc',
  size: number,
  from?: number,
): AsyncGenerator<AuditRow[]> {
  const { user, agent, decision, instance, reference, since, until } = query;
  let matching = db.selectFrom('audit').selectAll();
  if (user !== undefined) matching = matching.where('user_name', '=', indexed(user));
  if (decision !== undefined) matching = matching.where('decision', '=', indexed(decision));
  if (instance !== undefined) matching = matching.where('instance', '=', indexed(instance));
  if (reference !== undefined) matching = matching.where('reference', '=', indexed(reference));
  if (since !== undefined) matching = matching.where('at', '>=', since);
  if (until !== undefined) matching = matching.where('at', '<', until);
  // Two queries and no OR, so that each walks its own index in order.
  const queries =
    agent === undefined
      ? [matching]
      : (['agent', 'root_agent'] as const).map((column) => matching.where(column, '=', indexed(agent)));

  let [first, last] = await span(db, query);
  if (from !== undefined && order === 'asc') first = Math.max(first, from + 1);
  if (from !== undefined && order === 'desc') last = Math.min(last, from - 1);
  // One index serves one filter. With two, a query may pass over rows without end, and hold up decisions meanwhile.
  const isSparse =
    [user, agent, decision].filter((filter) => filter !== undefined).length > 1 &&
    (instance ?? reference) === undefined;
  if (isSparse) [first, last] = [Math.max(first, 1), Math.min(last, (await readHead(db)).audit_seq)];
  const reach = isSparse ? SPARSE_ROWS : Infinity;
  while (first <= last) {
    const [low, high] =
      order === 'asc' ? [first, Math.min(last, first + reach)] : [Math.max(first, last - reach), last];
    const found = [];
    for (const one of queries)
      found.push(
        ...(await one.where('seq', '>=', low).where('seq', '<=', high).orderBy('seq', order).limit(size).execute()),
      );
    const page = found.sort((a, b) => (order === 'asc' ? a.seq - b.seq : b.seq - a.seq)).slice(0, size);
    if (page.length > 0) yield page;
    else if (isSparse) await setImmediate();
    else return;
    if (order === 'asc') first = (page.at(-1)?.seq ?? high) + 1;
    else last = (page.at(-1)?.seq ?? low) - 1;
  }
}

/** The newest rows that record one of `decisions` on an instance, oldest first. */
export async function rowsDeciding(db: Db, instance: string, decisions: readonly string[]): Promise<AuditRow[]> {
  const query = db.selectFrom('audit').selectAll().where('instance', '=', instance).where('decision', 'in', decisions);
  return (await query.orderBy('seq', 'desc').limit(50).execute()).reverse();
}

/** The end of the run of records, from the start of the log, that all lie before a time. */
export async function prunableThrough(db: Db, before: Instant): Promise<number> {
  const { audit_seq: last } = await readHead(db);
  const [first, latest] = await span(db, { since: before });
  return first > latest ? last : Math.min(first - 1, last);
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
