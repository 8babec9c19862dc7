// "A verifier MUST select the acceptable signing keys from the record type, MUST refuse a record signed by the other
// role's key, and MUST refuse a key resolvable under both roles."
import { quote } from '../../encoding/text.js';
import { fail } from '../fault.js';
import { openEnvelope } from '../grants/envelope.js';
import { type LedgerRecord, parseRecord, type RecordType } from '../grants/record.js';
import type { Role, RoleKey } from '../inputs/keys.js';

export const SIGNER: Readonly<Record<RecordType, Role>> = {
  bootstrap: 'issuer',
  promotion: 'issuer',
  tightening: 'issuer',
  reattestation: 'issuer',
  lift: 'issuer',
  restart: 'issuer',
  demotion: 'evaluator',
  lapse: 'evaluator',
  ceiling: 'evaluator',
  revocation: 'evaluator',
};

/** Verifies a record over its exact text, under the role that its type selects. */
export function verifyRecord(
  text: string,
  envelope: unknown,
  keys: readonly RoleKey[],
  age: 'stored' | 'new' = 'stored',
): LedgerRecord {
  const { kid, signedBytes, signatures } = openEnvelope(envelope, text);
  const record = parseRecord(text);
  const role = SIGNER[record.type];
  const signer = keys.find((key) => key.kid === kid && key.signs.includes('records'));
  if (!signer) fail('record_invalid', `no key ${quote(kid)} signs records for this domain`);
  if (signer.state === 'withdrawn' || (age === 'new' && signer.state === 'retired'))
    fail('record_invalid', `the key ${quote(kid)} is ${signer.state}`);
  if (signer.role !== role) {
    fail('record_invalid', `a ${record.type} needs an ${role} key, and ${quote(kid)} is an ${signer.role} key`);
  }
  if (keys.some((other) => other.role !== role && other.key.thumbprint === signer.key.thumbprint)) {
    fail('record_invalid', `the key ${quote(kid)} resolves under both roles`);
  }
  if (!signatures.every((signature) => signer.key.verify(signedBytes, signature))) {
    fail('record_invalid', 'the signature does not verify');
  }
  return record;
}
