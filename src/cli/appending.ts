// What the commands that append to the store's ledger share.
import { InputError } from '../config/input-error.js';
import type { LedgerEntry } from '../core/grants/ledger.js';
import type { RoleKey } from '../core/inputs/keys.js';
import type { Domain } from '../core/policy.js';
import { type Jwk, thumbprintOf } from '../issue/keys.js';
import type { Appended } from '../verifier/api.js';
import type { StatefulVerifier } from '../verifier/verifier.js';
import { Declined } from './declined.js';
import { operator } from './with-verifier.js';

export function checkAppended(result: Appended, entries = 1): void {
  if (result.appended) return;
  throw new Declined(
    `nothing was appended: ${entries > 1 ? `entry ${result.index + 1}: ` : ''}${result.reason.message}`,
  );
}

export async function appendAll({ ledger }: StatefulVerifier, entries: readonly LedgerEntry[]): Promise<void> {
  const offered = entries.map(({ domain, record, envelope }) => ({ domain, record, envelope }));
  checkAppended(await ledger.append(offered, operator(), { asOperator: true }), entries.length);
}

export function signerOf({ ledger }: StatefulVerifier, jwk: Jwk): { domain: Domain; signer: RoleKey } {
  const found = ledger.signerWith(thumbprintOf(jwk));
  if (found) return found;
  throw new InputError('--key: the configuration lists this key for the records of no domain');
}
