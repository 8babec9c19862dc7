// draft-niyikiza-oauth-attenuating-agent-tokens-02. An issuer key signs the root, and each holder signs its child.
import { eachHop, fail } from '../../core/fault.js';
import { tokenKeys } from '../../core/inputs/keys.js';
import { thumbprintUri } from '../../core/inputs/principal.js';
import type { DecodeContext, Format, Hop, LinkRule, Proof, ProofContext } from '../../core/path.js';
import { processOnlyEntry } from '../../core/rules/process-every-entry.js';
import { sha256 } from '../../crypto/hash.js';
import type { PublicKey } from '../../crypto/public-key.js';
import { isObject, type Json, NumberText, sameJson } from '../../encoding/json.js';
import { fromSeconds, SECOND } from '../../encoding/time.js';
import {
  audienceClaim,
  holderKey,
  integerClaim,
  namesAny,
  optional,
  statusClaim,
  textClaim,
  timeClaim,
} from '../claims.js';
import { CHAIN_ALGORITHMS, decodeJws, isSignedBy, type Jws, verifyJws } from '../jws.js';
import { decodeProof, proofId, unbound } from '../proof.js';
import { aatEntry, checkNarrower, checkToolCall, type Tools } from './entry.js';

export interface AatHop extends Hop {
  readonly jws: Jws;
  /** Of the signing input: what a child's `par_hash` and a proof's `aat_hash` name. */
  readonly hash: string;
  readonly key: PublicKey;
  readonly holder: string;
  readonly issuedAt: number;
  readonly depth: number;
  readonly depthLimit: number;
  readonly tools: Tools;
}

function holdsInexact(value: Json | undefined): boolean {
  return (
    value instanceof NumberText || (typeof value === 'object' && !!value && Object.values(value).some(holdsInexact))
  );
}

function decode(token: string, { index, limits }: DecodeContext): AatHop {
  const jws = decodeJws(token, limits.jsonDepth);
  const { header, claims } = jws;
  if (header.typ !== 'aat+jwt') fail('malformed', '"typ" is not aat+jwt');
  const issuer = textClaim(claims, 'iss');
  const iat = integerClaim(jws, 'iat');
  const exp = integerClaim(jws, 'exp');
  if (exp <= iat) fail('expired', 'the token expires before it is issued');
  const depthLimit = integerClaim(jws, 'del_max_depth');
  if (index === 0) {
    if (claims.par_hash !== undefined) fail('malformed', 'a root has no "par_hash"');
    if (!/^[a-z][a-z\d+.-]*:/i.test(issuer)) fail('malformed', '"iss" is not a URI');
    if (exp - iat > limits.aatLifetimeSeconds)
      fail('limit_exceeded', `it lives longer than ${limits.aatLifetimeSeconds} s`);
    if (depthLimit > limits.aatMaxDepth) fail('limit_exceeded', `"del_max_depth" is above ${limits.aatMaxDepth}`);
  }
  if (!jws.spelling.exact && holdsInexact(claims.authorization_details)) {
    fail('malformed', 'a constraint holds a number that a double would change');
  }
  const entry = processOnlyEntry(claims.authorization_details, aatEntry, limits);
  const key = holderKey(isObject(claims.cnf) ? claims.cnf.jwk : undefined);
  return {
    issuer,
    id: textClaim(claims, 'jti'),
    signedBy: index === 0 ? 'issuer' : 'holder',
    claims,
    holder: key.thumbprint,
    issuedAt: fromSeconds(iat),
    notBefore: optional(claims, 'nbf', timeClaim),
    expiresAt: fromSeconds(exp),
    audience: optional(claims, 'aud', audienceClaim),
    entries: [entry],
    scopes: [],
    actors: [],
    depthLimit,
    depth: integerClaim(jws, 'del_depth'),
    status: statusClaim(claims),
    jws,
    hash: sha256(jws.signingInput),
    key,
    tools: entry.terms,
  };
}

const linked: LinkRule<AatHop> = (hop, above, work) => {
  if (hop.depth !== above.length) fail('depth_invalid', `"del_depth" is ${hop.depth} at place ${above.length}`);
  const parent = above.at(-1);
  if (!parent) return;
  if (above.some(({ id }) => id === hop.id)) fail('malformed', '"jti" repeats that of a token above');
  if (hop.issuer !== thumbprintUri(parent.holder)) fail('malformed', '"iss" does not name the parent\'s key');
  if (hop.depth > Math.min(parent.depthLimit, hop.depthLimit))
    fail('depth_invalid', 'it is deeper than "del_max_depth"');
  if (hop.depthLimit > parent.depthLimit) fail('not_narrower', 'it raises "del_max_depth"');
  if (hop.issuedAt < parent.issuedAt) fail('expired', 'the token is dated before its parent');
  checkNarrower(hop.tools, parent.tools, work);
  if (hop.claims.par_hash !== parent.hash) fail('par_hash_mismatch', 'the token was delegated from another parent');
};

function prove(leaf: AatHop, { proof, call, limits }: ProofContext): Proof {
  // The arguments lie one level down, in "hta".
  const jws = decodeProof(proof, 'aat-pop+jwt', limits.proofBytes, limits.jsonDepth + 1, (sealed) => {
    if (!isSignedBy(sealed, leaf.key, CHAIN_ALGORITHMS)) unbound("the leaf's holder did not sign the proof");
  });
  const { claims } = jws;
  if (claims.aat_id !== leaf.id || claims.aat_hash !== leaf.hash) unbound('the proof is for another token');
  if (claims.aat_tool !== call.capability) unbound('the proof is for another tool');
  if (!sameJson(claims.hta, call.arguments)) unbound('the proof is for other arguments');
  const id = proofId(claims);
  const issuedAt = fromSeconds(integerClaim(jws, 'iat'));
  const audience = optional(claims, 'aat_aud', textClaim);
  return { holder: leaf.holder, id, issuedAt, window: limits.aatWindowSeconds * SECOND, audience };
}

export const aat: Format<AatHop> = {
  name: 'aat',
  decode,

  verify(hop, parent, domain) {
    verifyJws(hop.jws, parent ? [{ kid: '', key: parent.key }] : tokenKeys(domain), CHAIN_ALGORITHMS);
  },

  links: [linked],

  prove,

  addresses(hops, names, proof) {
    const audiences = hops.map((hop) => hop.audience).filter((audience) => audience !== undefined);
    if (proof?.audience !== undefined) audiences.push([proof.audience]);
    return audiences.length > 0 && audiences.every((audience) => namesAny(audience, names));
  },

  permit(hops, call, work) {
    eachHop(hops.length - 1, hops.length, (leaf) => {
      checkToolCall((hops[leaf] as AatHop).tools, call, work);
    });
    return [[]];
  },
};
