import { appendFileSync, existsSync } from 'node:fs';
import { checked, InputError } from '../../config/input-error.js';
import type { LedgerEntry, VerifiedLedger } from '../../core/grants/ledger.js';
import { GRANT_TYPES } from '../../core/grants/record.js';
import { grantSubject } from '../../core/grants/subjects.js';
import type { Domain, Policy } from '../../core/policy.js';
import { verifyRecord } from '../../core/rules/role-separated-keys.js';
import { sha256 } from '../../crypto/hash.js';
import { quote } from '../../encoding/text.js';
import { formatInstant, type Instant } from '../../encoding/time.js';
import { instant as instantShape } from '../../evaluator/shapes.js';
import { verifyLedgers } from '../../evaluator/supplied-state.js';
import { loadConfig } from '../../files/config-file.js';
import { readKey } from '../../files/key-file.js';
import { isLineByLine, parseLedger } from '../../files/ledger-file.js';
import { onFile, readSource, type Source } from '../../files/source.js';
import { type RecordDraft, signRecord } from '../../issue/records.js';
import { issuing } from '../../issue/signing.js';
import type { StatefulVerifier } from '../../verifier/verifier.js';
import { loadPlugins } from '../plugins.js';
import { type DraftOptions, draftOf, principalOf } from '../record-draft.js';
import { note, printJson } from '../terminal.js';

interface Options extends DraftOptions {
  key: string;
  config: string;
  domain?: string;
  ledger?: string;
  append?: boolean;
  at?: string;
  plugin?: string[];
}

function chooseDomain({ domains }: Policy, issuer: string | undefined): Domain {
  const [only] = domains.values();
  const domain = issuer === undefined && domains.size === 1 ? only : domains.get(issuer ?? '');
  if (!domain) throw new InputError(`--domain must be one of ${[...domains.keys()].map(quote).join(', ')}`);
  return domain;
}

function append(file: string, { text }: Source, entry: LedgerEntry): void {
  const lineEnd = text === '' || text.endsWith('\n') ? '' : '\n';
  onFile(file, () => appendFileSync(file, `${lineEnd}${JSON.stringify(entry)}\n`, { flush: true }));
}

export async function record(type: RecordDraft['recordType'], options: Options): Promise<void> {
  const { policy } = loadConfig(options.config, await loadPlugins(options.plugin)).engine;
  const domain = chooseDomain(policy, options.domain);
  const at: Instant = checked(instantShape, options.at ?? new Date(), ['--at']);
  const sign = (ledger: VerifiedLedger | undefined): LedgerEntry => {
    const draft = { ...draftOf(type, options, ledger), ts: formatInstant(at) };
    const entry = signRecord({ domain: domain.issuer, key: readKey(options.key), record: draft });
    issuing('the record would be refused', () => verifyRecord(entry.record, entry.envelope, domain.keys, 'new'));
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
    const { appendAll } = await import('../appending.js');
    const subjects = GRANT_TYPES.some((name) => name === type)
      ? [grantSubject(principalOf(options), options.class)]
      : [];
    const entry = sign(await verifier.ledger.about(domain.issuer, subjects));
    await appendAll(verifier, [entry]);
    return entry;
  };

  let entry;
  if (options.append)
    entry = await (
      await import('../with-verifier.js')
    ).withVerifier(options, toStore, { create: type === 'bootstrap' });
  else entry = options.ledger === undefined ? sign(undefined) : toFile(options.ledger);
  if (options.append || options.ledger !== undefined) note(`Appended the ${type} to ${options.ledger ?? 'the store'}.`);
  else printJson(entry, 0);
  if (type === 'ceiling') note(`To lift it, name its id: ${sha256(entry.record, 'hex')}`);
}
