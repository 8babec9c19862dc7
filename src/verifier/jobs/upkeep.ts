// What time alone makes due.
import type { Policy } from '../../core/policy.js';
import { type Duration, SECOND } from '../../encoding/time.js';
import { APPROVER_WINDOW } from '../../formats/approver-token.js';
import { dueInstances } from '../../store/instances.js';
import { dropProofs } from '../../store/spending.js';
import type { Job } from '../committer.js';
import { upToDate } from './instances.js';

const INSTANCES_AT_ONCE = 200;
const PROOFS_AT_ONCE = 20_000;

/** How far from now, either way, a proof or an approver's token can be dated that some replica accepts now. */
export function proofReach({ skew, limits }: Policy): Duration {
  return Math.max(limits.dpopWindowSeconds * SECOND, limits.aatWindowSeconds * SECOND, APPROVER_WINDOW) + skew;
}

/** Closes what is overdue, and drops spent proofs whose window has passed. Says whether more is due. */
export const upkeep: Job<boolean> = {
  alone: true,
  async run(batch) {
    const { db, head, instant, deployment } = batch;
    const due = await dueInstances(db, instant, INSTANCES_AT_ONCE);
    for (const instance of due) await upToDate(batch, instance);

    const newest = await dropProofs(db, instant - proofReach(deployment.policy), PROOFS_AT_ONCE);
    if (newest !== undefined) head.proof_horizon = Math.max(head.proof_horizon, newest + 1);
    // A replica that nobody asks would otherwise have much to read at its first call, under the lock.
    await batch.state.proofs.catchUp();
    return due.length === INSTANCES_AT_ONCE;
  },
};

/** Notes in the log when a verifier starts with another configuration than the last one did. */
export const announcing: Job<void> = {
  alone: true,
  run({ head, audit, deployment: { snapshot } }) {
    if (head.config === snapshot.sha256) return;
    head.config = snapshot.sha256;
    audit.add({ kind: 'configuration', decision: 'loaded', config: snapshot.sha256 }, [snapshot]);
  },
};
