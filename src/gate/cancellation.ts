/** `hung up` may be only a broken connection. */
export type CancelCause = 'cancelled' | 'hung up';

/** Tells one listener that a request was given up. Each request has one, and an `AbortSignal` is costly to make. */
export class Cancellation {
  isCancelled = false;
  onCancel: ((cause: CancelCause) => void) | undefined;

  cancel(cause: CancelCause = 'cancelled'): void {
    if (this.isCancelled) return;
    this.isCancelled = true;
    this.onCancel?.(cause);
  }
}
