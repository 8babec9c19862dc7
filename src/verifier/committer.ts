// Group commit. Jobs that arrive together share one transaction, and nobody hears an answer before it is durable.
import { type AuditPage, AuditWriter } from '../audit/writer.js';
import { enqueue } from '../notify/notices.js';
import type { Instant } from '../encoding/time.js';
import { probeHead, writeHead } from '../store/head.js';
import type { Store } from '../store/store.js';
import { ConstraintError, StoreError } from '../store/store-error.js';
import type { Db, HeadRow } from '../store/tables.js';
import type { Log } from './api.js';
import { Backlog, BURST_SIZE } from './backlog.js';
import { type Deployment, Outdated } from './deployment.js';
import { StoredState } from './stored-state.js';
import { saysRefuse } from './answers.js';
import { proofReach } from './jobs/upkeep.js';
import { IdleRoots, OpenCounts } from './open-counts.js';
import { ProofMirror } from './proof-mirror.js';
import { SpentProofs } from './spent-proofs.js';

/** One transaction, as its jobs see it. */
export interface Batch {
  readonly db: Db;
  readonly head: HeadRow;
  readonly deployment: Deployment;
  /** Read under the lock, so that no record which was acknowledged before it can be missed. */
  readonly instant: Instant;
  readonly state: StoredState;
  readonly audit: AuditPage;
  readonly afterCommit: (step: () => void) => void;
}

export interface Job<T, Prefetched = void> {
  /** Says what stored state it will read, so that one query serves the whole batch. */
  prefetch?(batch: Batch): Prefetched;
  run(batch: Batch, prefetched: Prefetched): T | Promise<T>;
  /** It shares no transaction, since it changes what the others would have read by then. */
  readonly alone?: true;
}

interface Queued {
  readonly job: Job<unknown, unknown>;
  readonly deployment: Deployment;
  readonly resolve: (result: never) => void;
  readonly reject: (error: unknown) => void;
}

const BATCH_SIZE = 256;

export class Committer {
  /** Why the last transaction failed, until one succeeds. */
  failure: string | undefined;
  readonly proofs = new ProofMirror();
  private readonly idle = new IdleRoots();
  private readonly writer = new AuditWriter();
  private readonly queue: Queued[] = [];
  private draining: Promise<void> | undefined;
  private readonly backlog = new Backlog();
  private closed = false;

  constructor(
    private readonly store: Store,
    private readonly now: () => Instant,
    private readonly log: Log,
    /** Called when the outbox has grown. */
    private readonly onNews: () => void,
  ) {}

  /** Whether to turn a call away unread. That leaves room for approvers and for an incident's records. */
  get isOverloaded(): boolean {
    return this.queue.length >= this.backlog.room;
  }

  run<T>(deployment: Deployment, job: Job<T, unknown>): Promise<T> {
    if (this.closed || this.queue.length >= 2 * BURST_SIZE)
      return Promise.reject(new StoreError(this.closed ? 'the verifier is closed' : 'too many requests are waiting'));
    return new Promise((resolve, reject) => {
      this.queue.push({ job, deployment, resolve, reject });
      this.draining ??= this.drain();
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.draining;
  }

  private async drain(): Promise<void> {
    this.backlog.resume(performance.now());
    do {
      // Lets every request that has already arrived join this batch.
      await new Promise(setImmediate);
      this.backlog.note(this.queue.length, performance.now());
      const jobs = this.queue.splice(0, 1);
      this.gather(jobs);
      await this.settle(jobs, true);
    } while (this.queue.length > 0);
    this.draining = undefined;
    this.backlog.pause(performance.now());
  }

  /** Adds the waiting jobs that can share a transaction with these. */
  private gather(jobs: Queued[]): void {
    const { job, deployment } = jobs[0] as Queued;
    const end = this.queue.findIndex((next) => job.alone || next.job.alone || next.deployment !== deployment);
    jobs.push(...this.queue.splice(0, Math.min(end < 0 ? Infinity : end, BATCH_SIZE - jobs.length)));
  }

  private async settle(jobs: Queued[], mayGrow = false): Promise<void> {
    try {
      const { results, cover } = await this.commit(jobs, mayGrow);
      if (this.failure !== undefined) this.log.info({}, 'the store commits again');
      this.failure = undefined;
      for (const [index, { resolve }] of jobs.entries()) {
        const result = results[index];
        resolve((cover && saysRefuse(result) ? cover.then(() => result) : result) as never);
      }
    } catch (error) {
      if (!(error instanceof StoreError) || error instanceof ConstraintError) {
        if (jobs.length === 1 && error instanceof ConstraintError)
          this.log.error({ cause: error.message }, 'the store has refused a row');
        // A fault in one job has rolled all of them back. Alone, it harms only itself.
        if (jobs.length > 1 && !(error instanceof Outdated)) for (const job of jobs) await this.settle([job]);
        else for (const { reject } of jobs) reject(error);
        return;
      }
      if (this.failure !== error.message) this.log.error({ cause: error.message }, 'the store cannot commit');
      this.failure = error.message;
      // Those that waited behind this failure would each wait as long again.
      for (const { reject } of [...jobs, ...this.queue.splice(0)]) reject(error);
    }
  }

  private async commit(jobs: Queued[], mayGrow: boolean): Promise<{ results: unknown[]; cover: StoredState['cover'] }> {
    const { deployment } = jobs[0] as Queued;
    const afterwards: (() => void)[] = [];
    const afterCommit = (step: () => void): void => void afterwards.push(step);
    const { results, audit, cover } = await this.store.write(async (db, before) => {
      // Taking the lock may need round trips, and whatever came meanwhile would otherwise cost another commit.
      if (mayGrow) this.gather(jobs);
      await deployment.ledger.sync(db, before.ledger_seq);
      const head = { ...before };
      const instant = this.now();
      if (!deployment.isCurrent(instant)) throw new Outdated();
      const open = new OpenCounts(db, head, this.idle, afterCommit);
      const state = new StoredState(db, deployment, instant, new SpentProofs(db, head, this.proofs), open);
      const batch = {
        db,
        head,
        deployment,
        instant,
        state,
        audit: this.writer.begin(head, instant),
        afterCommit,
      };
      const prefetched = jobs.map(({ job }) => job.prefetch?.(batch));
      await state.load();
      const made: unknown[] = [];
      for (const { job } of jobs) {
        const result = job.run(batch, prefetched[made.length]);
        made.push(result instanceof Promise ? await result : result);
      }
      await state.proofs.flush(instant, proofReach(deployment.policy), afterCommit);
      await state.flush();
      await batch.audit.flush(db);
      const { webhooks } = deployment.engine.config;
      if (webhooks.length > 0 && (await enqueue(db, batch.audit.records, webhooks, instant))) afterCommit(this.onNews);
      // After a failure only a real write shows that the store has recovered.
      if (this.failure !== undefined) await probeHead(db, head);
      else if ((Object.keys(head) as (keyof HeadRow)[]).some((name) => head[name] !== before[name]))
        await writeHead(db, head);
      return { results: made, audit: batch.audit, cover: state.cover };
    });
    audit.committed();
    for (const step of afterwards) step();
    return { results, cover };
  }
}
