// An append is a compare-and-set on the subject's newest record: under the lock, the new one must continue from it.
import { attempt, fail, Fault } from '../../core/fault.js';
import type { LedgerEntry, VerifiedLedger } from '../../core/grants/ledger.js';
import type { LedgerRecord } from '../../core/grants/record.js';
import { isGrantSubject } from '../../core/grants/subjects.js';
import { verifyRecord } from '../../core/rules/role-separated-keys.js';
import { sha256 } from '../../crypto/hash.js';
import { quote } from '../../encoding/text.js';
import { reasonOf } from '../../evaluator/result.js';
import {
  entriesAbout,
  envelopeText,
  insertRecords,
  rowsInForce,
  SUBJECT_BYTES,
  supersede,
} from '../../store/records.js';
import type { RecordRow } from '../../store/tables.js';
import type { Appended } from '../api.js';
import type { Batch, Job } from '../committer.js';
import type { Deployment } from '../deployment.js';
import type { AuditEvent } from '../../audit/record.js';

interface Offered {
  readonly entry: LedgerEntry;
  readonly record: LedgerRecord;
}

function offered({ domain, record: text, envelope }: LedgerEntry, { policy }: Deployment): Offered {
  const { keys } = policy.domains.get(domain) ?? fail('record_invalid', `${quote(domain)} is not a configured domain`);
  const record = verifyRecord(text, envelope, keys, 'new');
  if (Buffer.byteLength(record.subject) > SUBJECT_BYTES)
    fail('record_invalid', `its names are longer than ${SUBJECT_BYTES} bytes in all`);
  return { entry: { domain, record: text, envelope: JSON.parse(envelopeText(envelope)) }, record };
}

/** The index of the first record that does not continue its subject, and why. */
async function firstConflict(
  { db, deployment, head, instant }: Batch,
  offers: readonly Offered[],
  mayRestart: boolean,
): Promise<[number, Fault] | undefined> {
  const stored = await entriesAbout(db, [...new Set(offers.map(({ record }) => record.subject))], head.ledger_seq);
  const ledgers = new Map<string, VerifiedLedger>();
  for (const [index, { entry, record }] of offers.entries()) {
    const ledger =
      ledgers.get(entry.domain) ??
      deployment.ledger.verified(
        entry.domain,
        stored.filter(({ domain }) => domain === entry.domain),
      );
    ledgers.set(entry.domain, ledger);
    const fault = attempt(() => {
      if (record.type === 'restart') {
        // Whoever had seen an old restart could otherwise offer it to end the next quarantine.
        if (!mayRestart) fail('record_invalid', 'only an operator can append a restart');
        if (!(ledger.grant(record.subject) instanceof Fault))
          fail('record_conflict', 'only a quarantined grant can be restarted');
        ledger.grants.delete(record.subject);
      }
      ledger.append(record, instant, deployment.policy.skew);
    });
    if (fault instanceof Fault) return [index, fault];
  }
  return undefined;
}

export function appending(
  deployment: Deployment,
  entries: readonly LedgerEntry[],
  by: string,
  mayRestart = false,
): Job<Appended> {
  const checked = entries.map((entry) => attempt(() => offered(entry, deployment)));
  const digests = entries.map(({ record }) => sha256(record, 'hex'));

  return {
    alone: true,
    async run(batch) {
      const failed = checked.findIndex((offer) => offer instanceof Fault);
      const offers = checked as Offered[];
      const refused =
        failed >= 0 ? ([failed, checked[failed]] as [number, Fault]) : await firstConflict(batch, offers, mayRestart);
      if (refused) {
        const [index, fault] = refused;
        const reason = reasonOf(fault);
        const reference = batch.audit.add({
          kind: 'record',
          decision: 'refuse',
          by,
          reason,
          record: { sha256: digests[index] as string },
        });
        return { appended: false, index, reason, reference };
      }
      const filings = [];
      for (const {
        entry,
        record: { type, subject },
      } of offers) {
        const replaced = type === 'restart' ? await rowsInForce(batch.db, entry.domain, subject) : [];
        filings.push({ entry, type, subject, replaces: replaced.map(({ seq }) => seq) });
      }
      return { appended: true, references: await file(batch, filings, { decision: 'appended', by }) };
    },
  };
}

export interface Filing {
  readonly entry: LedgerEntry;
  readonly type: string;
  readonly subject: string;
  /** The rows that cease to count. */
  readonly replaces: readonly number[];
}

/** Every change to the ledger is a new row and an audit record. Returns the references. */
export async function file(
  { db, head, audit, instant }: Batch,
  filings: readonly Filing[],
  said: Pick<AuditEvent, 'decision' | 'by' | 'note'>,
): Promise<string[]> {
  const rows: RecordRow[] = [];
  const references = [];
  for (const {
    entry: { domain, record, envelope },
    type,
    subject,
    replaces,
  } of filings) {
    const seq = ++head.ledger_seq;
    const kind = isGrantSubject(subject) ? 'grant' : 'incident';
    // A discard's own row only tells every replica that the subject has changed.
    const superseded = said.decision === 'discarded' ? seq : null;
    rows.push({
      seq,
      domain,
      subject,
      kind,
      record,
      envelope: JSON.stringify(envelope),
      appended_at: instant,
      superseded,
    });
    await supersede(db, replaces, seq);
    const filed = { seq, type, subject, sha256: sha256(record, 'hex'), ...(replaces.length > 0 && { replaces }) };
    references.push(audit.add({ kind: 'record', ...said, domain, record: filed }));
  }
  await insertRecords(db, rows);
  return references;
}
