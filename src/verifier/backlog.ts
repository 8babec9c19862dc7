// Tells a burst, which may queue, from an overload, in which shedding calls is kinder than a growing wait.

/** What a burst may queue. */
export const BURST_SIZE = 2048;
/** A queue that stays this long for `BURST_MS` is no burst. */
const LONG = 256;
const BURST_MS = 500;
/** A pause this long ends a burst. */
const PAUSE_MS = 20;
/** What may queue in an overload, which ends once so many have not come for `BURST_MS`. */
const OVERLOAD_SIZE = 64;

export class Backlog {
  /** How many calls may wait now. */
  room: typeof BURST_SIZE | typeof OVERLOAD_SIZE = BURST_SIZE;
  private longSince: number | undefined;
  private filledAt = 0;
  private emptiedAt = 0;

  /** Before each batch. */
  note(waiting: number, now: number): void {
    if (this.room === OVERLOAD_SIZE) {
      if (waiting >= OVERLOAD_SIZE) this.filledAt = now;
      else if (now - this.filledAt > BURST_MS) this.end();
    } else if (waiting < LONG / 2) {
      this.end();
    } else if (waiting >= LONG && now - (this.longSince ??= now) > BURST_MS) {
      this.room = OVERLOAD_SIZE;
      this.filledAt = now;
    }
  }

  /** When the queue has run empty. */
  pause(now: number): void {
    this.emptiedAt = now;
  }

  /** When work comes again. */
  resume(now: number): void {
    if (now - this.emptiedAt > PAUSE_MS) this.note(0, now);
  }

  private end(): void {
    this.room = BURST_SIZE;
    this.longSince = undefined;
  }
}
