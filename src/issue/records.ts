import { InputError } from '../config/input-error.js';
import { type Envelope, PAYLOAD_TYPE, PREDICATE_TYPE, signedBytesOf, STATEMENT_TYPE } from '../core/grants/envelope.js';
import type { LedgerEntry } from '../core/grants/ledger.js';
import type { Level } from '../core/grants/level.js';
import { EVALUATOR, type GrantRecord, parseRecord } from '../core/grants/record.js';
import type { Principal } from '../core/inputs/principal.js';
import { SIGNER } from '../core/rules/role-separated-keys.js';
import { sha256 } from '../crypto/hash.js';
import { canonicalJson } from '../encoding/json-writer.js';
import { escapeUnits, quote } from '../encoding/text.js';
import { formatInstant, parseInstant } from '../encoding/time.js';
import { type Jwk, signerFor } from './keys.js';
import { issuing } from './signing.js';

type Time = string | Date;
type Optional<T> = { readonly [Name in keyof T]?: T[Name] | undefined };

/** A GAL record. What its type fixes, or what is merely descriptive, may be left out. */
export interface GrantDraft extends Optional<{
  fromLevel: Level | null;
  evidence: string;
  predicate: string;
  proposedBy: string;
  ratifiedBy: string;
  envelopeHash: string;
  triggeredBy: readonly string[];
  certifiedUntil: Time;
  ts: Time;
}> {
  readonly recordType: Exclude<GrantRecord['type'], 'restart'>;
  readonly principal: Principal;
  readonly actionClass: string;
  readonly toLevel: Level;
}

export type IncidentDraft = Optional<{ reason: string; ts: Time }> &
  (
    | ({ readonly recordType: 'revocation' } & Optional<{ tokenId: string; holderKey: string }>)
    | ({ readonly recordType: 'ceiling'; readonly level: 'none' | 'in-loop' | 'on-loop' } & Optional<{
        agentId: string;
        user: string;
        actionClass: string;
      }>)
    | ({ readonly recordType: 'lift'; readonly ceiling: string } & Optional<{ agentId: string; user: string }>)
  );

export type RestartDraft = Optional<{ reason: string; ts: Time }> &
  Pick<GrantDraft, 'principal' | 'actionClass' | 'toLevel'> & { readonly recordType: 'restart' };

export type RecordDraft = GrantDraft | IncidentDraft | RestartDraft;

export interface SignRecordOptions {
  readonly domain: string;
  /** The private key of the role that signs this type of record. */
  readonly key: Jwk;
  readonly record: RecordDraft;
  /** GAL's label for where the signer runs. By default, the domain. */
  readonly zone?: string | undefined;
}

/** GAL's stores take `+00:00` and not `Z`. */
function utc(time: Time): string {
  const instant = typeof time === 'string' ? parseInstant(time) : time.getTime() * 1000;
  if (instant === undefined || Number.isNaN(instant))
    throw new InputError(`${quote(String(time))} is not an RFC 3339 time`);
  return formatInstant(instant).replace('Z', '+00:00');
}

/** GAL's canonical JSON is ASCII. */
function galJson(value: object): string {
  return canonicalJson(value).replace(/[^ -~]/g, escapeUnits);
}

function complete(draft: GrantDraft, kid: string): Record<string, unknown> {
  const { recordType, triggeredBy = [], certifiedUntil } = draft;
  const lowers = recordType === 'demotion' || recordType === 'lapse';
  const author = lowers ? EVALUATOR : kid;
  const failing = triggeredBy.some((trigger) => trigger !== 'stale_confidence');
  return {
    attestation: null,
    demotionReason: lowers ? (failing ? 'failing' : 'pending-evidence') : null,
    ...draft,
    fromLevel: draft.fromLevel ?? null,
    evidence: draft.evidence ?? '',
    predicate: draft.predicate ?? null,
    proposedBy: draft.proposedBy ?? author,
    ratifiedBy: draft.ratifiedBy ?? author,
    envelopeHash: draft.envelopeHash ?? '',
    triggeredBy,
    certifiedUntil: certifiedUntil === undefined ? undefined : utc(certifiedUntil),
  };
}

/** Signs a record under the role that its type selects. */
export function signRecord({
  domain,
  key,
  record: draft,
  zone,
}: SignRecordOptions): LedgerEntry & { envelope: Envelope } {
  const { recordType } = draft;
  if (!Object.hasOwn(SIGNER, recordType))
    throw new InputError(`the record's type is none of ${Object.keys(SIGNER).join(', ')}`);
  const signer = signerFor(key, SIGNER[recordType], `a ${recordType}`);
  const whole: Record<string, unknown> = {
    ...('principal' in draft && draft.recordType !== 'restart' ? complete(draft, signer.kid) : draft),
    ts: utc(draft.ts ?? new Date()),
  };
  return signText({ domain, key, record: galJson(whole), zone });
}

/** Signs the exact text of a record, as when it passes from one key to another. */
export function signText({
  domain,
  key,
  record,
  zone = domain,
}: Omit<SignRecordOptions, 'record'> & { record: string }): LedgerEntry & { envelope: Envelope } {
  const { type } = issuing('no verifier would accept this record', () => parseRecord(record));
  const signer = signerFor(key, SIGNER[type], `a ${type}`);
  const { recordType, ts, actionClass, proposedBy, ratifiedBy, envelopeHash } = JSON.parse(record) as Record<
    string,
    unknown
  >;
  const statement = galJson({
    _type: STATEMENT_TYPE,
    predicateType: PREDICATE_TYPE,
    subject: [{ name: 'promotion-record', digest: { sha256: sha256(record, 'hex') } }],
    predicate: {
      signer: { key_id: signer.kid, zone },
      record: { recordType, ts, actionClass, proposedBy, ratifiedBy, envelopeHash },
    },
  });
  const payload = Buffer.from(statement);
  const signatures = [{ keyid: signer.kid, sig: signer.sign(signedBytesOf(payload)).toString('base64') }];
  return { domain, record, envelope: { payloadType: PAYLOAD_TYPE, payload: payload.toString('base64'), signatures } };
}
