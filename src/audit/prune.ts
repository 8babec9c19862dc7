// Deletes the oldest records, and what only they needed. It works in short transactions, so a service barely waits.
import { type Instant, SECOND } from '../encoding/time.js';
import { dropNotices } from '../store/outbox.js';
import { deleteAuditThrough, deleteInputs, inputDigests, prunableThrough } from '../store/audit.js';
import { auditPages } from '../store/audit-search.js';
import { writeHead } from '../store/head.js';
import { deleteForgotten } from '../store/instances.js';
import type { Store } from '../store/store.js';
import type { Db } from '../store/tables.js';
import { listPasskeys } from '../store/passkeys.js';
import { passkeysDigest } from './passkeys.js';
import { recordOf } from './record.js';
import { digestsOf } from './snapshot.js';
import { AuditWriter } from './writer.js';
import { dropTotals } from '../store/spending.js';

const AT_ONCE = 2000;

export interface Pruned {
  readonly records: number;
  readonly instances: number;
  readonly inputs: number;
}

async function pruneRecords(store: Store, before: Instant, by: string, now: () => Instant): Promise<number> {
  const writer = new AuditWriter();
  const last = await prunableThrough(store.db, before);
  let total = 0;
  for (let deleted = AT_ONCE; deleted === AT_ONCE; total += deleted) {
    deleted = await store.write(async (db, head) => {
      const { count, through } = await deleteAuditThrough(db, last, AT_ONCE);
      if (!through) return 0;
      // The chain goes on from this record's word, so a prune is itself in the log.
      const page = writer.begin(head, now());
      const passkeys = passkeysDigest(await listPasskeys(db), through.seq);
      page.add({ kind: 'prune', decision: 'pruned', by, through: { ...through, passkeys } });
      await page.flush(db);
      await writeHead(db, head);
      return count;
    });
  }
  return total;
}

async function pruneInputs(store: Store): Promise<number> {
  const needed = new Set<string>();
  let seen = 0;
  // A prefix is enough: two inputs that shared one would both be kept.
  const short = (digest: string): string => digest.slice(0, 12);
  const mark = async (db: Db): Promise<void> => {
    for await (const page of auditPages(db, {}, 'asc', 1000, seen)) {
      for (const row of page) for (const digest of digestsOf(recordOf(row))) needed.add(short(digest));
      seen = page.at(-1)?.seq ?? seen;
      if (page.length < 1000) return;
    }
  };
  let total = 0;
  await mark(store.db);
  for await (const digests of inputDigests(store.db, AT_ONCE)) {
    if (digests.every((digest) => needed.has(short(digest)))) continue;
    total += await store.write(async (db, head) => {
      // What has been written meanwhile may need one of these again.
      await mark(db);
      const unneeded = digests.filter((digest) => !needed.has(short(digest)));
      await deleteInputs(db, unneeded);
      await writeHead(db, { ...head, prunes: head.prunes + 1 });
      return unneeded.length;
    });
  }
  return total;
}

/** The ledger, open instances and unsettled outcomes are never pruned. */
export async function prune(store: Store, before: Instant, by: string, now: () => Instant): Promise<Pruned> {
  const records = await pruneRecords(store, before, by, now);
  let instances = 0;
  for (let deleted = 1; deleted > 0; instances += deleted)
    deleted = await store.write((db) => deleteForgotten(db, before, 500));
  await store.write(async (db) => {
    await dropTotals(db, Math.min(before, now()));
    await dropNotices(db, Math.min(before, now() - 7 * 86_400 * SECOND));
  });
  return { records, instances, inputs: await pruneInputs(store) };
}
