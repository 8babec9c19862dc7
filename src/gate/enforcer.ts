// What every enforcement point in this package does: ask, run what may run, once, and say what became of it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Principal } from '../core/inputs/principal.js';
import { valuesFor } from '../core/limits.js';
import type { HttpRequest } from '../core/path.js';
import type { Outcome } from '../core/rules/consumption.js';
import type { JsonObject } from '../encoding/json.js';
import type { Parsed } from '../encoding/json-parser.js';
import type { Allow, Closed, Hold, Refusal, ReleaseAnswer, Unavailable } from '../verifier/answers.js';
import type { Client } from '../verifier/api.js';
import { newPassage } from '../verifier/passage.js';
import type { StatefulVerifier } from '../verifier/verifier.js';
import { type Asked, type AskedCall, callOf } from '../wire/asked.js';

/** What a caller presents with a call. `request` is for DPoP. */
export interface Credentials {
  readonly paths: unknown;
  readonly request?: HttpRequest | undefined;
}

/** What may run: the call as it was judged, or on a release the stored one. */
export interface Permitted {
  readonly capability: string;
  readonly arguments: JsonObject;
  readonly argumentsText: string;
  readonly domain: string;
  readonly principal: Principal;
  /** The instance, if this is a release. It is the call's idempotency key. */
  readonly id: string | undefined;
}

export interface Ran<T> {
  readonly outcome: Outcome;
  readonly value: T;
  /** What to keep for whoever asks again by id. */
  readonly kept?: () => string | undefined;
}

export interface Refused {
  readonly decision: 'refuse';
  /** All that the caller may be told. */
  readonly refusal: Refusal;
  /** Whether a new token could cure it. */
  isEvident(): Promise<boolean>;
}

export type Enforced<T> =
  | { readonly decision: 'ran'; readonly outcome: Outcome; readonly value: T; readonly id: string | undefined }
  | Refused
  | Hold
  | Closed
  | Unavailable;

export interface Waiting {
  readonly seconds?: number | undefined;
  readonly isGone?: (() => boolean) | undefined;
  /** The caller's credentials after the wait, with a fresh proof if one can be made. */
  readonly renewed?: (() => Credentials) | undefined;
  /** Told the verifier's first answer, before any wait. */
  readonly onAnswer?: ((answer: { decision: string }) => unknown) | undefined;
  /** Called about once a second. */
  readonly onWait?: ((hold: Hold, seconds: number) => void) | undefined;
}

const REPORT_ATTEMPTS = 5;
const KEPT_LENGTH = 1 << 20;

export class Enforcer {
  private readonly running = new Set<Promise<unknown>>();
  private closing = false;

  constructor(
    readonly verifier: StatefulVerifier,
    readonly recipient: string,
    private readonly client: () => Client,
  ) {}

  get maxValues(): number {
    return valuesFor(this.verifier.policy.limits);
  }

  /** If `run` throws, nobody knows whether the call took effect, so its outcome is indeterminate. */
  async enforce<T>(
    asked: Asked,
    credentials: Credentials,
    run: (call: Permitted) => Promise<Ran<T>>,
    waiting: Waiting = {},
  ): Promise<Enforced<T>> {
    const { verifier, recipient } = this;
    const client = { ...this.client(), recipients: [recipient] };
    const passage = newPassage();
    const call = callOf(asked, recipient);
    const release = (id: string, presented = credentials): Promise<ReleaseAnswer> =>
      verifier.release(id, { ...presented, call }, client, passage);

    let answer = await ('id' in asked ? release(asked.id) : verifier.pass({ ...credentials, call }, client, passage));
    waiting.onAnswer?.(answer);
    if (answer.decision === 'hold' && (await this.waitFor(answer, waiting))) {
      const after = await release(answer.id, waiting.renewed?.());
      // Its proof or its token may have grown old meanwhile. The hold stands, for a fresh one to release.
      if (after.decision !== 'refuse') answer = after;
    }
    if (answer.decision === 'refuse') {
      const isEvident = (): Promise<boolean> => verifier.isEvident(passage, credentials.paths, recipient);
      return { decision: 'refuse', refusal: answer, isEvident };
    }
    if (answer.decision !== 'allow') return answer;

    const permitted = permittedBy(answer, asked);
    if (permitted.id === undefined) return { decision: 'ran', ...(await run(permitted)), id: undefined };
    const running = this.runOnce(permitted.id, client, () => run(permitted));
    this.running.add(running);
    return running.finally(() => this.running.delete(running));
  }

  /** Ends every wait. Resolves when each release under way has its outcome. */
  async drain(): Promise<void> {
    this.closing = true;
    await Promise.allSettled(this.running);
  }

  private async waitFor(hold: Hold, { seconds = 0, isGone, onWait }: Waiting): Promise<boolean> {
    const isDecided = await this.verifier.approvals.untilDecided(hold.id, {
      seconds,
      isOver: () => this.closing || !!isGone?.(),
      eachSecond: (waited) => onWait?.(hold, waited),
    });
    return isDecided && !isGone?.();
  }

  private async runOnce<T>(id: string, client: Client, run: () => Promise<Ran<T>>): Promise<Enforced<T>> {
    let ran: Ran<T> | undefined;
    try {
      ran = await run();
      return { decision: 'ran', outcome: ran.outcome, value: ran.value, id };
    } finally {
      const kept = ran?.kept?.();
      await this.report(
        id,
        ran?.outcome ?? 'indeterminate',
        client,
        kept !== undefined && kept.length <= KEPT_LENGTH ? kept : undefined,
      );
    }
  }

  /** If the store never takes it, the deadline makes the outcome indeterminate. */
  private async report(id: string, outcome: Outcome, client: Client, kept: string | undefined): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        const answer = await this.verifier.report(id, outcome, client, kept);
        if (!answer.recorded) this.verifier.log.error({ id, outcome, reason: answer.reason }, 'an outcome was refused');
        return;
      } catch (error) {
        if (attempt === REPORT_ATTEMPTS)
          return this.verifier.log.error({ id, outcome, cause: String(error) }, 'an outcome could not be recorded');
        await sleep(100 * attempt);
      }
    }
  }
}

function permittedBy(answer: Allow | (ReleaseAnswer & Allow), asked: Asked): Permitted {
  const { domain, principal } = answer;
  if ('call' in answer) return { ...answer.call, domain, id: answer.id };
  const { capability, arguments: sent } = asked as AskedCall;
  return {
    capability,
    arguments: (sent.parsed as Parsed).value as JsonObject,
    argumentsText: sent.text,
    domain,
    principal,
    id: undefined,
  };
}
