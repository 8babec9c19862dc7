// Grant histories and incidents, dated on and beside the times at which tokens are issued and calls are made.
import { SECOND, sha256 } from '../bytes.js';
import { AGENTS, HOLDERS, ISSUE_TIMES, NOON } from './chains.js';
import { keyOf, ledgerEntry, timeText } from './signing.js';

export const LEVELS = ['in-loop', 'on-loop', 'out-of-loop'];
export const CLASSES = ['payments', 'crm.read'];
const EVALUATORS = ['demotion', 'lapse', 'ceiling', 'revocation'];
const TIMES = [NOON - 2500, NOON - 2000, NOON - 1500, ...ISSUE_TIMES, NOON, NOON + 2, NOON + 4, NOON + 40, NOON + 90];

export const someTime = (d, skew) => (d.pick(...TIMES) - d.pick(0, skew)) * SECOND + d.pick(-1, 0, 0, 1);
export const signerFor = (domain, { recordType }) =>
  keyOf(`${domain.name}-${EVALUATORS.includes(recordType) ? 'evaluator' : 'issuer'}`);

export function grantRecord(recordType, { principal, actionClass }, fromLevel, toLevel, at) {
  const common = { recordType, principal, actionClass, toLevel, ts: timeText(at) };
  if (recordType === 'restart') return common;
  const bySystem = { ratifiedBy: 'system:demotion-evaluator' };
  const own = {
    promotion: { predicate: 'a clean month' },
    demotion: { ...bySystem, triggeredBy: ['budget_breach'], demotionReason: 'failing' },
    lapse: { ...bySystem, demotionReason: 'pending-evidence' },
  };
  return {
    ...common,
    fromLevel,
    evidence: 'e',
    proposedBy: 'maker',
    ratifiedBy: 'checker',
    envelopeHash: 'sha256:0',
    ...own[recordType],
  };
}

function history(d, grant, skew) {
  const start = d.chance(0.8) ? [(NOON - 3000) * SECOND] : [];
  // Some histories are crowded into the skew, where a record that lowers overtakes the one before it.
  const next = d.chance(0.15) ? () => (NOON + d.below(5)) * SECOND : () => someTime(d, skew);
  const times = [...new Set([...start, ...d.times(d.pick(0, 1, 1, 2, 3, 5), next)])].sort((a, b) => a - b);
  let rank = -1;
  return times.map((at) => {
    const from = rank;
    const type =
      from < 0
        ? d.pick(...Array(at > NOON * SECOND ? 2 : 10).fill('bootstrap'), 'promotion', 'restart')
        : d.pick(...Array(from < 2 ? 6 : 0).fill('promotion'), 'demotion', 'lapse', 'tightening', 'reattestation');
    const lower = Math.min(from, d.pick(0, 1, 1));
    rank =
      { promotion: from + 1, tightening: 0, reattestation: from, demotion: lower, lapse: lower }[type] ??
      d.pick(0, 1, 1, 1, 2, 2);
    const record = grantRecord(type, grant, LEVELS[from] ?? null, LEVELS[rank], at);
    const term = someTime(d, skew);
    if (type === 'promotion' && d.chance(term > at ? 0.7 : 0.02)) record.certifiedUntil = timeText(term);
    return record;
  });
}

export function incident(d, chains, at) {
  const ts = timeText(at);
  if (d.chance(0.2)) return { recordType: 'revocation', ts, holderKey: keyOf(d.pick(...HOLDERS)).print };
  if (d.chance(0.3))
    return { recordType: 'revocation', ts, tokenId: d.pick(...d.pick(...chains).hops).claims.jti ?? 'none' };
  const [agentId, user] = [d.pick(...AGENTS, 'relay'), d.pick('alice', 'bob')];
  const who = d.pick({ agentId }, { agentId }, { user }, { agentId, user });
  return {
    recordType: 'ceiling',
    ts,
    ...who,
    level: d.pick('none', 'in-loop', 'on-loop'),
    actionClass: d.pick(undefined, undefined, ...CLASSES),
  };
}

/** Each gives what stands in the ledger in place of one sound record. */
const DAMAGE = [
  () => [],
  (d, record, sign) => [sign(record, 'a-issuer')],
  (d, record, sign) => [sign(record, 'a-evaluator')],
  (d, record, sign) => [sign(record, 'a-old')],
  (d, record, sign) => [sign(record, d.pick('b-issuer', 'a-second', 'a-records', 'stranger'))],
  (d, record, sign) => [{ ...sign(record), record: `${sign(record).record} ` }],
  (d, record, sign) => [{ ...sign(record), record: '{"recordType":' }],
  (d, record, sign) => [
    sign(record.principal ? { ...record, [d.pick('fromLevel', 'toLevel')]: d.pick(...LEVELS) } : record),
  ],
  (d, record, sign) => [sign(record.principal ? { ...record, ratifiedBy: 'maker' } : record)],
  (d, record, sign) => [sign(record), ...(record.principal ? [sign(record)] : [])],
];

export function newLedger(d, domain, chains, skew) {
  const records = [];
  for (const actionClass of CLASSES)
    for (const agentId of AGENTS) {
      if (!d.chance(domain.baseline ? 0.45 : agentId === 'worker' ? 0.4 : 0.93)) continue;
      const principal = {
        agentId,
        skill: 'billing',
        user: 'alice',
        tier: 'B',
        ...(d.chance(0.04) && d.pick({ user: 'bob' }, { tier: 'A' }, { skill: 'support' })),
      };
      records.push(...history(d, { principal, actionClass }, skew));
    }
  const sign = (record, kid) => ledgerEntry(domain.issuer, record, kid ? keyOf(kid) : signerFor(domain, record));
  for (const record of d.times(d.pick(0, 0, 1, 1, 2), () => incident(d, chains, someTime(d, skew)))) {
    records.push(record);
    const ts = timeText(someTime(d, skew));
    if (record.recordType !== 'ceiling' || ts <= record.ts || d.chance(0.3)) continue;
    records.push({
      recordType: 'lift',
      ts,
      ceiling: sha256(sign(record).record, 'hex'),
      agentId: record.agentId,
      user: record.user,
    });
  }
  const damaged = d.chance(0.3) ? d.below(records.length) : -1;
  const entries = records.flatMap((record, i) => {
    const made = i === damaged ? d.pick(...DAMAGE)(d, record, sign) : [sign(record)];
    if (!record.principal || d.chance(0.7)) return made;
    const { agentId, skill, user, tier } = record.principal;
    return made.map((entry) => ({
      ...entry,
      subject: JSON.stringify(['grant', agentId, skill, user, tier, record.actionClass]),
    }));
  });
  return { records, entries };
}
