// An operator's repairs to the ledger and the store. Each is in the audit log.
import { attempt, fail, Fault } from '../../core/fault.js';
import type { LedgerEntry } from '../../core/grants/ledger.js';
import { verifyRecord } from '../../core/rules/role-separated-keys.js';
import { listInstances } from '../../store/instances.js';
import { deleteAllTickets } from '../../store/passkeys.js';
import { entryOf, envelopeText, recordRows } from '../../store/records.js';
import type { RecordRow } from '../../store/tables.js';
import type { Job } from '../committer.js';
import type { Deployment } from '../deployment.js';
import { faultAmongIncidents } from '../ledger-mirror.js';
import { file } from './append.js';
import { upToDate } from './instances.js';
import { proofReach } from './upkeep.js';

/** Puts a new envelope on the same text, so that no level, term or time changes. Returns how many it replaced. */
export function resigning(
  { policy }: Deployment,
  pairs: readonly (readonly [RecordRow, LedgerEntry])[],
  by: string,
): Job<number> {
  const filings = pairs.map(([{ seq, domain, record: text }, { envelope }]) => {
    const { type, subject } = verifyRecord(text, envelope, policy.domains.get(domain)?.keys ?? [], 'new');
    return {
      entry: { domain, record: text, envelope: JSON.parse(envelopeText(envelope)) as unknown },
      type,
      subject,
      replaces: [seq] as const,
    };
  });
  return {
    alone: true,
    async run(batch) {
      // Another operator may have replaced some meanwhile, and two copies of a record would quarantine its grant.
      const rows = await recordRows(
        batch.db,
        filings.map(({ replaces }) => replaces[0]),
      );
      const inForce = new Set(rows.flatMap(({ seq, superseded }) => (superseded === null ? seq : [])));
      return (
        await file(
          batch,
          filings.filter(({ replaces }) => inForce.has(replaces[0])),
          { decision: 'resigned', by },
        )
      ).length;
    },
  };
}

/** Why an incident's row makes its domain unavailable, if it does. */
export function faultOf(row: RecordRow, { ledger }: Deployment): string | undefined {
  return faultAmongIncidents(ledger.verified(row.domain, [entryOf(row)]));
}

/** Only a record that fails can be discarded, so this never undoes a revocation that holds. */
export function discarding(seq: number, by: string, note: string): Job<Fault | undefined> {
  return {
    alone: true,
    async run(batch) {
      const [row] = await recordRows(batch.db, [seq]);
      const refusal = attempt(() => {
        if (row?.superseded !== null) fail('record_conflict', 'no such row is in force');
        if (row.kind === 'grant') fail('record_conflict', "it is a grant's record; restart the grant instead");
        if (!batch.deployment.policy.domains.has(row.domain) || faultOf(row, batch.deployment) === undefined)
          fail('record_conflict', 'the record does not fail');
      });
      if (refusal instanceof Fault || !row) return refusal as Fault;
      const filing = {
        entry: { domain: row.domain, record: '', envelope: null },
        type: 'discard',
        subject: row.subject,
        replaces: [seq],
      };
      await file(batch, [filing], { decision: 'discarded', by, note });
      return undefined;
    },
  };
}

/** A backup knows nothing of what was consumed after it was taken, so whatever it holds open is closed. */
export function closingAfterRestore(by: string): Job<number> {
  return {
    alone: true,
    async run(batch) {
      const { db, head, audit, instant, deployment } = batch;
      const open = [
        ...(await listInstances(db, { state: 'approved', limit: 250 })),
        ...(await listInstances(db, { state: 'pending', limit: 250 })),
      ];
      for (const instance of open) await upToDate(batch, { ...instance, due: instant });
      if (open.length > 0) return open.length;
      // A proof that was spent a moment ago may be dated ahead.
      head.proof_horizon = Math.max(head.proof_horizon, instant + proofReach(deployment.policy) + 1);
      // An enrolment link may have been used since, and a session ended.
      await deleteAllTickets(db);
      audit.add({ kind: 'store', decision: 'restored', by });
      return 0;
    },
  };
}
