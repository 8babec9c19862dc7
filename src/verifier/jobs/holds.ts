// Reading instances: for an operator all of them, and for an approver those that they may decide.
import { Fault } from '../../core/fault.js';
import { recordOf } from '../../audit/record.js';
import { entitled } from '../../core/approvals/approvers.js';
import { aged, isOpen, VERBS } from '../../core/rules/consumption.js';
import { formatInstant, type Instant } from '../../encoding/time.js';
import { rowsDeciding } from '../../store/audit.js';
import {
  earlierInstances,
  listInstances,
  readFrozen,
  readSummary,
  type StoredInstance,
} from '../../store/instances.js';
import type { Db } from '../../store/tables.js';
import type { Policy } from '../../core/policy.js';
import type { HoldDetail, HoldQuery, HoldSummary, Viewer } from '../api.js';
import type { Job } from '../committer.js';
import { currentApprover, currentInstance, hasBeenTouched } from './instances.js';

const PAGE = 100;
const EARLIER = 5;

function summaryOf(stored: StoredInstance, instant: Instant): HoldSummary {
  const { id, state, outcome, summary } = aged(stored, instant);
  return {
    id,
    state,
    ...(outcome && { outcome }),
    ...summary,
    heldAt: formatInstant(summary.heldAt),
    expiresAt: formatInstant(summary.expiresAt),
  };
}

function maySee(approver: Viewer | undefined, { summary }: Pick<StoredInstance, 'summary'>, policy: Policy): boolean {
  return !approver || entitled(approver, summary, policy).length > 0;
}

export async function listHolds(
  db: Db,
  query: HoldQuery,
  approver: Viewer | undefined,
  policy: Policy,
  instant: Instant,
): Promise<{ holds: HoldSummary[]; next?: string }> {
  const { limit = PAGE, state } = query;
  const page = await listInstances(db, { ...query, limit, approvers: approver?.entries });
  const holds = page
    .filter((instance) => maySee(approver, instance, policy))
    .map((instance) => summaryOf(instance, instant));
  return {
    holds: holds.filter((hold) => hold.state === (state ?? hold.state)),
    ...(page.length === limit && { next: page.at(-1)?.id }),
  };
}

/** Someone else's hold and an unknown id look the same, and take as long. */
export function showing(id: string, approver: Viewer | undefined): Job<HoldDetail | undefined> {
  return {
    async run(batch) {
      const { db, deployment, instant } = batch;
      const summary = await readSummary(db, id);
      if (!summary || !maySee(approver, { summary }, deployment.policy)) return undefined;
      const instance = await currentInstance(batch, id);
      const frozen = await readFrozen(db, id);
      if (!instance || !frozen) return undefined;
      const dispositions = (await rowsDeciding(db, id, VERBS)).map(recordOf).map(({ decision, by = '', at, note }) => ({
        verb: decision as (typeof VERBS)[number],
        by,
        at,
        ...(note !== undefined && { note }),
      }));
      const { policy } = deployment;
      const earlier = (await earlierInstances(db, instance, EARLIER + 1)).filter((one) =>
        maySee(approver, one, policy),
      );
      return {
        ...summaryOf(instance, instant),
        frozen: frozen.text,
        touched: isOpen(instance) && (await hasBeenTouched(batch, frozen.call)),
        dispositions,
        lapsed: (await currentApprover(batch, instance, frozen)) instanceof Fault,
        earlier: earlier.slice(0, EARLIER).map((one) => summaryOf(one, instant)),
        moreEarlier: earlier.length > EARLIER,
      };
    },
  };
}
