// Empties the outbox. A message is delivered at least once: it is deleted only after its receiver has said 2xx.
import { redactedArguments } from '../audit/redaction.js';
import type { Policy } from '../core/policy.js';
import { type Instant, SECOND } from '../encoding/time.js';
import { readFrozen, readSummary } from '../store/instances.js';
import { deleteNotices, dueNotices, postpone } from '../store/outbox.js';
import type { Store } from '../store/store.js';
import type { OutboxRow } from '../store/tables.js';
import { type Endpoint, type Failure, post, TIMEOUT_SECONDS } from './endpoint.js';
import { slackBody, standardBody } from './messages.js';
import type { Notice } from './notices.js';

export interface Surroundings {
  readonly store: Store;
  readonly log: Record<'warn' | 'error', (facts: object, message: string) => void>;
  now(): Instant;
  policy(): Policy;
  link(id: string): string | undefined;
}

/** Seconds before each further attempt: about three days in all. */
const PAUSES = [5, 30, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];
/** While one replica tries a message, no other does. */
const LEASE = 2 * TIMEOUT_SECONDS * SECOND;
/** A channel is read in order, so Slack gets one at a time. */
const AT_ONCE = 16;

export class Courier {
  endpoints: readonly Endpoint[] = [];
  /** By name, so that a slow receiver holds up no other. */
  private readonly rounds = new Map<string, Promise<unknown>>();
  /** Until when a receiver is left alone. A reload makes new endpoints, and so starts afresh. */
  private readonly quiet = new WeakMap<Endpoint, Instant>();
  private readonly stop = new AbortController();

  constructor(private readonly around: Surroundings) {}

  wake(): void {
    for (const { name } of this.endpoints) {
      if (this.rounds.has(name)) continue;
      const round = this.deliverAll(name).catch((error: unknown) =>
        this.around.log.warn({ webhook: name, cause: String(error) }, 'the outbox could not be read or written'),
      );
      this.rounds.set(
        name,
        round.finally(() => this.rounds.delete(name)),
      );
    }
  }

  async close(): Promise<void> {
    this.stop.abort();
    await Promise.all(this.rounds.values());
  }

  private async deliverAll(name: string): Promise<void> {
    const { store } = this.around;
    for (;;) {
      const endpoint = this.endpoints.find((one) => one.name === name);
      // A plain read first, so that an idle outbox never takes the write lock.
      if (
        !endpoint ||
        this.stop.signal.aborted ||
        this.around.now() < (this.quiet.get(endpoint) ?? 0) ||
        (await dueNotices(store.db, name, this.around.now(), 1)).length === 0
      )
        return;
      const rows = await store.write(async (db) => {
        const due = await dueNotices(db, name, this.around.now(), endpoint.format === 'slack' ? 1 : AT_ONCE);
        await postpone(db, due, { due: this.around.now() + LEASE });
        return due;
      });
      // One that cannot be made must not have the others sent again. An error's text may quote the call.
      const failures = await Promise.all(
        rows.map((row) =>
          this.attempt(endpoint, row).catch((): Failure => ({ cause: 'it could not be put together' })),
        ),
      );
      this.heed(endpoint, failures);
      await store.write(async (db) => {
        const done = [];
        for (const [index, row] of rows.entries()) {
          const again = this.nextAttempt(row, failures[index]);
          if (again) await postpone(db, [row], again);
          else done.push(row);
        }
        await deleteNotices(db, done);
      });
    }
  }

  private async attempt(endpoint: Endpoint, { notice: text }: OutboxRow): Promise<Failure | undefined> {
    const { db } = this.around.store;
    const notice = JSON.parse(text) as Notice;
    const summary = notice.event === 'passkey' ? undefined : await readSummary(db, notice.id);
    const { call } =
      (endpoint.arguments && notice.event === 'hold' ? await readFrozen(db, notice.id) : undefined) ?? {};
    const args = call && redactedArguments(call, this.around.policy());
    const news = { ...notice, summary, url: this.around.link(notice.id), arguments: args };
    const body = endpoint.format === 'slack' ? slackBody(news) : standardBody(news);
    return post(endpoint, `msg_${notice.reference}`, body, new Date(this.around.now() / 1000), this.stop.signal);
  }

  private heed(endpoint: Endpoint, failures: readonly (Failure | undefined)[]): void {
    const seconds = Math.max(0, ...failures.map((one) => (one?.isGone ? Infinity : (one?.quietSeconds ?? 0))));
    if (seconds > 0) this.quiet.set(endpoint, this.around.now() + seconds * SECOND);
    if (seconds === Infinity)
      this.around.log.error({ webhook: endpoint.name }, 'a webhook is gone, and gets nothing until a reload');
  }

  private nextAttempt(
    { id, webhook, attempts }: OutboxRow,
    failure: Failure | undefined,
  ): { attempts: number; due: Instant } | undefined {
    if (!failure) return undefined;
    // Our own stopping is not the receiver's fault.
    if (this.stop.signal.aborted) return { attempts, due: this.around.now() };
    const [reference] = id.split('-');
    const facts = { webhook, reference, cause: failure.cause };
    const pause = PAUSES[attempts];
    if (pause === undefined) {
      this.around.log.error(facts, 'a notification was given up');
      return undefined;
    }
    const seconds = Math.max(pause * (1 + Math.random() / 5), failure.quietSeconds ?? 0);
    this.around.log.warn({ ...facts, seconds: Math.round(seconds) }, 'a notification failed, and will be tried again');
    return { attempts: attempts + 1, due: this.around.now() + Math.round(seconds * SECOND) };
  }
}
