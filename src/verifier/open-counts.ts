// How many instances each root principal has open, within one transaction.
import { LRUCache } from 'lru-cache';
import type { Instant } from '../encoding/time.js';
import { openCounts } from '../store/instances.js';
import type { Db, HeadRow } from '../store/tables.js';
import { Wanted } from './wanted.js';

/** Roots that had none open, each with the head's `instance_seq` then. It holds until any process opens an instance. */
export type IdleRoots = LRUCache<string, number>;

export function idleRoots(): IdleRoots {
  return new LRUCache({ maxSize: 4 << 20, sizeCalculation: (_seq, root) => 200 + 2 * root.length });
}

export class OpenCounts {
  private readonly counts = new Wanted<number>();

  constructor(
    private readonly db: Db,
    private readonly head: HeadRow,
    private readonly idle: IdleRoots,
    private readonly afterCommit: (step: () => void) => void,
  ) {}

  want(root: string): void {
    if (this.idle.get(root) === this.head.instance_seq) this.counts.set(root, 0);
    else this.counts.want(root);
  }

  load(instant: Instant): Promise<void> {
    return this.counts.load(async (roots) => {
      const [seq, found] = [this.head.instance_seq, await openCounts(this.db, roots, instant)];
      // Not sooner: this transaction may have closed an instance, and may yet be rolled back.
      this.afterCommit(() => roots.forEach((root) => found.has(root) || this.idle.set(root, seq)));
      return found;
    }, 0);
  }

  get(root: string): number {
    return this.counts.get(root);
  }

  addOne(root: string): void {
    this.counts.set(root, this.get(root) + 1);
    this.head.instance_seq++;
  }
}
