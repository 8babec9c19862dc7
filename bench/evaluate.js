// The library beside its peers and its floor, on three hops and a proof.
import { createEvaluator } from '../dist/index.js';
import { CALL, deployment, REQUEST } from './support/deployment.js';
import { save } from './support/figures.js';
import { interleave, machine, median, ratio, report } from './support/interleave.js';
import { bareSignatures, biscuit, joseLoop } from './support/peers.js';

const now = new Date();
const world = deployment({ now });
const evaluator = createEvaluator({ config: world.config, ledger: world.ledger });
const jose = await joseLoop(world.issuer.publicKey, now);

// Through JSON, as from the wire, so that no string arrives with its hash already known.
const input = (path) => JSON.parse(JSON.stringify({ instant: now, call: CALL, request: REQUEST, paths: [path] }));
const ours = (name, makePath) => ({
  name,
  prepare: () => input(makePath()),
  run: (given) => evaluator.evaluate(given).decision === 'allow',
});

function forFormat(format) {
  const [seen, parent] = [world.chain(format, 3), world.chain(format, 2)];
  const samples = Array.from({ length: 50 }, () => world.proven(world.chain(format, 3)));
  const signatures = samples.map((path) => bareSignatures(path, world.issuer.publicKey));
  let turn = 0;
  const next = (list) => list[turn++ % list.length];
  return {
    format,
    fresh: ours(`${format}: a chain never seen`, () => world.proven(world.chain(format, 3))),
    leaf: ours(`${format}: a new leaf under a known parent`, () => world.proven(world.extend(parent))),
    seen: ours(`${format}: a chain seen before, fresh proof`, () => world.proven(seen)),
    jose: { name: `${format}: a jose loop`, prepare: () => next(samples), run: jose },
    four: {
      name: `${format}: four bare signatures`,
      prepare: () => next(signatures),
      run: (all) => all.every((one) => one()),
    },
    one: { name: `${format}: one bare signature`, prepare: () => next(signatures).at(-1), run: (one) => one() },
  };
}

const formats = ['aat', 'agent-delegation'].map(forFormat);
const token = world.chain('oauth', 1, { bearer: true });
const bearer = ours('oauth: a bearer token seen before', () => token.path);
const [three, four] = [
  { name: 'biscuit-wasm: three blocks, no proof', prepare() {}, run: await biscuit(3) },
  { name: 'biscuit-wasm: three blocks and one for the request', prepare() {}, run: await biscuit(4) },
];

const candidates = [...formats.flatMap((each) => Object.values(each).slice(1)), bearer, three, four];
const times = await interleave(candidates, { rounds: Number(process.env.ROUNDS ?? 40) });

console.log(`${machine()}\n\nMedian µs (only the ratios below carry over to another run)`);
for (const candidate of candidates) report(candidate.name, median(times.get(candidate)));
for (const { format, fresh, leaf, seen, ...others } of formats) {
  console.log(`\n${format}`);
  report('new chain: times as fast as jose', ratio(times, others.jose, fresh), { atLeast: 3 });
  report('new chain: times as fast as biscuit, four blocks', ratio(times, four, fresh), { atLeast: 2 });
  report('new chain: times as fast as biscuit, three blocks', ratio(times, three, fresh), { atLeast: 2 });
  report('new chain: cost in sets of four signatures', ratio(times, fresh, others.four), { atMost: 1.7 });
  report('new leaf: cost in signatures, of which it needs two', ratio(times, leaf, others.one));
  report('seen chain: times as fast as jose', ratio(times, others.jose, seen), { atLeast: 10 });
  report('seen chain: cost in signatures', ratio(times, seen, others.one), { atMost: 1.5 });
}
console.log('\noauth');
report('seen bearer token: cost in signatures', ratio(times, bearer, formats[0].one), { atMost: 0.25 });

const least = (kind, peer) => Math.min(...formats.map((format) => ratio(times, peer ?? format.jose, format[kind])));
save('evaluate', {
  peers: [
    { name: 'Library, new chain, beside a jose loop', ratio: least('fresh') },
    { name: 'Library, seen chain, beside a jose loop', ratio: least('seen') },
    { name: 'Library, new chain, beside Biscuit (4 blocks)', ratio: least('fresh', four) },
    { name: 'Library, new chain, beside Biscuit (3 blocks)', ratio: least('fresh', three) },
  ],
});
