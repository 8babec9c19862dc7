// Several processes on one port. Each is a whole replica, so they share nothing but the store.
import cluster, { type Worker } from 'node:cluster';
import { once } from 'node:events';
import { AggregatorRegistry, type Registry } from 'prom-client';
import { stopSignal } from './lifecycle.js';
import { InputError } from '../config/input-error.js';

/** Between a worker and the process that started it. */
interface Message {
  readonly warranto?: 'stop' | 'metrics';
  readonly text?: string | undefined;
}

/** One of our own. A process manager may have made this process a worker too. */
export const isWorker = cluster.isWorker && process.env.WARRANTO_WORKER !== undefined;

/** Runs this same command in `count` workers, until one of them ends or a signal comes. Returns the exit code. */
export async function runWorkers(count: number): Promise<number> {
  if (cluster.isWorker) throw new InputError('--workers cannot be used in a worker of another cluster');
  const workers: Worker[] = [];
  const exits: Promise<unknown[]>[] = [];
  const start = (): Promise<unknown> => {
    const worker = cluster.fork({ WARRANTO_WORKER: '1' });
    workers.push(worker);
    exits.push(once(worker, 'exit'));
    return once(worker, 'listening');
  };
  const listening = new Set<Worker>();
  // A worker that is still starting would miss the request for its metrics, and never answer.
  const started = new Promise<void>((resolve) => {
    cluster.on('listening', (worker) => listening.add(worker).size === count && resolve());
    cluster.once('exit', () => resolve());
  });
  const aggregator = new AggregatorRegistry();
  cluster.on('message', (worker, { warranto }: Message) => {
    if (warranto !== 'metrics') return;
    const answer = (text?: string): boolean => worker.send({ warranto, text } satisfies Message, () => undefined);
    started.then(() => aggregator.clusterMetrics()).then(answer, () => answer());
  });
  // One that is still starting may have read the configuration already.
  const reload = (worker: Worker): boolean => worker.process.kill('SIGHUP');
  process.on('SIGHUP', () => {
    for (const worker of workers) {
      if (listening.has(worker)) reload(worker);
      else worker.once('listening', () => reload(worker));
    }
  });

  const stopped = stopSignal().then(() => 'stopped');
  // The first alone, so that a fault in the configuration is reported once.
  const ready = start().then(() => 'ready');
  let cause = await Promise.race([ready, stopped, ...exits]);
  if (cause === 'ready') {
    while (workers.length < count) void start().catch(() => undefined);
    // A replacement would read the configuration as it now stands, and so might decide otherwise than the rest.
    cause = await Promise.race([stopped, ...exits]);
  }
  // A message, since a second signal would end a worker at once, and the terminal may have sent it the first.
  for (const worker of workers) {
    if (listening.has(worker)) worker.send({ warranto: 'stop' } satisfies Message, () => undefined);
    else worker.process.kill();
  }
  const results = await Promise.all(exits);
  return cause === 'stopped' && results.every(([code, signal]) => code === 0 || signal === 'SIGTERM') ? 0 : 2;
}

function heard(kind: Message['warranto']): Promise<Message> {
  return new Promise((resolve) => {
    const listener = (message: Message): void => {
      if (message.warranto !== kind) return;
      process.off('message', listener);
      resolve(message);
    };
    process.on('message', listener);
  });
}

export async function toldToStop(): Promise<string> {
  await heard('stop');
  return 'the workers are stopping';
}

/** Lets a worker's process end. */
export function leave(): void {
  cluster.worker?.disconnect();
}

/** Offers this worker's metrics to the others. The function that it returns gives the sum of them all. */
export function shareMetrics(registry: Registry): () => Promise<string> {
  AggregatorRegistry.setRegistries(registry);
  // Making one is what has a worker answer.
  new AggregatorRegistry();
  let asking: Promise<string> | undefined;
  const ask = async (): Promise<string> => {
    process.send?.({ warranto: 'metrics' } satisfies Message);
    const { text } = await heard('metrics');
    if (text === undefined) throw new Error('a worker did not give its metrics');
    return text;
  };
  return () => (asking ??= ask().finally(() => (asking = undefined)));
}
