// What a submission and a release share: what they need fetched, what they oblige, and what the log says of them.
import {
  type Content,
  Keeper,
  type KeptInputs,
  type KeptPresentation,
  type Presented,
} from '../../audit/kept-inputs.js';
import type { AuditEvent } from '../../audit/record.js';
import { type FrozenCall, rootKey } from '../../core/approvals/frozen-call.js';
import type { ReleaseDecision } from '../../core/approvals/release.js';
import { budgetKey } from '../../core/budgets.js';
import { type Examination, examine, type Reading } from '../../core/decide.js';
import { fail, Fault } from '../../core/fault.js';
import { formatInstant, type Instant } from '../../core/inputs/instant.js';
import { listNeeds, proofsToSpend } from '../../core/needs.js';
import type { Path } from '../../core/path.js';
import type { Domain, Policy } from '../../core/policy.js';
import { quote } from '../../encoding/text.js';
import { reasonOf, verdictOf } from '../../evaluator/result.js';
import type { StoredInstance } from '../../store/instances.js';
import type { Hold } from '../answers.js';
import type { Client } from '../api.js';
import type { Batch } from '../committer.js';
import type { Admit } from '../../evaluator/engine.js';
import type { HeldList } from '../trust.js';
import { proofKey, type State } from '../../core/state.js';
import type { StatusReference } from '../../core/status.js';
import type { Passage } from '../passage.js';

/** A request, read and verified before the lock is taken. Nothing in it can be changed by the caller afterwards. */
export interface Arrival {
  readonly client: Client;
  readonly passage: Passage | undefined;
  readonly reading: Reading;
  readonly kept: KeptPresentation;
  readonly contents: readonly Content[];
}

export function admitting({ identity, recipients, capabilities }: Client): Admit {
  return ({ capability, recipient }) => {
    if (recipients?.includes(recipient) === false)
      fail('not_entitled', `the client ${quote(identity)} does not act for ${quote(recipient)}`);
    if (capabilities?.includes(capability) === false)
      fail('not_entitled', `the client ${quote(identity)} does not run ${quote(capability)}`);
  };
}

export function arrival(
  presented: Presented,
  reading: Reading,
  asking: Pick<Arrival, 'client' | 'passage'>,
  policy: Policy,
  now: Instant,
): Arrival {
  const keeper = new Keeper(reading, policy, now);
  return { ...asking, reading, kept: keeper.keep(presented), contents: keeper.contents };
}

/** The store, but for the proofs that this very request spent before it began to wait. */
export function stateFor({ state }: Batch, { passage }: Arrival): State {
  if (!passage?.spent.size) return state;
  return {
    ledger: (domain) => state.ledger(domain),
    statusList: (source) => state.statusList(source),
    total: (budget) => state.total(budget),
    isSpent: (proof) => !passage.spent.has(proofKey(proof)) && state.isSpent(proof),
  };
}

export function examineIn({ deployment, instant, state }: Batch, reading: Reading): Examination {
  const examination = examine(reading, instant, deployment.policy);
  listNeeds(examination, state.needs);
  for (const proof of proofsToSpend(reading)) state.proofs.want(proof);
  for (const candidate of examination.candidates)
    if (!(candidate instanceof Fault)) state.open.want(rootKey(candidate.path));
  return examination;
}

/** The stored state that the decision read, as a case's `inputs` would give it. */
function stateRead(
  batch: Batch,
  arrived: Arrival,
  { candidates }: Examination,
  contents: Content[],
  frozen: FrozenCall | undefined,
): Pick<KeptInputs, 'totals' | 'spentProofs' | 'statusLists'> {
  const { state, deployment } = batch;
  const lists = new Map<HeldList, string>();
  const noteList = (domain: Domain | undefined, status: StatusReference | null | undefined): void => {
    const source = status && domain?.statusLists.get(status.uri);
    const held = source && state.heldList(source);
    if (source && held && typeof held === 'object') lists.set(held, source.uri);
  };
  for (const status of frozen?.statuses ?? [])
    noteList(deployment.policy.domains.get(frozen?.authority.domain ?? ''), status);
  const totals = new Map<string, NonNullable<KeptInputs['totals']>[number]>();
  const spentProofs = [];
  for (const candidate of candidates) {
    if (candidate instanceof Fault) continue;
    const { path, proof, ways } = candidate;
    const domain = path.domain.issuer;
    if (proof && stateFor(batch, arrived).isSpent(proof)) spentProofs.push({ holder: proof.holder, id: proof.id });
    for (const { hop } of path.links) noteList(path.domain, hop.status);
    for (const way of ways) {
      for (const { token, key, type } of way) {
        const budget = budgetKey(domain, { token, key, type });
        totals.set(budget, { domain, token, key, type, spent: state.total(budget).toFixed() });
      }
    }
  }
  for (const { token } of lists.keys()) contents.push(token);
  return {
    statusLists:
      lists.size > 0
        ? [...lists].map(([{ asOf, token }, uri]) => ({
            uri,
            asOf: formatInstant(asOf),
            token: { sha256: token.sha256 },
          }))
        : undefined,
    totals: totals.size > 0 ? [...totals.values()] : undefined,
    spentProofs: spentProofs.length > 0 ? spentProofs : undefined,
  };
}

/** Writes a decision's record, spends its proofs and debits its budgets. Returns the record's reference. */
export function conclude(
  batch: Batch,
  arrived: Arrival,
  examination: Examination,
  made: ReleaseDecision,
  facts: Pick<AuditEvent, 'kind'> & Partial<AuditEvent>,
  frozen?: FrozenCall,
): string {
  const { client, passage, reading, kept, contents } = arrived;
  const { audit, deployment, head, state } = batch;
  const used = 'used' in made ? made.used : undefined;
  // A refusal is filed under the first principal whose tokens verified, so that a search finds it.
  const path = used?.path ?? reading.paths.find((read): read is Path => !(read instanceof Fault));
  const rootAgent = path?.links[0]?.principal.agentId;
  const stored = [deployment.snapshot, ...contents];
  const reference = audit.add(
    {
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
          : made.verdicts.map((verdict) =>
              verdict === used ? { valid: true, level: used.level } : verdictOf(verdict),
            ),
      config: deployment.snapshot.sha256,
      ...facts,
      inputs: { ledger: head.ledger_seq, ...kept, ...stateRead(batch, arrived, examination, stored, frozen) },
    },
    stored,
  );
  if ('used' in made && made.decision !== 'closed') {
    const spent = state.proofs.spend(proofsToSpend(reading));
    if (passage && made.decision === 'hold')
      batch.afterCommit(() => spent.forEach((proof) => passage.spent.add(proofKey(proof))));
    state.debit(made.used.path, made.debits);
  }
  if (passage) passage.evident = facts.kind === 'call' && 'class' in made && made.class === 'evident';
  return reference;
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
