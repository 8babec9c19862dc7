import type { Config } from '../config/schema.js';
import type { Signed } from '../core/approvals/approvers.js';
import type { LedgerEntry } from '../core/grants/ledger.js';
import type { Principal } from '../core/inputs/principal.js';
import type { InstanceState, Outcome, Verb } from '../core/rules/consumption.js';
import type { Presentation } from '../evaluator/engine.js';
import type { Extensions } from '../evaluator/extensions.js';
import type { Reason } from '../evaluator/result.js';
import type { Answer, Recorded, ReleaseAnswer } from './answers.js';
import type { ReleaseRequest } from '../evaluator/release-reading.js';

/** A pino logger fits. */
export type Log = Readonly<Record<'info' | 'warn' | 'error', (facts: object, message: string) => void>>;

export interface VerifierOptions extends Extensions {
  readonly config: Config;
  /** What relative file names in the configuration are relative to. By default, the working folder. */
  readonly folder?: string | undefined;
  /** The configured clock. By default, this host's. */
  readonly clock?: (() => Date) | undefined;
  /** By default, warnings and errors go to standard error. */
  readonly log?: Log | undefined;
}

/** An enforcement point. */
export interface Client {
  readonly identity: string;
  /** It submits and releases for these alone. By default, for every recipient. */
  readonly recipients?: readonly string[] | undefined;
  /** The same, for capabilities. */
  readonly capabilities?: readonly string[] | undefined;
}

/** An approver, who sees only the holds that they may decide. */
export type Viewer = Pick<Signed, 'entries'>;

export interface HoldQuery {
  readonly state?: InstanceState | undefined;
  readonly outcome?: Outcome | undefined;
  /** The `next` of the page before. */
  readonly after?: string | undefined;
  readonly newestFirst?: boolean | undefined;
  readonly limit?: number | undefined;
}

export interface HoldSummary {
  readonly id: string;
  readonly state: InstanceState;
  readonly outcome?: Outcome;
  readonly capability: string;
  readonly class: string;
  readonly recipient: string;
  readonly domain: string;
  readonly principal: Principal;
  /** The root's agent, where part of the principal is only a holder's claim. */
  readonly claimedUnder?: string;
  readonly heldAt: string;
  readonly expiresAt: string;
}

export interface HoldDetail extends HoldSummary {
  /** The exact text of the `FrozenCall`. Show the approver what this says, since this is what they sign. */
  readonly frozen: string;
  /** Something has lowered the frozen path since the hold, so it can only be rejected or expire. */
  readonly touched: boolean;
  readonly dispositions: readonly {
    readonly verb: Verb;
    readonly by: string;
    readonly at: string;
    readonly note?: string;
  }[];
  /** It was approved, but that approval no longer verifies, so another may take its place. */
  readonly lapsed: boolean;
  /** Up to five earlier instances of the same call for the same user: releases first, and then the newest. */
  readonly earlier: readonly HoldSummary[];
  readonly moreEarlier: boolean;
}

export type Appended =
  | { readonly appended: true; readonly references: readonly string[] }
  | { readonly appended: false; readonly index: number; readonly reason: Reason; readonly reference: string };

/**
 * Whatever a method reports is durable before it returns. Faults in the shape of its arguments throw `InputError`.
 * Where the store fails, `submit` and `release` answer `unavailable`, and the others throw `StoreError`.
 */
export interface Verifier {
  /** Decides a call. Only `allow` lets it run. The answer is safe to pass on to the agent. */
  submit(presentation: Presentation, client?: Client): Promise<Answer>;
  /** Consumes an approval, at most once, and returns the stored call. */
  release(id: string, request: ReleaseRequest, client?: Client): Promise<ReleaseAnswer>;
  /** Says what became of a released call. Only the client that released it may. `result` is kept for a later `release` to give. */
  report(id: string, outcome: Outcome, client?: Client, result?: string): Promise<Recorded>;
  /** Records what an approver signed with `signDisposition`. */
  dispose(signed: string): Promise<Recorded>;
  /** An operator's word on a release whose outcome is indeterminate. */
  settle(id: string, outcome: 'executed' | 'failed', by: string, note?: string): Promise<Recorded>;
  holds(query?: HoldQuery): Promise<{ holds: HoldSummary[]; next?: string }>;
  hold(id: string): Promise<HoldDetail | undefined>;
  /** Appends all of these to the ledger, in order, or none. */
  append(entries: readonly LedgerEntry[], client?: Client): Promise<Appended>;
  /** Takes another configuration in place. If that is unusable it throws, and the old one stays. */
  reload(config: Config): Promise<void>;
  /** Why it cannot decide just now. Empty when it is ready. */
  troubles(): string[];
  /** Finishes what is under way, and closes the store. */
  close(): Promise<void>;
}
