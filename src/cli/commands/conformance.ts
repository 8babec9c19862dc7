import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { InputError } from '../../config/input-error.js';
import { corpusFile, type Entry, loadCorpus } from '../../conformance/corpus.js';
import { junitOf } from '../../conformance/junit.js';
import { type Report, reportOf } from '../../conformance/report.js';
import { runCases } from '../../conformance/run.js';
import { select, type Selection } from '../../conformance/select.js';
import { visible } from '../../encoding/text.js';
import { clearProgress, reportLines, showProgress } from '../conformance-lines.js';
import { note, print } from '../terminal.js';

type Options = Selection & {
  command?: string;
  server?: string;
  jobs?: number;
  timeout: number;
  json?: string;
  junit?: string;
  list?: true;
  printConfig?: true;
};

const LONGEST_TIMEOUT = 86_400;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

function jsonOf(report: Report): string {
  return `${JSON.stringify(report, null, 2).split('\n').map(visible).join('\n')}\n`;
}

function list(entries: readonly Entry[]): void {
  const width = Math.max(...entries.map(({ id }) => id.length));
  print(
    entries.map(
      ({ id, basis, kind, reason }) => `${id.padEnd(width)}  ${basis.padEnd(8)}  ${kind.padEnd(8)}  ${reason}`,
    ),
  );
}

/** Emptied before the run, so that a bad path costs no run, and a failed run leaves no old report behind. */
function writerFor(option: string, file: string | undefined): ((text: string) => void) | undefined {
  if (file === undefined) return undefined;
  if (file === '-') return (text) => process.stdout.write(text);
  const write = (text: string): void => {
    try {
      writeFileSync(file, text);
    } catch (error) {
      throw new InputError(`--${option}: ${(error as Error).message}`);
    }
  };
  write('');
  return write;
}

function checkOptions({ command, server, jobs, timeout, json, junit }: Options): void {
  if (command === undefined && server === undefined)
    throw new InputError("give --command 'PROGRAM {}', --server URL or both");
  if (jobs === 0) throw new InputError('--jobs must be at least 1');
  if (timeout === 0 || timeout > LONGEST_TIMEOUT) throw new InputError('--timeout must be from 1s to 1d');
  if (json !== undefined && junit !== undefined && resolve(json) === resolve(junit))
    throw new InputError('--json and --junit cannot go to the same place');
}

export async function conformance(options: Options): Promise<void> {
  const corpus = loadCorpus();
  if (options.printConfig) {
    note('warning: the keys and tokens of this configuration are public, so use it for the scenarios alone');
    process.stdout.write(readFileSync(corpusFile(corpus.service.config)));
    return;
  }
  const entries = select(corpus, options);
  if (options.list) return list(entries);
  checkOptions(options);
  const json = writerFor('json', options.json);
  const junit = writerFor('junit', options.junit);

  // The programs are in process groups of their own, which the terminal's signals do not reach.
  const stop = new AbortController();
  for (const name of SIGNALS) process.once(name, () => stop.abort(new InputError(`stopped by ${name}`)));
  const jobs = options.jobs ?? Math.min(availableParallelism(), 8);
  const running = runCases(corpus, entries, { ...options, jobs, signal: stop.signal, onProgress: showProgress });
  const report = reportOf(corpus, await running.finally(clearProgress));

  json?.(jsonOf(report));
  junit?.(junitOf(report));
  print(reportLines(report), [options.json, options.junit].includes('-') ? process.stderr : process.stdout);
  if (report.cases.some(({ status }) => status === 'diverged')) process.exitCode = 1;
}
