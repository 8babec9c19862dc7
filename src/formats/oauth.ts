// A JWT access token from any identity provider: one token, one hop.
import type { Debit } from '../core/budgets.js';
import { fail } from '../core/fault.js';
import type { Call } from '../core/inputs/call.js';
import { tokenKeys } from '../core/inputs/keys.js';
import type { Work } from '../core/limits.js';
import type { DecodeContext, Format } from '../core/path.js';
import { type Entry, type OAuthEntryType, processEveryEntry } from '../core/rules/process-every-entry.js';
import { isName, isObject, isStrings, type Json } from '../encoding/json.js';
import { resolve } from '../encoding/pointer.js';
import { quote } from '../encoding/text.js';
import { type Delegation, debitsOf, delegationEntry, hasBudget } from './agent-delegation/entry.js';
import { audienceClaim, namesAny, optional, statusClaim, textClaim, thumbprintClaim, timeClaim } from './claims.js';
import { type DpopBound, proveDpop } from './dpop.js';
import { decodeJws, OAUTH_ALGORITHMS, verifyJws } from './jws.js';

export interface OAuthHop extends DpopBound {
  readonly entries: readonly Entry<unknown, OAuthEntryType>[];
}

const TYPES: readonly (Json | undefined)[] = ['at+jwt', 'application/at+jwt', 'JWT', undefined];

export function scopesIn(claim: Json | undefined): readonly string[] {
  if (claim === undefined) return [];
  if (typeof claim === 'string') return claim.split(' ').filter(isName);
  return isStrings(claim) ? claim : fail('malformed', 'the scope claim is not a string or a list of strings');
}

/** RFC 8693 nests earlier actors inside later ones. Some providers name an actor by `client_id`. */
export function actorsIn(act: Json | undefined): string[] {
  if (act === undefined) return [];
  if (!isObject(act)) fail('malformed', '"act" is not an object');
  const names = [act.sub, act.client_id].filter(isName);
  if (names.length === 0) fail('malformed', '"act" names no actor');
  return [...new Set(names), ...actorsIn(act.act)];
}

function decode(token: string, { index, limits, entryTypes, domains }: DecodeContext): OAuthHop {
  if (index > 0) fail('malformed', 'an oauth path has one token');
  const jws = decodeJws(token, limits.jsonDepth);
  const { header, claims } = jws;
  if (!TYPES.includes(header.typ)) fail('malformed', '"typ" is not that of an access token');
  if (claims.del_depth !== undefined || claims.par_hash !== undefined)
    fail('malformed', 'the token is part of a chain');
  const issuer = textClaim(claims, 'iss');
  const { authorization_details: details = [] } = claims;
  const typeOf = (name: string): OAuthEntryType | undefined =>
    name === delegationEntry.type ? delegationEntry : entryTypes.get(name);
  const entries = processEveryEntry(details, typeOf, limits);
  if (
    claims.jti === undefined &&
    entries.some(({ type, terms }) => type === delegationEntry && hasBudget(terms as Delegation))
  ) {
    fail('malformed', 'a token with a budget needs a "jti" to keep its total under');
  }
  return {
    issuer,
    id: optional(claims, 'jti', textClaim),
    signedBy: 'issuer',
    claims,
    holder: optional(claims, 'cnf', thumbprintClaim),
    issuedAt: optional(claims, 'iat', timeClaim),
    notBefore: optional(claims, 'nbf', timeClaim),
    expiresAt: timeClaim(claims, 'exp'),
    audience: audienceClaim(claims),
    entries,
    scopes: scopesIn(resolve(claims, domains.get(issuer)?.scopeClaim ?? ['scope'])),
    actors: actorsIn(claims.act),
    depthLimit: undefined,
    status: statusClaim(claims),
    jws,
    holderKey: undefined,
    tokenHash: undefined,
  };
}

function permit({ entries, scopes, id = '' }: OAuthHop, call: Call, work: Work): Debit[][] {
  const ways: Debit[][] = [];
  let denied = false;
  for (const { type, terms } of entries) {
    const ruling = type.judge(terms, call, work);
    if (ruling === 'permits')
      ways.push(type === delegationEntry ? debitsOf(terms as Delegation, call, id, 0, true, work) : []);
    else if (ruling === 'denies') denied = true;
    // Whatever else a registered type answers forbids, too.
    else if (ruling !== 'silent')
      fail('forbidden_by_entry', `a ${quote(type.type)} entry forbids the call`, { hop: 0 });
  }
  if (ways.length > 0) return ways.some((debits) => debits.length === 0) ? [[]] : ways;
  if (denied) fail('ceiling_exceeded', 'no entry that covers the action permits this call', { hop: 0 });
  if (!scopes.includes(call.action.scope))
    fail('scope_not_granted', `no scope is ${quote(call.action.scope)}`, { hop: 0 });
  return [[]];
}

export const oauth: Format<OAuthHop> = {
  name: 'oauth',
  decode,

  verify(hop, _parent, domain) {
    verifyJws(hop.jws, tokenKeys(domain), OAUTH_ALGORITHMS);
  },

  links: [],

  prove: (leaf, context) => (leaf.holder === undefined ? undefined : proveDpop(leaf, context, OAUTH_ALGORITHMS)),

  addresses: ([hop], names) => namesAny(hop?.audience, names),

  permit: ([hop], call, work) => permit(hop as OAuthHop, call, work),
};
