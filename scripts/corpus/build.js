// The parts of a case. Unless told otherwise, each builder makes the part that lets alice's agent pay 50.
import { b64, canonical, key, seeded, sha256 } from './keys.js';

export const ISSUER = 'https://issuer.conformance.invalid';
export const PARTNER = 'https://partner.conformance.invalid';
export const RECIPIENT = 'https://tools.conformance.invalid';
export const ELSEWHERE = 'https://elsewhere.conformance.invalid';
export const REQUEST = { method: 'POST', url: `${RECIPIENT}/mcp` };
export const [PAY, READ] = ['payments.transfer', 'crm.read'];
export const CHAINS = ['agent-delegation', 'aat'];
export const FORMATS = [...CHAINS, 'oauth'];
export const AGENTS = ['planner', 'buyer', 'payer'];
export const NOW = Date.parse('2030-06-01T12:00:00Z') / 1000;
export const [HOUR, DAY] = [3600, 86_400];
/** For each attribute of a principal, a value that is not the usual one. */
export const OTHER = { agentId: 'courier', skill: 'travel', user: 'bob', tier: 'A' };

export const at = (seconds) => new Date((NOW + seconds) * 1000).toISOString().replace('.000', '');
export const who = (more) => ({ agentId: 'planner', skill: 'billing', user: 'alice', tier: 'B', ...more });
export const call = (more) => ({
  capability: PAY,
  arguments: { amount: 50, to: 'acme' },
  recipient: RECIPIENT,
  ...more,
});
const digest = (text) => sha256(text, 'base64url');
const idOf = (content) => seeded(canonical(content), 12).toString('hex');
export const unsigned = (token) => token.slice(0, token.lastIndexOf('.'));

export function jws(signer, header, claims, rewrite = (text) => text) {
  const input = `${b64(canonical({ alg: signer.alg, ...header }))}.${b64(rewrite(canonical(claims)))}`;
  return `${input}.${b64(signer.sign(Buffer.from(input)))}`;
}

export const delegation = (constraints, scopes = [PAY]) => ({ type: 'agent_delegation', scopes, constraints });
export const tools = (map) => ({ type: 'attenuating_agent_token', tools: map });
export const OPEN = { '*': { constraint_type: 'wildcard' } };

/** The format's own entry, for an amount of up to `max`. */
export function entry(format, max = 100, capabilities = [PAY]) {
  if (format !== 'aat') return delegation([{ key: 'amount', max }], capabilities);
  const limit = { amount: { constraint_type: 'range', max }, ...OPEN };
  return tools(Object.fromEntries(capabilities.map((name) => [name, limit])));
}

const depthOf = (format) => (format === 'oauth' ? 1 : 3);
export const positions = (format) => ['root', 'middle', 'leaf'].slice(0, depthOf(format));
/** The hops of the format's usual path, each with these changes. */
export const everyHop = (format, change = {}) => positions(format).map(() => change);
/** The same, with changes to the hop at one position alone. */
export const oneHop = (format, position, change) => positions(format).map((name) => (name === position ? change : {}));
export const lastHop = (format, change) => oneHop(format, positions(format).at(-1), change);
export const actor = (format, more) => who({ agentId: AGENTS[depthOf(format) - 1], ...more });
/** A key that nobody trusts, under the `kid` of the issuer's. */
export const FORGER = { ...key('stranger'), kid: 'issuer' };

/**
 * A hop may set `claims`, `header`, `entries`, `holder`, `signer` and `rewrite`. `proof` may set `claims`, `header`,
 * `signer`, the `call` that it covers and the time `at` which it is made; `null` leaves it out.
 */
export function path(format, hops = everyHop(format), proof = {}) {
  const tokens = [];
  let holder, jti;
  for (const [depth, hop] of hops.entries()) {
    const parent = format === 'aat' ? holder : undefined;
    holder = hop.holder ?? key(AGENTS[depth]);
    const claims = {
      iss: parent ? `urn:ietf:params:oauth:jwk-thumbprint:sha-256:${parent.thumbprint}` : ISSUER,
      aud: RECIPIENT,
      client_id: AGENTS[depth],
      skill: 'billing',
      sub: 'alice',
      tier: 'B',
      iat: NOW - 2 * HOUR,
      exp: NOW + 2 * HOUR,
      cnf: format === 'aat' ? { jwk: holder.bare } : { jkt: holder.thumbprint },
      authorization_details: hop.entries ?? [entry(format)],
      ...(format !== 'oauth' && { del_depth: depth, del_max_depth: 4 }),
      ...(depth > 0 && { par_hash: digest(unsigned(tokens.at(-1))) }),
      ...hop.claims,
    };
    jti = claims.jti ?? idOf(claims);
    const signer = hop.signer ?? parent ?? key('issuer');
    const header = { typ: format === 'aat' ? 'aat+jwt' : 'at+jwt', ...(!parent && { kid: signer.kid }), ...hop.header };
    tokens.push(jws(signer, header, { ...claims, jti }, hop.rewrite));
  }
  if (proof === null) return { format, tokens };

  const { signer = holder, call: covered = call() } = proof;
  const leaf = tokens.at(-1);
  const header = format === 'aat' ? { typ: 'aat-pop+jwt' } : { typ: 'dpop+jwt', jwk: signer.bare };
  const claims = {
    iat: NOW + (proof.at ?? 0),
    ...(format === 'aat'
      ? { aat_id: jti, aat_hash: digest(unsigned(leaf)), aat_tool: covered.capability, hta: covered.arguments }
      : { htm: REQUEST.method, htu: REQUEST.url, ath: digest(leaf) }),
    ...proof.claims,
  };
  return { format, tokens, proof: jws(signer, { ...header, ...proof.header }, { jti: idOf(claims), ...claims }) };
}

const LOWERING = ['demotion', 'lapse', 'ceiling', 'revocation'];
export const roleFor = (type) => (LOWERING.includes(type) ? 'evaluator' : 'issuer');
export const otherRole = (type) => (LOWERING.includes(type) ? 'issuer' : 'evaluator');

export function signed(members, signer = key(roleFor(members.recordType)), domain = ISSUER) {
  const text = canonical(members);
  const { recordType, actionClass, ts } = members;
  const statement = canonical({
    _type: 'https://in-toto.io/Statement/v1',
    subject: [{ name: 'record', digest: { sha256: sha256(text, 'hex') } }],
    predicateType: 'https://safe-agents.dev/promotion-record/v1',
    predicate: { record: { recordType, actionClass, ts }, signer: { key_id: signer.kid } },
  });
  const payloadType = 'application/vnd.in-toto+json';
  const sig = signer.sign(Buffer.from(`DSSEv1 ${payloadType.length} ${payloadType} ${statement.length} ${statement}`));
  const signatures = [{ keyid: signer.kid, sig: sig.toString('base64') }];
  return { domain, record: text, envelope: { payloadType, payload: btoa(statement), signatures } };
}

/** The members of a GAL record, but for its time. */
export function grantRecord(recordType, fromLevel, toLevel, more) {
  const ratifiedBy = 'system:demotion-evaluator';
  const own = {
    promotion: { predicate: 'review passed' },
    demotion: { ratifiedBy, triggeredBy: ['false_action'], demotionReason: 'failing' },
    lapse: { ratifiedBy, demotionReason: 'pending-evidence' },
  };
  const common = { evidence: 'review', proposedBy: 'maker', ratifiedBy: 'checker', envelopeHash: 'bounds-1' };
  return { recordType, principal: who(), actionClass: PAY, fromLevel, toLevel, ...common, ...own[recordType], ...more };
}

export function record(type, from, to, seconds, { signer, domain, ...more } = {}) {
  return signed(grantRecord(type, from, to, { ts: at(seconds), ...more }), signer, domain);
}
export const grant = (level = 'on-loop', more) => record('bootstrap', null, level, -30 * DAY, more);
/** A grant that is on-loop until `end`. */
export const term = (end, more) => [
  grant('in-loop', more),
  record('promotion', 'in-loop', 'on-loop', -20 * DAY, { certifiedUntil: at(end), ...more }),
];
export const incident = (recordType, members, seconds = -HOUR, signer) =>
  signed({ recordType, ts: at(seconds), ...members }, signer);

export const roleKey = (role, pair = key(role), identity = `${role}-team`) => ({ role, identity, jwk: pair.jwk });
export const ROLE_KEYS = [roleKey('issuer'), roleKey('evaluator')];

/** With `partner`, there is a second domain, with keys of its own. */
export function config({ domain, action, partner, ...more } = {}) {
  const confers = partner && { [PAY]: 'out-of-loop' };
  const keys = ['issuer', 'evaluator'].map((role) => roleKey(role, key(`partner-${role}`), `partner-${role}`));
  return {
    recipients: [RECIPIENT],
    clock: { source: 'the instant of the case', skewSeconds: 5 },
    domains: [
      { issuer: ISSUER, formats: FORMATS, keys: ROLE_KEYS, confers, ...domain },
      ...(partner ? [{ issuer: PARTNER, formats: FORMATS, keys, confers, ...partner }] : []),
    ],
    actions: { [PAY]: { material: 'all', ...action }, [READ]: { material: 'all' } },
    ...more,
  };
}

/** A whole case. Its domain lists only the formats that it uses, so that a verifier need know no others. */
export function caseOf(paths, { config: options, ...more } = {}) {
  const list = [paths].flat();
  const used = FORMATS.filter((format) => list.some((one) => one?.format === format));
  const formats = used.length > 0 ? used : ['oauth'];
  const partner = options?.partner && { formats, ...options.partner };
  const made = config({ ...options, partner, domain: { formats, ...options?.domain } });
  return { instant: at(0), config: made, ledger: [grant()], call: call(), paths: list, request: REQUEST, ...more };
}

/** A case for another call than the usual one, with a proof that covers it. */
export function calling(format, changes, hops, more) {
  const made = call(changes);
  return caseOf(path(format, hops, { call: made }), { call: made, ...more });
}
