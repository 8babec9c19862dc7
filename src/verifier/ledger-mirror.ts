// The stored ledger, verified. It is brought up to date under the write lock, so a decision never sees an old one.
import { LRUCache } from 'lru-cache';
import { Fault } from '../core/fault.js';
import type { GrantHistory } from '../core/grants/history.js';
import { type Incident, type LedgerEntry, VerifiedLedger } from '../core/grants/ledger.js';
import type { Policy } from '../core/policy.js';
import { changesSince, entriesAbout, incidentEntries } from '../store/records.js';
import type { Db } from '../store/tables.js';
import type { Log } from './api.js';

/** A grant with no records is known too. */
export interface KnownGrant {
  readonly history: GrantHistory | Fault | undefined;
}

/** Records and absences, each of a few hundred bytes. */
const CACHED_RECORDS = 50_000;
/** Past this many changes, starting afresh is cheaper. */
const MOST_CHANGES = 5000;

class DomainMirror {
  /** All of them, so that a token never seen before costs no query. */
  readonly incidents = new Map<string, readonly Incident[]>();
  /** By subject. */
  readonly faults = new Map<string, string>();
  readonly grants = new LRUCache<string, KnownGrant>({
    maxSize: CACHED_RECORDS,
    sizeCalculation: ({ history }, subject) =>
      (history && 'records' in history ? history.records.length : 1) + (subject.length >> 8),
  });
}

function bySubject(entries: readonly LedgerEntry[], domain: string): Map<string, LedgerEntry[]> {
  const own = entries.filter((entry) => entry.domain === domain);
  return Map.groupBy(own, ({ subject = '' }) => subject);
}

export class LedgerMirror {
  private version: number | undefined;
  private domains = new Map<string, DomainMirror>();

  constructor(
    private readonly policy: Policy,
    private readonly log: Log,
  ) {}

  of(domain: string): DomainMirror {
    return this.domains.getOrInsertComputed(domain, () => new DomainMirror());
  }

  fault(domain: string): string | undefined {
    return this.of(domain).faults.values().next().value;
  }

  async sync(db: Db, version: number): Promise<void> {
    const known = this.version;
    if (known === version) return;
    // Until this has finished, nothing here counts as known.
    this.version = undefined;
    const changes = known !== undefined && known < version ? await changesSince(db, known, MOST_CHANGES) : undefined;
    if (!changes || changes.length === MOST_CHANGES) {
      this.domains = new Map();
      this.fileIncidents(await incidentEntries(db, version));
    } else {
      const subjects = new Set(changes.flatMap(({ kind, subject }) => (kind === 'grant' ? [] : subject)));
      const entries = await entriesAbout(db, [...subjects], version);
      // A subject whose last row was discarded has no entry left to say so.
      for (const { domain, subject } of changes) {
        this.of(domain).faults.delete(subject);
        this.of(domain).incidents.delete(subject);
      }
      this.fileIncidents(entries);
      // Now, and not when it is next asked about: the wait would tell its holder that a record had come.
      for (const [domain, { grants }] of this.domains) {
        const cached = changes.flatMap((change) =>
          change.domain === domain && grants.has(change.subject) ? change.subject : [],
        );
        await this.load(db, domain, [...new Set(cached)], version);
      }
    }
    this.version = version;
  }

  /** Reads and verifies grants that are not cached. */
  async load(
    db: Db,
    domain: string,
    subjects: readonly string[],
    version = this.version ?? 0,
  ): Promise<[string, KnownGrant][]> {
    const lines = bySubject(await entriesAbout(db, subjects, version), domain);
    return subjects.map((subject) => {
      const entries = lines.get(subject);
      const history = entries && this.verified(domain, entries).grant(subject);
      if (history instanceof Fault)
        this.log.error({ domain, subject, cause: history.message }, 'a grant is quarantined');
      const known = { history };
      this.of(domain).grants.set(subject, known);
      return [subject, known];
    });
  }

  verified(domain: string, entries: readonly LedgerEntry[]): VerifiedLedger {
    return new VerifiedLedger(entries, this.policy.domains.get(domain)?.keys ?? []);
  }

  private fileIncidents(entries: readonly LedgerEntry[]): void {
    for (const domain of this.policy.domains.keys()) {
      const { incidents, faults } = this.of(domain);
      for (const [subject, line] of bySubject(entries, domain)) {
        const ledger = this.verified(domain, line);
        const fault = faultAmongIncidents(ledger);
        incidents.set(subject, ledger.incidents(subject) ?? []);
        if (fault === undefined) faults.delete(subject);
        else {
          faults.set(subject, fault);
          this.log.error({ domain, subject, cause: fault }, "a record fails, so the domain's ledger is unusable");
        }
      }
    }
  }
}

/** Why rows that were filed as incidents make their domain unavailable, if they do. */
export function faultAmongIncidents({ fault, grants }: VerifiedLedger): string | undefined {
  return fault ?? (grants.size > 0 ? 'a record is filed under another subject than its own' : undefined);
}
