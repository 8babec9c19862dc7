// `store migrate`, `move`, `backup` and `restored`.
import { InputError } from '../../config/input-error.js';
import { count } from '../../display/words.js';
import { Declined } from '../declined.js';
import { print } from '../terminal.js';
import { operator, type StoreOptions, withVerifier } from '../with-verifier.js';
import { formatInstant, SECOND } from '../../encoding/time.js';

export async function migrate(options: StoreOptions): Promise<void> {
  const { name, version } = await withVerifier(options, ({ store }) => Promise.resolve(store), { create: true });
  print([`${name} is at format ${version}.`]);
}

export function move(options: StoreOptions & { to: string }): Promise<void> {
  if (!/^postgres(?:ql)?:\/\//.test(options.to)) throw new InputError('--to is not a postgres:// URL');
  return withVerifier(options, async ({ store }) => {
    const { name, counts, difference } = await store.moveTo(options.to);
    if (difference !== undefined) throw new Declined(`the copy of the log differs: ${difference}`);
    print([
      `Moved ${Object.entries(counts)
        .map(([table, rows]) => `${rows} ${table}`)
        .join(', ')}.`,
      `The old file now refuses every write. Set "store" to ${name}, and start the service again.`,
    ]);
  });
}

export function backup(file: string, options: StoreOptions): Promise<void> {
  return withVerifier(options, async ({ store }) => {
    await store.backUp(file);
    print([`Wrote ${file}. After restoring it, run \`warranto store restored\` before any verifier starts.`]);
  });
}

export function restored(options: StoreOptions): Promise<void> {
  return withVerifier(options, async (verifier) => {
    const { expired, reach } = await verifier.store.restored(operator());
    const until = formatInstant(Math.ceil((verifier.now() + reach + 1) / SECOND) * SECOND);
    print([
      `Expired ${count(expired, 'open hold')}, which may have been released since the backup.`,
      `A spent proof may be dated ahead, so proofs and approvers' tokens are refused for the next ${Math.ceil(reach / SECOND)} seconds, until ${until}.`,
      'Ledger records and budget debits since the backup are gone: append the records again before you serve.',
    ]);
  });
}
