// Scripts run this once for each case, so what only some options need is loaded when they are given.
import * as z from 'zod';
import { checked, InputError } from '../../config/input-error.js';
import { isObject } from '../../encoding/json.js';
import { Engine } from '../../evaluator/engine.js';
import { type EvaluationInput, evaluatorFor } from '../../evaluator/evaluator.js';
import { evaluation, FROM_THE_AGENT, ledgerEntry } from '../../evaluator/shapes.js';
import { parseJsonSource, readSource, type Source } from '../../files/source.js';
import type { CaseFiles } from '../case-files.js';
import { loadPlugins } from '../plugins.js';
import { note, print, printJson } from '../terminal.js';

interface Options extends CaseFiles {
  json?: boolean;
  fetch?: boolean;
  config?: string;
  instant?: string;
  url?: string;
  method?: string;
  plugin?: string[];
}

const EXIT_CODES = { allow: 0, refuse: 1, hold: 3, unavailable: 4 } as const;

const caseShape = evaluation.extend({
  config: z.custom((given) => given !== undefined, 'is required'),
  ledger: z.array(ledgerEntry).default([]),
});

async function membersFrom(options: Options): Promise<Record<string, unknown>> {
  const { ledger, call, path, instant, url, method } = options;
  if (method !== undefined && url === undefined) throw new InputError('--method goes with --url');
  const members = {
    ...((ledger ?? call ?? path) !== undefined && (await import('../case-files.js')).membersIn(options)),
    instant: instant === 'now' ? new Date() : instant,
    request: url === undefined ? undefined : { method: method ?? 'POST', url },
  };
  return Object.fromEntries(Object.entries(members).filter(([, value]) => value !== undefined));
}

/** Gives a line number to each problem that lies in the case file itself. */
async function located(error: unknown, source: Source | undefined, replaced: object): Promise<unknown> {
  if (!source || !(error instanceof InputError)) return error;
  const elsewhere = error.problems.filter(({ at }) => (at[0] ?? '') in replaced);
  const { locate } = await import('../../files/yaml.js');
  const here = locate(
    source,
    error.problems.filter((problem) => !elsewhere.includes(problem)),
  );
  return new InputError([...here.map((message) => ({ at: [], message })), ...elsewhere]);
}

export async function evaluate(file: string | undefined, options: Options): Promise<void> {
  if (file === undefined && options.config === undefined) {
    throw new InputError('give a case file, or --config, --call, --path and --instant');
  }
  const extensions = await loadPlugins(options.plugin);
  const source = file === undefined ? undefined : readSource(file);
  const written = source ? parseJsonSource(source, FROM_THE_AGENT) : {};
  if (!isObject(written)) throw new InputError(`${source?.name}: a case is a JSON object`);
  const loaded =
    options.config === undefined
      ? undefined
      : (await import('../../files/config-file.js')).loadConfig(options.config, extensions);
  const replaced = { ...(await membersFrom(options)), ...(loaded && { config: loaded.engine.config }) };

  try {
    const whole: Record<string, unknown> = { ...written, ...replaced };
    const given = checked(caseShape, whole);
    const engine = loaded?.engine ?? new Engine(given.config, extensions);
    const evaluator = evaluatorFor(engine, given.ledger);
    const { instant, call, paths, request } = whole;
    const fetched =
      options.fetch &&
      (await (await import('../fetch-inputs.js')).fetchInputs(engine, loaded?.folder ?? '.', given.instant));
    const inputs = fetched ? { ...(whole.inputs as object), ...fetched } : whole.inputs;
    const result = evaluator.evaluate({ instant, call, paths, request, inputs } as EvaluationInput);
    note(...evaluator.warnings.map((warning) => `warning: ${warning}`));
    if (options.json) printJson(result, 0);
    else print((await import('../evaluation-lines.js')).evaluationLines(result, given, engine));
    process.exitCode = EXIT_CODES[result.decision];
  } catch (error) {
    throw await located(error, source, replaced);
  }
}
