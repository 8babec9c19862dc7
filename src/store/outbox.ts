// Notifications that are still to be delivered.
import type { Instant } from '../encoding/time.js';
import { insertRows } from './prepared.js';
import { type Db, inChunks, type OutboxRow } from './tables.js';

export async function insertNotices(db: Db, rows: readonly OutboxRow[]): Promise<void> {
  await insertRows(db, 'outbox', rows);
}

export function dueNotices(db: Db, webhook: string, now: Instant, limit: number): Promise<OutboxRow[]> {
  return db
    .selectFrom('outbox')
    .selectAll()
    .where('webhook', '=', webhook)
    .where('due', '<=', now)
    .orderBy('due')
    .orderBy('id')
    .limit(limit)
    .execute();
}

export async function postpone(
  db: Db,
  rows: readonly OutboxRow[],
  next: { due: Instant; attempts?: number },
): Promise<void> {
  await inChunks(
    rows.map(({ id }) => id),
    (some) => db.updateTable('outbox').set(next).where('id', 'in', some).execute(),
  );
}

export async function deleteNotices(db: Db, rows: readonly OutboxRow[]): Promise<void> {
  await inChunks(
    rows.map(({ id }) => id),
    (some) => db.deleteFrom('outbox').where('id', 'in', some).execute(),
  );
}

/** What is long overdue was for a webhook that no configuration has any more. */
export async function dropNotices(db: Db, before: Instant): Promise<void> {
  await db.deleteFrom('outbox').where('due', '<', before).execute();
}
