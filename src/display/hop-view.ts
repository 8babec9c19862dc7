// What a token says about itself. It is read leniently, because a broken path is the one that people need to see.
import type { AuthorityHop } from '../core/authority.js';
import { attempt, Fault } from '../core/fault.js';
import { type OnBehalfOf, onBehalfOf, DEFAULT_SOURCES } from '../core/inputs/principal.js';
import type { Domain } from '../core/policy.js';
import { isName, isObject, type Json, type JsonObject } from '../encoding/json.js';
import { resolve } from '../encoding/pointer.js';
import { fromSeconds, type Instant } from '../encoding/time.js';
import { audienceClaim, holderKey } from '../formats/claims.js';
import { actorsIn, scopesIn } from '../formats/oauth.js';
import { peekJws } from '../formats/peek.js';

export interface HopView extends Omit<AuthorityHop, 'principal' | 'entries'> {
  /** The principal, or why there is none. */
  readonly principal: OnBehalfOf['principal'] | string;
  readonly entries: readonly Json[];
  readonly id?: string | undefined;
  readonly expiresAt?: Instant | undefined;
}

export interface PathView {
  readonly format: string;
  readonly domain: string | undefined;
  /** A token that cannot be read at all has no view. */
  readonly hops: readonly (HopView | undefined)[];
}

/** Junk must not fill a terminal. An approver's view of an authority is never cut. */
const MOST_ENTRIES = 100;

function orElse<T>(read: () => T, fallback: T): T {
  const value = attempt(read);
  return value instanceof Fault ? fallback : value;
}

function holderOf({ cnf }: JsonObject): string | null {
  if (!isObject(cnf)) return null;
  return isName(cnf.jkt) ? cnf.jkt : orElse(() => holderKey(cnf.jwk).thumbprint, '(unreadable)');
}

export function viewPath(format: string, tokens: readonly string[], domains?: ReadonlyMap<string, Domain>): PathView {
  let issuer: string | undefined;
  let parent: OnBehalfOf | undefined;
  const hops = tokens.map((token, index): HopView | undefined => {
    const jws = peekJws(token);
    if (jws instanceof Fault) return undefined;
    const { claims } = jws;
    if (index === 0 && isName(claims.iss)) issuer = claims.iss;
    const domain = domains?.get(issuer ?? '');
    const holder = holderOf(claims);
    const hop = {
      claims,
      holder: holder ?? undefined,
      signedBy: format === 'aat' && index > 0 ? 'holder' : 'issuer',
    } as const;
    const acting = attempt(() => onBehalfOf(hop, parent, domain?.principal ?? DEFAULT_SOURCES));
    if (!(acting instanceof Fault)) parent = acting;
    const { authorization_details: details = [] } = claims;
    const entries = Array.isArray(details) ? details : [details];
    return {
      ...(acting instanceof Fault ? { principal: acting.message, claimed: [] } : acting),
      holder,
      audience: orElse<readonly string[] | null>(() => audienceClaim(claims), null),
      entries:
        entries.length > MOST_ENTRIES
          ? [...entries.slice(0, MOST_ENTRIES), `and ${entries.length - MOST_ENTRIES} more entries`]
          : entries,
      scopes: format === 'oauth' ? orElse(() => scopesIn(resolve(claims, domain?.scopeClaim ?? ['scope'])), []) : [],
      actors: format === 'oauth' ? orElse(() => actorsIn(claims.act), []) : [],
      depthLimit: typeof claims.del_max_depth === 'number' ? claims.del_max_depth : null,
      id: isName(claims.jti) ? claims.jti : undefined,
      expiresAt: typeof claims.exp === 'number' ? fromSeconds(claims.exp) : undefined,
    };
  });
  return { format, domain: issuer, hops };
}
