// Notifications that are still to be delivered.
import type { Instant } from '../encoding/time.js';
import { insertRows } from './prepared.js';
import type { Db, OutboxRow } from './tables.js';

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

export async function postpone(db: Db, id: string, attempts: number, due: Instant): Promise<void> {
  await db.updateTable('outbox').set({ attempts, due }).where('id', '=', id).execute();
}

export async function deleteNotice(db: Db, id: string): Promise<void> {
  await db.deleteFrom('outbox').where('id', '=', id).execute();
}

/** What is long overdue was for a webhook that no configuration has any more. */
export async function dropNotices(db: Db, before: Instant): Promise<void> {
  await db.deleteFrom('outbox').where('due', '<', before).execute();
}
