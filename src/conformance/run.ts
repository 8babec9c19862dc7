// Runs the chosen cases, a few at a time.
import { setMaxListeners } from 'node:events';
import { InputError } from '../config/input-error.js';
import { Cast } from './cast.js';
import { isUnusable, judgeProgram } from './command.js';
import { type Divergence, shown } from './compare.js';
import { type Corpus, corpusFile, type Entry, readCorpusFile } from './corpus.js';
import { checkReachable, preflight } from './preflight.js';
import { type Ended, runProgram, scriptOf } from './program.js';
import { playScenario } from './scenario.js';
import { Server } from './server.js';
import { scenario } from './steps.js';

export interface RunOptions {
  readonly command?: string;
  readonly server?: string;
  readonly jobs: number;
  /** In seconds, for each run of the command and each request. */
  readonly timeout: number;
  readonly signal?: AbortSignal;
  readonly onProgress?: (done: number, total: number, diverged: number) => void;
}

export type Verdict =
  | { readonly status: 'passed' }
  | ({ readonly status: 'diverged' } & Divergence)
  | { readonly status: 'not-run'; readonly why: string };

const NEEDS = { case: 'single-step cases need --command', scenario: 'multi-step cases need --server' };

export async function runCases(
  corpus: Corpus,
  entries: readonly Entry[],
  options: RunOptions,
): Promise<Map<Entry, Verdict>> {
  const script = options.command === undefined ? undefined : scriptOf(options.command);
  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, ...(options.signal ? [options.signal] : [])]);
  setMaxListeners(0, signal);
  const server =
    options.server === undefined ? undefined : new Server(options.server, new Cast(corpus), options.timeout, signal);

  const exits = new Set<'unusable' | 'other'>();
  const evaluate = async ({ file }: Entry): Promise<Ended> => {
    const ended = await runProgram(script as string, corpusFile(file), options.timeout, signal);
    signal.throwIfAborted();
    exits.add(isUnusable(ended) ? 'unusable' : 'other');
    return ended;
  };

  const judge = async (entry: Entry): Promise<Divergence | undefined> => {
    if (entry.kind === 'case') return judgeProgram(entry.expected, await evaluate(entry));
    const played = await playScenario(server as Server, readCorpusFile(entry.file, scenario));
    if (!played) return undefined;
    const { silent, ...divergence } = played;
    if (silent) await checkReachable(server as Server);
    return divergence;
  };

  const verdicts = new Map<Entry, Verdict>(
    entries.map((entry) => [entry, { status: 'not-run', why: NEEDS[entry.kind] }]),
  );
  const runnable = entries.filter(({ kind }) => (kind === 'case' ? script : server) !== undefined);
  if (runnable.length === 0) throw new InputError(`no case can be run: ${NEEDS[script ? 'scenario' : 'case']}`);
  if (server && runnable.some(({ kind }) => kind === 'scenario')) await preflight(server);

  const queue = runnable.values();
  let done = 0;
  let diverged = 0;
  const work = async (): Promise<void> => {
    for (const entry of queue) {
      signal.throwIfAborted();
      const divergence = await judge(entry);
      signal.throwIfAborted();
      verdicts.set(entry, divergence ? { status: 'diverged', ...divergence } : { status: 'passed' });
      if (divergence) diverged++;
      options.onProgress?.(++done, runnable.length, diverged);
    }
  };
  const workers = Array.from({ length: Math.min(options.jobs, runnable.length) }, work);
  await Promise.all(workers.map((worker) => worker.catch((error: unknown) => stop.abort(error))));
  signal.throwIfAborted();

  const first = runnable.find((entry) => entry.kind === 'case');
  if (first && !exits.has('other')) {
    const allowed = corpus.cases.find(({ id }) => id === first.twin) ?? first;
    const ended = await evaluate(allowed);
    if (isUnusable(ended))
      throw new InputError(
        `--command exits 2 on every case, even on ${allowed.id}, which is usable: ${shown(ended.stderr)}`,
      );
  }
  return verdicts;
}
