// From the options of `record` to the record that is signed.
import { InputError } from '../config/input-error.js';
import { Fault } from '../core/fault.js';
import type { VerifiedLedger } from '../core/grants/ledger.js';
import { type Level, LEVELS, rankOf } from '../core/grants/level.js';
import type { GRANT_TYPES } from '../core/grants/record.js';
import { grantSubject } from '../core/grants/subjects.js';
import type { Principal } from '../core/inputs/principal.js';
import type { RecordDraft } from '../issue/records.js';

/** Which of these a type requires is declared with its command. */
export interface DraftOptions {
  agent: string;
  skill: string;
  user: string;
  tier: string;
  class: string;
  from?: Level;
  level?: Level;
  evidence?: string;
  envelopeHash?: string;
  predicate?: string;
  proposedBy?: string;
  ratifiedBy?: string;
  until?: string;
  trigger?: string[];
  reason?: string;
  tokenId?: string;
  holderKey?: string;
  ceiling: string;
}

export function principalOf({ agent: agentId, skill, user, tier }: DraftOptions): Principal {
  return { agentId, skill, user, tier };
}

function grantDraft(
  recordType: (typeof GRANT_TYPES)[number],
  options: DraftOptions,
  ledger: VerifiedLedger | undefined,
): RecordDraft {
  const { class: actionClass, evidence, envelopeHash, predicate, proposedBy, ratifiedBy } = options;
  const principal = principalOf(options);
  const history = ledger?.grant(grantSubject(principal, actionClass));
  if (history instanceof Fault) throw new InputError(`the grant is quarantined: ${history.message}`);
  const fromLevel = recordType === 'bootstrap' ? null : (options.from ?? history?.records.at(-1)?.to ?? null);
  if (fromLevel === null && recordType !== 'bootstrap' && !(ledger && recordType === 'promotion')) {
    throw new InputError(
      ledger
        ? 'the ledger holds no such grant; to lower one that rests on a baseline, use a ceiling'
        : "give the grant's level with --from, or its ledger with --ledger",
    );
  }
  const toLevel = { promotion: LEVELS[rankOf(fromLevel) + 1], reattestation: fromLevel }[recordType as string];
  if (recordType === 'promotion' && !toLevel) throw new InputError('the grant is at the highest level already');
  const members = {
    evidence,
    envelopeHash,
    predicate,
    proposedBy,
    ratifiedBy,
    triggeredBy: options.trigger,
    certifiedUntil: options.until,
  };
  return { ...members, recordType, principal, actionClass, fromLevel, toLevel: toLevel ?? options.level ?? 'in-loop' };
}

export function draftOf(
  recordType: RecordDraft['recordType'],
  options: DraftOptions,
  ledger: VerifiedLedger | undefined,
): RecordDraft {
  const { agent: agentId, user, reason, tokenId, holderKey, ceiling } = options;
  if (recordType === 'revocation') return { recordType, reason, tokenId, holderKey };
  if (recordType === 'lift') return { recordType, reason, agentId, user, ceiling };
  if (recordType === 'restart') {
    const principal = principalOf(options);
    return { recordType, reason, principal, actionClass: options.class, toLevel: options.level ?? 'in-loop' };
  }
  if (recordType !== 'ceiling') return grantDraft(recordType, options, ledger);
  return { recordType, reason, agentId, user, actionClass: options.class, level: options.level as 'in-loop' };
}
