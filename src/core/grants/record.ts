// The shapes of ledger records: GAL's six types, our three for incidents, and our `restart`.
import * as z from 'zod';
import { sha256 } from '../../crypto/hash.js';
import { isObject } from '../../encoding/json.js';
import { JsonError, jsonText } from '../../encoding/json-parser.js';
import { visible } from '../../encoding/text.js';
import { fail } from '../fault.js';
import { type Level, LEVELS, rankOf } from './level.js';
import { type Instant, parseInstant } from '../../encoding/time.js';
import { ceilingSubject, grantSubject, revocationSubject } from './subjects.js';

export const GRANT_TYPES = ['bootstrap', 'promotion', 'tightening', 'reattestation', 'demotion', 'lapse'] as const;
const INCIDENT_TYPES = ['revocation', 'ceiling', 'lift'] as const;
export type RecordType = (typeof GRANT_TYPES)[number] | (typeof INCIDENT_TYPES)[number] | 'restart';

/** GAL's fixed name for the evaluator, as ratifier. */
export const EVALUATOR = 'system:demotion-evaluator';
const RECORD_BYTES = 64 * 1024;

interface Filed {
  readonly subject: string;
  readonly ts: Instant;
}

export interface GrantRecord extends Filed {
  readonly type: (typeof GRANT_TYPES)[number] | 'restart';
  readonly from: Level | null;
  readonly to: Level;
  readonly term: Instant | undefined;
}

export interface Ceiling extends Filed {
  readonly type: 'ceiling';
  /** The SHA-256 of its text, in hex, by which a lift names it. */
  readonly id: string;
  readonly actionClass: string | undefined;
  readonly level: Level | 'none';
}

export type LedgerRecord =
  | GrantRecord
  | Ceiling
  | (Filed & { readonly type: 'lift'; readonly ceiling: string })
  | (Filed & { readonly type: 'revocation' });

const name = z.string().min(1);
const utc = z.string().transform((text, context) => {
  const instant = /:\d\d(?:\.\d{1,6})?(?:Z|\+00:00)$/.test(text) ? parseInstant(text) : undefined;
  if (instant === undefined) context.addIssue('not a UTC time, to the microsecond at most');
  return instant as Instant;
});

const coordinate = z.object({
  principal: z.strictObject({ agentId: name, skill: name, user: name, tier: name }),
  actionClass: name,
});

const galRecord = z.strictObject({
  ...coordinate.shape,
  recordType: z.enum(GRANT_TYPES).default('promotion'),
  fromLevel: z.enum(LEVELS).nullish(),
  toLevel: z.enum(LEVELS),
  evidence: z.string(),
  predicate: z.string().nullish(),
  proposedBy: z.string(),
  ratifiedBy: z.string(),
  attestation: z.literal('solo-local').nullish(),
  envelopeHash: z.string(),
  triggeredBy: z.array(z.string()).default([]),
  demotionReason: z.enum(['failing', 'pending-evidence']).nullish(),
  certifiedUntil: utc.nullish(),
  ts: utc,
});

/** The way out of quarantine: a new first record, in place of a history that cannot be trusted. */
const restartRecord = z.strictObject({
  ...coordinate.shape,
  recordType: z.literal('restart'),
  toLevel: z.enum(LEVELS),
  reason: z.string().optional(),
  ts: utc,
});

const incident = { ts: utc, reason: z.string().optional() };
const target = { ...incident, agentId: name.optional(), user: name.optional() };
const incidentRecord = z.discriminatedUnion('recordType', [
  z.strictObject({
    ...incident,
    recordType: z.literal('revocation'),
    tokenId: name.optional(),
    holderKey: z
      .string()
      .regex(/^[\w-]{43}$/, 'not a JWK thumbprint')
      .optional(),
  }),
  z.strictObject({
    ...target,
    recordType: z.literal('ceiling'),
    actionClass: name.optional(),
    level: z.enum(['none', 'in-loop', 'on-loop']),
  }),
  z.strictObject({ ...target, recordType: z.literal('lift'), ceiling: z.string().regex(/^[0-9a-f]{64}$/) }),
]);

type GalRecord = z.output<typeof galRecord>;
type Direction = (from: Level | null, to: Level) => boolean;

const lowering: Direction = (from, to) => rankOf(to) <= rankOf(from) && to !== 'out-of-loop';

/** Where each type may take a grant. */
const DIRECTIONS: Record<GalRecord['recordType'], Direction> = {
  bootstrap: (from) => from === null,
  promotion: (from, to) => rankOf(to) === rankOf(from) + 1,
  tightening: (from, to) => from !== null && to === 'in-loop',
  reattestation: (from, to) => from === to,
  demotion: lowering,
  lapse: lowering,
};

function demand(holds: boolean, message: string): void {
  if (!holds) fail('record_invalid', message);
}

function shaped<T>(schema: z.ZodType<T>, json: unknown): T {
  const { data, error } = schema.safeParse(json);
  if (!error) return data;
  const { path, message } = error.issues[0] as z.core.$ZodIssue;
  return fail('record_invalid', visible(`${path.join('.') || 'the record'}: ${message}`).slice(0, 300));
}

function claimsIncident(json: unknown): boolean {
  return isObject(json) && INCIDENT_TYPES.some((type) => type === json.recordType);
}

/** Reads a record, and holds it to its type's direction: no record that an evaluator signs can raise a level. */
export function parseRecord(text: string): LedgerRecord {
  demand(Buffer.byteLength(text) <= RECORD_BYTES, `the record is larger than ${RECORD_BYTES} bytes`);
  const { parsed } = jsonText(text);
  if (parsed instanceof JsonError) fail('record_invalid', `the record cannot be read: ${parsed.message}`);
  return claimsIncident(parsed.value) ? parseIncident(parsed.value, text) : parseGrantRecord(parsed.value);
}

function parseGrantRecord(json: unknown): GrantRecord {
  if (isObject(json) && json.recordType === 'restart') {
    const { principal, actionClass, toLevel: to, ts } = shaped(restartRecord, json);
    return { type: 'restart', subject: grantSubject(principal, actionClass), ts, from: null, to, term: undefined };
  }
  const record = shaped(galRecord, json);
  const { recordType: type, toLevel: to, ts } = record;
  const from = record.fromLevel ?? null;
  const term = record.certifiedUntil ?? undefined;
  demand(DIRECTIONS[type](from, to), `a ${type} cannot go from ${from ?? 'no grant'} to ${to}`);
  checkGrounds(record);
  checkTerm(type, term, ts);
  return { type, subject: grantSubject(record.principal, record.actionClass), ts, from, to, term };
}

/** Each type says why it was made, and who ratified it, in members of its own. */
function checkGrounds(record: GalRecord): void {
  const { recordType: type, predicate, triggeredBy, demotionReason, proposedBy, ratifiedBy } = record;
  const promotes = type === 'promotion';
  const lowers = type === 'demotion' || type === 'lapse';
  const hasTriggers = triggeredBy.length > 0;
  demand(promotes ? !!predicate : predicate == null, 'a promotion, and only a promotion, has a predicate');
  demand(hasTriggers === (type === 'demotion'), 'a demotion, and only a demotion, has triggers');
  demand(!!demotionReason === lowers, 'a demotion or lapse, and nothing else, has a demotionReason');
  if (lowers) demand(ratifiedBy === EVALUATOR, `a ${type} is ratified by ${EVALUATOR}`);
  if (promotes) demand(proposedBy !== ratifiedBy, 'a promotion is ratified by someone other than its proposer');
  if (type === 'lapse') demand(demotionReason === 'pending-evidence', 'the reason for a lapse is pending-evidence');
}

function checkTerm(type: RecordType, term: Instant | undefined, ts: Instant): void {
  if (term === undefined) return;
  if (type === 'promotion') demand(term > ts, 'the term ends before the promotion is made');
  else if (type === 'lapse') demand(term <= ts, 'the lapse is dated before the end of its term');
  else fail('record_invalid', `a ${type} has no term`);
}

function parseIncident(json: unknown, text: string): LedgerRecord {
  const record = shaped(incidentRecord, json);
  const { ts } = record;
  if (record.recordType === 'revocation') {
    const { tokenId, holderKey } = record;
    demand(!tokenId !== !holderKey, 'a revocation names either a token id or a holder key');
    return {
      type: 'revocation',
      ts,
      subject: revocationSubject(tokenId ? 'token' : 'key', (tokenId ?? holderKey) as string),
    };
  }
  demand(!!(record.agentId ?? record.user), `a ${record.recordType} names an agent, a user or both`);
  const subject = ceilingSubject(record.agentId, record.user);
  if (record.recordType === 'lift') return { type: 'lift', subject, ts, ceiling: record.ceiling };
  return {
    type: 'ceiling',
    subject,
    ts,
    id: sha256(text, 'hex'),
    actionClass: record.actionClass,
    level: record.level,
  };
}

/** The grant that a record claims to be about, however else it fails. */
export function claimedGrant(text: string): string | undefined {
  const { parsed } = jsonText(text);
  if (parsed instanceof JsonError || claimsIncident(parsed.value)) return undefined;
  const { data } = coordinate.safeParse(parsed.value);
  return data && grantSubject(data.principal, data.actionClass);
}
