// Which audit records are news, and how they reach the outbox: in the transaction that writes them.
import type { AuditRecord } from '../audit/record.js';
import type { EVENTS, WebhookConfig } from '../config/webhooks.js';
import { rowsDeciding } from '../store/audit.js';
import type { Instant } from '../encoding/time.js';
import { insertNotices } from '../store/outbox.js';
import type { Db } from '../store/tables.js';

export interface Notice {
  readonly event: (typeof EVENTS)[number];
  readonly at: string;
  /** The hold's; or whose passkey it is. */
  readonly id: string;
  /** Of the audit record. */
  readonly reference: string;
  /** The verb, or the outcome. */
  readonly decision: string;
  readonly by?: string | undefined;
}

function eventOf({ kind, decision, open }: AuditRecord): Notice['event'] | undefined {
  if (decision === 'refuse') return undefined;
  // A call that joins an open hold is no news.
  if (kind === 'call') return decision === 'hold' && !open?.same ? 'hold' : undefined;
  if (kind === 'disposition' || kind === 'passkey') return kind;
  if (kind === 'deadline' && decision === 'expired') return 'expiry';
  return kind === 'deadline' || kind === 'outcome' || kind === 'settlement' ? 'outcome' : undefined;
}

/** A client may report an outcome again. The log has each report, but only the first is news. */
async function isRepeat(db: Db, record: AuditRecord, records: readonly AuditRecord[]): Promise<boolean> {
  const { kind, instance, decision, seq } = record;
  if (kind !== 'outcome' || decision === 'refuse' || instance === undefined) return false;
  const unwritten = records.filter((other) => other.instance === instance && other.decision === decision);
  return [...unwritten, ...(await rowsDeciding(db, instance, [decision]))].some((other) => other.seq < seq);
}

/** Says whether there was any. */
export async function enqueue(
  db: Db,
  records: readonly AuditRecord[],
  webhooks: readonly WebhookConfig[],
  instant: Instant,
): Promise<boolean> {
  const rows = [];
  for (const record of records) {
    const { at, passkey, instance: id = passkey?.identity, reference, decision, by } = record;
    const event = eventOf(record);
    if (event === undefined || id === undefined || (await isRepeat(db, record, records))) continue;
    const notice = JSON.stringify({ event, at, id, reference, decision, by } satisfies Notice);
    for (const { name, events } of webhooks) {
      if (events.includes(event))
        rows.push({ id: `${reference}-${name}`, webhook: name, notice, attempts: 0, due: instant });
    }
  }
  await insertNotices(db, rows);
  return rows.length > 0;
}
