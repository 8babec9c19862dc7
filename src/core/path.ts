// A delegation path has one type for each stage that it has passed. At any stage it may become a `Fault` instead.
//
//   PresentedPath  tokens and a proof, as the caller sent them (formats/presented-path.ts)
//   Chain          its tokens verify: each is decoded to a `Hop`, and kept with its principal as a `Link`
//   Path           a chain, and what came of its holder's proof
//   ExaminedPath   its own tokens allow this call at this instant (rules/fail-closed-per-path.ts)
//   ValidPath      stored state allows it too, at a level
import type { JsonObject } from '../encoding/json.js';
import type { Duration, Instant } from '../encoding/time.js';
import type { Debit } from './budgets.js';
import type { Fault } from './fault.js';
import type { HopSubjects } from './grants/subjects.js';
import type { Call } from './inputs/call.js';
import type { Attribute, Principal } from './inputs/principal.js';
import type { Limits, Work } from './limits.js';
import type { Domain } from './policy.js';
import type { Entry, EntryTypes } from './rules/process-every-entry.js';
import type { StatusReference } from './status.js';

/** One token, in the terms that every format shares. */
export interface Hop {
  readonly issuer: string;
  readonly id: string | undefined;
  readonly signedBy: 'issuer' | 'holder';
  /** Where the principal is read from. */
  readonly claims: JsonObject;
  /** The thumbprint of the key that holds this token. A bearer token has none. */
  readonly holder: string | undefined;
  readonly issuedAt: Instant | undefined;
  readonly notBefore: Instant | undefined;
  readonly expiresAt: Instant;
  readonly audience: readonly string[] | undefined;
  readonly entries: readonly Entry[];
  readonly scopes: readonly string[];
  readonly actors: readonly string[];
  readonly depthLimit: number | undefined;
  readonly status: StatusReference | undefined;
}

/** A holder's signature over this call or request. */
export interface Proof {
  readonly holder: string;
  readonly id: string;
  readonly issuedAt: Instant;
  /** How far from the instant, on either side, `issuedAt` may lie. */
  readonly window: Duration;
  readonly audience?: string | undefined;
}

export interface HttpRequest {
  readonly method: string;
  readonly url: string;
}

export interface DecodeContext {
  /** The token's place in its path; 0 is the root. */
  readonly index: number;
  readonly limits: Limits;
  /** The entry types that the user registered. */
  readonly entryTypes: EntryTypes;
  readonly domains: ReadonlyMap<string, Domain>;
}

export interface ProofContext {
  readonly proof: string | undefined;
  /** What the proof must cover. On a release, that may be the candidate call. */
  readonly call: Pick<Call, 'capability' | 'arguments' | 'recipient'>;
  readonly request: HttpRequest | undefined;
  readonly domain: Domain;
  readonly limits: Limits;
}

/** A rule between a hop and those above it, root first. The root has none above it. */
export type LinkRule<H> = (hop: H, above: readonly H[], work: Work) => void;

/**
 * A token format. Each member breaks the path by throwing. `decode`, `verify` and `links` must depend on their
 * arguments alone, because their success is remembered.
 */
export interface Format<H extends Hop = Hop> {
  readonly name: string;
  /** Reads a token, trusting none of it. */
  decode(token: string, context: DecodeContext): H;
  /** Checks who signed a hop. `domain` is the one that the root's issuer selects. */
  verify(hop: H, parent: H | undefined, domain: Domain): void;
  /** Linking and narrowing. Each rule runs over the whole path before the next starts. */
  readonly links: readonly LinkRule<H>[];
  /** Checks the leaf's holder proof. Only a bearer token yields none. */
  prove(leaf: H, context: ProofContext): Proof | undefined;
  /** Whether the path was made for the recipient, which goes by any of `names`. */
  addresses(hops: readonly H[], names: readonly string[], proof: Proof | undefined): boolean;
  /** Checks the call. Returns the ways in which it can be paid for, of which one must fit; `[[]]` is free. */
  permit(hops: readonly H[], call: Call, work: Work): readonly (readonly Debit[])[];
}

/** A format whose hop type is its own affair: it is only ever handed the hops that it decoded. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- TypeScript has no existential types
export type AnyFormat = Format<any>;

/** A verified hop, with all that follows from its bytes and the configuration alone. */
export interface Link {
  readonly token: string;
  readonly hop: Hop;
  readonly principal: Principal;
  /** The attributes that only a holder vouches for. */
  readonly claimed: readonly Attribute[];
  readonly subjects: HopSubjects;
}

/** A delegation path whose signatures, links and narrowing hold. */
export interface Chain {
  readonly format: AnyFormat;
  readonly domain: Domain;
  /** Root first, and never empty. */
  readonly links: readonly Link[];
  readonly leaf: Link;
  /** What verifying it cost, whether or not it was remembered. */
  readonly comparisons: number;
  /** Its leaf's signature was checked just now. No decision depends on this. */
  readonly isNew: boolean;
}

export interface Path extends Chain {
  readonly proof: Proof | Fault | undefined;
}
