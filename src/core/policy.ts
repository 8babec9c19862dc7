import type { Pointer } from '../encoding/pointer.js';
import type { Duration } from '../encoding/time.js';
import type { Field } from './constraints/fields.js';
import type { Condition } from './constraints/unattended.js';
import type { Level } from './grants/level.js';
import type { NamedKey, RoleKey } from './inputs/keys.js';
import type { PrincipalSources } from './inputs/principal.js';
import type { Limits } from './limits.js';
import type { Approver } from './approvals/approvers.js';
import type { Mapping } from './approvals/comparison.js';

/** What the relying party has decided to trust: the configuration, checked and compiled. */
export interface Policy {
  readonly recipients: ReadonlySet<string>;
  readonly skew: Duration;
  /** By issuer. */
  readonly domains: ReadonlyMap<string, Domain>;
  /** By capability. */
  readonly actions: ReadonlyMap<string, Action>;
  /** Thumbprints that no holder may have: every configured role key, status list key and approver's key. */
  readonly reservedKeys: ReadonlySet<string>;
  readonly approvers: readonly Approver[];
  readonly limits: Limits;
}

export interface Domain {
  readonly issuer: string;
  readonly formats: ReadonlySet<string>;
  readonly keys: readonly RoleKey[];
  readonly keySources: readonly KeySource[];
  readonly principal: PrincipalSources;
  /** The trust map, by action class. Absent, the domain confers whatever its grants say. */
  readonly confers: ReadonlyMap<string, Level> | undefined;
  readonly baseline: ReadonlyMap<string, Level>;
  readonly bearer: boolean;
  readonly scopeClaim: Pointer;
  /** This domain's other names for each recipient. */
  readonly audiences: ReadonlyMap<string, readonly string[]>;
  /** By URI. */
  readonly statusLists: ReadonlyMap<string, StatusSource>;
}

/** Where a set of token keys is published. */
export interface KeySource {
  readonly kind: 'jwksUrl' | 'discovery' | 'spiffeBundle';
  /** The URL, or the file. */
  readonly name: string;
  readonly maxAge: Duration;
  readonly refresh: Duration;
  /** Its keys are among the domain's. If not, a token under an unknown key may be good for all we know. */
  readonly supplied: boolean;
}

export interface StatusSource {
  readonly domain: string;
  readonly uri: string;
  readonly issuer: string;
  readonly keys: readonly NamedKey[];
  readonly maxAge: Duration;
}

export interface Action {
  readonly class: string;
  readonly scope: string;
  readonly fields: ReadonlyMap<string, Field>;
  readonly material: 'all' | readonly string[];
  readonly unattended: readonly Condition[];
  readonly holdFor: Duration;
  /** How long after a release its outcome may arrive, before it is indeterminate. */
  readonly outcomeWithin: Duration;
  /** The user whom the call is made for may approve it. */
  readonly selfApproval: boolean;
  /** What the audit log leaves out. */
  readonly redact: readonly Pointer[];
  readonly mapping: Mapping | undefined;
}
