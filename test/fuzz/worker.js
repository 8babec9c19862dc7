// Runs one target. Each input goes to shared memory first, so that it outlives a hang or a full heap.
import { readFileSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import { Fuzzer, loadTarget } from './engine.js';

const { name, root, seed, seconds, replay, progress, held } = workerData;
const fuzzer = new Fuzzer(await loadTarget(name, root), seed);
const bytes = Buffer.from(held);
const start = process.cpuUsage();
const spent = () => Object.values(process.cpuUsage(start)).reduce((user, system) => user + system) / 1e6;

function run(input) {
  Atomics.store(progress, 1, bytes.write(input, 'utf16le'));
  Atomics.add(progress, 0, 1);
  fuzzer.run(input);
}

if (replay) run(JSON.parse(readFileSync(replay, 'utf8')).input);
else while (spent() < seconds) for (let count = 0; count < 50; count++) run(fuzzer.next());
parentPort.postMessage({ tried: fuzzer.tried, outcomes: fuzzer.outcomes, spent: spent() });
