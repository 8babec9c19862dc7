// A naive model of `evaluate`, written from the draft and the manual. It shares no code with the product.
// Read this file, then formats.js, constraints.js and grants.js.
//
// It leaves out: JSON spelling (repeated keys, lone surrogates, numbers that a double changes); the limits on bytes,
// nesting and comparisons; plug-ins; key files, discovery and SPIFFE; the finer points of DSSE and of URLs; faults in
// the shape of a case or its configuration, other than those of keys; and reasons. Approvals have their own model.
import {
  algorithmOf,
  distinct,
  exact,
  follow,
  isName,
  micros,
  own,
  readJws,
  SECOND,
  statusAt,
  steps,
  thumbprint,
  thumbprintUri,
} from './bytes.js';
import { hasCaseTwin, meets, placeOf } from './constraints.js';
import { FORMATS, signed } from './formats.js';
import { LEVELS, pathLevel, readLedger, samePrincipal } from './grants.js';
import { BROKEN, must, need, UNAVAILABLE } from './verdict.js';

const CLAIMS = { agentId: 'client_id', skill: 'skill', user: 'sub', tier: 'tier' };
const LIMITS = {
  paths: 16,
  tokens: 16,
  dpopWindowSeconds: 60,
  aatWindowSeconds: 30,
  aatLifetimeSeconds: 7776000,
  aatMaxDepth: 64,
};

export function evaluate({ instant, config, ledger = [], call, paths, request, inputs = {} }) {
  const now = micros(instant);
  const known = (entry) => config.domains.some((domain) => domain.issuer === entry.domain);
  if (Number.isNaN(now) || !isUsable(config) || !ledger.every(known)) return { decision: 'error' };

  const limits = { ...LIMITS, ...config.limits };
  const action = own(config.actions, call.capability);
  if (
    !action ||
    !config.recipients.includes(call.recipient) ||
    paths.length > limits.paths ||
    isAmbiguous(call, action)
  )
    return { decision: 'refuse', paths: paths.map(() => ({ valid: false })) };

  // Fail closed per path: each is judged alone, and one is enough.
  const given = { now, skew: config.clock.skewSeconds * SECOND, config, limits, ledger, call, action, request, inputs };
  const verdicts = paths.map((path) => {
    try {
      return { valid: true, ...judge(path, given) };
    } catch (stop) {
      if (stop !== BROKEN && stop !== UNAVAILABLE) throw stop;
      return { valid: false, unavailable: stop === UNAVAILABLE };
    }
  });
  const valid = verdicts.filter((verdict) => verdict.valid);
  if (valid.length === 0)
    return { decision: verdicts.some((v) => v.unavailable) ? 'unavailable' : 'refuse', paths: verdicts };

  const [{ domain, principal }] = valid;
  if (!valid.every((v) => v.domain === domain && samePrincipal(v.principal, principal)))
    return { decision: 'refuse', paths: verdicts };

  const level = LEVELS.findLast((level) => valid.some((verdict) => verdict.level === level));
  const alone = level !== 'in-loop' && meets(action.unattended ?? [], call.arguments, action);
  return { decision: alone ? 'allow' : 'hold', level, domain, principal, paths: verdicts };
}

/** Role-separated keys: no key and no identity has both roles, and no key signs records for two domains. */
function isUsable({ clock, domains }) {
  const keys = domains.flatMap(({ issuer, keys }) =>
    keys.map((key) => ({ issuer, key, print: key.jwk && thumbprint(key.jwk) })),
  );
  const signsRecords = ({ key }) => key.signs?.includes('records') ?? true;
  const clash = (a, b) => {
    const sameKey = a.print && a.print === b.print;
    if (a.key.role !== b.key.role) return sameKey || a.key.identity === b.key.identity;
    return sameKey && a.issuer !== b.issuer && signsRecords(a) && signsRecords(b);
  };
  return (
    isName(clock?.source) &&
    clock.skewSeconds >= 0 &&
    keys.every((a) => (a.key.jwksUrl || algorithmOf(a.key.jwk)) && !keys.some((b) => clash(a, b))) &&
    domains.every(({ keys }) => distinct(keys.filter((key) => key.jwk).map(({ jwk }) => jwk.kid ?? thumbprint(jwk)))) &&
    domains.every(({ confers, principal }) => (confers || domains.length === 1) && !principal?.user?.value)
  );
}

/** Some tools ignore case, and would read `Amount` where `amount` was checked. */
function isAmbiguous(call, action) {
  const keysOf = (condition) => condition.key ?? condition.anyOf.flat().flatMap(keysOf);
  const named = [
    ...(action.unattended ?? []).flatMap(keysOf),
    ...(Array.isArray(action.material) ? action.material : []),
  ];
  return named.some((key) => hasCaseTwin(call.arguments, placeOf(key, action)));
}

function judge(path, given) {
  const { config, call, inputs, limits } = given;

  // What follows from the tokens and the call.
  must(Array.isArray(path?.tokens) && path.tokens.length >= 1 && path.tokens.length <= limits.tokens);
  must(Object.keys(path).every((name) => ['format', 'tokens', 'proof'].includes(name)));
  const tokens = path.tokens.map(readJws);
  must(tokens.every(Boolean));
  must(tokens.every(({ claims }) => !('status' in claims) || claims.status?.status_list?.idx >= 0));
  const domain = config.domains.find(({ issuer }) => issuer === tokens[0].claims.iss);
  must(domain?.formats.includes(path.format));
  const context = { domain, ...given };
  const { hops, proofId, ways } = FORMATS[path.format](tokens, path.proof, context);
  hops.forEach((hop, i) => {
    checkTime(hop.claims, hops[i - 1]?.claims, given);
    hop.principal = principalOf(hop, hops[i - 1]?.principal, domain);
  });
  const leaf = hops.at(-1);
  must(
    (!call.principal || samePrincipal(call.principal, leaf.principal)) &&
      (!call.domain || call.domain === domain.issuer),
  );
  const configured = [...config.domains.flatMap(({ keys }) => keys), ...(config.approvers ?? [])];
  must(!configured.some(({ jwk }) => jwk && hops.some((hop) => hop.holder === thumbprint(jwk))));

  // What had to be fetched. It is settled before any state is looked at, or the answer would betray that state.
  const references = hops.filter((hop) => 'status' in hop.claims).map((hop) => hop.claims.status?.status_list);
  const sources = references.map((reference) => domain.statusLists?.find(({ uri }) => uri === reference?.uri));
  must(sources.every(Boolean) && references.every(({ idx }) => Number.isInteger(idx)));
  const lists = sources.map((source) => need(statusList(source, context)));
  const totalOf = ({ token, key, type }) =>
    inputs.totals?.find((t) => t.domain === domain.issuer && t.token === token && t.key === key && t.type === type);
  ways.flat().forEach((budget) => need(totalOf(budget)));
  const ledger = readLedger(context);

  // The state.
  must(lists.every((list, i) => statusAt(list, references[i].idx) === 0));
  must(ways.some((way) => way.every((budget) => exact(totalOf(budget).spent) + budget.amount <= budget.bound)));
  must(!inputs.spentProofs?.some(({ holder, id }) => holder === leaf.holder && id === proofId));
  return { level: pathLevel(hops, ledger, context), domain: domain.issuer, principal: leaf.principal };
}

/** Authority ends at its end. Skew excuses only a signer whose clock runs ahead. */
function checkTime({ iat, nbf, exp }, parent, { now, skew }) {
  must(typeof exp === 'number' && now < exp * SECOND && (!parent || exp <= parent.exp));
  must(iat === undefined || iat * SECOND <= now + skew);
  must(nbf === undefined || nbf * SECOND <= now + (nbf <= iat ? skew : 0));
}

/** The whole tuple, for one user all the way down. A holder inherits what it leaves out, and keeps its tier. */
function principalOf({ claims, holder, holderSigned }, parent, domain) {
  const principal = {};
  for (const [name, claim] of Object.entries(CLAIMS)) {
    const source = domain.principal?.[name] ?? { claim };
    principal[name] = source.value ?? follow(claims, steps(source.claim));
    if (holderSigned && principal[name] === undefined)
      principal[name] = name === 'agentId' ? thumbprintUri(holder) : parent[name];
  }
  must(Object.values(principal).every(isName) && principal.user !== principal.agentId);
  must(!parent || (principal.user === parent.user && (!holderSigned || principal.tier === parent.tier)));
  return principal;
}

/** The copy that was issued last, if it is fresh. An older one never stands in for it. */
function statusList({ uri, maxAgeSeconds = 300, issuer, keys }, { domain, inputs, now, skew }) {
  const signers =
    keys ??
    domain.keys.filter((key) => key.role === 'evaluator' && (key.state ?? 'active') === 'active').map((key) => key.jwk);
  const usable = (inputs.statusLists ?? []).flatMap((copy) => {
    const [list, asOf] = [readJws(copy.token), micros(copy.asOf)];
    if (copy.uri !== uri || list?.header.typ !== 'statuslist+jwt' || !signed(list, signers)) return [];
    const { sub, iss, iat, exp = iat + maxAgeSeconds, ttl = Infinity } = list.claims;
    const ours = sub === uri && (iss === undefined || iss === (issuer ?? domain.issuer));
    const until = Math.min(asOf + Math.min(ttl, maxAgeSeconds) * SECOND, exp * SECOND);
    return ours && asOf <= now + skew && iat * SECOND <= asOf + skew ? [{ until, ...list.claims }] : [];
  });
  const [latest] = usable.sort((a, b) => b.iat - a.iat || b.until - a.until);
  return now < latest?.until && latest.status_list;
}
