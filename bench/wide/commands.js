// The command line beside a bare Node, and the audit commands beside a script that reads the same rows.
import { spawnSync } from 'node:child_process';
import { openVerifier } from '../../dist/verifier/index.js';
import { CALL, deployment, ISSUER, PAY, PRINCIPAL, RECIPIENT, REQUEST } from '../support/deployment.js';
import { ENGINES } from '../support/engines.js';
import { boldIf, chosen, figure } from '../support/figures.js';
import { table } from '../support/interleave.js';
import { script } from '../support/load.js';
import { emptySite, saved, site } from '../support/service.js';
import { growthTable } from './growth.js';
import { repeated } from './inputs.js';
import { compare, ROUNDS } from './measure.js';
import { stopped, world } from './world.js';

const TARGET = 3;
const RECORDS = Number(process.env.RECORDS ?? 10_000);

const cli = (...args) => [process.execPath, 'dist/cli/main.js', ...args];

const timing =
  ([program, ...args], expected) =>
  () => {
    const start = performance.now();
    const { status, stdout, stderr } = spawnSync(program, args, { maxBuffer: 2 ** 31 });
    const ms = performance.now() - start;
    if (status !== 0 || !stdout.includes(expected))
      throw new Error(`${args.join(' ')}: ${stderr}${stdout.subarray(0, 600)}`);
    return ms;
  };

function floorTable(head, figures) {
  table(
    [head, 'ms', 'Floor, ms', 'Ratio'],
    figures.map(({ name, ms, besideMs, ratio, target }) => [
      name,
      figure(ms),
      figure(besideMs),
      boldIf(ratio > target, ratio.toFixed(1)),
    ]),
  );
}

export async function commands() {
  // A case of one grant, since a case file's whole ledger is verified in each run.
  const { config, ledger, issuer, chain, proven } = deployment();
  const paths = [proven(chain('aat', 3))];
  const file = saved({ instant: new Date(), config, ledger, call: CALL, paths });
  const principal = ['--agent', PRINCIPAL.agentId, '--user', PRINCIPAL.user];
  const token = ['--key', saved(issuer.privateKey), '--issuer', ISSUER, '--audience', RECIPIENT, '--scope', PAY];
  const rows = [
    ['evaluate', [file], 'ALLOW', TARGET],
    ['--help', [], 'Usage', TARGET],
    ['inspect', [file], 'aat from'],
    ['check', [emptySite(world).file], 'is valid'],
    ['mint', ['oauth', ...token, ...principal], '"tokens"'],
  ].map(([verb, args, expected, target]) => ({
    name: `\`warranto ${verb}\``,
    target,
    pair: () => [timing(cli(verb, ...args), expected), timing([process.execPath, '-e', '0'], '')],
  }));
  const taken = chosen(rows, process.env.LOADS);
  const figures = (await compare(taken, ROUNDS * 2)).map((row, index) => ({ ...row, target: taken[index].target }));
  floorTable(`Beside \`node -e 0\`; the first two at most ${TARGET}`, figures);
  return figures;
}

/** A log of exactly `records` real records. Of the decisions, one in ten has a new chain, and one in ten is refused. */
async function logOf(engine, records) {
  const { store, remove } = await engine.create();
  const { config, file } = await site({ ...world, ledger: [world.grant(PRINCIPAL)] }, { store });
  const verifier = await openVerifier({ config });
  const [usual, refused] = [world.chain('aat', 3), world.chain('aat', 3, { principal: stopped })];
  let reference;
  const decide = async (serial) => {
    const call = { ...CALL, arguments: { ...CALL.arguments, serial } };
    const chain = serial % 10 === 1 ? refused : serial % 10 === 2 ? world.chain('aat', 3) : usual;
    const answer = await verifier.submit({ call, paths: [world.proven(chain, call)], request: REQUEST });
    if (answer.decision !== (chain === refused ? 'refuse' : 'allow'))
      throw new Error(`a wrong answer: ${answer.decision}`);
    if (chain === usual) reference = answer.reference;
  };
  // The configuration and the grant have a record each.
  for (let left = records - 2; left > 0; left -= 100)
    await Promise.all(repeated(Math.min(left, 100), (index) => decide(left - index)));
  await verifier.close();

  const job = (words, args, expected, floor, floorExpected = reference) => ({
    name: `\`${words}\`, ${engine.name}`,
    ours: timing(cli(...words.split(' '), ...args, '--config', file), expected),
    floor: timing(script('bare-reader', floor, store, ...args.slice(-1)), floorExpected),
  });
  const jobs = [
    job('audit verify', [], `whole: ${records} records`, 'verify', `${records} records`),
    job('audit export', [], reference, 'export'),
    job('audit search', ['--user', PRINCIPAL.user], reference, 'search'),
    job('explain', [reference], reference, 'record'),
    job('replay', [reference], 'Reproduced: allow', 'record'),
  ];
  return { jobs: chosen(jobs, process.env.LOADS), remove };
}

export async function audit() {
  const [floors, growth, rounds] = [[], [], Math.ceil(ROUNDS / 2.5)];
  const size = (records) => records.toLocaleString('en');
  for (const engine of ENGINES) {
    const [large, small] = [await logOf(engine, RECORDS), await logOf(engine, RECORDS / 10)];
    const beside = (other, suffix = '') =>
      compare(
        large.jobs.map(({ name, ours }, index) => ({ name: name + suffix, pair: () => [ours, other(index)] })),
        rounds,
      );
    floors.push(...(await beside((index) => large.jobs[index].floor)).map((row) => ({ ...row, target: TARGET })));
    growth.push(
      ...(await beside((index) => small.jobs[index].ours, `: ${size(RECORDS / 10)} to ${size(RECORDS)} records`)),
    );
    await Promise.all([large.remove(), small.remove()]);
  }
  floorTable(`On ${size(RECORDS)} records; at most ${TARGET}`, floors);
  growthTable(growth);
  return { floors, growth };
}
