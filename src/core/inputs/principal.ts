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

export interface OnBehalfOf {
  readonly principal: Principal;
  /** The attributes that only a holder vouches for. */
  readonly claimed: readonly Attribute[];
}

type Conveying = Pick<Hop, 'claims' | 'signedBy' | 'holder'>;

/** Whom a hop acts as. An issuer must state all four attributes; a holder inherits what it omits. */
export function onBehalfOf(hop: Conveying, parent: OnBehalfOf | undefined, sources: PrincipalSources): OnBehalfOf {
  const delegator = hop.signedBy === 'holder' ? parent : undefined;
  // Frozen, because results hand out this very object while the cache keeps it.
  const principal = Object.freeze({
    agentId: conveyed('agentId', hop, sources, delegator),
    skill: conveyed('skill', hop, sources, delegator),
    user: conveyed('user', hop, sources, delegator),
    tier: conveyed('tier', hop, sources, delegator),
  });
  if (principal.user === principal.agentId) fail('principal_missing', 'the agent acts on behalf of nobody but itself');
  if (parent && principal.user !== parent.principal.user) fail('principal_altered', 'the hop acts for another user');
  if (!delegator) return { principal, claimed: [] };

  if (principal.tier !== delegator.principal.tier) fail('principal_altered', 'a holder cannot change the tier');
  // That leaves a holder two things to choose: the name of its delegate, and the skill.
  const claimed: Attribute[] = [];
  if ('claim' in sources.agentId && resolve(hop.claims, sources.agentId.claim) !== undefined) claimed.push('agentId');
  if (principal.skill !== delegator.principal.skill || delegator.claimed.includes('skill')) claimed.push('skill');
  return { principal, claimed };
}

function conveyed(attribute: Attribute, hop: Conveying, sources: PrincipalSources, delegator?: OnBehalfOf): string {
  const source = sources[attribute];
  if ('value' in source) return source.value;
  const value = resolve(hop.claims, source.claim);
  if (isName(value)) return value;
  if (value === undefined && delegator) {
    if (attribute !== 'agentId') return delegator.principal[attribute];
    // A delegate never inherits a name. It goes by its key.
    return thumbprintUri(hop.holder ?? fail('principal_missing', 'the hop has no name'));
  }
  const claim = quote(source.claim.join('/'));
  return fail('principal_missing', `the token does not convey the principal's ${attribute} in the claim ${claim}`);
}
