import { Worker } from 'node:worker_threads';

const HEAP_MB = 512;
/** A wait that burns no CPU is a hang too, once it has lasted this many times longer. */
const IDLE_FACTOR = 24;

const cpuSeconds = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;

/** Gives a run's figures, or `{ finding, input }`. One input may take `patience` CPU seconds. */
export function watch(job, patience = 5) {
  const progress = new Int32Array(new SharedArrayBuffer(8));
  const held = new SharedArrayBuffer(4 << 20);
  const worker = new Worker(new URL('worker.js', import.meta.url), {
    workerData: { ...job, progress, held },
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
  });
  let timer;
  return new Promise((resolve, reject) => {
    const found = (finding) => {
      const input = Buffer.from(held).toString('utf16le', 0, Atomics.load(progress, 1));
      resolve({ finding, input, tried: Atomics.load(progress, 0) });
    };
    let last = { count: 0 };
    timer = setInterval(() => {
      const now = { count: Atomics.load(progress, 0), cpu: cpuSeconds(), wall: performance.now() / 1000 };
      if (now.count === 0 || now.count !== last.count) last = now;
      else if (now.cpu - last.cpu > patience || now.wall - last.wall > patience * IDLE_FACTOR) {
        found(`hang: one input took more than ${patience} s`);
      }
    }, 100);
    worker.on('message', resolve);
    worker.on('error', (error) => (Atomics.load(progress, 0) ? found(error?.stack ?? String(error)) : reject(error)));
    worker.on('exit', (code) => found(`the target exited with code ${code}`));
  }).finally(() => {
    clearInterval(timer);
    return worker.terminate();
  });
}
