// Recently spent proofs, in memory. A row for each would dirty a page of its own, which costs as much as checking its
// signature. So a transaction writes its proofs as one row at the end of a log, and every replica follows that log.
import { bundlesAfter, type ProofBundle } from '../store/spending.js';
import { type Instant, SECOND } from '../encoding/time.js';
import type { Db, HeadRow } from '../store/tables.js';

/** About 60 MB. */
const MOST_PROOFS = 1_000_000;
/** Proofs are forgotten a generation at a time. */
const GENERATION = 30 * SECOND;

export class ProofMirror {
  private version = 0;
  private size = 0;
  /** By the instant before which all of them are dated. */
  private readonly generations = new Map<Instant, Set<string>>();

  get isFull(): boolean {
    return this.size >= MOST_PROOFS;
  }

  has(key: string): boolean {
    for (const keys of this.generations.values()) if (keys.has(key)) return true;
    return false;
  }

  async sync(db: Db, { proof_seq: version, proof_horizon: horizon }: HeadRow): Promise<void> {
    // A store that has gone back uses its numbers again.
    if (version < this.version) this.version = 0;
    if (version > this.version) for await (const bundle of bundlesAfter(db, this.version, version)) this.add(bundle);
    this.version = version;
    for (const [end, keys] of this.generations) {
      if (end > horizon) continue;
      this.generations.delete(end);
      this.size -= keys.size;
    }
  }

  /** Only what has been committed, and in the log's order. */
  add({ seq, newest, keys }: ProofBundle): void {
    const end = (Math.floor(newest / GENERATION) + 1) * GENERATION;
    const generation = this.generations.getOrInsertComputed(end, () => new Set());
    this.size -= generation.size;
    for (const key of keys) generation.add(key);
    this.size += generation.size;
    this.version = seq;
  }
}
