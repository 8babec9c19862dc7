// A subject is what a line of ledger records is about, within one domain. It is a JSON array, so that no name can pass
// for another, and stores index by it. Only this file knows the spelling.
import type { Principal } from '../inputs/principal.js';
import type { Chain, Hop, Link } from '../path.js';

/** A grant's subject up to its class, which is kept so that each call has only the class to write. */
function grantPrefix({ agentId, skill, user, tier }: Principal): string {
  return JSON.stringify(['grant', agentId, skill, user, tier]).slice(0, -1);
}

export function grantSubject(grant: Principal | HopSubjects, actionClass: string): string {
  return `${'grantPrefix' in grant ? grant.grantPrefix : grantPrefix(grant)},${JSON.stringify(actionClass)}]`;
}

/** How the subjects of one agent's grants begin, or with no agent those of all grants. */
export function grantsOfAgent(agentId?: string): string {
  return agentId === undefined ? '["grant",' : `["grant",${JSON.stringify(agentId)},`;
}

export function isGrantSubject(subject: string): boolean {
  return subject.startsWith(grantsOfAgent());
}

export function revocationSubject(kind: 'token' | 'key', name: string): string {
  return `["${kind}",${JSON.stringify(name)}]`;
}

export function ceilingSubject(agentId: string | undefined, user: string | undefined): string {
  return `["ceiling",${JSON.stringify(agentId ?? null)},${JSON.stringify(user ?? null)}]`;
}

/** A subject's kind, and then its names. */
export function parseSubject(subject: string): (string | undefined)[] {
  return (JSON.parse(subject) as (string | null)[]).map((name) => name ?? undefined);
}

type GrantNames = [kind: string, agentId: string, skill: string, user: string, tier: string, actionClass: string];

/** The reverse of `grantSubject`. */
export function coordinateOf(subject: string): { principal: Principal; actionClass: string } {
  const [, agentId, skill, user, tier, actionClass] = parseSubject(subject) as GrantNames;
  return { principal: { agentId, skill, user, tier }, actionClass };
}

/** Open instances are counted by root principal, which no holder can rename. */
export function rootKey({ domain, links }: Chain): string {
  return `${(links[0] as Link).subjects.grantPrefix}]${domain.issuer}`;
}

/** Every subject that can bear on a hop, worked out once for each verified token. */
export interface HopSubjects {
  readonly grantPrefix: string;
  readonly revocations: readonly string[];
  readonly ceilings: readonly string[];
}

export function subjectsOf({ id, holder, actors }: Hop, principal: Principal): HopSubjects {
  const revocations = [];
  if (id !== undefined) revocations.push(revocationSubject('token', id));
  if (holder !== undefined) revocations.push(revocationSubject('key', holder));
  const ceilings = [ceilingSubject(undefined, principal.user)];
  for (const agent of [principal.agentId, ...actors]) {
    ceilings.push(ceilingSubject(agent, undefined), ceilingSubject(agent, principal.user));
  }
  return { grantPrefix: grantPrefix(principal), revocations, ceilings };
}
