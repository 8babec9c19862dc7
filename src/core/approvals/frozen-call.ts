import { sha256 } from '../../crypto/hash.js';
import { canonicalJson, writeJson } from '../../encoding/json-writer.js';
import { type Authority, authorityDigest, authorityOf } from '../authority.js';
import type { Ledger } from '../grants/ledger.js';
import type { HopSubjects } from '../grants/subjects.js';
import type { Call } from '../inputs/call.js';
import type { Principal } from '../inputs/principal.js';
import type { Chain } from '../path.js';
import type { Duration, Instant } from '../../encoding/time.js';
import { materialOf } from './comparison.js';
import { type Marks, marksOn } from './marks.js';
import type { StatusReference } from '../status.js';

/** The exact action that a human is shown. It is stored as text, and an approver signs the digest of that text. */
export interface FrozenCall {
  readonly version: 1;
  readonly instance: string;
  /** Random, so that the digest betrays no redacted field. */
  readonly salt: string;
  readonly heldAt: Instant;
  readonly expiresAt: Instant;
  readonly capability: string;
  readonly class: string;
  /** JSON text, as it was sent. */
  readonly arguments: string;
  readonly material: 'all' | readonly string[];
  readonly recipient: string;
  readonly principal: Principal;
  readonly authority: Authority;
  readonly authorityDigest: string;
  /** What the ledger is asked about the frozen path, and what had lowered that path when the call was held. */
  readonly subjects: readonly HopSubjects[];
  readonly marks: readonly Marks[];
  readonly statuses: readonly (StatusReference | null)[];
}

export interface Frozen {
  readonly call: FrozenCall;
  readonly text: string;
  readonly digest: string;
}

export interface Holding {
  readonly instance: string;
  readonly salt: string;
  readonly ledger: Ledger;
  readonly instant: Instant;
  readonly skew: Duration;
}

export function argumentsText(call: Call): string {
  return call.text ?? writeJson(call.arguments);
}

export function freeze(call: Call, chain: Chain, { instance, salt, ledger, instant, skew }: Holding): FrozenCall {
  const { action } = call;
  const subjects = chain.links.map((link) => link.subjects);
  return {
    version: 1,
    instance,
    salt,
    heldAt: instant,
    expiresAt: instant + action.holdFor,
    capability: call.capability,
    class: action.class,
    arguments: argumentsText(call),
    material: action.material,
    recipient: call.recipient,
    principal: chain.leaf.principal,
    authority: authorityOf(chain),
    authorityDigest: authorityDigest(chain),
    subjects,
    statuses: chain.links.map(({ hop }) => hop.status ?? null),
    marks: marksOn({ subjects, class: action.class }, ledger, instant, skew),
  };
}

export function frozenDigest(text: string): string {
  return sha256(text, 'hex');
}

/** The first two are equal for the same call, principal and authority, and for nothing else. */
export interface CallKeys {
  readonly material: string;
  /** Identical arguments are the same call, even if `material` has been changed since the hold. */
  readonly whole: string;
  /** For the same user under any authority, since a holder can add a hop at will. It only ever warns an approver. */
  readonly alike: string;
}

export function callKeys(call: Call, chain: Chain): CallKeys {
  const digest = (compared: object): string => sha256(canonicalJson([call.capability, call.recipient, compared]));
  const values = materialOf(call);
  const whole = digest({ whole: call.arguments });
  const material = values ? digest({ fields: call.action.material, values }) : whole;
  const authority = authorityDigest(chain);
  return {
    whole: sha256(whole + authority),
    material: sha256(material + authority),
    alike: sha256(JSON.stringify([material, chain.domain.issuer, chain.leaf.principal.user])),
  };
}
