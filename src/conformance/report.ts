// A run's results, as `--json` writes them. The other reports are made from this one.
import { type Corpus, corpusFile, type Entry, rulesOf } from './corpus.js';
import type { Verdict } from './run.js';

export type Result = Verdict &
  Pick<Entry, 'id' | 'rule' | 'statement' | 'basis' | 'reason' | 'file'> & { readonly requirement: string };

export interface Counts {
  readonly passed: number;
  readonly diverged: number;
  readonly notRun: number;
}

export type ByBasis = Readonly<Record<Entry['basis'], Counts>>;

export interface Report {
  readonly version: 1;
  readonly seed: string;
  /** How many cases of the corpus the options left out. */
  readonly notSelected: number;
  readonly totals: ByBasis;
  readonly rules: readonly (ByBasis & { readonly rule: string })[];
  readonly cases: readonly Result[];
}

export function countsOf(results: readonly Result[]): Counts {
  const count = (wanted: Result['status']): number => results.filter(({ status }) => status === wanted).length;
  return { passed: count('passed'), diverged: count('diverged'), notRun: count('not-run') };
}

function byBasis(results: readonly Result[]): ByBasis {
  const of = (wanted: Entry['basis']): Counts => countsOf(results.filter(({ basis }) => basis === wanted));
  return { draft: of('draft'), warranto: of('warranto') };
}

export function reportOf(corpus: Corpus, verdicts: ReadonlyMap<Entry, Verdict>): Report {
  const requirements = new Map(
    corpus.statements.map(({ id, level, section, paraphrase }) => [id, `${paraphrase} (${level}, in "${section}")`]),
  );
  const cases = [...verdicts].map(([{ id, rule, statement, basis, reason, file }, verdict]): Result => {
    const requirement = requirements.get(statement) ?? '';
    return { id, rule, statement, requirement, basis, reason, file: corpusFile(file), ...verdict };
  });
  const rules = rulesOf(corpus).flatMap((rule) => {
    const own = cases.filter((result) => result.rule === rule);
    return own.length > 0 ? { rule, ...byBasis(own) } : [];
  });
  return {
    version: 1,
    seed: corpus.seed,
    notSelected: corpus.cases.length - cases.length,
    totals: byBasis(cases),
    rules,
    cases,
  };
}

/** A divergence in full, a fact to a line. */
export function factsOf(result: Result & { status: 'diverged' }): string[] {
  const facts = {
    statement: `${result.statement}: ${result.requirement}`,
    case: result.reason,
    step: result.step,
    expected: result.expected,
    got: result.got,
    file: result.file,
  };
  return Object.entries(facts).flatMap(([name, fact]) => (fact === undefined ? [] : `${name.padEnd(9)}  ${fact}`));
}
