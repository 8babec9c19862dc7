// Judges a case of the corpus in process, as `warranto evaluate` would.
import { readFileSync } from 'node:fs';
import { corpusFile, loadCorpus } from '../../src/conformance/corpus.js';

export const corpus = loadCorpus();
export const [singles, scenarios] = ['case', 'scenario'].map((kind) => corpus.cases.filter((one) => one.kind === kind));
export const corpusText = (name) => readFileSync(corpusFile(name), 'utf8');

/** The result of each of `times` evaluations by one evaluator. */
export function results({ createEvaluator, InputError }, { file }, times = 1) {
  const { config, ledger, ...input } = JSON.parse(corpusText(file));
  try {
    const evaluator = createEvaluator({ config, ledger });
    return Array.from({ length: times }, () => evaluator.evaluate(input));
  } catch (error) {
    if (error instanceof InputError) return [{ decision: 'unusable' }];
    throw error;
  }
}
