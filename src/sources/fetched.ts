import { asFault } from '../core/fault.js';
import type { Duration, Instant } from '../encoding/time.js';

export interface Held<T> {
  readonly value: T;
  /** When the fetch began, so that a slow answer is not taken for a fresh one. */
  readonly asOf: Instant;
  readonly usableUntil: Instant;
}

export interface Origin<T> {
  readonly name: string;
  /** Equal for two origins only if what one has loaded is good for the other. */
  readonly terms: string;
  readonly refresh: Duration;
  /** Throws if the answer cannot be used, and what is held then stays. */
  load(asOf: Instant, stopped: AbortSignal): Promise<Omit<Held<T>, 'asOf'>>;
}

export interface Surroundings {
  now(): Instant;
  /** `cause` is absent when a source that had failed works again. */
  report(name: string, cause: string | undefined): void;
}

const SHORTEST_MS = 100;
const LONGEST_RETRY_MS = 30_000;

/** One input that is kept fresh in the background. After a failure it serves until its maximum age, and no longer. */
export class Fetched<T> {
  held: Held<T> | undefined;
  failure: string | undefined;
  private failures = 0;
  private running: Promise<boolean> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly stopping = new AbortController();

  constructor(
    readonly origin: Origin<T>,
    private readonly around: Surroundings,
  ) {}

  usable(instant: Instant): Held<T> | undefined {
    return this.held && instant < this.held.usableUntil ? this.held : undefined;
  }

  /** Says whether it succeeded. Whoever asks meanwhile shares the one fetch. */
  refresh(): Promise<boolean> {
    return (this.running ??= this.load().finally(() => {
      this.running = undefined;
      this.schedule();
    }));
  }

  /** Like `refresh`, but by a fetch that starts after this call. */
  async refreshAnew(): Promise<boolean> {
    await this.running;
    return this.refresh();
  }

  /** Goes on trying after a first fetch has failed, and meanwhile serves what an earlier configuration held. */
  resume(held: Held<T> | undefined): void {
    this.held = held;
    this.around.report(this.origin.name, this.failure);
    this.schedule();
  }

  stop(): void {
    this.stopping.abort();
    clearTimeout(this.timer);
  }

  private async load(): Promise<boolean> {
    const before = this.failure;
    try {
      const asOf = this.around.now();
      const loaded = await this.origin.load(asOf, this.stopping.signal);
      if (loaded.usableUntil <= asOf) throw new Error('it is stale already');
      [this.held, this.failure, this.failures] = [{ ...loaded, asOf }, undefined, 0];
    } catch (error) {
      this.failure = asFault(error).message;
      this.failures++;
    }
    if (this.held && this.failure !== before && !this.stopping.signal.aborted)
      this.around.report(this.origin.name, this.failure);
    return this.failure === undefined;
  }

  private schedule(): void {
    clearTimeout(this.timer);
    if (this.stopping.signal.aborted) return;
    const { asOf, usableUntil } = this.held ?? { asOf: 0, usableUntil: Infinity };
    // At a third of its life at the latest, so that two fetches can fail before anyone notices.
    const regular = Math.min(this.origin.refresh, (usableUntil - asOf) / 3) / 1000;
    const delay = this.failures === 0 ? regular : Math.min(regular, 500 * 2 ** this.failures, LONGEST_RETRY_MS);
    // Replicas that started together should not fetch together for ever.
    const jittered = Math.min(delay * (0.9 + Math.random() / 10), 2 ** 31 - 1);
    this.timer = setTimeout(() => void this.refresh(), Math.max(SHORTEST_MS, jittered)).unref();
  }
}
