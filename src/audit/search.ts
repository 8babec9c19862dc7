import { auditPages, type AuditQuery } from '../store/audit-search.js';
import type { AuditRow, Db } from '../store/tables.js';
import { type AuditRecord, recordOf } from './record.js';

/** The index holds only the start of a long name. */
export function matches(row: AuditRow, { user, agent }: AuditQuery): boolean {
  if (user === undefined && agent === undefined) return true;
  const { principal, rootAgent } = recordOf(row);
  return (
    (user === undefined || principal?.user === user) &&
    (agent === undefined || [principal?.agentId, rootAgent].includes(agent))
  );
}

/** Up to `limit` records before the sequence number `before`, newest first, a page at a time. */
export async function* searchLog(
  db: Db,
  query: AuditQuery,
  limit: number,
  before?: number,
): AsyncGenerator<AuditRecord[]> {
  let left = limit;
  for await (const page of auditPages(db, query, 'desc', Math.min(left, 500), before)) {
    const records = page
      .filter((row) => matches(row, query))
      .slice(0, left)
      .map(recordOf);
    yield records;
    if ((left -= records.length) === 0) return;
  }
}

/** The codes of what went wrong: each path's own, where none was valid. */
export function causesOf({ reason, paths = [] }: AuditRecord): string[] {
  const causes =
    reason?.code === 'no_valid_path' && paths.length > 0
      ? paths.flatMap((path) => (path.valid ? [] : path.reason))
      : reason
        ? [reason]
        : [];
  return [...new Set(causes.map(({ code }) => code))];
}
