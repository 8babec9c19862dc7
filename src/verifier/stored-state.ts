// The stored state of one transaction: fetched in bulk, changed in memory by each decision in turn, and written once.
import { setTimeout as sleep } from 'node:timers/promises';
import { budgetKey, type Debit } from '../core/budgets.js';
import type { Ledger } from '../core/grants/ledger.js';
import type { Needs } from '../core/needs.js';
import type { Chain, Proof } from '../core/path.js';
import type { State } from '../core/state.js';
import type { StatusList } from '../core/status.js';
import { sha256 } from '../crypto/hash.js';
import { Decimal } from '../encoding/decimal.js';
import type { Instant } from '../encoding/time.js';
import { totalsAmong, writeTotals } from '../store/spending.js';
import type { Db } from '../store/tables.js';
import type { Deployment } from './deployment.js';
import type { KnownGrant } from './ledger-mirror.js';
import type { StatusSource } from '../core/policy.js';
import type { HeldList } from './trust.js';
import type { OpenCounts } from './open-counts.js';
import type { SpentProofs } from './spent-proofs.js';
import { Wanted } from './wanted.js';

const ZERO = new Decimal(0);
/** Longer than it takes to read and verify a grant of some dozens of records. */
const COVER_MS = 10;

export class StoredState implements State {
  /**
   * Set if a grant had to be read from the store, which takes longer the more records it has. It was started
   * beforehand, and a refusal waits for it.
   */
  cover: Promise<void> | undefined;
  private readonly grants = new Map<string, Wanted<KnownGrant>>();
  private readonly totals = new Wanted<Decimal>();
  /** With the end of the token that each total belongs to. */
  private readonly debited = new Map<string, Instant>();
  private readonly lists = new Map<StatusSource, HeldList | string>();

  readonly needs: Needs = {
    grant: (domain, subject) => {
      const cached = this.deployment.ledger.of(domain).grants.get(subject);
      if (cached) this.grantsOf(domain).set(subject, cached);
      else this.grantsOf(domain).want(subject);
    },
    total: (budget) => this.totals.want(sha256(budget)),
  };

  constructor(
    private readonly db: Db,
    private readonly deployment: Deployment,
    private readonly instant: Instant,
    readonly proofs: SpentProofs,
    readonly open: OpenCounts,
  ) {}

  async load(): Promise<void> {
    const { db } = this;
    for (const [domain, grants] of this.grants) {
      await grants.load(
        (subjects) => {
          this.cover ??= sleep(COVER_MS);
          return this.deployment.ledger.load(db, domain, subjects);
        },
        { history: undefined },
      );
    }
    await this.proofs.load();
    await this.totals.load(
      async (keys) => (await totalsAmong(db, keys)).map(({ key, spent }) => [key, new Decimal(spent)]),
      ZERO,
    );
    await this.open.load(this.instant);
  }

  ledger(domain: string): Ledger {
    const { ledger } = this.deployment;
    const grants = this.grantsOf(domain);
    const { incidents } = ledger.of(domain);
    return {
      fault: ledger.fault(domain),
      grant: (subject) => grants.get(subject).history,
      incidents: (subject) => incidents.get(subject),
    };
  }

  /** One list for the whole transaction, so that the record names the very one that was judged. */
  heldList(source: StatusSource): HeldList | string {
    const held = this.lists.get(source) ?? this.deployment.trust.list(source);
    this.lists.set(source, held);
    return held;
  }

  statusList(source: StatusSource): StatusList | string {
    const held = this.heldList(source);
    return typeof held === 'string' ? held : held.list;
  }

  total(budget: string): Decimal {
    return this.totals.get(sha256(budget));
  }

  isSpent(proof: Proof): boolean {
    return this.proofs.has(proof);
  }

  debit({ domain, links }: Chain, debits: readonly Debit[]): void {
    // Two tokens of a chain may share an id, and so a total, which this call draws on once.
    for (const [key, { amount, hop }] of new Map(
      debits.map((debit) => [sha256(budgetKey(domain.issuer, debit)), debit]),
    )) {
      this.totals.set(key, this.totals.get(key).plus(amount));
      const end = Math.min(links[hop]?.hop.expiresAt ?? Infinity, Number.MAX_SAFE_INTEGER);
      this.debited.set(key, Math.max(end, this.debited.get(key) ?? 0));
    }
  }

  async flush(): Promise<void> {
    await writeTotals(
      this.db,
      [...this.debited].map(([key, end]) => ({ key, spent: this.totals.get(key).toFixed(), expires_at: end })),
    );
  }

  private grantsOf(domain: string): Wanted<KnownGrant> {
    return this.grants.getOrInsertComputed(domain, () => new Wanted());
  }
}
