import { LRUCache } from 'lru-cache';
import { newId } from '../store/ids.js';
import { formatInstant, type Instant } from '../encoding/time.js';
import { insertAudit, insertInputs } from '../store/audit.js';
import { noteDate } from '../store/audit-search.js';
import type { AuditRow, Db, HeadRow } from '../store/tables.js';
import type { Content } from './kept.js';
import { type AuditEvent, type AuditRecord, rowOf } from './record.js';

/** One process's hand on the log. All writers extend one chain, under the lock on its head. */
export class AuditWriter {
  readonly id = newId().slice(-12);
  /** Inputs that are known to be stored, so that a chain seen before costs no write. */
  readonly stored = new LRUCache<string, true>({ max: 20_000 });
  private prunes = 0;

  begin(head: HeadRow, instant: Instant): AuditPage {
    if (head.prunes !== this.prunes) this.stored.clear();
    this.prunes = head.prunes;
    return new AuditPage(this, head, instant);
  }
}

/** The records of one transaction. It moves `head` on, and the caller writes that. */
export class AuditPage {
  readonly records: AuditRecord[] = [];
  private readonly rows: AuditRow[] = [];
  private readonly inputs = new Map<string, string>();
  private readonly at: string;

  constructor(
    private readonly writer: AuditWriter,
    private readonly head: HeadRow,
    private readonly instant: Instant,
  ) {
    this.at = formatInstant(instant);
  }

  /** Returns the record's reference. */
  add(event: AuditEvent, contents: readonly Content[] = []): string {
    const { head, writer } = this;
    for (const { sha256: digest, text } of contents) {
      if (!writer.stored.get(digest) && !this.inputs.has(digest)) this.inputs.set(digest, text());
    }
    const reference = newId();
    const record = { seq: ++head.audit_seq, reference, at: this.at, writer: writer.id, ...event };
    const row = rowOf(record, head.audit_hash, this.instant);
    this.records.push(record);
    head.audit_hash = row.hash;
    noteDate(head, row.at);
    this.rows.push(row);
    return reference;
  }

  async flush(db: Db): Promise<void> {
    await insertInputs(db, this.inputs);
    await insertAudit(db, this.rows);
  }

  committed(): void {
    for (const digest of this.inputs.keys()) this.writer.stored.set(digest, true);
  }
}
