import * as z from 'zod';
import { checked, InputError } from '../config/input-error.js';
import type { Config } from '../config/schema.js';
import { decide, examine } from '../core/decide.js';
import { Fault } from '../core/fault.js';
import type { LedgerEntry, VerifiedLedger } from '../core/grants/ledger.js';
import { quote, visible } from '../encoding/text.js';
import type { Instant } from '../encoding/time.js';
import { Engine, type Presentation } from './engine.js';
import type { Extensions } from './extensions.js';
import { type Evaluation, evaluationOf } from './result.js';
import { evaluation, type FetchedInputs, type fetchedInputs, ledgerEntry } from './shapes.js';
import { SuppliedState, verifyLedgers } from './supplied-state.js';
import { type KeySet, signingKeys } from '../config/key-sets.js';
import type { Policy } from '../core/policy.js';

export interface EvaluatorOptions extends Extensions {
  readonly config: Config;
  readonly ledger?: readonly LedgerEntry[] | undefined;
}

export interface EvaluationInput extends Presentation {
  /** RFC 3339, or a `Date`. There is no default. */
  readonly instant: string | Date;
  readonly inputs?: FetchedInputs | undefined;
}

export interface Evaluator {
  /**
   * Judges one call. It remembers no proof and spends nothing.
   * @throws InputError if the instant, the request, the inputs or the shape of the call is faulty
   */
  evaluate(input: EvaluationInput): Evaluation;
  /** A line for each grant that is quarantined, and each domain whose ledger is unusable. Log them. */
  readonly warnings: readonly string[];
}

type SuppliedKeySets = NonNullable<z.output<typeof fetchedInputs>['keySets']>;

export const evaluatorOptions = z.strictObject({
  config: z.custom((given) => given !== undefined, 'is required'),
  ledger: z.array(ledgerEntry).default([]),
  formats: z.custom<Extensions['formats']>(Array.isArray).optional(),
  entryTypes: z.custom<Extensions['entryTypes']>(Array.isArray).optional(),
});

function* ledgerWarnings(ledgers: ReadonlyMap<string, VerifiedLedger>): Generator<string> {
  for (const [domain, { fault, grants }] of ledgers) {
    if (fault !== undefined) yield `the ledger of ${quote(domain)} is unusable: ${fault}`;
    for (const [subject, history] of grants) {
      if (history instanceof Fault) yield `in ${quote(domain)}, ${visible(subject)} is quarantined: ${history.message}`;
    }
  }
}

/** @throws InputError if the configuration or the ledger is unusable */
export function createEvaluator(given: EvaluatorOptions): Evaluator {
  const { config, ledger, ...extensions } = checked(evaluatorOptions, given);
  return evaluatorFor(new Engine(config, extensions), ledger);
}

/** The supplied key sets that are fresh at the instant, reduced to the keys that sign tokens. */
function usableKeySets({ domains, skew }: Policy, supplied: SuppliedKeySets, instant: Instant): KeySet[] {
  return supplied.flatMap(({ domain, source: name, asOf, keys }, index) => {
    const problem = (message: string): InputError => new InputError([{ at: ['inputs', 'keySets', index], message }]);
    const source = domains.get(domain)?.keySources.find((configured) => configured.name === name);
    if (!source) throw problem('is not a key source of a configured domain');
    if (instant >= asOf + source.maxAge || asOf > instant + skew) return [];
    try {
      return { domain, source: name, keys: signingKeys({ keys }, source.kind, domain) };
    } catch (error) {
      throw problem((error as Error).message);
    }
  });
}

export function evaluatorFor(configured: Engine, ledger: readonly LedgerEntry[]): Evaluator {
  const state = new SuppliedState(configured.policy, verifyLedgers(ledger, configured.policy));
  // What has been verified is remembered for as long as the key sets stay the same.
  let last = { text: '', engine: configured };
  const engineWith = (keySets: readonly KeySet[]): Engine => {
    if (keySets.length === 0) return configured;
    const text = JSON.stringify(keySets);
    if (text !== last.text) last = { text, engine: configured.with(keySets) };
    return last.engine;
  };
  return {
    warnings: [...ledgerWarnings(state.ledgers)],
    evaluate(input) {
      const { instant, inputs = {}, ...presentation } = checked(evaluation, input);
      const supplied = state.with(inputs, instant);
      const engine = inputs.keySets
        ? engineWith(usableKeySets(configured.policy, inputs.keySets, instant))
        : configured;
      return evaluationOf(decide(examine(engine.read(presentation), instant, engine.policy), supplied));
    },
  };
}
