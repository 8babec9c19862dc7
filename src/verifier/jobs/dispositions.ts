// What people and enforcement points say about an instance: dispositions, outcomes and settlements.
import type { AuditEvent } from '../../audit/record.js';
import { checkDisposition, checkEntitled, type Disposition, type Signed } from '../../core/approvals/approvers.js';
import { afterDisposition } from '../../core/approvals/dispositions.js';
import { fail, Fault } from '../../core/fault.js';
import { checkProofAge } from '../../core/inputs/instant.js';
import { type Event, isOpen, transition } from '../../core/rules/consumption.js';
import { reasonOf } from '../../evaluator/result.js';
import { asProof } from '../../formats/approver-token.js';
import {
  keepResult,
  readFrozen,
  readSummary,
  type Summary,
  type StoredInstance,
  updateInstance,
} from '../../store/instances.js';
import type { Recorded } from '../answers.js';
import type { Batch, Job } from '../committer.js';
import { about, currentApprover, currentInstance, hasBeenTouched } from './instances.js';
import { unknownInstance } from '../../core/approvals/by-id.js';
import { isId } from '../../store/ids.js';
import type { Policy } from '../../core/policy.js';

/** What an approver signs is good once, and only while it is fresh. */
export async function spendSigned({ instant, state }: Batch, signed: Signed): Promise<void> {
  const proof = asProof(signed);
  checkProofAge(proof, instant);
  state.proofs.want(proof);
  await state.load();
  if (state.isSpent(proof)) fail('proof_spent', 'this signature has been used before');
  state.proofs.spend([proof]);
}

/** Applies a change, or records why not. Either way there is one audit record. */
function moving(
  id: string,
  event: AuditEvent,
  move: (batch: Batch, instance: StoredInstance) => StoredInstance | Promise<StoredInstance>,
  admit?: (summary: Summary, policy: Policy) => void,
): Job<Recorded> {
  return {
    async run(batch) {
      let facts: AuditEvent = { ...event, instance: isId(id) ? id : undefined };
      let before, after;
      try {
        // Before anything else is read, so that someone else's instance takes as long as an unknown one.
        const summary = await readSummary(batch.db, id);
        if (summary) admit?.(summary, batch.deployment.policy);
        before = summary && (await currentInstance(batch, id));
        if (!before) throw unknownInstance();
        facts = { ...event, ...about(before) };
        after = await move(batch, before);
      } catch (error) {
        if (!(error instanceof Fault)) throw error;
        const reason = reasonOf(error);
        // A late report is evidence for whoever settles it, so the record keeps what was said.
        return {
          recorded: false,
          reason,
          reference: batch.audit.add({
            ...facts,
            decision: 'refuse',
            reason,
            refused: event.decision,
            signed: undefined,
            config: undefined,
          }),
        };
      }
      await updateInstance(batch.db, before, after, batch.instant);
      const reference = batch.audit.add(facts, [batch.deployment.snapshot]);
      return { recorded: true, state: after.state, ...(after.outcome && { outcome: after.outcome }), reference };
    },
  };
}

export function disposing(disposition: Disposition, signed: string, config: string): Job<Recorded> {
  const { verb, identity: by, note, frozenDigest } = disposition;
  const event = {
    kind: 'disposition',
    decision: verb,
    by,
    note,
    signed,
    frozen: frozenDigest.slice(0, 64),
    config,
  } as const;
  const move = async (batch: Batch, instance: StoredInstance): Promise<StoredInstance> => {
    const { policy } = batch.deployment;
    const frozen = await readFrozen(batch.db, instance.id);
    if (!frozen) throw unknownInstance();
    checkDisposition(disposition, frozen.call, frozen.digest, policy);
    await spendSigned(batch, disposition);
    // Each costs reads, so it is looked up only for the verbs on which it bears.
    const touched = verb !== 'reject' && isOpen(instance) && (await hasBeenTouched(batch, frozen.call));
    const lapsed = verb === 'approve' && (await currentApprover(batch, instance, frozen)) instanceof Fault;
    return afterDisposition(instance, { type: verb, signed, note }, { touched, lapsed }, batch.instant);
  };
  return moving(disposition.instance, event, move, (summary, policy) => checkEntitled(disposition, summary, policy));
}

export function concluding(
  id: string,
  event: Event & { type: 'report' | 'settle' },
  by: string,
  { note, result }: { note?: string | undefined; result?: string | undefined },
): Job<Recorded> {
  const facts = {
    kind: event.type === 'report' ? 'outcome' : 'settlement',
    decision: event.outcome,
    by,
    note,
  } as const;
  return moving(id, facts, async ({ db, instant }, instance) => {
    const after = transition(instance, event, instant);
    if (result !== undefined) await keepResult(db, id, result);
    return after;
  });
}
