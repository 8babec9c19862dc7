import { type Content, contentOf } from '../audit/kept.js';
import { decisivePart } from '../audit/snapshot.js';
import type { Policy } from '../core/policy.js';
import { canonicalJson } from '../encoding/json-writer.js';
import type { Instant } from '../encoding/time.js';
import type { Engine } from '../evaluator/engine.js';
import type { Client } from './api.js';
import type { LedgerMirror } from './ledger-mirror.js';
import type { Trust } from './trust.js';

/** The keys or the configuration changed while a job waited. It is made again, from the start. */
export class Outdated extends Error {}

/** The same, once the WebAuthn library has loaded. That is too slow to wait for while other writers wait for the lock. */
export class NeedsWebAuthn extends Outdated {}

/** One configuration and one state of its published keys, with what has been verified under them. */
export class Deployment {
  readonly policy: Policy;
  /** What a replay needs of it. */
  readonly snapshot: Content;
  readonly ledger: LedgerMirror;
  /** By the SHA-256 of their token. */
  readonly clients: ReadonlyMap<string, Client>;

  constructor(
    readonly engine: Engine,
    readonly trust: Trust,
  ) {
    this.policy = engine.policy;
    // With every limit spelled out, so that a later release's defaults cannot change a replay.
    const config = { ...decisivePart(engine.config), limits: this.policy.limits };
    this.snapshot = contentOf(canonicalJson({ config, keySets: engine.keySets }));
    this.clients = new Map(engine.config.clients.map((client) => [client.tokenSha256.toLowerCase(), client]));
    this.ledger = trust.ledger;
  }

  isCurrent(instant: Instant): boolean {
    return !this.trust.superseded && this.trust.at(instant) === this;
  }
}
