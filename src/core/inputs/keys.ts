// The draft's fourth input: issuer and evaluator keys, which no identity holds both of.
import type { PublicKey } from '../../crypto/public-key.js';
import { quote } from '../../encoding/text.js';
import { fail } from '../fault.js';
import type { Hop } from '../path.js';
import type { Domain } from '../policy.js';

export type Role = 'issuer' | 'evaluator';

/** A retired key verifies what is stored already, and nothing new. A withdrawn key verifies nothing. */
export const KEY_STATES = ['active', 'retired', 'withdrawn'] as const;
export type KeyState = (typeof KEY_STATES)[number];

export interface NamedKey {
  readonly kid: string;
  readonly key: PublicKey;
}

export interface RoleKey extends NamedKey {
  readonly role: Role;
  readonly identity: string;
  readonly signs: readonly ('tokens' | 'records')[];
  readonly state: KeyState;
  /** It comes from a published key set, whose `kid`s are not ours to choose. */
  readonly fetched?: boolean;
}

export interface Breach {
  readonly key: RoleKey;
  readonly message: string;
}

/** Every way in which the keys of all domains fail to be separate. Key material is compared, never `kid`. */
export function separationBreaches(domains: readonly Pick<Domain, 'issuer' | 'keys'>[]): Breach[] {
  const breaches: Breach[] = [];
  const roleOfKey = new Map<string, Role>();
  const roleOfIdentity = new Map<string, Role>();
  const recordsDomain = new Map<string, string>();
  for (const { issuer, keys } of domains) {
    const kids = new Map<string, RoleKey>();
    for (const key of keys) {
      const { role, identity, kid } = key;
      const { thumbprint } = key.key;
      const breach = (message: string): number => breaches.push({ key, message });
      if (differs(roleOfKey, thumbprint, role)) breach('this key is both an issuer key and an evaluator key');
      if (differs(roleOfIdentity, identity, role)) breach(`the identity ${quote(identity)} holds keys of both roles`);
      if (!key.fetched && differs(kids, kid, key)) breach(`the kid ${quote(kid)} is used twice in this domain`);
      if (key.signs.includes('records') && differs(recordsDomain, thumbprint, issuer)) {
        breach('this key signs records for two domains; give each its own, or set "signs: [tokens]"');
      }
    }
  }
  return breaches;
}

/** Whether `name` was first seen with another value. */
function differs<T>(seen: Map<string, T>, name: string, value: T): boolean {
  if (!seen.has(name)) seen.set(name, value);
  return seen.get(name) !== value;
}

/** A token raises authority, so only an issuer key may sign one. */
export function tokenKeys(domain: Pick<Domain, 'keys'>): readonly NamedKey[] {
  return domain.keys.filter(
    ({ role, signs, state }) => role === 'issuer' && state === 'active' && signs.includes('tokens'),
  );
}

/**
 * An agent holds no key that grants, judges or approves. A published key counts only in its own domain, or a provider
 * could break any agent's paths anywhere by publishing that agent's public key.
 */
export function checkHolder({ holder }: Hop, domain: Pick<Domain, 'keys'>, reservedKeys: ReadonlySet<string>): void {
  if (holder === undefined) return;
  if (reservedKeys.has(holder) || domain.keys.some(({ key }) => key.thumbprint === holder)) {
    fail('holder_is_role_key', "the holder's key is also a role key or an approver's key");
  }
}
