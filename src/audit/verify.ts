// Checks that the log is whole: nothing altered, removed or put in, and nothing that it refers to gone.
import * as z from 'zod';
import { attempt, Fault } from '../core/fault.js';
import { grantsOfAgent } from '../core/grants/subjects.js';
import type { Policy } from '../core/policy.js';
import { sha256 } from '../crypto/hash.js';
import { isObject } from '../encoding/json.js';
import { JsonError, jsonText } from '../encoding/json-parser.js';
import { quote } from '../encoding/text.js';
import { storedDisposition } from '../approvers/signatures.js';
import { passkeyFaults } from './passkeys.js';
import { readInputs } from '../store/audit.js';
import { auditPages, type Dates, noteDate } from '../store/audit-search.js';
import { readHead } from '../store/head.js';
import { countRecords, recordRows } from '../store/records.js';
import type { AuditRow, Db } from '../store/tables.js';
import { type AuditRecord, DECISIONS, isMember, rowOf } from './record.js';
import { digestsOf, intact, snapshotPolicy } from './snapshot.js';
import { readFrozen } from '../store/instances.js';

/** A place in the chain. Whoever saves one can later tell that nothing up to it has been cut or rewritten. */
export interface Head {
  readonly seq: number;
  readonly hash: string;
}

export interface Verification {
  readonly records: number;
  /** The last record that was pruned, or 0. */
  readonly prunedThrough: number;
  readonly head: Head;
  /** The first few. Empty if the log is whole. */
  readonly faults: readonly string[];
}

const MOST_FAULTS = 20;
const REMEMBERED_INPUTS = 100_000;

/** The members that the checks go by. Any other is covered by the chain alone. */
const checkedMembers = z
  .object({
    instance: z.string(),
    config: z.string(),
    signed: z.string(),
    record: z.object({ seq: z.int(), subject: z.string() }).partial(),
    through: z.object({ seq: z.int(), hash: z.string() }),
  })
  .partial();

function isWellFormed(record: AuditRecord): boolean {
  const digests = attempt((): unknown[] => digestsOf(record));
  if (digests instanceof Fault || digests.some((digest) => typeof digest !== 'string')) return false;
  return checkedMembers.safeParse(record).success;
}

function readRecord({ body }: AuditRow): AuditRecord | string {
  const { parsed } = jsonText(body);
  if (parsed instanceof JsonError || !isObject(parsed.value)) return 'is not a JSON object';
  const stray = Object.keys(parsed.value).find((name) => !isMember(name));
  if (stray !== undefined) return `has the unknown member ${quote(stray)}`;
  const record = parsed.value as unknown as AuditRecord;
  const decisions: readonly string[] = Object.keys(DECISIONS).includes(record.kind) ? DECISIONS[record.kind] : [];
  if (!decisions.includes(record.decision)) return 'is of an unknown kind or decision';
  return isWellFormed(record) ? record : 'is malformed';
}

class Checker {
  readonly faults: string[] = [];
  /** Ledger rows that no longer count, by the version that says so, until a record accounts for them. */
  readonly setAside = new Map<number, number>();
  readonly aboutPasskeys: AuditRecord[] = [];
  readonly dates: Dates = { audit_latest: 0, audit_lag: 0 };
  private readonly inputs = new Set<string>();
  private readonly policies = new Map<string, Policy | Fault>();
  private readonly consumed = new Set<string>();

  constructor(
    private readonly db: Db,
    public last: Head,
  ) {}

  async page(rows: readonly AuditRow[]): Promise<void> {
    const records = rows.flatMap((row) => this.link(row));
    await this.checkInputs(records);
    this.aboutPasskeys.push(...records.filter(({ kind }) => kind === 'passkey'));
    await this.checkLedger(records);
    for (const record of records) await this.checkApproval(record);
    await this.checkFrozen(records);
  }

  private async checkLedger(records: readonly AuditRecord[]): Promise<void> {
    const appended = records.flatMap(({ seq, domain, record, decision }) =>
      record?.seq === undefined
        ? []
        : { ...record, at: seq, domain, discards: decision === 'discarded', seq: record.seq },
    );
    const rows = await recordRows(
      this.db,
      appended.map(({ seq }) => seq),
    );
    const stored = new Map(rows.map((row) => [row.seq, row]));
    for (const { at, seq, domain, subject, sha256: digest, replaces, discards } of appended) {
      const row = stored.get(seq);
      for (const replaced of Array.isArray(replaces) ? (replaces as number[]) : []) this.setAside.delete(replaced);
      if (!discards && (row?.superseded ?? null) !== null) this.setAside.set(seq, row?.superseded as number);
      const same = row?.subject === subject && row?.domain === domain && sha256(row?.record ?? '', 'hex') === digest;
      if (!same || (row?.kind === 'grant') !== subject?.startsWith(grantsOfAgent()))
        this.fault(at, 'appended a ledger record that is now missing or altered');
    }
  }

  private link(row: AuditRow): AuditRecord[] {
    const { seq, hash } = this.last;
    if (row.seq <= seq) return this.fault(row.seq, 'lies before the start of the log');
    this.last = { seq: row.seq, hash: row.hash };
    const record = readRecord(row);
    if (row.seq !== seq + 1) this.faults.push(`records ${seq + 1} to ${row.seq - 1} are missing`);
    if (typeof record === 'string') return this.fault(row.seq, record);
    const expected = attempt(() => rowOf(record, hash, undefined, row.body));
    if (expected instanceof Fault) return this.fault(row.seq, 'is malformed');
    // After a gap the hash before this one is unknown, and the gap has been reported.
    if (row.seq === seq + 1 && expected.hash !== row.hash)
      return this.fault(row.seq, 'has been altered: its hash does not follow');
    noteDate(this.dates, expected.at);
    const columns = (Object.keys(expected) as (keyof AuditRow)[]).filter(
      (name) => name !== 'hash' && expected[name] !== row[name],
    );
    return columns.length > 0
      ? this.fault(row.seq, `is indexed under another ${columns.join(' and ')} than its own`)
      : [record];
  }

  private async checkInputs(records: readonly AuditRecord[]): Promise<void> {
    if (this.inputs.size > REMEMBERED_INPUTS) this.inputs.clear();
    const wanted = [
      ...new Map(records.flatMap((record) => digestsOf(record).map((digest) => [digest, record.seq] as const))),
    ];
    const fresh = wanted.filter(([digest]) => !this.inputs.has(digest));
    // A few at a time, since each may be a megabyte.
    for (let start = 0; start < fresh.length; start += 50) {
      const some = fresh.slice(start, start + 50);
      const stored = await readInputs(
        this.db,
        some.map(([digest]) => digest),
      );
      for (const [digest, seq] of some) {
        if (intact(digest, stored.get(digest)) === undefined)
          this.fault(seq, 'refers to an input that is missing or altered');
        this.inputs.add(digest);
      }
    }
  }

  private async checkFrozen(records: readonly AuditRecord[]): Promise<void> {
    const named = records.filter(
      ({ kind, decision, frozen }) => frozen !== undefined && !(kind === 'disposition' && decision === 'refuse'),
    );
    for (const { seq, instance = '', frozen } of new Map(named.map((record) => [record.instance, record])).values()) {
      const stored = await readFrozen(this.db, instance).catch((error: unknown) =>
        error instanceof SyntaxError ? undefined : Promise.reject(error as Error),
      );
      if (stored?.digest !== frozen) this.fault(seq, 'names a frozen call that is now missing or altered');
    }
  }

  private async checkApproval({
    seq,
    kind,
    decision,
    instance = '',
    signed = '',
    config = '',
    frozen,
    by,
    approvedBy,
  }: AuditRecord): Promise<void> {
    const isRelease = kind === 'release' && decision === 'allow';
    if (!isRelease && (kind !== 'disposition' || decision === 'refuse')) return;
    if (isRelease || decision === 'reject') {
      if (this.consumed.has(instance)) this.fault(seq, 'consumes an instance a second time');
      this.consumed.add(instance);
    }
    const policy = await this.policy(config);
    // A disposition is checked just before it takes the lock, so only a release must come before its passkey's removal.
    const said =
      policy instanceof Fault ? policy : await storedDisposition(this.db, signed, policy, isRelease ? seq : 0);
    const expected = [isRelease ? 'approve' : decision, instance, frozen, isRelease ? approvedBy : by];
    if (
      said instanceof Fault ||
      ![said.verb, said.instance, said.frozenDigest, said.identity].every((value, index) => value === expected[index])
    ) {
      this.fault(seq, "rests on an approver's signature that does not verify");
    }
  }

  private async policy(digest: string): Promise<Policy | Fault> {
    let policy = this.policies.get(digest);
    if (policy) return policy;
    const text = intact(digest, (await readInputs(this.db, [digest])).get(digest));
    this.policies.set(digest, (policy = attempt(() => snapshotPolicy(text ?? ''))));
    return policy;
  }

  private fault(seq: number, what: string): [] {
    this.faults.push(`record ${seq} ${what}`);
    return [];
  }
}

/** Where the chain starts: at nothing, or where the newest prune says that it cut. */
async function anchorOf(db: Db): Promise<Head> {
  for await (const [row] of auditPages(db, { decision: 'pruned' }, 'desc', 1)) {
    const record = readRecord(row as AuditRow);
    if (typeof record !== 'string' && record.through) return record.through;
  }
  return { seq: 0, hash: '' };
}

async function verifyFrom(db: Db, anchor: Head, saved: Head | undefined): Promise<Verification> {
  const { audit_seq: seq, audit_hash: hash, ledger_seq: ledger, audit_latest, audit_lag } = await readHead(db);
  const checker = new Checker(db, anchor);
  const { faults } = checker;
  let savedHash = saved?.seq === anchor.seq ? anchor.hash : undefined;
  let records = 0;
  for await (const page of auditPages(db, {}, 'asc', 1000)) {
    const rows = page.filter((row) => row.seq <= seq);
    await checker.page(rows);
    savedHash ??= rows.find((row) => row.seq === saved?.seq)?.hash;
    records += rows.length;
    if (faults.length >= MOST_FAULTS)
      return { records, prunedThrough: anchor.seq, head: { seq, hash }, faults: faults.slice(0, MOST_FAULTS) };
    const beyond = page.at(-1)?.seq ?? 0;
    if (beyond <= seq) continue;
    if (beyond > (await readHead(db)).audit_seq) faults.push(`record ${beyond} lies beyond the head of the log`);
    break;
  }

  if (checker.last.seq !== seq) faults.push(`the log ends at record ${checker.last.seq}, but its head is at ${seq}`);
  else if (checker.last.hash !== hash) faults.push('the last record is not the one that the head names');
  if (checker.dates.audit_latest > audit_latest || checker.dates.audit_lag > audit_lag)
    faults.push("the head is wrong about the records' dates, so a search by date could miss some");
  const { ledger_seq: ledgerNow } = await readHead(db);
  const [hidden] = [...checker.setAside].find(([, version]) => version <= ledger || version > ledgerNow) ?? [];
  if (hidden !== undefined) faults.push(`row ${hidden} of the ledger has been set aside, and no record says so`);
  if ((await countRecords(db, ledger)) !== ledger) faults.push('a row of the ledger has been deleted');
  faults.push(...(await passkeyFaults(db, checker.aboutPasskeys, anchor, seq)));
  if (saved && saved.seq < anchor.seq)
    faults.push(`the saved head is among the pruned records, 1 to ${anchor.seq}, so it proves nothing`);
  else if (saved && savedHash === undefined)
    faults.push(`the log has been cut: it no longer reaches the saved head, record ${saved.seq}`);
  else if (saved && savedHash !== saved.hash)
    faults.push(`the log has been rewritten: record ${saved.seq} is not the one that was saved`);
  return { records, prunedThrough: anchor.seq, head: { seq, hash }, faults };
}

/** Checks up to the head as it is now, so a service may go on writing. */
export async function verifyLog(db: Db, saved?: Head): Promise<Verification> {
  for (;;) {
    const anchor = await anchorOf(db);
    const verification = await verifyFrom(db, anchor, saved);
    // What a prune took meanwhile looks like damage, so the check starts again from where that cut.
    if (verification.faults.length === 0 || (await anchorOf(db)).seq === anchor.seq) return verification;
  }
}
