// Runs candidates in short, shuffled slices, so that a machine that speeds up and slows down treats all alike.
import { cpus } from 'node:os';

export const machine = () => `Node ${process.version}, ${cpus().length} × ${cpus()[0].model}`;

export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];

export const median = (values) => quantile(values, 0.5);

export function shuffled(items) {
  return items
    .map((item) => [Math.random(), item])
    .sort(([a], [b]) => a - b)
    .map(([, item]) => item);
}

async function slice({ name, prepare, run }, size) {
  const inputs = Array.from({ length: size }, () => prepare());
  const start = performance.now();
  for (const input of inputs) {
    const result = run(input);
    if ((result instanceof Promise ? await result : result) !== true) throw new Error(`${name} gave a wrong answer`);
  }
  return ((performance.now() - start) * 1000) / size;
}

/**
 * A candidate is `{ name, prepare, run }`. `prepare` makes one input, untimed, and `run` must return `true` for it.
 * Returns each candidate's microseconds for one run, in every round.
 */
export async function interleave(candidates, { rounds = 40, sliceMs = 15 } = {}) {
  const sizes = new Map();
  for (const candidate of candidates) {
    let size = 1;
    for (let warming = 0; warming < 12; warming++) {
      size = Math.max(1, Math.min(2000, Math.round((sliceMs * 1000) / (await slice(candidate, size)))));
    }
    sizes.set(candidate, size);
  }
  const times = new Map(candidates.map((candidate) => [candidate, []]));
  for (let round = 0; round < rounds; round++) {
    for (const candidate of shuffled(candidates))
      times.get(candidate).push(await slice(candidate, sizes.get(candidate)));
  }
  return times;
}

/** The median over the rounds of `a` divided by `b`. */
export const ratio = (times, a, b) => median(times.get(a).map((time, round) => time / times.get(b)[round]));

export function report(label, value, { atLeast, atMost } = {}) {
  const met = value >= (atLeast ?? 0) && value <= (atMost ?? Infinity);
  const target = atLeast ? `at least ${atLeast}` : atMost && `at most ${atMost}`;
  console.log(
    `  ${label.padEnd(58)}${value.toFixed(2).padStart(8)}${target ? `   ${met ? 'meets' : 'MISSES'} ${target}` : ''}`,
  );
}

export function table(head, rows) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  console.log(`\n${[head, head.map(() => '---'), ...rows].map(line).join('\n')}`);
}

/** Runs each candidate's `round` in a shuffled order, after one round to warm up. Returns what each gave. */
export async function inRounds(candidates, rounds) {
  const results = new Map(candidates.map((candidate) => [candidate, []]));
  for (let round = -1; round < rounds; round++) {
    for (const candidate of shuffled(candidates)) {
      const result = await candidate.round(round);
      if (round >= 0) results.get(candidate).push(result);
    }
  }
  return results;
}
