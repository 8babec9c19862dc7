// npm run model -- --cases N --seed S: compares the model with the built product.
import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import * as product from '../../dist/index.js';
import { compare, judgeWith, newTally, outcome } from './compare.js';
import { generate } from './generator/cases.js';

const USAGE = `Usage: npm run -s model -- [--cases N] [--seed S] [--from INDEX]
       npm run -s model -- [--seed S] --print INDEX > case.json`;

function readOptions() {
  const options = Object.fromEntries(['cases', 'seed', 'from', 'print'].map((name) => [name, { type: 'string' }]));
  try {
    const given = Object.entries(parseArgs({ options }).values).map(([name, text]) => {
      const least = name === 'cases' ? 1 : 0;
      if (!/^\d{1,9}$/.test(text) || Number(text) < least)
        throw new Error(`--${name} needs a whole number from ${least} to 999999999`);
      return [name, Number(text)];
    });
    return { cases: 100_000, seed: 1, from: 0, ...Object.fromEntries(given) };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    return process.exit(2);
  }
}

const share = (count, total) => `${((100 * count) / (total || 1)).toFixed(2)}%`;
function printShares(title, counts, total) {
  console.log(`\n${title}`);
  for (const [name, count] of Object.entries(counts).sort(([, a], [, b]) => b - a))
    console.log(`  ${name.padEnd(24)}${String(count).padStart(9)}${share(count, total).padStart(9)}`);
}

function run({ cases, seed, from }) {
  const [judge, tally] = [judgeWith(product), newTally()];
  let disagreements = 0;
  for (let index = from; index < from + cases; index++) {
    const difference = compare(judge, seed, index, tally);
    if (difference) {
      const file = join(tmpdir(), `warranto-model-${seed}-${index}-${process.pid}.json`);
      writeFileSync(file, JSON.stringify(difference.input, null, 2), { flag: 'wx' });
      console.log(
        `They disagree on case ${index} of seed ${seed}. For the product's reasons: warranto evaluate ${file}`,
      );
      for (const side of ['model', 'product']) console.log(side.padEnd(8), JSON.stringify(outcome(difference[side])));
      if (++disagreements === 20) return 1;
    }
    if (tally.cases % 10_000 === 0) console.error(`${tally.cases} of ${cases} cases compared`);
  }
  if (disagreements > 0) return 1;
  const { paths, valid, verified } = tally;
  const { user, system } = process.cpuUsage();
  printShares('Decisions', tally.decisions, cases);
  printShares('Paths', { presented: paths, 'signatures all verified': verified, valid }, paths);
  printShares('Paths that are not valid, by fault', tally.faults, paths - valid);
  console.log(
    `\nNo disagreement in ${cases} cases of seed ${seed}, in ${((user + system) / 1e6).toFixed(0)} s of CPU.`,
  );
  return 0;
}

const options = readOptions();
if (options.print === undefined) process.exitCode = run(options);
else console.log(JSON.stringify(generate(options.seed, options.print).input, null, 2));
