// npm run fuzz -- [target…] [--seconds N] [--seed S], or --replay FILE. It tests build/.
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError, Argument } from 'commander';
import { visible } from '../../build/encoding/text.js';
import { TARGETS } from './engine.js';
import { watch } from './watchdog.js';

function count(text) {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1 to 999999999.');
  return Number(text);
}

const command = new Command('npm run fuzz --')
  .addArgument(new Argument('[target...]', 'all, if none is named').choices(TARGETS))
  .option('--seconds <N>', 'CPU seconds for each target', count, 20)
  .option('--seed <S>', 'the same seed gives the same inputs', count, 1)
  .option('--replay <FILE>', 'check only the input of a saved finding')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse();
const { seconds, seed, replay } = command.opts();
const root = new URL('../../build/', import.meta.url).href;

function savedTarget() {
  try {
    const { target, input } = JSON.parse(readFileSync(replay, 'utf8'));
    if (TARGETS.includes(target) && typeof input === 'string') return target;
    throw new Error('it is not a saved finding');
  } catch (error) {
    return command.error(visible(`Cannot replay ${replay}: ${error.message}`));
  }
}

for (const name of replay ? [savedTarget()] : command.args.length > 0 ? command.args : TARGETS) {
  const { finding, input, tried, outcomes, spent } = await watch({ name, root, seed, seconds, replay });
  if (finding) {
    const file = replay ?? join(mkdtempSync(join(tmpdir(), 'warranto-fuzz-')), `${name}.json`);
    if (!replay) writeFileSync(file, `${JSON.stringify({ target: name, seed, finding, input })}\n`);
    console.log(`${name}: FINDING at input ${tried}`);
    for (const line of finding.split('\n').slice(0, 20)) console.log(`  ${visible(line.slice(0, 200))}`);
    console.log(`  input: ${visible(JSON.stringify(input.slice(0, 1000)))}`);
    console.log(`  npm run fuzz -- --replay ${visible(file)}`);
    process.exitCode = 1;
    continue;
  }
  const classes = Object.entries(outcomes).sort();
  const accepted = classes.reduce((sum, [outcome, times]) => sum + (outcome.startsWith('accepted') ? times : 0), 0);
  const share = ((100 * accepted) / tried).toFixed(1);
  console.log(`${name}: ${tried} inputs in ${spent.toFixed(1)} CPU s, seed ${seed}, ${share}% accepted, no finding`);
  for (const [outcome, times] of classes) console.log(`${String(times).padStart(11)}  ${outcome}`);
}
