import * as z from 'zod';
import { checked } from '../config/input-error.js';
import type { Config } from '../config/schema.js';
import { decide, examine } from '../core/decide.js';
import { Fault } from '../core/fault.js';
import type { LedgerEntry, VerifiedLedger } from '../core/grants/ledger.js';
import { quote, visible } from '../encoding/text.js';
import { Engine, type Presentation } from './engine.js';
import type { Extensions } from './extensions.js';
import { type Evaluation, evaluationOf } from './result.js';
import { evaluation, type FetchedInputs, ledgerEntry } from './shapes.js';
import { enginesFor } from './supplied-keys.js';
import { SuppliedState, verifyLedgers } from './supplied-state.js';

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

export function evaluatorFor(configured: Engine, ledger: readonly LedgerEntry[]): Evaluator {
  const state = new SuppliedState(configured.policy, verifyLedgers(ledger, configured.policy));
  const engineWith = enginesFor(configured);
  return {
    warnings: [...ledgerWarnings(state.ledgers)],
    evaluate(input) {
      const { instant, inputs = {}, ...presentation } = checked(evaluation, input);
      const supplied = state.with(inputs, instant);
      const engine = inputs.keySets ? engineWith(inputs.keySets, instant) : configured;
      return evaluationOf(decide(examine(engine.read(presentation), instant, engine.policy), supplied));
    },
  };
}
