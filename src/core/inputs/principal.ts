// The draft's third input. The on-behalf-of principal is conveyed, and the whole tuple is what counts.
import { isName } from '../../encoding/json.js';
import { type Pointer, resolve } from '../../encoding/pointer.js';
import { quote } from '../../encoding/text.js';
import { fail } from '../fault.js';
import type { Chain, Hop } from '../path.js';

export interface Principal {
  readonly agentId: string;
  readonly skill: string;
  readonly user: string;
  readonly tier: string;
}

export type Attribute = keyof Principal;
export type PrincipalSource = { readonly claim: Pointer } | { readonly value: string };
export type PrincipalSources = Readonly<Record<Attribute, PrincipalSource>>;

export const DEFAULT_SOURCES: PrincipalSources = {
  agentId: { claim: ['client_id'] },
  skill: { claim: ['skill'] },
  user: { claim: ['sub'] },
  tier: { claim: ['tier'] },
};

export function thumbprintUri(thumbprint: string): string {
  return `urn:ietf:params:oauth:jwk-thumbprint:sha-256:${thumbprint}`;
}

export function samePrincipal(a: Principal, b: Principal): boolean {
  return a.agentId === b.agentId && a.skill === b.skill && a.user === b.user && a.tier === b.tier;
}

/** A principal belongs to its domain: another domain's `alice` is someone else. */
export interface Owner {
  readonly principal: Principal;
  readonly domain: string;
}

export function endsIn({ domain, leaf }: Chain, owner: Owner): boolean {
  return domain.issuer === owner.domain && samePrincipal(leaf.principal, owner.principal);
}

export interface Acting {
  readonly principal: Principal;
  /** The attributes that only a holder vouches for. */
  readonly claimed: readonly Attribute[];
}

/** Whom a hop acts as. An issuer must state all four attributes; a holder inherits what it omits. */
export function actingAs(
  hop: Pick<Hop, 'claims' | 'signedBy' | 'holder'>,
  parent: Acting | undefined,
  sources: PrincipalSources,
): Acting {
  const heir = hop.signedBy === 'holder' ? parent : undefined;
  const claimed: Attribute[] = [];

  const read = (attribute: Attribute): string => {
    const source = sources[attribute];
    if ('value' in source) return source.value;
    let value = resolve(hop.claims, source.claim);
    if (value === undefined && heir) {
      if (attribute === 'agentId') return thumbprintUri(hop.holder ?? fail('principal_missing', 'the hop has no name'));
      value = heir.principal[attribute];
    }
    if (!isName(value)) {
      const claim = quote(source.claim.join('/'));
      fail('principal_missing', `the token does not convey the principal's ${attribute} in the claim ${claim}`);
    }
    const inherited = attribute !== 'agentId' && value === heir?.principal[attribute];
    if (heir && (!inherited || heir.claimed.includes(attribute))) claimed.push(attribute);
    return value;
  };

  const principal = { agentId: read('agentId'), skill: read('skill'), user: read('user'), tier: read('tier') };
  if (principal.user === principal.agentId) fail('principal_missing', 'the agent acts on behalf of nobody but itself');
  if (parent && principal.user !== parent.principal.user) fail('principal_altered', 'the hop acts for another user');
  if (heir && principal.tier !== heir.principal.tier) fail('principal_altered', 'a holder cannot change the tier');
  // Frozen, because results hand out this very object while the cache keeps it.
  return { principal: Object.freeze(principal), claimed };
}
