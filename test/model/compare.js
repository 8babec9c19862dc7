// Puts generated cases to the model and to the product, and counts how deep they went.
import { canonical } from './bytes.js';
import { generate } from './generator/cases.js';
import { evaluate } from './model.js';

/** Judges whole cases with the product. Cases of one world share an evaluator, and so its cache. */
export function judgeWith({ createEvaluator, InputError }) {
  const kept = new WeakMap();
  return ({ config, ledger, ...rest }) => {
    try {
      if (kept.get(config)?.ledger !== ledger)
        kept.set(config, { evaluator: createEvaluator({ config, ledger }), ledger });
      return kept.get(config).evaluator.evaluate(rest);
    } catch (error) {
      if (error instanceof InputError) return { decision: 'error', message: error.message };
      throw error;
    }
  };
}

const authority = ({ level, domain, principal }) => ({ level, domain, principal });
/** What the two must agree on. */
export const outcome = (result) => ({
  decision: result.decision,
  ...authority(result),
  paths: result.paths?.map((path) => path.valid && authority(path)),
});

/** Faults that can be found before a path's last token signature has been checked. */
const EARLY = new Set([
  'malformed',
  'non_canonical',
  'format_not_accepted',
  'signature_invalid',
  'keys_unavailable',
  'par_hash_mismatch',
  'depth_invalid',
  'not_narrower',
  'unknown_constraint',
  'limit_exceeded',
  'call_invalid',
  'path_error',
]);

export const newTally = () => ({ cases: 0, paths: 0, valid: 0, verified: 0, decisions: {}, faults: {} });

/** Adds one case to the tally. Gives the case and both answers if they differ. */
export function compare(judge, seed, index, tally) {
  const { input } = generate(seed, index);
  const [model, product] = [evaluate(input), judge(input)];
  tally.cases++;
  tally.decisions[product.decision] = (tally.decisions[product.decision] ?? 0) + 1;
  for (const { valid, reason } of product.paths ?? []) {
    tally.paths++;
    if (valid) tally.valid++;
    else tally.faults[reason.code] = (tally.faults[reason.code] ?? 0) + 1;
    if (valid || !EARLY.has(reason.code)) tally.verified++;
  }
  return canonical(outcome(model)) === canonical(outcome(product)) ? undefined : { input, model, product };
}
