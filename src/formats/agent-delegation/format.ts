// draft-asor-wimse-agent-delegation-chain, -02 to -04. An issuer key signs every hop.
import { fail } from '../../core/fault.js';
import { tokenKeys } from '../../core/inputs/keys.js';
import type { DecodeContext, Format, LinkRule } from '../../core/path.js';
import { processOnlyEntry } from '../../core/rules/process-every-entry.js';
import { sha256 } from '../../crypto/hash.js';
import { quote } from '../../encoding/text.js';
import { fromSeconds } from '../../encoding/time.js';
import { audienceClaim, integerClaim, namesAny, statusClaim, textClaim, thumbprintClaim } from '../claims.js';
import { type DpopBound, proveDpop } from '../dpop.js';
import { CHAIN_ALGORITHMS, decodeJws, type Jws, verifyJws } from '../jws.js';
import { describe } from './constraints.js';
import { checkNarrower, coversAction, debitsOf, type Delegation, delegationEntry, unmetConstraint } from './entry.js';

export interface DelegationHop extends DpopBound {
  readonly id: string;
  readonly delegation: Delegation;
  readonly depth: number;
}

function checkSpelling({ spelling, headerSpelling }: Jws): void {
  const largest = Math.max(spelling.largest, headerSpelling.largest);
  if (largest === Infinity) fail('non_finite', 'a number is too large to be finite');
  if (largest > Number.MAX_SAFE_INTEGER) fail('malformed', 'an integer is beyond 2^53 - 1');
  if (!spelling.canonical || !headerSpelling.canonical) fail('non_canonical', 'the token is not in RFC 8785 form');
}

function decode(token: string, { index, limits }: DecodeContext): DelegationHop {
  const jws = decodeJws(token, limits.jsonDepth);
  checkSpelling(jws);
  const { header, claims } = jws;
  if (header.typ !== 'at+jwt' && header.typ !== 'application/at+jwt') fail('malformed', '"typ" is not at+jwt');
  textClaim(claims, 'client_id');
  if (index === 0) {
    textClaim(claims, 'sub');
    if (claims.par_hash !== undefined) fail('malformed', 'a root has no "par_hash"');
  } else if (!/^[\w-]+$/.test(textClaim(claims, 'par_hash'))) fail('malformed', '"par_hash" is not base64url');
  const depthLimit = index > 0 && claims.del_max_depth === undefined ? undefined : integerClaim(jws, 'del_max_depth');
  if (depthLimit === 0) fail('malformed', '"del_max_depth" is not positive');
  const entry = processOnlyEntry(claims.authorization_details, delegationEntry, limits);
  return {
    issuer: textClaim(claims, 'iss'),
    id: textClaim(claims, 'jti'),
    signedBy: 'issuer',
    claims,
    holder: thumbprintClaim(claims),
    issuedAt: fromSeconds(integerClaim(jws, 'iat')),
    notBefore: claims.nbf === undefined ? undefined : fromSeconds(integerClaim(jws, 'nbf')),
    expiresAt: fromSeconds(integerClaim(jws, 'exp')),
    audience: audienceClaim(claims),
    entries: [entry],
    scopes: [],
    actors: [],
    depthLimit,
    depth: integerClaim(jws, 'del_depth'),
    status: statusClaim(claims),
    jws,
    holderKey: undefined,
    tokenHash: undefined,
    delegation: entry.terms,
  };
}

const linked: LinkRule<DelegationHop> = (hop, above) => {
  const parent = above.at(-1);
  if (parent && hop.claims.par_hash !== sha256(parent.jws.signingInput)) {
    fail('par_hash_mismatch', 'the token was delegated from another parent');
  }
};

// Here `del_max_depth` counts tokens, and only the root's shortens the chain. AAT uses the same names otherwise.
const withinDepth: LinkRule<DelegationHop> = (hop, above) => {
  if (hop.depth !== above.length) fail('depth_invalid', `"del_depth" is ${hop.depth} at place ${above.length}`);
  const { depthLimit = 0 } = above[0] ?? hop;
  if (hop.depth >= depthLimit) fail('depth_invalid', `the root allows a chain of ${depthLimit} at most`);
};

const sameUser: LinkRule<DelegationHop> = (hop, [root = hop]) => {
  if (hop.claims.sub !== root.claims.sub) fail('principal_altered', '"sub" is not the root\'s');
};

const narrower: LinkRule<DelegationHop> = (hop, above, work) => {
  const parent = above.at(-1);
  if (!parent) return;
  checkNarrower(hop.delegation, parent.delegation, work);
  const inherited = above.findLast(({ depthLimit }) => depthLimit !== undefined)?.depthLimit ?? 0;
  if ((hop.depthLimit ?? 0) > inherited) fail('not_narrower', 'it raises "del_max_depth"');
};

export const agentDelegation: Format<DelegationHop> = {
  name: 'agent-delegation',
  decode,

  verify(hop, _parent, domain) {
    if (hop.issuer !== domain.issuer) fail('signature_invalid', "the token is not from the root's issuer");
    verifyJws(hop.jws, tokenKeys(domain), CHAIN_ALGORITHMS);
  },

  links: [linked, withinDepth, sameUser, narrower],

  prove: (leaf, context) => proveDpop(leaf, context, CHAIN_ALGORITHMS),

  addresses: (hops, names) => namesAny(hops.at(-1)?.audience, names),

  permit(hops, call, work) {
    const hop = hops.length - 1;
    const { delegation } = hops[hop] as DelegationHop;
    if (!coversAction(delegation, call))
      fail('scope_not_granted', `no scope covers ${quote(call.action.scope)}`, { hop });
    const unmet = unmetConstraint(delegation, call, work);
    if (unmet) fail('ceiling_exceeded', `the call does not meet ${describe(unmet)}`, { hop });
    const debits = [];
    for (const [index, each] of hops.entries())
      debits.push(...debitsOf(each.delegation, call, each.id, index, index === hop, work));
    return [debits];
  },
};
