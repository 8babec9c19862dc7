// Ten times the input, against at most ten times the time.
import { createEvaluator } from '../../dist/index.js';
import { signRecord } from '../../dist/issue/index.js';
import { CALL, ISSUER, PAY, PRINCIPAL } from '../support/deployment.js';
import { boldIf, chosen, figure } from '../support/figures.js';
import { table } from '../support/interleave.js';
import { DOORS } from './doors.js';
import { ALMOST_MIB, fresh, input, prose, repeated, rows, seen } from './inputs.js';
import { batch, compare, meanMs, warmUp } from './measure.js';
import { world } from './world.js';

const TARGET = 10;
const DELEGATION = 'agent-delegation';

export function growthTable(figures) {
  table(
    ['Ten times the input', 'Small, ms', 'Large, ms', `Ratio, at most ${TARGET}`],
    figures.map(({ name, ms, besideMs, ratio }) => [
      name,
      figure(besideMs),
      figure(ms),
      boldIf(ratio > TARGET, ratio.toFixed(1)),
    ]),
  );
}

/** A grant of another user, with `count` records. */
function history(count) {
  const principal = { ...PRINCIPAL, user: `user-with-${count}` };
  const record = { recordType: 'reattestation', principal, actionClass: PAY, fromLevel: 'on-loop', toLevel: 'on-loop' };
  const later = repeated(count - 1, (index) =>
    signRecord({
      domain: ISSUER,
      key: world.issuer.privateKey,
      record: { ...record, ts: new Date(Date.UTC(2021, 0, 1, index)) },
    }),
  );
  return { principal, ledger: [world.grant(principal), ...later] };
}

function constrained(name, count) {
  const keys = repeated(count, (index) => `k${index}`);
  const chains = fresh(DELEGATION, 3, { constraints: keys.map((key) => ({ key, max: 10 })) });
  return input(name, chains, { args: Object.fromEntries(keys.map((key) => [key, 1])), weight: 6 });
}

/** Making an evaluator verifies the whole ledger. */
const loading =
  ({ principal, ledger }) =>
  () => {
    const paths = [world.chain('oauth', 1, { bearer: true, principal }).path];
    const start = performance.now();
    const { decision } = createEvaluator({ config: world.config, ledger }).evaluate({
      instant: new Date(),
      call: CALL,
      paths,
    });
    if (decision !== 'allow') throw new Error(`a long history gave ${decision}`);
    return performance.now() - start;
  };

export async function growth() {
  const histories = { 10: history(1000), 1: history(100) };
  const sized = (name, make) => ({ name, inputs: [10, 1].map((times) => make(name, times)) });
  const sizedArguments = (name, format, make) =>
    sized(`${name}, 100 KB to 1 MB`, (name, times) =>
      input(name, seen(format, 3), { content: make((ALMOST_MIB / 10) * times), weight: 12 }),
    );
  const kinds = chosen(
    [
      sizedArguments('text', DELEGATION, prose),
      sizedArguments('rows', DELEGATION, rows),
      sizedArguments('rows under `aat`', 'aat', rows),
      sized('new hops, 1 to 10', (name, hops) => input(name, fresh('aat', hops), { weight: 3 })),
      sized('new paths, 1 to 10', (name, paths) => input(name, fresh('aat', 3, { paths }), { weight: 6 })),
      sized('constraints in a new token, 20 to 200', (name, times) => constrained(name, 20 * times)),
      sized("a grant's records, 100 to 1,000", (name, times) =>
        input(name, seen('aat', 3, { principal: histories[times].principal })),
      ),
    ],
    process.env.LOADS,
  );
  world.ledger.push(...histories[1].ledger, ...histories[10].ledger);

  const load = {
    name: "`createEvaluator`: a grant's records, 100 to 1,000",
    pair: () => [histories[10], histories[1]].map(loading),
  };
  const figures = await compare(chosen([load], process.env.LOADS));
  for (const door of chosen(chosen(DOORS, 'Evaluator|Service, SQLite'), process.env.DOORS)) {
    const { sides, close } = await door.open();
    const [ours] = sides;
    await warmUp(door, [ours]);
    const pair = (inputs) => inputs.map((one) => () => meanMs(ours, one, batch(one)));
    figures.push(
      ...(await compare(
        kinds.map(({ name, inputs }) => ({ name: `${door.name}: ${name}`, pair: () => pair(inputs) })),
      )),
    );
    await close();
  }
  growthTable(figures);
  return figures;
}
