// The way of a release, in the order in which it runs.
import { unknownInstance } from '../../core/approvals/by-id.js';
import type { Frozen } from '../../core/approvals/frozen-call.js';
import { decideRelease } from '../../core/approvals/release.js';
import { decide, isRefusal } from '../../core/decide.js';
import { Fault } from '../../core/fault.js';
import { transition } from '../../core/rules/consumption.js';
import type { Instant } from '../../encoding/time.js';
import { readRelease, type ReleaseRequest, strangerTo } from '../../evaluator/release-reading.js';
import { isId } from '../../store/ids.js';
import { readFrozen, readResult, type StoredInstance, type Summary, updateInstance } from '../../store/instances.js';
import type { Db } from '../../store/tables.js';
import { notAllowed, type Refusal, type ReleaseAnswer, type Unavailable } from '../answers.js';
import type { Batch, Job } from '../committer.js';
import type { Deployment } from '../deployment.js';
import { unknownKeyOf } from '../key-lookup.js';
import { admitting, afterKeyLookup, type Asker, type ReadRequest, readRequest } from '../request.js';
import { examineIn, holdAnswer, recordDecision, stateFor } from './decision.js';
import { currentApprover, currentInstance, fetchGrantsOf } from './instances.js';

/** The instance that a release asks for. It has no owner if its id is unknown. */
interface Target {
  readonly db: Db;
  readonly id: string;
  readonly owner: Summary | undefined;
}

interface Held {
  readonly instance: StoredInstance;
  readonly frozen: Frozen;
  readonly approver: string | Fault | undefined;
  /** Why the candidate call, if one was sent, is not the frozen one. */
  readonly mismatch: Fault | undefined;
}

/** Before the lock. */
export async function releasing(
  deployment: Deployment,
  { db, id, owner }: Target,
  given: ReleaseRequest,
  asker: Asker,
  now: Instant,
): Promise<Job<ReleaseAnswer>> {
  const { engine, policy } = deployment;
  const frozen = strangerTo(engine, given.paths, owner) ?? (await readFrozen(db, id)) ?? unknownInstance();
  const reading = readRelease(engine, frozen instanceof Fault ? frozen : frozen.call, given, admitting(asker.client));
  const read = readRequest({ ...given, isRelease: true }, reading, asker, policy, now);
  const request = reading.paths.some(unknownKeyOf) ? await afterKeyLookup(read, deployment) : read;
  return {
    async run(batch) {
      if (frozen instanceof Fault) return turnAway(batch, request, id);
      const instance = await currentInstance(batch, frozen.call.instance);
      if (!instance) return turnAway(batch, request, frozen.call.instance);
      const approver = await currentApprover(batch, instance, frozen);
      return release(batch, request, { instance, frozen, approver, mismatch: reading.mismatch });
    },
  };
}

/** An unknown id and someone else's take the same way, and leave records of the same shape. */
function turnAway(batch: Batch, request: ReadRequest, id: string): Refusal | Unavailable {
  const { call, paths } = request.reading;
  const examined = examineIn(batch, request, { call: call instanceof Fault ? call : unknownInstance(), paths });
  const made = decide(examined.examination, batch.state);
  const reference = recordDecision(examined, made, { kind: 'release', instance: isId(id) ? id : undefined });
  return notAllowed(made.decision === 'unavailable' ? made.decision : 'refuse', reference);
}

/** The consumption is in the same transaction as the record, so it is durable before anything runs. */
export async function release(
  batch: Batch,
  request: ReadRequest,
  { instance, frozen, approver, mismatch }: Held,
): Promise<ReleaseAnswer> {
  const { db, instant } = batch;
  const examined = examineIn(batch, request);
  await fetchGrantsOf(batch, frozen.call);
  const unapproved = approver instanceof Fault ? approver : undefined;
  const made = decideRelease(
    examined.examination,
    { frozen: frozen.call, state: instance.state, mismatch, unapproved },
    stateFor(batch, request),
  );
  const reference = recordDecision(
    examined,
    made,
    {
      kind: 'release',
      instance: instance.id,
      capability: frozen.call.capability,
      state: instance.state,
      frozen: frozen.digest,
      ...(!isRefusal(made) || made.fault === unapproved ? { signed: instance.approval ?? undefined } : {}),
      approvedBy: made.decision === 'allow' ? (approver as string) : undefined,
    },
    frozen.call,
  );

  if (isRefusal(made)) return notAllowed(made.decision, reference);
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
    by: request.client.identity,
    outcomeDue: instant + made.call.action.outcomeWithin,
  } as const;
  await updateInstance(db, instance, transition(instance, event, instant), instant);
  const { capability, arguments: argumentsText, recipient, principal, authority } = frozen.call;
  const call = { capability, arguments: made.call.arguments, argumentsText, recipient, principal };
  return { decision: 'allow', reference, id: instance.id, domain: authority.domain, principal, call };
}
