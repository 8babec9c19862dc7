// A passkey lives in the store, so the log is what vouches for it.
import { sha256 } from '../crypto/hash.js';
import { quote } from '../encoding/text.js';
import { readHead } from '../store/head.js';
import { listPasskeys, type Passkey } from '../store/passkeys.js';
import type { Db } from '../store/tables.js';
import type { AuditEvent, AuditRecord } from './record.js';

export function passkeyFacts({
  id,
  identity,
  publicKey,
  rpId,
}: Pick<Passkey, 'id' | 'identity' | 'publicKey' | 'rpId'>): NonNullable<AuditEvent['passkey']> {
  return { identity, id, sha256: sha256(JSON.stringify([identity, publicKey, rpId]), 'hex') };
}

/** Stands for the passkeys' records up to `seq`, once those have been pruned. */
export function passkeysDigest(passkeys: readonly Passkey[], seq: number): string | undefined {
  const facts = passkeys
    .filter(({ enrolledSeq }) => enrolledSeq <= seq)
    .map((one) => [passkeyFacts(one), (one.removedSeq ?? Infinity) <= seq]);
  return facts.length > 0 ? sha256(JSON.stringify(facts), 'hex') : undefined;
}

/** Compares the stored passkeys with the records that enrolled and removed them, which lie in `(after, through]`. */
export async function passkeyFaults(
  db: Db,
  records: readonly AuditRecord[],
  { seq: after, passkeys: pruned }: NonNullable<AuditEvent['through']>,
  through: number,
): Promise<string[]> {
  const passkeys = await listPasskeys(db);
  const faults =
    passkeysDigest(passkeys, after) === pruned ? [] : ['the passkeys are not as the pruned records left them'];
  const accounted = new Set<string>();
  const hasLink = new Map<string, boolean>();
  for (const { seq, decision, passkey: facts } of records) {
    if (!facts) continue;
    // A link that was written straight into the store has no record. Someone's first may have been pruned.
    if (decision === 'enrolled' && !(hasLink.get(facts.identity) ?? after > 0))
      faults.push(`record ${seq} enrolled a passkey by a link that no record gave`);
    if (decision === 'enrolled' || facts.id === undefined) hasLink.set(facts.identity, decision === 'invited');
    if (facts.id === undefined) continue;
    const stored = passkeys.find(({ id }) => id === facts.id);
    if (
      !stored ||
      passkeyFacts(stored).sha256 !== facts.sha256 ||
      stored[decision === 'enrolled' ? 'enrolledSeq' : 'removedSeq'] !== seq
    )
      faults.push(`record ${seq} ${decision} a passkey that is now missing or altered`);
    if (decision === 'enrolled') accounted.add(facts.id);
  }
  const { audit_seq: last } = await readHead(db);
  for (const { id, identity, enrolledSeq: seq } of passkeys) {
    const isOutside = (seq > 0 && seq <= after) || (seq > through && seq <= last);
    if (!isOutside && !accounted.has(id)) faults.push(`${quote(identity)} has a passkey that no record enrolled`);
  }
  return faults;
}
