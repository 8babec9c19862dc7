// The model's ledger: which records count, what they leave of a grant at the instant, and so a path's level.
import { hasOnly, isName, micros, own, parse, readEntry, thumbprint } from './bytes.js';
import { must, need } from './verdict.js';

export const LEVELS = ['in-loop', 'on-loop', 'out-of-loop'];
const rank = (level) => LEVELS.indexOf(level);
const lowers = (r) => rank(r.toLevel) <= Math.min(rank(r.fromLevel), 1) && r.ratifiedBy === 'system:demotion-evaluator';
export const samePrincipal = (a, b) => ['agentId', 'skill', 'user', 'tier'].every((name) => a[name] === b[name]);
const sameGrant = (a, b) => a.principal && a.actionClass === b.actionClass && samePrincipal(a.principal, b.principal);

/** Role-separated keys: a record's type selects the role that may sign it, and the way that it may move a level. */
const RECORDS = {
  bootstrap: ['issuer', (r) => r.fromLevel === null],
  restart: ['issuer', (r) => hasOnly(r, ['recordType', 'principal', 'actionClass', 'toLevel', 'ts', 'reason'])],
  promotion: [
    'issuer',
    (r) =>
      rank(r.toLevel) === rank(r.fromLevel) + 1 &&
      isName(r.predicate) &&
      r.proposedBy !== r.ratifiedBy &&
      !(micros(r.certifiedUntil) <= micros(r.ts)),
  ],
  tightening: ['issuer', (r) => r.fromLevel !== null && r.toLevel === 'in-loop'],
  reattestation: ['issuer', (r) => r.toLevel === r.fromLevel],
  lift: ['issuer', (r) => isName(r.ceiling)],
  demotion: ['evaluator', (r) => lowers(r) && r.triggeredBy?.length > 0 && isName(r.demotionReason)],
  lapse: ['evaluator', (r) => lowers(r) && r.demotionReason === 'pending-evidence'],
  ceiling: ['evaluator', (r) => isName(r.agentId ?? r.user) && ['none', 'in-loop', 'on-loop'].includes(r.level)],
  revocation: ['evaluator', (r) => isName(r.tokenId) !== isName(r.holderKey)],
};

/** A domain's records, oldest first. One that fails, and belongs to no one grant, leaves the domain unavailable. */
export function readLedger({ ledger, domain }) {
  const records = ledger
    .filter((entry) => entry.domain === domain.issuer)
    .map((entry) => {
      const { record, digest, kid, signedBy, signedAs } = readEntry(entry);
      const [role, hasShape] = own(RECORDS, record?.recordType) ?? [];
      const key = domain.keys.find(({ jwk }) => jwk && (jwk.kid ?? thumbprint(jwk)) === kid);
      const mayUse = key && key.role === role && key.state !== 'withdrawn' && (key.signs?.includes('records') ?? true);
      const at = micros(record?.ts) || 0;
      const sound = Boolean(mayUse && signedBy(key.jwk) && hasShape(record) && at);
      const [, agentId, skill, user, tier, actionClass] = entry.subject ? parse(entry.subject) : [];
      const about = entry.subject ? { principal: { agentId, skill, user, tier }, actionClass } : record;
      return {
        record,
        type: record?.recordType,
        at,
        digest,
        sound,
        about,
        signedAs: entry.subject ? undefined : signedAs,
      };
    });
  for (const { about, signedAs } of records.filter(({ sound }) => !sound)) {
    need(about?.principal);
    // Edited text may lie about its grant, and so move a lowering off the true one.
    if (!signedAs || ['bootstrap', 'promotion'].includes(signedAs.recordType)) continue;
    need(
      signedAs.actionClass === about.actionClass &&
        records.some((other) => other.sound && sameGrant(other.about, about)),
    );
  }
  return records.sort((a, b) => a.at - b.at);
}

/** One grant at the instant: its level by the records in force, what caps it, and when it was demoted or lapsed. */
function standing(principal, actionClass, records, { now, skew }) {
  const history = records.filter(({ about }) => sameGrant(about, { principal, actionClass }));
  // Quarantine: each record is sound, is later than the one before, and starts where that one ended.
  must(
    history.every(
      ({ sound, record, at }, i) =>
        sound && (record.fromLevel ?? null) === (history[i - 1]?.record.toLevel ?? null) && at !== history[i - 1]?.at,
    ),
  );

  // It is a restart that ends a quarantine, and not before its time.
  must(!history.some(({ type, at }) => type === 'restart' && at > now));

  let level,
    term = Infinity;
  const [caps, ends] = [[], []];
  for (const { record, type, at } of history) {
    if (at <= now + skew) {
      if (type === 'demotion') ends.push(at);
      // The first lapse after a term's end only writes that end down.
      if (type === 'lapse') ends.push(term <= at && !ends.includes(term) ? term : at);
      if (at > now && ['demotion', 'lapse', 'tightening'].includes(type)) caps.push(record.toLevel);
    }
    if (at > now) continue;
    level = record.toLevel;
    if (type === 'restart') ends.push(at);
    if (type !== 'promotion') continue;
    if (term <= at) ends.push(term);
    term = record.certifiedUntil ? micros(record.certifiedUntil) : Infinity;
  }
  return term <= now ? { level: 'in-loop', caps, ends: [...ends, term] } : { level, caps, ends };
}

/** The lowest of the root's grant, each later hop's, each ceiling and the trust map. */
export function pathLevel(hops, records, context) {
  const { domain, action, call, now, skew } = context;
  const actionClass = action.class ?? call.capability;
  const inForce = (wanted, by) => records.filter(({ type, at }) => type === wanted && at <= by);
  const ceilings = inForce('ceiling', now + skew).filter(
    ({ digest }) => !inForce('lift', now).some(({ record }) => record.ceiling === digest),
  );

  const levels = [domain.confers ? own(domain.confers, actionClass) : 'out-of-loop'];
  hops.forEach(({ principal, claims, holder, actors = [] }, i) => {
    must(
      !inForce('revocation', now + skew).some(({ record }) =>
        record.tokenId ? record.tokenId === claims.jti : record.holderKey === holder,
      ),
    );
    const { level, caps, ends } = standing(principal, actionClass, records, context);
    levels.push(level ?? (i === 0 ? own(domain.baseline, actionClass) : 'out-of-loop'), ...caps);
    for (const { record, at } of ceilings) {
      const { agentId = principal.agentId, user = principal.user, actionClass: about = actionClass } = record;
      if (![principal.agentId, ...actors].includes(agentId) || user !== principal.user || about !== actionClass)
        continue;
      levels.push(record.level);
      ends.push(at);
    }
    // Derived grants die with a demotion or lapse.
    must(i === hops.length - 1 || ends.every((end) => hops[i + 1].issued > end + skew));
  });
  must(levels.every((level) => LEVELS.includes(level)));
  return LEVELS.find((level) => levels.includes(level));
}
