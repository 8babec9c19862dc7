// One record of each type, and a naive reading of any record.
import { sha256 } from './keys.js';
import { isMap, microseconds, strictJson } from './naive.js';

export const EVALUATOR_TYPES = ['demotion', 'lapse', 'ceiling', 'revocation'];
const LEVELS = ['in-loop', 'on-loop', 'out-of-loop'];
const SYSTEM = 'system:demotion-evaluator';
const ts = '2027-03-01T12:00:00.000001Z';
const principal = { agentId: 'planner', skill: 'billing', user: 'alice', tier: 'B' };
const grant = (recordType, from, to, rest) => ({
  ...{ recordType, ts, principal, actionClass: 'pay', fromLevel: LEVELS[from], toLevel: LEVELS[to] },
  ...{ evidence: 'e', envelopeHash: 'h', proposedBy: 'maker', ratifiedBy: 'checker', ...rest },
});

export const RECORDS = [
  grant('bootstrap', -1, 1),
  grant('promotion', 1, 2, { predicate: 'passed', certifiedUntil: '2027-03-01T12:00:00.000002+00:00' }),
  grant('tightening', 2, 0),
  grant('reattestation', 1, 1),
  grant('demotion', 2, 1, { ratifiedBy: SYSTEM, triggeredBy: ['false_action'], demotionReason: 'failing' }),
  grant('lapse', 0, 0, { ratifiedBy: SYSTEM, demotionReason: 'pending-evidence', certifiedUntil: ts }),
  { recordType: 'restart', ts, principal, actionClass: 'pay', toLevel: 'in-loop' },
  { recordType: 'revocation', ts, tokenId: 'token' },
  { recordType: 'revocation', ts, holderKey: sha256('key', 'base64url') },
  { recordType: 'ceiling', ts, agentId: 'planner', level: 'none' },
  { recordType: 'lift', ts, user: 'alice', ceiling: sha256('ceiling', 'hex') },
];
export const EXTRAS = Object.assign({ reason: 'why', attestation: 'solo-local' }, ...RECORDS);

const text = (value) => typeof value === 'string';
const name = (value) => text(value) && value !== '';
const among = (list) => (value) => list.includes(value);
const matching = (pattern) => (value) => text(value) && pattern.test(value);
const optional = (test) => (value) => value === undefined || test(value);
const nullish = (test) => (value) => value == null || test(value);
const utc = (value) => matching(/^.{19}(\..{1,6})?(Z|\+00:00)$/)(value) && !text(microseconds(value));
const shape = (tests) => (value) =>
  isMap(value) &&
  Object.keys(value).every((member) => Object.hasOwn(tests, member)) &&
  Object.keys(tests).every((member) => tests[member](value[member]));

const FILED = { recordType: text, ts: utc, reason: optional(text) };
const TARGET = { ...FILED, agentId: optional(name), user: optional(name) };
const GRANT = {
  principal: shape({ agentId: name, skill: name, user: name, tier: name }),
  actionClass: name,
  toLevel: among(LEVELS),
};
const OURS = new Map([
  ['restart', shape({ ...FILED, ...GRANT })],
  ['revocation', shape({ ...FILED, tokenId: optional(name), holderKey: optional(matching(/^[A-Za-z0-9_-]{43}$/)) })],
  ['ceiling', shape({ ...TARGET, actionClass: optional(name), level: among(['none', 'in-loop', 'on-loop']) })],
  ['lift', shape({ ...TARGET, ceiling: matching(/^[0-9a-f]{64}$/) })],
]);
const GAL = shape({
  ...{ ...GRANT, ts: utc, evidence: text, envelopeHash: text, proposedBy: text, ratifiedBy: text },
  recordType: optional(among(['bootstrap', 'promotion', 'tightening', 'reattestation', 'demotion', 'lapse'])),
  fromLevel: nullish(among(LEVELS)),
  predicate: nullish(text),
  attestation: nullish(among(['solo-local'])),
  triggeredBy: optional((value) => Array.isArray(value) && value.every(text)),
  demotionReason: nullish(among(['failing', 'pending-evidence'])),
  certifiedUntil: nullish(utc),
});

function obeys(type, record, ts, term) {
  const [from, to] = [LEVELS.indexOf(record.fromLevel), LEVELS.indexOf(record.toLevel)];
  const { predicate, triggeredBy = [], demotionReason, ratifiedBy } = record;
  const [quiet, endless] = [triggeredBy.length === 0, term === undefined];
  const bare = predicate == null && quiet && !demotionReason && endless;
  const lowers = predicate == null && to <= from && to < 2 && ratifiedBy === SYSTEM;
  const isRatified = predicate && record.proposedBy !== ratifiedBy;
  return {
    bootstrap: bare && from < 0,
    tightening: bare && from >= 0 && to === 0,
    reattestation: bare && from === to,
    promotion: isRatified && quiet && !demotionReason && to === from + 1 && (endless || term > ts),
    demotion: lowers && !quiet && demotionReason && endless,
    lapse: lowers && quiet && demotionReason === 'pending-evidence' && (endless || term <= ts),
    restart: true,
  }[type];
}

/** As a double holds it: whole seconds first, then the fraction. */
function instant(written) {
  const whole = microseconds(`${written.slice(0, 19)}Z`);
  return Number(whole) + Number(microseconds(written) - whole);
}

/** What a record says, or why it is refused. */
export function readRecord(source) {
  if (Buffer.from(source).length > 65_536) return 'record size';
  const { value: record, flaw } = strictJson(source);
  if (flaw) return 'record JSON';
  if (!(OURS.get(record?.recordType) ?? GAL)(record)) return 'record shape';
  const { recordType: type = 'promotion', tokenId, holderKey, agentId, user, actionClass, principal: who } = record;
  const ts = instant(record.ts);
  if (type === 'revocation') {
    if ((tokenId && holderKey) || !(tokenId || holderKey)) return 'record rules';
    return { type, ts, subject: tokenId ? ['token', tokenId] : ['key', holderKey] };
  }
  if (type === 'ceiling' || type === 'lift') {
    if (!agentId && !user) return 'record rules';
    const rest =
      type === 'lift' ? { ceiling: record.ceiling } : { id: sha256(source, 'hex'), actionClass, level: record.level };
    return { type, ts, subject: ['ceiling', agentId ?? null, user ?? null], ...rest };
  }
  const term = record.certifiedUntil ? instant(record.certifiedUntil) : undefined;
  if (!obeys(type, record, ts, term)) return 'record rules';
  const subject = ['grant', who.agentId, who.skill, who.user, who.tier, actionClass];
  return { type, ts, subject, from: record.fromLevel ?? null, to: record.toLevel, term };
}
