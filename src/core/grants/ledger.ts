import { attempt, fail, Fault } from '../fault.js';
import type { RoleKey } from '../inputs/keys.js';
import { verifyRecord } from '../rules/role-separated-keys.js';
import { type Duration, formatInstant, type Instant } from '../../encoding/time.js';
import { GrantHistory } from './history.js';
import { claimedGrant, type GrantRecord, type LedgerRecord } from './record.js';
import { coordinateOf, isGrantSubject } from './subjects.js';
import { displacedRecord } from './envelope.js';

/** A record as it is stored and sent: its exact text, and beside it the envelope that signs that text. */
export interface LedgerEntry {
  readonly domain: string;
  readonly record: string;
  readonly envelope?: unknown;
  /** What a store noted the record to be about when it accepted it. */
  readonly subject?: string | undefined;
}

export type Incident = Exclude<LedgerRecord, GrantRecord>;

/** One domain's records, by subject. */
export interface Ledger {
  /** A failure that cannot be tied to one grant, which makes the whole domain unavailable. */
  readonly fault: string | undefined;
  /** A grant's history, or the fault that quarantines it. */
  grant(subject: string): GrantHistory | Fault | undefined;
  incidents(subject: string): readonly Incident[] | undefined;
}

function isIncident(record: LedgerRecord): record is Incident {
  return !('to' in record);
}

function verifyFiled({ record: text, envelope, subject }: LedgerEntry, keys: readonly RoleKey[]): LedgerRecord {
  const record = verifyRecord(text, envelope, keys);
  if (subject !== undefined && subject !== record.subject)
    fail('record_invalid', 'a record is filed under another subject than its own');
  return record;
}

/** Verifies a set of entries, given in any order. One that fails quarantines its grant, or else the whole domain. */
export class VerifiedLedger implements Ledger {
  fault: string | undefined;
  readonly grants = new Map<string, GrantHistory | Fault>();
  private readonly bySubject = new Map<string, Incident[]>();

  constructor(
    entries: readonly LedgerEntry[],
    private readonly keys: readonly RoleKey[],
  ) {
    const records: LedgerRecord[] = [];
    const unfiled: [LedgerEntry, Fault][] = [];
    for (const entry of entries) {
      const record = attempt(() => verifyFiled(entry, keys));
      if (!(record instanceof Fault)) records.push(record);
      else if (entry.subject === undefined) unfiled.push([entry, record]);
      else this.quarantine(entry.subject, record);
    }
    for (const record of records.sort((a, b) => a.ts - b.ts)) {
      const fault = attempt(() => this.file(record));
      if (fault instanceof Fault) this.quarantine(record.subject, fault);
    }
    // All are blamed first, or one bad record would make a grant known for the next.
    const blamed = unfiled.map(([entry, fault]) => [this.grantToBlame(entry), fault] as const);
    for (const [subject, fault] of blamed) this.quarantine(subject, fault);
  }

  grant(subject: string): GrantHistory | Fault | undefined {
    return this.grants.get(subject);
  }

  incidents(subject: string): readonly Incident[] | undefined {
    return this.bySubject.get(subject);
  }

  /** Checks a record that is offered as the next on its subject. One that fails changes nothing. */
  admit({ record: text, envelope }: LedgerEntry, instant: Instant, skew: Duration): LedgerRecord {
    const record = verifyRecord(text, envelope, this.keys, 'new');
    this.checkNext(record, instant, skew);
    return record;
  }

  /** The same for a record that has been verified, and the ledger goes on from it. */
  append(record: LedgerRecord, instant: Instant, skew: Duration): void {
    this.checkNext(record, instant, skew);
    this.file(record);
  }

  private checkNext(record: LedgerRecord, instant: Instant, skew: Duration): void {
    if (record.ts > instant + skew)
      fail('record_invalid', `the record is dated in the future, at ${formatInstant(record.ts)}`);
    if (isIncident(record)) return this.checkIncident(record);
    const history = this.grants.get(record.subject) ?? new GrantHistory();
    if (history instanceof Fault) fail('record_conflict', `the grant is quarantined: ${history.message}`);
    history.check(record);
  }

  private checkIncident(record: Incident): void {
    const earlier = this.bySubject.get(record.subject) ?? [];
    // So that a stranger who saw a record cannot offer it again, say a ceiling after its lift.
    if (earlier.some(({ ts }) => ts >= record.ts)) {
      fail('record_conflict', `the ${record.type} is not dated after the newest record on its subject`);
    }
    if (record.type === 'lift' && !earlier.some((other) => other.type === 'ceiling' && other.id === record.ceiling)) {
      fail('record_conflict', 'the lift names no ceiling on its agent and user');
    }
  }

  private file(record: LedgerRecord): void {
    const { subject } = record;
    if (isIncident(record)) {
      this.bySubject.getOrInsert(subject, []).push(record);
      return;
    }
    const history = this.grants.get(subject) ?? new GrantHistory();
    if (history instanceof Fault) return;
    history.append(record);
    this.grants.set(subject, history);
  }

  /**
   * With no store's note, only the failing text says whose it is. Suppose that a demotion was edited to name another
   * grant: blaming that one would leave the demoted grant as it was before. So an edited record that may have lowered
   * a grant is believed only if it names one that we hold, of the class that its envelope names.
   */
  private grantToBlame({ record: text, envelope }: LedgerEntry): string | undefined {
    const subject = claimedGrant(text);
    const { recordType = 'bootstrap', actionClass } = displacedRecord(envelope, text) ?? {};
    if (subject === undefined || recordType === 'bootstrap' || recordType === 'promotion') return subject;
    return this.grants.has(subject) && coordinateOf(subject).actionClass === actionClass ? subject : undefined;
  }

  private quarantine(subject: string | undefined, fault: Fault): void {
    if (subject !== undefined && isGrantSubject(subject)) this.grants.set(subject, fault);
    else this.fault ??= fault.message;
  }
}
