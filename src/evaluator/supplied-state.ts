// The state of an offline decision: the ledger that the evaluator was made with, and the `inputs` of one call.
import { LRUCache } from 'lru-cache';
import type * as z from 'zod';
import { InputError } from '../config/input-error.js';
import { budgetKey } from '../core/budgets.js';
import { attempt, fail, Fault } from '../core/fault.js';
import { type LedgerEntry, VerifiedLedger } from '../core/grants/ledger.js';
import type { Policy, StatusSource } from '../core/policy.js';
import { proofKey } from '../core/proofs.js';
import type { State } from '../core/state.js';
import type { StatusList } from '../core/status.js';
import { sha256 } from '../crypto/hash.js';
import type { Decimal } from '../encoding/decimal.js';
import { quote } from '../encoding/text.js';
import type { Instant } from '../encoding/time.js';
import { fetchedAt, newerList, type SignedStatusList, verifyStatusList } from '../formats/status-list.js';
import type { fetchedInputs } from './shapes.js';

type Fetched = z.output<typeof fetchedInputs>;

export function verifyLedgers(entries: readonly LedgerEntry[], policy: Policy): Map<string, VerifiedLedger> {
  const problems = entries.flatMap(({ domain }, index) =>
    policy.domains.has(domain)
      ? []
      : { at: ['ledger', index, 'domain'], message: `${quote(domain)} is not a configured domain` },
  );
  if (problems.length > 0) throw new InputError(problems);
  return new Map(
    [...policy.domains.values()].map(({ issuer, keys }) => [
      issuer,
      new VerifiedLedger(
        entries.filter(({ domain }) => domain === issuer),
        keys,
      ),
    ]),
  );
}

function totalsOf({ totals }: Fetched): Map<string, Decimal> | undefined {
  if (!totals) return undefined;
  const byKey = new Map(totals.map((total) => [budgetKey(total.domain, total), total.spent]));
  if (byKey.size < totals.length) throw new InputError([{ at: ['inputs', 'totals'], message: 'lists a budget twice' }]);
  return byKey;
}

export class SuppliedState {
  private readonly lists: LRUCache<string, { source: StatusSource; list: SignedStatusList }>;

  constructor(
    private readonly policy: Policy,
    readonly ledgers: ReadonlyMap<string, VerifiedLedger>,
  ) {
    const maxSize = 4 * policy.limits.statusListBytes;
    this.lists = new LRUCache({ maxSize, sizeCalculation: ({ list }) => list.bytes.buffer.byteLength + 256 });
  }

  with(inputs: Fetched, instant: Instant): State {
    const totals = totalsOf(inputs);
    const spent = inputs.spentProofs && new Set(inputs.spentProofs.map(proofKey));
    let lists: Map<StatusSource, StatusList | string> | undefined;
    return {
      ledger: (domain) => this.ledgers.get(domain) as VerifiedLedger,
      statusList: (source) => {
        const list =
          (lists ??= new Map<StatusSource, StatusList | string>()).get(source) ?? this.newest(source, inputs, instant);
        lists.set(source, list);
        return list;
      },
      total: (budget) => totals?.get(budget),
      isSpent: (proof) => spent?.has(proofKey(proof)) ?? false,
    };
  }

  private newest(source: StatusSource, { statusLists = [] }: Fetched, instant: Instant): StatusList | string {
    const { skew } = this.policy;
    let held: StatusList | undefined;
    let cause = 'it was not supplied';
    for (const { asOf, token } of statusLists.filter(({ uri }) => uri === source.uri)) {
      const list = attempt(() => {
        if (asOf > instant + skew) fail('expired', 'it was fetched after the instant');
        return fetchedAt(this.verified(token, source), asOf, skew);
      });
      if (list instanceof Fault) cause = list.message;
      else held = newerList(held, list);
    }
    return held ?? cause;
  }

  private verified(token: string, source: StatusSource): SignedStatusList {
    const digest = sha256(token);
    const known = this.lists.get(digest);
    if (known?.source === source) return known.list;
    const list = verifyStatusList(token, source, this.policy.limits);
    this.lists.set(digest, { source, list });
    return list;
  }
}
