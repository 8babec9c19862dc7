import { appendFileSync, existsSync } from 'node:fs';
import { checked, InputError } from '../../config/input-error.js';
import { Fault } from '../../core/fault.js';
import type { LedgerEntry, VerifiedLedger } from '../../core/grants/ledger.js';
import { type Level, LEVELS, rankOf } from '../../core/grants/level.js';
import { GRANT_TYPES } from '../../core/grants/record.js';
import { grantSubject } from '../../core/grants/subjects.js';
import { formatInstant, type Instant } from '../../core/inputs/instant.js';
import type { Domain, Policy } from '../../core/policy.js';
import { verifyRecord } from '../../core/rules/role-separated-keys.js';
import { sha256 } from '../../crypto/hash.js';
import { quote } from '../../encoding/text.js';
import { instant as instantShape } from '../../evaluator/shapes.js';
import { verifyLedgers } from '../../evaluator/supplied-state.js';
import { loadConfig } from '../../files/config-file.js';
import { readKey } from '../../files/key-file.js';
import { isLineByLine, parseLedger } from '../../files/ledger-file.js';
import { fileError, readSource, type Source } from '../../files/source.js';
import { type RecordDraft, signRecord } from '../../issue/records.js';
import { issuing } from '../../issue/signing.js';
import { note, printJson } from '../terminal.js';
import { loadPlugins } from './plugins.js';
import type { StatefulVerifier } from '../../verifier/verifier.js';

/** Which of these a type requires is declared with its command. */
interface Options {
  key: string;
  config: string;
  domain?: string;
  ledger?: string;
  append?: boolean;
  at?: string;
  plugin?: string[];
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

export function chooseDomain({ domains }: Policy, issuer: string | undefined): Domain {
  const [only] = domains.values();
  const domain = issuer === undefined && domains.size === 1 ? only : domains.get(issuer ?? '');
  if (!domain) throw new InputError(`--domain must be one of ${[...domains.keys()].map(quote).join(', ')}`);
  return domain;
}

function grantDraft(
  recordType: (typeof GRANT_TYPES)[number],
  options: Options,
  ledger: VerifiedLedger | undefined,
): RecordDraft {
  const {
    agent: agentId,
    skill,
    user,
    tier,
    class: actionClass,
    evidence,
    envelopeHash,
    predicate,
    proposedBy,
    ratifiedBy,
  } = options;
  const principal = { agentId, skill, user, tier };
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

function draftOf(
  recordType: RecordDraft['recordType'],
  options: Options,
  ledger: VerifiedLedger | undefined,
): RecordDraft {
  const { agent: agentId, user, reason, tokenId, holderKey, ceiling } = options;
  if (recordType === 'revocation') return { recordType, reason, tokenId, holderKey };
  if (recordType === 'lift') return { recordType, reason, agentId, user, ceiling };
  if (recordType === 'restart') {
    const principal = { agentId, skill: options.skill, user, tier: options.tier };
    return { recordType, reason, principal, actionClass: options.class, toLevel: options.level ?? 'in-loop' };
  }
  if (recordType !== 'ceiling') return grantDraft(recordType, options, ledger);
  return { recordType, reason, agentId, user, actionClass: options.class, level: options.level as 'in-loop' };
}

function append(file: string, { text }: Source, entry: LedgerEntry): void {
  try {
    appendFileSync(file, `${text === '' || text.endsWith('\n') ? '' : '\n'}${JSON.stringify(entry)}\n`, {
      flush: true,
    });
  } catch (error) {
    throw fileError(file, error);
  }
}

export async function record(type: RecordDraft['recordType'], options: Options): Promise<void> {
  const { policy } = loadConfig(options.config, await loadPlugins(options.plugin)).engine;
  const domain = chooseDomain(policy, options.domain);
  const at: Instant = checked(instantShape, options.at ?? new Date(), ['--at']);
  const sign = (ledger: VerifiedLedger | undefined): LedgerEntry => {
    const draft = { ...draftOf(type, options, ledger), ts: formatInstant(at) };
    const entry = signRecord({ domain: domain.issuer, key: readKey(options.key), record: draft });
    issuing('the record would be refused', () => verifyRecord(entry.record, entry.envelope, domain.keys, true));
    return entry;
  };

  const toFile = (file: string): LedgerEntry => {
    const source = existsSync(file) ? readSource(file) : { name: file, text: '' };
    if (!isLineByLine(source))
      throw new InputError(`${source.name}: only a file of one entry a line can be appended to`);
    const ledger = verifyLedgers(parseLedger(source), policy).get(domain.issuer);
    const entry = sign(ledger);
    issuing('the record would be refused', () => ledger?.admit(entry, at, policy.skew));
    append(source.name, source, entry);
    return entry;
  };

  const toStore = async (verifier: StatefulVerifier): Promise<LedgerEntry> => {
    const { appendAll } = await import('./ledger.js');
    const { agent: agentId, skill, user, tier } = options;
    const subjects = GRANT_TYPES.some((name) => name === type)
      ? [grantSubject({ agentId, skill, user, tier }, options.class)]
      : [];
    const entry = sign(await verifier.ledger.about(domain.issuer, subjects));
    await appendAll(verifier, [entry]);
    return entry;
  };

  let entry;
  if (options.append)
    entry = await (await import('./store.js')).withVerifier(options, toStore, { create: type === 'bootstrap' });
  else entry = options.ledger === undefined ? sign(undefined) : toFile(options.ledger);
  if (options.append || options.ledger !== undefined) note(`Appended the ${type} to ${options.ledger ?? 'the store'}.`);
  else printJson(entry, 0);
  if (type === 'ceiling') note(`To lift it, name its id: ${sha256(entry.record, 'hex')}`);
}
