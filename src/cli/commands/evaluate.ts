import * as z from 'zod';
import { checked, InputError } from '../../config/input-error.js';
import { attempt, Fault } from '../../core/fault.js';
import { formatInstant } from '../../core/inputs/instant.js';
import { viewPath } from '../../display/hop-view.js';
import { named } from '../../display/limits.js';
import { describePrincipal } from '../../display/words.js';
import { isObject } from '../../encoding/json.js';
import { Engine } from '../../evaluator/engine.js';
import { type EvaluationInput, evaluatorFor } from '../../evaluator/evaluator.js';
import type { Evaluation } from '../../evaluator/result.js';
import { evaluation, FROM_THE_AGENT, ledgerEntry } from '../../evaluator/shapes.js';
import { parseLedger } from '../../files/ledger-file.js';
import { presentedIn } from '../../files/path-file.js';
import { parseJsonSource, readSource, type Source } from '../../files/source.js';
import { checkPresented } from '../../formats/presented-path.js';
import { type Line, note, print, printJson, type Span } from '../terminal.js';
import { decisionSpan, pathTree, reasonLines, verdictSpan } from '../tree.js';
import { loadPlugins } from './plugins.js';

interface Options {
  json?: boolean;
  fetch?: boolean;
  config?: string;
  ledger?: string;
  call?: string;
  path?: string[];
  format?: string;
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

function membersFrom({ ledger, call, path, format, instant, url, method }: Options): Record<string, unknown> {
  if (method !== undefined && url === undefined) throw new InputError('--method goes with --url');
  const members = {
    ledger: ledger === undefined ? undefined : parseLedger(readSource(ledger)),
    call: call === undefined ? undefined : parseJsonSource(readSource(call), { arguments: true }),
    paths: path?.map((file) => presentedIn(readSource(file), format)),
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

function summary(result: Evaluation): Span[][] {
  if ('reason' in result) {
    const { reason, decision } = result;
    if (decision === 'unavailable') return [['an input that a path needs could not be had; the caller may retry']];
    return reason.code === 'no_valid_path' ? [[reason.message]] : reasonLines(reason);
  }
  const lines: Span[][] = [[`${describePrincipal(result.principal)}, ${result.level}, by path ${result.path + 1}`]];
  if (result.level === 'in-loop') lines.push(['a human must approve each call at this level']);
  else if (result.unmet !== undefined)
    lines.push([`a human must approve it: it does not meet the unattended condition ${result.unmet}`]);
  return lines;
}

function draw(result: Evaluation, { call, instant, paths }: z.output<typeof caseShape>, { policy }: Engine): Line[] {
  const lines: Line[] = [
    [
      decisionSpan(result.decision),
      '  ',
      ['bold', named(call.capability)],
      ` at ${named(call.recipient)}, ${formatInstant(instant)}`,
    ],
    ...summary(result),
  ];
  // A fault in the call itself is every path's verdict, and has been said.
  if ('reason' in result && !['no_valid_path', 'principals_disagree'].includes(result.reason.code)) return lines;
  for (const [index, verdict] of result.paths.entries()) {
    const path = attempt(() => checkPresented((paths as unknown[])[index], policy.limits));
    const view = path instanceof Fault ? undefined : viewPath(path.format, path.tokens, policy.domains);
    lines.push(
      '',
      ...pathTree(
        [`path ${index + 1}  `, verdictSpan(verdict)],
        view,
        verdict.valid ? undefined : verdict.reason,
        instant,
      ),
    );
  }
  return lines;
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
  const replaced = { ...membersFrom(options), ...(loaded && { config: loaded.engine.config }) };

  try {
    const whole: Record<string, unknown> = { ...written, ...replaced };
    const given = checked(caseShape, whole);
    const engine = loaded?.engine ?? new Engine(given.config, extensions);
    const evaluator = evaluatorFor(engine, given.ledger);
    const { instant, call, paths, request } = whole;
    const fetched =
      options.fetch &&
      (await (await import('./fetch-inputs.js')).fetchInputs(engine, loaded?.folder ?? '.', given.instant));
    const inputs = fetched ? { ...(whole.inputs as object), ...fetched } : whole.inputs;
    const result = evaluator.evaluate({ instant, call, paths, request, inputs } as EvaluationInput);
    note(...evaluator.warnings.map((warning) => `warning: ${warning}`));
    if (options.json) printJson(result, 0);
    else print(draw(result, given, engine));
    process.exitCode = EXIT_CODES[result.decision];
  } catch (error) {
    throw await located(error, source, replaced);
  }
}
