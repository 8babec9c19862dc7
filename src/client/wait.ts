// Waiting out a hold, in any protocol.
import { setTimeout as sleep } from 'node:timers/promises';

export interface HeldCall {
  readonly id: string;
  /** Plain words, with the link to give the user. */
  readonly message: string;
}

export interface Patience {
  readonly waitSeconds: number;
  readonly pollSeconds: number;
  readonly onHold: ((hold: HeldCall) => void) | undefined;
}

/** No answer of the gate's came to a release, which may have run the call all the same. */
export class Lost {
  constructor(readonly cause: unknown) {}
}

export interface Polling<T> {
  /** Gives nothing where the gate is unavailable. */
  readonly release: () => Promise<T | Lost | undefined>;
  /** It is still held, or still running. */
  readonly isPending: (answer: T) => boolean | Promise<boolean>;
  readonly signal: AbortSignal | undefined;
}

/** Asks again, by id, until the hold has an end or the time is up. Asking by id can never run a call twice. */
export async function waitOut<T>(
  first: T,
  hold: HeldCall,
  { release, isPending, signal }: Polling<T>,
  { waitSeconds, pollSeconds, onHold }: Patience,
): Promise<T> {
  onHold?.(hold);
  const deadline = performance.now() + waitSeconds * 1000;
  let answer = first;
  let lost: Lost | undefined;
  for (let pause = pollSeconds; performance.now() < deadline; pause = Math.min(pause * 1.3, pollSeconds * 10)) {
    await sleep(Math.max(0, Math.min(pause * 1000, deadline - performance.now())), undefined, { signal });
    const next = await release();
    if (next instanceof Lost) lost = next;
    else if (next !== undefined) {
      answer = next;
      lost = undefined;
      if (!(await isPending(answer))) break;
    }
  }
  // The hold's own words, that nothing ran, may no longer be true.
  if (lost)
    throw new Error(
      `The call may or may not have run: no answer came to the release of hold ${hold.id}. Do not repeat it.`,
      { cause: lost.cause },
    );
  return answer;
}
