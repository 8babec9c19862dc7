// The proofs of one transaction: which were spent before, and which it spends.
import type { Proof } from '../core/path.js';
import { sha256 } from '../crypto/hash.js';
import { proofKey } from '../core/proofs.js';
import type { Duration, Instant } from '../encoding/time.js';
import { BUNDLED_LENGTH, insertBundle, insertProofs, spentAmong } from '../store/spending.js';
import type { Db, HeadRow } from '../store/tables.js';
import type { ProofMirror } from './proof-mirror.js';
import { Wanted } from './wanted.js';

const bundled = (rowKey: string): string => rowKey.slice(0, BUNDLED_LENGTH);

export class SpentProofs {
  private readonly known = new Wanted<boolean>();
  private readonly rowKeys = new Map<Proof, string>();
  private readonly spent: Proof[] = [];
  /** Memory must not forget a proof on the word of a transaction that may yet be rolled back. */
  private readonly committed: HeadRow;

  constructor(
    private readonly db: Db,
    private readonly head: HeadRow,
    private readonly mirror: ProofMirror,
  ) {
    this.committed = { ...head };
  }

  want(proof: Proof): void {
    this.known.want(this.rowKey(proof));
  }

  catchUp(): Promise<void> {
    return this.mirror.sync(this.db, this.committed);
  }

  load(): Promise<void> {
    const { db, head, mirror } = this;
    return this.known.load(async (keys) => {
      await this.catchUp();
      const alone = head.lone_proofs_until >= head.proof_horizon ? await spentAmong(db, keys) : [];
      return [...alone, ...keys.filter((key) => mirror.has(bundled(key)))].map((key) => [key, true]);
    }, false);
  }

  has(proof: Proof): boolean {
    // Below the horizon we no longer know, which matters if a clock went back or a window was widened.
    return proof.issuedAt < this.head.proof_horizon || this.known.get(this.rowKey(proof));
  }

  /** Returns those that were not spent before. */
  spend(proofs: readonly Proof[]): Proof[] {
    const before = this.spent.length;
    for (const proof of proofs) {
      if (this.has(proof)) continue;
      this.known.set(this.rowKey(proof), true);
      this.spent.push(proof);
    }
    return this.spent.slice(before);
  }

  /** A proof that is dated far from the instant would stay in memory too long, so it gets a row of its own. */
  async flush(instant: Instant, reach: Duration, afterCommit: (step: () => void) => void): Promise<void> {
    const { db, head, mirror } = this;
    const keys = [];
    const alone = [];
    let newest = 0;
    for (const proof of this.spent) {
      const issuedAt = Math.min(proof.issuedAt, Number.MAX_SAFE_INTEGER);
      if (mirror.isFull || Math.abs(issuedAt - instant) > reach) {
        alone.push({ key: this.rowKey(proof), issued_at: issuedAt });
        head.lone_proofs_until = Math.max(head.lone_proofs_until, issuedAt);
      } else {
        keys.push(bundled(this.rowKey(proof)));
        newest = Math.max(newest, issuedAt);
      }
    }
    if (alone.length > 0) await insertProofs(db, alone);
    if (keys.length === 0) return;
    const bundle = { seq: ++head.proof_seq, newest, keys };
    await insertBundle(db, bundle);
    afterCommit(() => mirror.add(bundle));
  }

  private rowKey(proof: Proof): string {
    return this.rowKeys.getOrInsertComputed(proof, () => sha256(proofKey(proof)).slice(0, 22));
  }
}
