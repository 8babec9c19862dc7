import { prepared } from './prepared.js';
import type { Db, HeadRow } from './tables.js';

export async function readHead(db: Db): Promise<HeadRow> {
  const [head] = await prepared(db, 'read head', [], () => db.selectFrom('head').selectAll());
  if (!head) throw new Error('the store has no head');
  return head;
}

export async function writeHead(db: Db, head: HeadRow): Promise<void> {
  await prepared(db, `write ${Object.keys(head).join()}`, Object.values(head), () => db.updateTable('head').set(head));
}

/** A real write that changes nothing. It takes two steps, since SQLite skips a row that is written as it was. */
export async function probeHead(db: Db, head: HeadRow): Promise<void> {
  await writeHead(db, { ...head, prunes: head.prunes + 1 });
  await writeHead(db, head);
}
