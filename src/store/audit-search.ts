// Finding audit rows. It goes by short queries, so that writers do not wait behind a search.
import { setImmediate } from 'node:timers/promises';
import { type Expression, sql, type SqlBool } from 'kysely';
import type { Instant } from '../encoding/time.js';
import { readHead } from './head.js';
import { type AuditRow, type Db, type HeadRow, indexed } from './tables.js';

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

type Order = 'asc' | 'desc';

/** Sequence numbers, with both ends. */
interface Range {
  readonly first: number;
  readonly last: number;
}

/** A row matches if any of these columns has the value. Each column has an index, in the order of the log. */
interface Filter {
  readonly columns: readonly (keyof AuditRow)[];
  readonly value: string;
}

/** Those that match fewer rows come first. */
const COLUMNS = {
  reference: ['reference'],
  instance: ['instance'],
  user: ['user_name'],
  agent: ['agent', 'root_agent'],
  decision: ['decision'],
} as const;

/** The most rows that one query passes over. */
const STEP = 1000;

function filtersOf(query: AuditQuery): Filter[] {
  return Object.entries(COLUMNS).flatMap(([name, columns]) => {
    const value = query[name as keyof typeof COLUMNS];
    return value === undefined ? [] : { columns, value: indexed(value) };
  });
}

/** The conditions in a form that no index serves, so that the engine walks the one that we chose. */
function unindexed(filters: readonly Filter[], { since, until }: AuditQuery): Expression<SqlBool> {
  const conditions = filters.map(({ columns, value }) => {
    const each = columns.map((column) => sql`${sql.ref(column)} || '' = ${value}`);
    return sql`(${sql.join(each, sql` or `)})`;
  });
  if (since !== undefined) conditions.push(sql`at + 0 >= ${since}`);
  if (until !== undefined) conditions.push(sql`at + 0 < ${until}`);
  return sql<SqlBool>`${sql.join([sql`true`, ...conditions], sql` and `)}`;
}

export type Dates = Pick<HeadRow, 'audit_latest' | 'audit_lag'>;

/** For each row, in the order of the log. */
export function noteDate(dates: Dates, at: Instant): void {
  dates.audit_latest = Math.max(dates.audit_latest, at);
  dates.audit_lag = Math.max(dates.audit_lag, dates.audit_latest - at);
}

/**
 * The rows that can lie in a span of time. Writers' clocks differ, but no row is dated more than `audit_lag` before one
 * that precedes it. So the first row of a span is dated within that of its earliest, and the last of its latest.
 */
async function span(db: Db, { since, until }: AuditQuery): Promise<Range> {
  const seqOf = async (query: ReturnType<typeof sql<{ seq: number | null }>>): Promise<number | null | undefined> =>
    (await query.execute(db)).rows[0]?.seq;
  let [first, last] = [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER];
  if (since !== undefined) {
    const near = sql`(select min(at) from audit where at >= ${since}) + (select audit_lag from head)`;
    first =
      (await seqOf(sql`select min(seq + 0) as seq from audit where at >= ${since} and at <= ${near}`)) ?? Infinity;
  }
  if (until !== undefined) {
    const near = sql`(select max(at) from audit where at < ${until}) - (select audit_lag from head)`;
    last = (await seqOf(sql`select max(seq + 0) as seq from audit where at < ${until} and at >= ${near}`)) ?? -Infinity;
  }
  return { first, last };
}

function rowsIn(db: Db, { first, last }: Range, order: Order) {
  return db.selectFrom('audit').where('seq', '>=', first).where('seq', '<=', last).orderBy('seq', order);
}

/** As much of the range as one step along a filter's index covers. */
async function stepOf(db: Db, { columns, value }: Filter, range: Range, order: Order): Promise<Range> {
  let step = range;
  for (const column of columns) {
    const rows = rowsIn(db, step, order).select('seq').where(column, '=', value);
    const end = await rows.offset(STEP).limit(1).executeTakeFirst();
    if (end) step = { ...step, [order === 'asc' ? 'last' : 'first']: end.seq };
  }
  return step;
}

/** One index serves one filter. Of several, take the one whose next step goes furthest. */
async function sparsest(
  db: Db,
  filters: readonly Filter[],
  range: Range,
  order: Order,
): Promise<{ walked: Filter | undefined; step: Range }> {
  let best = { walked: filters[0], step: range };
  if (filters.length < 2) return best;
  for (const walked of filters) {
    const step = await stepOf(db, walked, range, order);
    if (step === range) return { walked, step };
    if (best.step === range || step.first < best.step.first || step.last > best.step.last) best = { walked, step };
  }
  return best;
}

/** Pages of matching rows, from the sequence number after `from`. */
export async function* auditPages(
  db: Db,
  query: AuditQuery,
  order: Order,
  size: number,
  from?: number,
): AsyncGenerator<AuditRow[]> {
  const filters = filtersOf(query);
  const after = ({ first, last }: Range, seq: number): Range =>
    order === 'asc' ? { first: Math.max(first, seq + 1), last } : { first, last: Math.min(last, seq - 1) };
  let range = await span(db, query);
  if (from !== undefined) range = after(range, from);
  // Its two queries must see the same rows, or one that came between them would be passed over.
  if (query.agent !== undefined) range = { ...range, last: Math.min(range.last, (await readHead(db)).audit_seq) };
  while (size > 0 && range.first <= range.last) {
    const { walked, step } = await sparsest(db, filters, range, order);
    const others = filters.filter((filter) => filter !== walked);
    const rows = rowsIn(db, step, order).selectAll().where(unindexed(others, query)).limit(size);
    // A query for each column and no OR, so that each walks its own index in order.
    const found = new Map<number, AuditRow>();
    for (const one of walked?.columns.map((column) => rows.where(column, '=', walked.value)) ?? [rows])
      for (const row of await one.execute()) found.set(row.seq, row);
    const page = [...found.values()].sort((a, b) => (order === 'asc' ? a.seq - b.seq : b.seq - a.seq)).slice(0, size);
    if (page.length > 0) yield page;
    else if (step === range) return;
    else await setImmediate();
    const isStepOver = page.length < size && step !== range;
    range = after(range, isStepOver ? step[order === 'asc' ? 'last' : 'first'] : (page.at(-1) as AuditRow).seq);
  }
}
