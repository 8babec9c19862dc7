// The audit log, as operators read and prune it.
import { type Explanation, explanationOf } from '../../audit/explanation.js';
import { prune, type Pruned } from '../../audit/prune.js';
import { type AuditRecord, recordOf } from '../../audit/record.js';
import { matches, searchLog } from '../../audit/search.js';
import { type Head, type Verification, verifyLog } from '../../audit/verify.js';
import type { Extensions } from '../../evaluator/extensions.js';
import type { Instant } from '../../encoding/time.js';
import { readAuditRow, readInputs } from '../../store/audit.js';
import { auditPages, type AuditQuery } from '../../store/audit-search.js';
import type { AuditRow, Db } from '../../store/tables.js';
import type { Runner } from '../runner.js';

export class AuditFace {
  constructor(private readonly runner: Runner) {}

  private get db(): Db {
    return this.runner.store.db;
  }

  async record(reference: string): Promise<AuditRecord | undefined> {
    const row = await readAuditRow(this.db, reference);
    return row && recordOf(row);
  }

  /** Newest first, a page at a time. */
  search(query: AuditQuery, limit: number, before?: number): AsyncGenerator<AuditRecord[]> {
    return searchLog(this.db, query, limit, before);
  }

  /** Each record's exact text and hash, oldest first, a page at a time. */
  async *rows(query: AuditQuery): AsyncGenerator<AuditRow[]> {
    for await (const page of auditPages(this.db, query, 'asc', 200)) yield page.filter((row) => matches(row, query));
  }

  /** The texts that records refer to, by digest. */
  inputs(digests: readonly string[]): Promise<Map<string, string | undefined>> {
    return readInputs(this.db, digests);
  }

  explain(record: AuditRecord): Promise<Explanation> {
    return explanationOf(this.db, record);
  }

  /** The caller brings `replay`, since that imports signing code, which a verifier never loads. */
  replay<T>(
    record: AuditRecord,
    replay: (db: Db, record: AuditRecord, extensions: Extensions) => Promise<T>,
  ): Promise<T> {
    return replay(this.db, record, this.runner.deployment.engine.extensions);
  }

  verify(saved?: Head): Promise<Verification> {
    return verifyLog(this.db, saved);
  }

  /** Pruning could hide damage, so a damaged log is left alone unless that is forced. */
  async prune(before: Instant, by: string, { force }: { force?: boolean }): Promise<Pruned | { damage: string }> {
    const [damage] = force ? [] : (await this.verify()).faults;
    return damage === undefined ? prune(this.runner.store, before, by, () => this.runner.now()) : { damage };
  }
}
