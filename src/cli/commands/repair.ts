// `lapse`, `resign` and `discard`.
import { InputError } from '../../config/input-error.js';
import { Fault, onlyFaults } from '../../core/fault.js';
import type { LedgerEntry } from '../../core/grants/ledger.js';
import type { RoleKey } from '../../core/inputs/keys.js';
import { count } from '../../display/words.js';
import { quote } from '../../encoding/text.js';
import { readKey } from '../../files/key-file.js';
import { signRecord, signText } from '../../issue/records.js';
import type { Resigned } from '../../verifier/ledger-repair.js';
import { appendAll, signerOf } from '../appending.js';
import { Declined } from '../declined.js';
import { note, print } from '../terminal.js';
import { operator, type StoreOptions, timeOption, withVerifier } from '../with-verifier.js';

type KeyOptions = StoreOptions & { key: string; dryRun?: boolean };

/** A grant is in-loop past its term with or without these. They are for the history, and a promotion starts from them. */
export function lapse(options: KeyOptions): Promise<void> {
  const key = readKey(options.key);
  return withVerifier(options, async (verifier) => {
    const domain = signerOf(verifier, key).domain.issuer;
    let written = 0;
    for await (const lapses of verifier.ledger.dueLapses(domain)) {
      const entries = lapses.map((record) => signRecord({ domain, key, record }));
      if (!options.dryRun) await appendAll(verifier, entries);
      written += entries.length;
    }
    print([`${options.dryRun ? 'Would write' : 'Wrote'} ${count(written, 'lapse record')}.`]);
  });
}

function whyNot(result: Extract<Resigned, { refused: string }>, from: string, signer: RoleKey): string {
  switch (result.refused) {
    case 'no_such_key':
      return `--from: the domain has no other key ${quote(from)}; keep it listed, as retired or withdrawn`;
    case 'other_role':
      return `--from: that is an ${result.role} key, and the new one is an ${signer.role} key`;
    case 'needs_time':
      return 'a withdrawn key may have signed forgeries; say with --appended-before until when you trust it';
  }
}

export function resign(options: KeyOptions & { from: string; appendedBefore?: string }): Promise<void> {
  const key = readKey(options.key);
  const before = timeOption('--appended-before', options.appendedBefore);
  return withVerifier(options, async (verifier) => {
    const { from, dryRun } = options;
    const { domain, signer } = signerOf(verifier, key);
    const sign = (record: string): LedgerEntry => signText({ domain: domain.issuer, key, record });
    const result = await verifier.ledger
      .resign({ domain, signer, from, before, sign, dryRun, by: operator() })
      .catch(onlyFaults);
    if (result instanceof Fault) throw new InputError(`the new signature would be refused: ${result.message}`);
    if ('refused' in result) throw new InputError(whyNot(result, from, signer));
    const { signed, left } = result;
    print([`${options.dryRun ? 'Would sign' : 'Signed'} ${count(signed, 'record')} again.`]);
    if (left > 0)
      note(
        `warning: ${count(left, 'record')} of that key left alone, as too late or not genuine; \`warranto grants\` shows what is quarantined`,
      );
  });
}

export async function discard(row: number, options: StoreOptions & { reason: string }): Promise<void> {
  const fault = await withVerifier(options, ({ ledger }) => ledger.discard(row, operator(), options.reason));
  if (fault) throw new Declined(`nothing was discarded: ${fault.message}`);
  print([`Discarded row ${row}. If what it said should hold, sign that again.`]);
}
