// How many instances each root principal has open, within one transaction.
import { LRUCache } from 'lru-cache';
import type { Instant } from '../encoding/time.js';
import { openCounts } from '../store/instances.js';
import type { Db, HeadRow } from '../store/tables.js';
import { Wanted } from './wanted.js';

/** Roots that had none open. That stays true until any process opens an instance, which the head counts. */
export class IdleRoots {
  private readonly roots = new LRUCache<string, Pick<HeadRow, 'instance_seq' | 'audit_seq'>>({
    maxSize: 4 << 20,
    sizeCalculation: (_then, root) => 200 + 2 * root.length,
  });

  has(root: string, head: HeadRow): boolean {
    const then = this.roots.get(root);
    // A store that has gone back may have lost the closing of one.
    return then !== undefined && then.instance_seq === head.instance_seq && then.audit_seq <= head.audit_seq;
  }

  add(root: string, instance_seq: number, { audit_seq }: HeadRow): void {
    this.roots.set(root, { instance_seq, audit_seq });
  }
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
    if (this.idle.has(root, this.head)) this.counts.set(root, 0);
    else this.counts.want(root);
  }

  load(instant: Instant): Promise<void> {
    return this.counts.load(async (roots) => {
      const [seq, found] = [this.head.instance_seq, await openCounts(this.db, roots, instant)];
      // Not sooner: this transaction may have closed an instance, and may yet be rolled back.
      this.afterCommit(() => {
        for (const root of roots) if (!found.has(root)) this.idle.add(root, seq, this.head);
      });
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
