// Enrolling and removing passkeys, and signing in with one. Each change to who can sign is in the audit log.
import { entriesOf, type Asserted } from '../../approvers/signatures.js';
import { passkeyFacts } from '../../audit/passkeys.js';
import { fail, type Fault, onlyFaults } from '../../core/fault.js';
import {
  countUse,
  deleteInvitations,
  deleteTicket,
  insertPasskey,
  insertTicket,
  listPasskeys,
  markRemoved,
  type Passkey,
  readPasskey,
  readTicket,
  type Ticket,
} from '../../store/passkeys.js';
import { type Duration, SECOND } from '../../encoding/time.js';
import type { Batch, Job } from '../committer.js';
import type { Deployment } from '../deployment.js';
import { spendSigned } from './dispositions.js';

export const SESSION: Duration = 12 * 3600 * SECOND;

/** Only someone whom the configuration names has any use for a passkey. */
export function isNamed(identity: string, { policy, engine }: Deployment): boolean {
  return entriesOf(identity, policy).length > 0 || engine.config.operators.includes(identity);
}

/** Each of these checks all that it must before it writes, so a refusal leaves nothing half done. */
function refusable<T>(work: (batch: Batch) => Promise<T>): Job<T | Fault> {
  return { run: (batch) => work(batch).catch(onlyFaults) };
}

function beginSession({ db, instant }: Batch, key: string, ticket: Ticket): Promise<void> {
  return insertTicket(db, 'session', key, ticket, [instant, instant + SESSION]);
}

/** A new link ends the one before it. */
export function inviting(identity: string, key: string, validFor: Duration, by: string): Job<void> {
  return {
    async run({ db, instant, audit }) {
      await deleteInvitations(db, identity);
      await insertTicket(db, 'invitation', key, { identity, passkey: null }, [instant, instant + validFor]);
      audit.add({ kind: 'passkey', decision: 'invited', by, passkey: { identity } });
    },
  };
}

export function enrolling(
  invitation: string,
  created: Pick<Passkey, 'id' | 'publicKey' | 'rpId' | 'counter'>,
  session: string,
): Job<undefined | Fault> {
  return refusable(async (batch) => {
    const { db, head, instant, audit } = batch;
    const { identity } =
      (await readTicket(db, 'invitation', invitation, instant)) ??
      fail('proof_spent', 'this link has been used, or has expired');
    if (await readPasskey(db, created.id)) fail('proof_spent', 'this passkey has been enrolled before');
    await deleteTicket(db, invitation);
    audit.add({ kind: 'passkey', decision: 'enrolled', by: identity, passkey: passkeyFacts({ ...created, identity }) });
    await insertPasskey(db, { ...created, identity, enrolledAt: instant, enrolledSeq: head.audit_seq });
    await beginSession(batch, session, { identity, passkey: created.id });
    return undefined;
  });
}

export function signingIn(asserted: Asserted, session: string): Job<undefined | Fault> {
  return refusable(async (batch) => {
    const { identity, passkey } = asserted;
    if ((await readPasskey(batch.db, passkey.id))?.removedSeq !== null)
      fail('signature_invalid', 'this passkey has been removed');
    if (!isNamed(identity, batch.deployment)) fail('not_entitled', 'the configuration no longer names you');
    await spendSigned(batch, asserted);
    await countUse(batch.db, passkey.id, passkey.counter);
    await beginSession(batch, session, { identity, passkey: passkey.id });
    return undefined;
  });
}

/** Without `id`, every passkey of the identity goes, and its open link. */
export function removing(
  identity: string,
  id: string | undefined,
  by: string,
): Job<{ passkeys: number; links: number }> {
  return {
    async run({ db, head, audit }) {
      const passkeys = (await listPasskeys(db)).filter(
        (one) => one.identity === identity && one.removedSeq === null && one.id === (id ?? one.id),
      );
      for (const passkey of passkeys) {
        audit.add({ kind: 'passkey', decision: 'removed', by, passkey: passkeyFacts(passkey) });
        await markRemoved(db, passkey.id, head.audit_seq);
      }
      const links = id === undefined ? await deleteInvitations(db, identity) : 0;
      if (links > 0) audit.add({ kind: 'passkey', decision: 'removed', by, passkey: { identity } });
      return { passkeys: passkeys.length, links };
    },
  };
}
