// What a submission and a release share under the lock: what they need fetched, what the log says, and what they spend.
import type { Content } from '../../audit/kept.js';
import { ON_ARGUMENTS } from '../../audit/on-arguments.js';
import type { AuditEvent } from '../../audit/record.js';
import type { FrozenCall } from '../../core/approvals/frozen-call.js';
import type { ReleaseDecision } from '../../core/approvals/release.js';
import { type Examination, examine, isRefusal, type Reading } from '../../core/decide.js';
import { Fault } from '../../core/fault.js';
import { rootKey } from '../../core/grants/subjects.js';
import { listNeeds } from '../../core/needs.js';
import type { Path } from '../../core/path.js';
import { proofKey, proofsToSpend } from '../../core/proofs.js';
import type { State } from '../../core/state.js';
import { formatInstant } from '../../encoding/time.js';
import { reasonOf, verdictOf } from '../../evaluator/result.js';
import type { StoredInstance } from '../../store/instances.js';
import type { Hold } from '../answers.js';
import type { Batch } from '../committer.js';
import type { ReadRequest } from '../request.js';
import { spentProofsRead, statusListsRead, totalsRead } from './state-read.js';

/** A request under the lock, with all that can be known of it before stored state is read. */
export interface Examined {
  readonly batch: Batch;
  readonly request: ReadRequest;
  readonly examination: Examination;
}

type Facts = Pick<AuditEvent, 'kind'> & Partial<AuditEvent>;

/** Examines a request at the batch's instant, and asks for the state that deciding it will read. */
export function examineIn(batch: Batch, request: ReadRequest, reading = request.reading): Examined {
  const { deployment, instant, state } = batch;
  const examination = examine(reading, instant, deployment.policy);
  listNeeds(examination, state.needs);
  for (const proof of proofsToSpend(reading)) state.proofs.want(proof);
  for (const each of examination.examined) if (!(each instanceof Fault)) state.open.want(rootKey(each.path));
  return { batch, request, examination };
}

/** The store, but for the proofs that this very request spent before it began to wait. */
export function stateFor({ state }: Batch, { passage }: ReadRequest): State {
  if (!passage?.spent.size) return state;
  return {
    ledger: (domain) => state.ledger(domain),
    statusList: (source) => state.statusList(source),
    total: (budget) => state.total(budget),
    isSpent: (proof) => !passage.spent.has(proofKey(proof)) && state.isSpent(proof),
  };
}

/** Writes a decision's record, and then spends its proofs and debits its budgets. Returns the record's reference. */
export function recordDecision(examined: Examined, made: ReleaseDecision, facts: Facts, frozen?: FrozenCall): string {
  const { batch, request } = examined;
  const { passage, reading } = request;
  const contents = [batch.deployment.snapshot, ...request.contents];
  const reference = batch.audit.add(eventOf(examined, made, facts, frozen, contents), contents);
  if (isRefusal(made)) {
    if (passage) {
      passage.evident = facts.kind === 'call' && made.class === 'evident';
      passage.recognised = hasGoodTokens(examined.examination, reading);
    }
  } else if (made.decision !== 'closed') {
    const spent = batch.state.proofs.spend(proofsToSpend(reading));
    if (passage && made.decision === 'hold')
      batch.afterCommit(() => spent.forEach((proof) => passage.spent.add(proofKey(proof))));
    batch.state.debit(made.used.path, made.debits);
  }
  return reference;
}

function eventOf(
  { batch, request, examination }: Examined,
  made: ReleaseDecision,
  facts: Facts,
  frozen: FrozenCall | undefined,
  contents: Content[],
): AuditEvent {
  const { client, reading, kept } = request;
  const { deployment, head, state } = batch;
  const used = !isRefusal(made) ? made.used : undefined;
  // A refusal is filed under the first principal whose tokens verified, so that a search finds it.
  const path = used?.path ?? reading.paths.find((read): read is Path => !(read instanceof Fault));
  const rootAgent = path?.links[0]?.principal.agentId;
  return {
    decision: made.decision,
    by: client.identity,
    capability: kept.call?.capability,
    domain: path?.domain.issuer,
    principal: path?.leaf.principal,
    rootAgent: rootAgent === path?.leaf.principal.agentId ? undefined : rootAgent,
    level: used?.level,
    unmet: 'call' in made ? made.call.unmet : undefined,
    path: used && made.verdicts.indexOf(used),
    reason: 'fault' in made ? reasonOf(made.fault) : undefined,
    // A fault in the call itself is every path's verdict.
    paths:
      made.verdicts.length > 0 && made.verdicts.every((verdict) => verdict === reading.call)
        ? undefined
        : made.verdicts.map((verdict) => (verdict === used ? { valid: true, level: used.level } : verdictOf(verdict))),
    config: deployment.snapshot.sha256,
    ...facts,
    inputs: {
      ledger: head.ledger_seq,
      ...kept,
      statusLists: statusListsRead(batch, examination, frozen, contents),
      totals: totalsRead(state, examination),
      spentProofs: spentProofsRead(stateFor(batch, request), examination),
    },
  };
}

/** A path's tokens are examined before the call's arguments are, so one that got that far has good ones. */
function hasGoodTokens({ inputs, examined }: Examination, { paths }: Reading): boolean {
  if (inputs instanceof Fault) return false;
  return examined.some(
    (each, index) => !(each instanceof Fault) || (each !== paths[index] && ON_ARGUMENTS.includes(each.code)),
  );
}

export function holdAnswer({ id, summary, requestedChanges }: StoredInstance, reference: string): Hold {
  return {
    decision: 'hold',
    id,
    reference,
    expiresAt: formatInstant(summary.expiresAt),
    ...(requestedChanges !== null && { requestedChanges }),
  };
}
