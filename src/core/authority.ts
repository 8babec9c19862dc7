import { sha256 } from '../crypto/hash.js';
import type { JsonObject } from '../encoding/json.js';
import { canonicalJson } from '../encoding/json-writer.js';
import type { Attribute, Principal } from './inputs/principal.js';
import type { Chain, Link } from './path.js';

export interface AuthorityHop {
  readonly principal: Principal;
  readonly claimed: readonly Attribute[];
  readonly holder: string | null;
  readonly audience: readonly string[] | null;
  readonly entries: readonly JsonObject[];
  readonly scopes: readonly string[];
  readonly actors: readonly string[];
  readonly depthLimit: number | null;
}

/** What a path confers, and by which route. Ids, times, links and signatures are left out, so a refresh keeps it. */
export interface Authority {
  readonly domain: string;
  readonly format: string;
  readonly hops: readonly AuthorityHop[];
}

function asSet(names: readonly string[]): string[] {
  return [...new Set(names)].sort();
}

export function authorityOf({ domain, format, links }: Chain): Authority {
  return {
    domain: domain.issuer,
    format: format.name,
    hops: links.map(({ hop, principal, claimed }) => ({
      principal,
      claimed,
      holder: hop.holder ?? null,
      audience: hop.audience ? asSet(hop.audience) : null,
      entries: hop.entries.map((entry) => entry.json),
      scopes: asSet(hop.scopes),
      actors: hop.actors,
      depthLimit: hop.depthLimit ?? null,
    })),
  };
}

// By leaf, since a link is only ever verified under one line of ancestors.
const digests = new WeakMap<Link, string>();

export function authorityDigest(chain: Chain): string {
  return digests.getOrInsertComputed(chain.leaf, () => sha256(canonicalJson(authorityOf(chain)), 'hex'));
}
