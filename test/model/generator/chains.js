// Chains as plans that can be changed and signed again, the flaws that one can have, and proofs for them.
import { SECOND, sha256, thumbprintUri } from '../bytes.js';
import { alterEntry, narrowEntry, rootEntry, spoilEntry, unknownEntry } from './entries.js';
import { inputHash, jws, keyOf } from './signing.js';

/** The second around which everything happens. */
export const NOON = Date.UTC(2027, 2, 1, 12) / 1000;
export const RECIPIENT = 'https://tools.example.com';
export const OTHER_RECIPIENT = 'https://mail.example.com';
export const REQUEST = { method: 'POST', url: `${RECIPIENT}/mcp` };
export const AGENTS = ['planner', 'worker', 'payer'];
export const ISSUE_TIMES = [-900, -600, -300, -60].map((offset) => NOON + offset);
export const HOLDERS = ['h0', 'h1', 'h2', 'h3', 'h4', 'h5'];
export const statusUri = (domain) => `${domain.issuer}/status`;

/** Writes a principal's attributes where the domain reads them. */
function convey(claims, domain, { agentId, skill, user, tier }) {
  if (domain.principal) Object.assign(claims, { azp: agentId, ext: { 'on/behalf': user } });
  return Object.assign(claims, { client_id: agentId, skill, sub: user, tier });
}

function audience(d, domain) {
  const name = domain.audiences && d.chance(0.3) ? 'api://tools' : RECIPIENT;
  return d.pick(name, name, [name], [OTHER_RECIPIENT, name]);
}

function oauthClaims(d, domain) {
  const scopes = d.some(['pay.send', 'pay.refund.card', 'crm.read', 'Files.Delete', 'pay.*'], 0.9);
  return {
    [domain.scopeClaim ?? 'scope']: d.chance(0.7) ? scopes.join(' ') : scopes,
    authorization_details: d.chance(0.5) ? d.times(d.pick(0, 1, 1, 2, 3), () => rootEntry(d, 'oauth')) : undefined,
    act: d.chance(0.3)
      ? { sub: d.pick('relay', 'worker'), act: d.pick(undefined, { client_id: d.pick(...AGENTS) }) }
      : undefined,
  };
}

/** A sound hop: a root, or a child of `parent`. */
export function newHop(d, { domain, format }, parent, agentId) {
  const above = parent?.claims;
  const holderSigned = format === 'aat' && parent;
  const holder = d.chance(0.02) ? 'h-ec' : d.pick(...HOLDERS);
  const signer = holderSigned ? parent.holder : d.pick(...domain.tokenKeys);
  const user = parent?.user ?? (d.chance(0.96) ? 'alice' : 'bob');
  const claims = {
    iss: holderSigned ? thumbprintUri(keyOf(signer).print) : domain.issuer,
    jti: d.id(),
    iat: Math.max(above?.iat ?? 0, d.chance(0.02) ? NOON + 10 : d.pick(...ISSUE_TIMES)),
    exp: Math.min(above?.exp ?? Infinity, NOON + d.pick(120, 1000, 3600, 3600, 3600, 3600)),
    aud: format === 'aat' && d.chance(0.5) ? undefined : audience(d, domain),
    cnf: format === 'aat' ? { jwk: keyOf(holder).jwk } : { jkt: keyOf(holder).print },
  };
  const principal = {
    agentId,
    user,
    skill: d.chance(0.97) ? 'billing' : 'support',
    tier: holderSigned ? parent.tier : d.chance(0.97) ? 'B' : 'A',
  };
  const stated = ([name]) => !holderSigned || d.chance(name === 'agentId' ? 0.85 : 0.4);
  convey(claims, domain, Object.fromEntries(Object.entries(principal).filter(stated)));
  if (d.chance(0.08)) claims.nbf = d.pick(claims.iat, claims.iat - 1, claims.iat + 1, NOON);
  if (domain.statusLists && d.chance(0.3))
    claims.status = { status_list: { uri: statusUri(domain), idx: d.below(17) } };

  if (format === 'oauth') {
    Object.assign(claims, oauthClaims(d, domain));
    if (d.chance(domain.bearer ? 0.5 : 0.03)) delete claims.cnf;
  } else {
    claims.del_depth = parent ? above.del_depth + 1 : 0;
    claims.authorization_details = [parent ? narrowEntry(d, above.authorization_details[0]) : rootEntry(d, format)];
    claims.del_max_depth = parent ? parent.ceiling - d.pick(0, 0, 0, 1) : d.pick(4, 6, 8, 8);
  }
  const ceiling = claims.del_max_depth;
  if (parent && format !== 'aat' && d.chance(0.5)) delete claims.del_max_depth;
  const typ = { aat: ['aat+jwt'], oauth: ['at+jwt', 'JWT', undefined] }[format] ?? ['at+jwt', 'application/at+jwt'];
  const header = { typ: d.pick(...typ), kid: holderSigned || d.chance(0.05) ? undefined : signer };
  return { header, claims, signer, holder, user, tier: principal.tier, ceiling };
}

const entryOf = (d, claims) => d.pick(...(claims.authorization_details ??= [])) ?? rootEntry(d, 'oauth');
const widen = (d, { claims }) => alterEntry(d, entryOf(d, claims));

/** Each changes one hop in place. Some are harmless in some formats, which is as much worth comparing. */
const FLAWS = [
  ...Array(6).fill(widen),
  (d, { claims }) => spoilEntry(d, entryOf(d, claims)),
  (d, { claims }) => spoilEntry(d, entryOf(d, claims)),
  (d, { claims }) =>
    (claims.authorization_details ??= []).splice(
      d.below(2),
      0,
      d.chance(0.7) ? unknownEntry(d) : rootEntry(d, 'oauth'),
    ),
  (d, { claims }) => (claims.exp += d.pick(1, 3600)),
  (d, { claims }) =>
    (claims.iat = d.pick(claims.iat - 1, NOON + 30, claims.exp, claims.exp - 7776000, claims.exp - 7776001)),
  (d, { claims }) => (claims.aud = d.pick(OTHER_RECIPIENT, 'api://tools', `${RECIPIENT}/`, [], undefined)),
  (d, { claims }) => (claims.del_depth = d.below(3)),
  (d, { claims }) => (claims.del_max_depth = d.pick(0, 1, 2, 3, 9, 64, 65)),
  (d, { claims }) => (claims.par_hash = sha256(d.id())),
  (d, { claims }) =>
    delete claims[
      d.pick('sub', 'client_id', 'azp', 'ext', 'skill', 'tier', 'jti', 'iat', 'exp', 'cnf', 'authorization_details')
    ],
  (d, { claims }) =>
    Object.assign(claims, d.pick({ sub: 'carol' }, { ext: { 'on/behalf': 'carol' } }, { tier: 'C' }, { tier: 'C' })),
  (d, { claims }) =>
    Object.assign(claims, d.pick({ skill: '' }, { tier: 2 }, { skill: null }, { client_id: 'alice', azp: 'alice' })),
  (d, { claims }) =>
    (claims.status = d.pick({ status_list: { uri: 'https://localhost/elsewhere', idx: 0 } }, { other: {} })),
  (d, { claims }) => (claims.iss = d.pick('https://a.example.com', 'https://b.example.com', 'https://c.example.com')),
  (d, { header }) =>
    Object.assign(
      header,
      d.pick({ typ: 'JWT' }, { typ: 'aat+jwt' }, { alg: 'EdDSA' }, { alg: 'none' }, { crit: ['x'] }),
    ),
  (d, hop) => (hop.loose = true),
  (d, hop, { domain, format }) => {
    hop.holder = d.pick(`${domain.name}-issuer`, 'a-evaluator', 'b-evaluator', 'approver');
    hop.claims.cnf = format === 'aat' ? { jwk: keyOf(hop.holder).jwk } : { jkt: keyOf(hop.holder).print };
  },
  (d, hop, { domain }) => {
    hop.signer = d.pick(
      'stranger',
      'b-issuer',
      ...['evaluator', 'old', 'records'].map((name) => `${domain.name}-${name}`),
    );
    if (d.chance(0.7)) hop.header.kid = hop.signer;
  },
];

const copyHop = ({ header, claims, ...rest }) => ({
  ...rest,
  header: { ...header },
  claims: JSON.parse(JSON.stringify(claims)),
  token: undefined,
  proofs: undefined,
});

/** Signs and links the hops that have no token yet. */
export function seal(chain) {
  chain.hops.forEach((hop, i) => {
    const claims = { par_hash: i > 0 ? inputHash(chain.hops[i - 1].token) : undefined, ...hop.claims };
    hop.proofs ??= {};
    hop.token ??= jws(hop.header, claims, keyOf(hop.signer), hop.loose ? JSON.stringify : undefined);
  });
  return chain;
}

/** The chain with one hop changed, and it and those below it signed again. */
export function changed(chain, at, change) {
  const hops = chain.hops.map((hop, i) => (i < at ? hop : copyHop(hop)));
  change(hops[at]);
  return seal({ ...chain, hops });
}

export function flawed(d, chain) {
  const at = Math.max(d.below(chain.hops.length), d.below(chain.hops.length));
  return changed(chain, at, (hop) => d.pick(...FLAWS)(d, hop, chain));
}

/** A sound chain. Given another, it shares a prefix with that one. */
export function newChain(d, domain, format, sibling) {
  const chain = { domain, format, hops: sibling?.hops.slice(0, 1 + d.below(sibling.hops.length)) ?? [] };
  const length = format === 'oauth' ? 1 : Math.max(chain.hops.length + 1, d.pick(1, 2, 2, 3, 3, 4));
  while (chain.hops.length < length) {
    const depth = chain.hops.length;
    const usual = depth === length - 1 ? 'payer' : AGENTS[Math.min(depth, 1)];
    chain.hops.push(newHop(d, chain, chain.hops.at(-1), d.chance(0.9) ? usual : d.pick(...AGENTS)));
  }
  return seal(chain);
}

/** The path for a call, with the id of its proof. With `flaw`, something about the proof is wrong or at its limit. */
export function present(d, { format, hops }, call, now, flaw = false) {
  const { token, claims: leaf, holder, proofs } = hops.at(-1);
  const path = { format, tokens: hops.map((hop) => hop.token) };
  if (!leaf.cnf) return { path };
  // A sound proof serves for a while, which saves signing. Nothing here remembers one as spent.
  const second = Math.floor(now / SECOND);
  const proof = { key: keyOf(holder), jti: `proof-${leaf.jti}`, iat: flaw ? second : Math.round(second / 50) * 50 };
  const own =
    format === 'aat'
      ? {
          typ: 'aat-pop+jwt',
          aat_id: leaf.jti,
          aat_hash: inputHash(token),
          aat_tool: call.capability,
          hta: call.arguments,
          aat_aud: call.recipient,
        }
      : { typ: 'dpop+jwt', htm: REQUEST.method, htu: REQUEST.url, ath: sha256(token) };
  Object.assign(proof, own);
  if (flaw) {
    const edge = () => ({ iat: proof.iat + d.pick(-1, 1) * (format === 'aat' ? 30 : 60) + d.pick(-1, 0, 0, 1) });
    const wrong =
      format === 'aat'
        ? [
            { aat_id: 'other' },
            { aat_hash: sha256(token) },
            { aat_tool: 'crm.write' },
            { hta: { ...call.arguments, amount: 1 } },
            { aat_aud: OTHER_RECIPIENT },
            { aat_aud: undefined },
            { aat_aud: undefined },
          ]
        : [
            { htm: 'GET' },
            { htu: `${RECIPIENT}/other` },
            { htu: `${REQUEST.url}?page=2` },
            { ath: inputHash(token) },
            { ath: undefined },
          ];
    Object.assign(
      proof,
      d.chance(0.4) ? edge() : d.pick(...wrong, { key: keyOf('stranger') }, { typ: 'JWT' }, { jti: undefined }),
    );
    if (d.chance(0.05)) return { path };
  }
  const { key, typ, ...claims } = proof;
  const sign = () => jws({ typ, jwk: format === 'aat' ? undefined : key.jwk }, claims, key, JSON.stringify);
  path.proof = flaw ? sign() : (proofs[JSON.stringify(claims)] ??= sign());
  return { path, spent: { holder: key.print, id: proof.jti ?? 'none' } };
}
