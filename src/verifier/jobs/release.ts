import { decideRelease } from '../../core/approvals/release.js';
import { decide } from '../../core/decide.js';
import { Fault } from '../../core/fault.js';
import { transition } from '../../core/rules/consumption.js';
import { approverOf } from '../../approvers/signatures.js';
import { readResult, updateInstance } from '../../store/instances.js';
import { notAllowed, type Refusal, type ReleaseAnswer, type Unavailable } from '../answers.js';
import type { Batch } from '../committer.js';
import { type Arrival, conclude, examineIn, holdAnswer, stateFor } from './decision.js';
import { currentInstance, fetchGrantsOf } from './instances.js';
import type { Frozen } from '../../core/approvals/frozen-call.js';
import { unknownInstance } from '../../core/approvals/by-id.js';
import { isId } from '../../store/ids.js';

/** An unknown id and someone else's take the same way, and leave records of the same shape. */
export function turnAway(batch: Batch, arrived: Arrival, id: string): Refusal | Unavailable {
  const { call, paths } = arrived.reading;
  const examination = examineIn(batch, { call: call instanceof Fault ? call : unknownInstance(), paths });
  const made = decide(examination, batch.state);
  const facts = { kind: 'release', instance: isId(id) ? id : undefined } as const;
  const reference = conclude(batch, arrived, examination, made, facts);
  return notAllowed(made.decision === 'unavailable' ? made.decision : 'refuse', reference);
}

/** The consumption is in the same transaction as the record, so it is durable before anything runs. */
export async function release(
  batch: Batch,
  arrived: Arrival,
  frozen: Frozen,
  mismatch: Fault | undefined,
): Promise<ReleaseAnswer> {
  const { db, deployment, instant, state } = batch;
  const instance = await currentInstance(batch, frozen.call.instance);
  if (!instance) return turnAway(batch, arrived, frozen.call.instance);

  const examination = examineIn(batch, arrived.reading);
  await fetchGrantsOf(batch, frozen.call);
  const approver =
    instance.state === 'approved' ? await approverOf(db, instance.approval, frozen, deployment.policy) : undefined;
  const unapproved = approver instanceof Fault ? approver : undefined;
  const made = decideRelease(
    examination,
    { frozen: frozen.call, state: instance.state, mismatch, unapproved },
    stateFor(batch, arrived),
  );
  const reference = conclude(
    batch,
    arrived,
    examination,
    made,
    {
      kind: 'release',
      instance: instance.id,
      capability: frozen.call.capability,
      state: instance.state,
      frozen: frozen.digest,
      ...('used' in made || made.fault === unapproved ? { signed: instance.approval ?? undefined } : {}),
      approvedBy: made.decision === 'allow' ? (approver as string) : undefined,
    },
    frozen.call,
  );

  if (!('used' in made)) return notAllowed(made.decision, reference);
  if (made.decision === 'hold') return holdAnswer(instance, reference);
  if (made.decision === 'closed') {
    const { state: closed, outcome } = instance;
    const result = outcome === null ? undefined : await readResult(db, instance.id);
    return {
      decision: 'closed',
      state: closed,
      ...(outcome && { outcome }),
      ...(result !== undefined && { result }),
      reference,
    };
  }

  const event = {
    type: 'release',
    by: arrived.client.identity,
    outcomeDue: instant + made.call.action.outcomeWithin,
  } as const;
  await updateInstance(db, instance, transition(instance, event, instant), instant);
  const { capability, arguments: argumentsText, recipient, principal, authority } = frozen.call;
  const call = { capability, arguments: made.call.arguments, argumentsText, recipient, principal };
  return { decision: 'allow', reference, id: instance.id, domain: authority.domain, principal, call };
}
