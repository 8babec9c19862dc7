// An instance inside a transaction: how it stands at this instant, and what the log says when it moves.
import { approverOf, isByPasskey } from '../../approvers/signatures.js';
import { isWebAuthnLoaded } from '../../approvers/webauthn.js';
import type { AuditEvent } from '../../audit/record.js';
import type { Frozen, FrozenCall } from '../../core/approvals/frozen-call.js';
import { touchOf } from '../../core/approvals/marks.js';
import type { Fault } from '../../core/fault.js';
import { grantSubject } from '../../core/grants/subjects.js';
import { aged } from '../../core/rules/consumption.js';
import { readInstance, type StoredInstance, updateInstance } from '../../store/instances.js';
import type { Batch } from '../committer.js';
import { NeedsWebAuthn } from '../deployment.js';

export function about({
  id,
  summary,
}: StoredInstance): Pick<AuditEvent, 'instance' | 'capability' | 'domain' | 'principal'> {
  return { instance: id, capability: summary.capability, domain: summary.domain, principal: summary.principal };
}

/** Writes down what time has done to an instance, once, whoever is first to notice. */
export async function upToDate({ db, instant, audit }: Batch, stored: StoredInstance): Promise<StoredInstance> {
  const instance = aged(stored, instant);
  if (instance === stored) return stored;
  await updateInstance(db, stored, instance, instant);
  audit.add({
    kind: 'deadline',
    decision: instance.state === 'expired' ? 'expired' : 'indeterminate',
    ...about(instance),
  });
  return instance;
}

export async function currentInstance(batch: Batch, id: string): Promise<StoredInstance | undefined> {
  const stored = await readInstance(batch.db, id);
  return stored && upToDate(batch, stored);
}

export async function fetchGrantsOf({ state }: Batch, frozen: FrozenCall): Promise<void> {
  for (const subjects of frozen.subjects)
    state.needs.grant(frozen.authority.domain, grantSubject(subjects, frozen.class));
  await state.load();
}

export async function hasBeenTouched(batch: Batch, frozen: FrozenCall): Promise<boolean> {
  await fetchGrantsOf(batch, frozen);
  return touchOf(frozen, batch.state, batch.instant, batch.deployment.policy)?.code === 'authority_touched';
}

/** Who approved it, or why that approval no longer counts. Nothing unless it is approved. */
export async function currentApprover(
  { db, deployment }: Batch,
  { state, approval }: StoredInstance,
  frozen: Frozen,
): Promise<string | Fault | undefined> {
  if (state !== 'approved') return undefined;
  if (approval && isByPasskey(approval) && !isWebAuthnLoaded()) throw new NeedsWebAuthn();
  return approverOf(db, approval, frozen, deployment.policy);
}
