import { keepsStatuses, type StatusList } from '../core/status.js';
import { sha256 } from '../crypto/hash.js';
import { formatInstant } from '../encoding/time.js';
import type { Store } from './store.js';
import type { Db } from './tables.js';

function digestOf({ bits, bytes }: StatusList): string {
  return `${bits}:${sha256(bytes)}`;
}

/**
 * Notes a list as the newest under its name, so that no restart or replica rolls back, and throws if it may not be.
 * Nothing orders two lists of one date, so the second counts only if it keeps every mark of the first, which is `held`.
 */
export async function noteNewest(store: Store, name: string, list: StatusList, held?: StatusList): Promise<void> {
  const row = { key: sha256(name), issued_at: list.issuedAt, digest: digestOf(list) };
  const isNews = async (db: Db): Promise<boolean> => {
    const noted = await db.selectFrom('status_lists').selectAll().where('key', '=', row.key).executeTakeFirst();
    if (!noted || noted.issued_at < row.issued_at) return true;
    const seen = `the list of ${formatInstant(noted.issued_at)}, which has been seen`;
    if (noted.issued_at > row.issued_at) throw new Error(`it is older than ${seen}`);
    if (noted.digest === row.digest) return false;
    if (held && digestOf(held) === noted.digest && keepsStatuses(list, held)) return true;
    throw new Error(`it differs from ${seen}, and needs a later "iat"`);
  };
  if (!(await isNews(store.db))) return;
  await store.write(async (db) => {
    // Another replica may have noted one meanwhile.
    if (!(await isNews(db))) return;
    await db
      .insertInto('status_lists')
      .values(row)
      .onConflict((conflict) => conflict.column('key').doUpdateSet({ issued_at: row.issued_at, digest: row.digest }))
      .execute();
  });
}
