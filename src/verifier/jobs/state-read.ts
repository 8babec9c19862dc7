// The stored state that a decision could read, as a case's `inputs` would give it. Most read none but the ledger.
import { type Content, keepContent, type KeptInputs } from '../../audit/kept.js';
import type { FrozenCall } from '../../core/approvals/frozen-call.js';
import { budgetKey } from '../../core/budgets.js';
import type { Examination } from '../../core/decide.js';
import { Fault } from '../../core/fault.js';
import type { StatusSource } from '../../core/policy.js';
import type { State } from '../../core/state.js';
import { formatInstant } from '../../encoding/time.js';
import type { Batch } from '../committer.js';
import type { StoredState } from '../stored-state.js';

type Listed<Name extends 'totals' | 'spentProofs' | 'statusLists'> = NonNullable<KeptInputs[Name]>[number];

/** Each list's token is added to `contents`. */
export function statusListsRead(
  { state, deployment }: Batch,
  { examined }: Examination,
  frozen: FrozenCall | undefined,
  contents: Content[],
): KeptInputs['statusLists'] {
  const sources: (StatusSource | undefined)[] = [];
  if (frozen) {
    const domain = deployment.policy.domains.get(frozen.authority.domain);
    for (const status of frozen.statuses) if (status) sources.push(domain?.statusLists.get(status.uri));
  }
  for (const each of examined) {
    if (each instanceof Fault) continue;
    const { domain, links } = each.path;
    for (const { hop } of links) if (hop.status) sources.push(domain.statusLists.get(hop.status.uri));
  }
  if (sources.length === 0) return undefined;
  const lists: Listed<'statusLists'>[] = [];
  for (const source of new Set(sources)) {
    const held = source && state.heldList(source);
    if (source && typeof held === 'object')
      lists.push({ uri: source.uri, asOf: formatInstant(held.asOf), token: keepContent(held.token, contents) });
  }
  return lists.length > 0 ? lists : undefined;
}

export function totalsRead(state: StoredState, { examined }: Examination): KeptInputs['totals'] {
  let totals: Map<string, Listed<'totals'>> | undefined;
  for (const each of examined) {
    if (each instanceof Fault) continue;
    const domain = each.path.domain.issuer;
    for (const way of each.ways) {
      for (const { token, key, type } of way) {
        const budget = budgetKey(domain, { token, key, type });
        (totals ??= new Map()).set(budget, { domain, token, key, type, spent: state.total(budget).toFixed() });
      }
    }
  }
  return totals && [...totals.values()];
}

export function spentProofsRead(state: State, { examined }: Examination): KeptInputs['spentProofs'] {
  let spent: Listed<'spentProofs'>[] | undefined;
  for (const each of examined) {
    const proof = each instanceof Fault ? undefined : each.proof;
    if (proof && state.isSpent(proof)) (spent ??= []).push({ holder: proof.holder, id: proof.id });
  }
  return spent;
}
