// The model's three formats. Each checks a path's tokens and proof against the call, and gives its hops and the
// `ways` to pay for the call. A way is a list of budgets, which all must have room.
import {
  algorithmOf,
  distinct,
  follow,
  isName,
  isObject,
  canonical,
  micros,
  own,
  readJws,
  SECOND,
  steps,
  thumbprint,
  thumbprintUri,
} from './bytes.js';
import {
  budgetsOf,
  covers,
  entryPermits,
  entryWithin,
  isAatEntry,
  isDelegationEntry,
  isEvaluable,
  toolPermits,
  toolsWithin,
} from './constraints.js';
import { must, need } from './verdict.js';

const ACCESS_TOKEN = ['at+jwt', 'application/at+jwt'];
const CHAIN_ALGORITHMS = ['Ed25519', 'ES256', 'PS256'];

export const FORMATS = {
  'agent-delegation'(tokens, proof, context) {
    const [root, leaf] = [tokens[0].claims, tokens.at(-1).claims];
    for (const { header, claims, isCanonical } of tokens) {
      must(isCanonical() && ACCESS_TOKEN.includes(header.typ) && isDelegationEntry(onlyEntry(claims)));
      must([root.sub, claims.client_id, claims.jti, claims.cnf?.jkt].every(isName) && isAudience(claims.aud));
      must([claims.iat, claims.exp].every(Number.isInteger) && claims.del_max_depth !== 0);
    }
    must(!root.par_hash && tokens.slice(1).every(({ claims }) => isName(claims.par_hash)));
    for (const token of tokens)
      must(
        token.claims.iss === root.iss && CHAIN_ALGORITHMS.includes(token.header.alg) && signedByIssuer(token, context),
      );
    let ceiling = root.del_max_depth;
    tokens.forEach(({ claims }, depth) => {
      must(claims.sub === root.sub && isEvaluable(onlyEntry(claims)));
      must(claims.par_hash === tokens[depth - 1]?.inputHash() && claims.del_depth === depth);
      const lowered = claims.del_max_depth ?? ceiling;
      must(Number.isInteger(lowered) && lowered >= 1 && lowered <= ceiling && depth < root.del_max_depth);
      ceiling = lowered;
      must(depth === 0 || entryWithin(onlyEntry(claims), onlyEntry(tokens[depth - 1].claims)));
    });
    const proofId = dpop(proof, tokens.at(-1), context);
    must(
      namesRecipient(leaf.aud, context) &&
        coversAction(onlyEntry(leaf), context) &&
        entryPermits(onlyEntry(leaf), context),
    );
    return {
      proofId,
      hops: tokens.map(({ claims }) => ({ claims, holder: claims.cnf.jkt, issued: claims.iat * SECOND })),
      ways: [
        tokens.flatMap(({ claims }) =>
          budgetsOf(onlyEntry(claims), claims.jti, context).filter(
            ({ type }) => type === 'max_subtree' || claims === leaf,
          ),
        ),
      ],
    };
  },

  aat(tokens, proof, context) {
    const { call, limits, now } = context;
    const [root, leaf] = [tokens[0].claims, tokens.at(-1).claims];
    for (const { header, claims } of tokens) {
      must(header.typ === 'aat+jwt' && algorithmOf(claims.cnf?.jwk) && isAatEntry(onlyEntry(claims)));
      must(isName(claims.jti) && [claims.iat, claims.exp, claims.del_max_depth].every(Number.isInteger));
      must(claims.iat < claims.exp && (claims.aud === undefined || isAudience(claims.aud)));
    }
    must(root.exp - root.iat <= limits.aatLifetimeSeconds && root.del_max_depth <= limits.aatMaxDepth);
    must(!root.par_hash);
    tokens.forEach((token, depth) => {
      must(CHAIN_ALGORITHMS.includes(token.header.alg));
      must(depth === 0 ? signedByIssuer(token, context) : signedByHolder(token, tokens[depth - 1].claims.cnf.jwk));
    });
    must(distinct(tokens.map(({ claims }) => claims.jti)));
    tokens.forEach(({ claims }, depth) => {
      const parent = tokens[depth - 1]?.claims;
      must(claims.par_hash === tokens[depth - 1]?.inputHash() && claims.del_depth === depth);
      must(depth <= claims.del_max_depth);
      if (!parent) return;
      must(claims.iss === thumbprintUri(thumbprint(parent.cnf.jwk)));
      must(claims.iat >= parent.iat && claims.del_max_depth <= parent.del_max_depth);
      must(toolsWithin(onlyEntry(claims).tools, onlyEntry(parent).tools));
    });
    const pop = readJws(proof);
    must(
      pop?.header.typ === 'aat-pop+jwt' &&
        CHAIN_ALGORITHMS.includes(pop.header.alg) &&
        signedByHolder(pop, leaf.cnf.jwk),
    );
    const { jti, iat, aat_id, aat_hash, aat_tool, aat_aud, hta } = pop.claims;
    must(isName(jti) && Math.abs(iat * SECOND - now) <= limits.aatWindowSeconds * SECOND);
    must(aat_id === leaf.jti && aat_hash === tokens.at(-1).inputHash());
    must(aat_tool === call.capability && canonical(hta) === canonical(call.arguments) && !Array.isArray(aat_aud));
    const audiences = [...tokens.map(({ claims }) => claims.aud), aat_aud].filter((aud) => aud !== undefined);
    must(audiences.length > 0 && audiences.every((aud) => namesRecipient(aud, context)));
    must(toolPermits(own(onlyEntry(leaf).tools, call.capability), call.arguments));
    // A holder's clock proves nothing, so each hop counts as issued with the root.
    const hop = ({ claims }, depth) => ({
      claims,
      holder: thumbprint(claims.cnf.jwk),
      issued: root.iat * SECOND,
      holderSigned: depth > 0,
    });
    return { proofId: jti, hops: tokens.map(hop), ways: [[]] };
  },

  oauth([token, ...more], proof, context) {
    const { header, claims } = token;
    const { cnf, jti, authorization_details: entries = [] } = claims;
    must(more.length === 0 && !('del_depth' in claims) && !('par_hash' in claims));
    must(
      [...ACCESS_TOKEN, 'JWT', undefined].includes(header.typ) &&
        Array.isArray(entries) &&
        entries.every(isDelegationEntry),
    );
    must(
      isName(jti) ||
        entries.every(({ constraints = [] }) => !constraints.some((c) => 'max_lifetime' in c || 'max_subtree' in c)),
    );
    must(isAudience(claims.aud) && typeof claims.exp === 'number');
    must(signedByIssuer(token, context) && entries.every(isEvaluable));
    must(cnf === undefined ? context.domain.bearer : isName(cnf?.jkt) && !('x5t#S256' in cnf));
    const proofId = cnf && dpop(proof, token, context);
    must(namesRecipient(claims.aud, context));

    const covering = entries.filter((entry) => coversAction(entry, context));
    const permitting = covering.filter((entry) => entryPermits(entry, context));
    const scopes = follow(claims, steps(context.domain.scopeClaim ?? 'scope')) ?? [];
    must(
      covering.length > 0
        ? permitting.length > 0
        : (Array.isArray(scopes) ? scopes : scopes.split(' ')).includes(scopeOf(context)),
    );
    const actorsOf = (act) => (isObject(act) ? [act.sub, act.client_id, ...actorsOf(act.act)] : []);
    const hop = { claims, holder: cnf?.jkt, actors: actorsOf(claims.act) };
    const ways = permitting.map((entry) => budgetsOf(entry, jti, context));
    return { proofId, hops: [hop], ways: ways.length > 0 && ways.every((way) => way.length > 0) ? ways : [[]] };
  },
};

/** Process every entry or refuse: a chain's token has one entry, and any other refuses it. */
function onlyEntry({ authorization_details: entries }) {
  must(Array.isArray(entries) && entries.length === 1);
  return entries[0];
}

const scopeOf = ({ action, call }) => action.scope ?? call.capability;
const coversAction = (entry, context) => entry.scopes.some((scope) => covers(scope, scopeOf(context)));
const isAudience = (aud) => [aud].flat().length > 0 && [aud].flat().every(isName);
const namesRecipient = (aud, { call, domain }) =>
  isAudience(aud) &&
  [call.recipient, ...(own(domain.audiences, call.recipient) ?? [])].some((name) => [aud].flat().includes(name));

/** The key decides the algorithm. */
const signedByHolder = ({ header, signedBy }, jwk) =>
  (header.alg === 'EdDSA' ? 'Ed25519' : header.alg) === algorithmOf(jwk) && signedBy(jwk);
const kidOf = (jwk) => jwk.kid ?? thumbprint(jwk);
export function signed(token, jwks) {
  const chosen = jwks.filter((jwk) => kidOf(jwk) === token.header.kid);
  return (chosen.length > 0 ? chosen : jwks).some((jwk) => signedByHolder(token, jwk));
}

/** Only an issuer key of the root's domain signs a token: a configured one, or one from a fresh published set. */
function signedByIssuer(token, { domain, inputs, now, skew }) {
  const keys = domain.keys.filter(
    ({ role, state = 'active', signs }) =>
      role === 'issuer' && state === 'active' && (signs?.includes('tokens') ?? true),
  );
  const sets = keys
    .filter((key) => key.jwksUrl)
    .map(({ jwksUrl, maxAgeSeconds = 3600 }) =>
      inputs.keySets?.find(
        (set) =>
          set.domain === domain.issuer &&
          set.source === jwksUrl &&
          micros(set.asOf) <= now + skew &&
          now < micros(set.asOf) + maxAgeSeconds * SECOND,
      ),
    );
  const jwks = [...keys.flatMap((key) => key.jwk ?? []), ...sets.flatMap((set) => set?.keys ?? [])];
  if (signed(token, jwks)) return true;
  must([...CHAIN_ALGORITHMS, 'RS256', 'EdDSA'].includes(token.header.alg));
  const known = [...jwks, ...domain.keys.flatMap((key) => key.jwk ?? [])].some(
    (jwk) => kidOf(jwk) === token.header.kid,
  );
  if (!known) sets.forEach(need);
  return false;
}

function dpop(text, leaf, { request, now, limits }) {
  const proof = readJws(text);
  must(proof?.header.typ === 'dpop+jwt' && algorithmOf(proof.header.jwk) && signedByHolder(proof, proof.header.jwk));
  const { jti, iat, htm, htu, ath } = proof.claims;
  const bare = (url) => url?.replace(/[?#].*/, '');
  must(thumbprint(proof.header.jwk) === leaf.claims.cnf.jkt && ath === leaf.textHash() && isName(jti));
  must(request && htm === request.method && bare(htu) === bare(request.url));
  must(Math.abs(iat * SECOND - now) <= limits.dpopWindowSeconds * SECOND);
  return jti;
}
