// The decision service on a large store beside a small one, and on PostgreSQL beside SQLite.
// ROWS, SIGNED and ROUNDS set the size. At full size the large store takes about 3 GB, under BENCH_DIR.
import { copyFileSync, readFileSync } from 'node:fs';
import { grantSubject } from '../build/core/grants/subjects.js';
import { postgresPrograms, startCluster } from '../test/support/postgres.js';
import { deployment, PAY, PRINCIPAL } from './support/deployment.js';
import { fill } from './support/filler.js';
import { inRounds, machine, median, ratio, shuffled, table } from './support/interleave.js';
import { drive, isPinned } from './support/load.js';
import { emptySite, site, submission, warranto } from './support/service.js';

const SMALL = 1000;
const ROWS = Number(process.env.ROWS ?? 1_000_000);
/** More than the verifier caches, so that memory is measured with every cache full. */
const SIGNED = Math.min(ROWS, Number(process.env.SIGNED ?? 60_000));
const ROUNDS = Number(process.env.ROUNDS ?? 5);

const world = deployment();
const principalOf = (index) => ({ ...PRINCIPAL, user: `user-${String(index).padStart(9, '0')}` });
const asking = (principal) => submission(world.chain('oauth', 1, { bearer: true, principal }).path);
const repeated = (count, make) => Array.from({ length: count }, make);
const rateOf = async ({ port }, requests) => (await drive(port, requests, '"decision":"allow"')).rate;
const usual = asking(PRINCIPAL);

/**
 * A store with `rows` grants and audit records. `signed` of the grants, evenly spread, are real, and only those are
 * asked about. The rest is filler: copies of a real grant and a real decision under other names, which would not verify.
 */
async function filled(rows, signed) {
  const [model, where] = [await site(world), emptySite(world)];
  const service = await warranto('serve', model);
  await rateOf(service, [usual]);
  await service.stop();

  // The first row is the usual grant.
  const principals = repeated(signed - 1, (_, index) => principalOf(2 + Math.floor((index * rows) / signed)));
  fill(model, where, { grants: rows, records: rows }, (database) => {
    const replace = database.prepare('update records set record = ?, envelope = ? where subject = ?');
    for (const principal of principals) {
      const { record, envelope } = world.grant(principal);
      replace.run(record, JSON.stringify(envelope), grantSubject(principal, PAY));
    }
  });
  return { where, requests: shuffled(principals).map(asking) };
}

/** Each round has a new process, whose caches hold no grant. */
const sized = (next) => ({
  async round(index) {
    const { where, requests } = next(index + 1);
    const service = await warranto('serve', where);
    await rateOf(
      service,
      repeated(3000, () => usual),
    );
    const uncached = await rateOf(service, requests);
    const cached = await rateOf(service, repeated(4, () => requests).flat());
    await service.stop();
    return { uncached: 1e6 / uncached, cached: 1e6 / cached, startMs: service.startMs };
  },
});

const [few, many] = [await filled(SMALL, SMALL), await filled(ROWS, SIGNED)];
// A new copy for each round, so that its log does not grow from one to the next.
const small = sized(() => {
  const where = emptySite(world);
  copyFileSync(few.where.database, where.database);
  return { ...few, where };
});
const large = sized((round) => ({
  ...many,
  requests: few.requests.map((_, index) => many.requests[(round * SMALL + index) % many.requests.length]),
}));
const sizes = await inRounds([small, large], ROUNDS);
const figures = (name) => new Map([...sizes].map(([store, rounds]) => [store, rounds.map((round) => round[name])]));

/** The most that was ever resident, once every signed grant has been asked about, where Linux says. */
async function peakMegabytes({ where, requests }) {
  const service = await warranto('serve', where);
  await rateOf(service, requests);
  const status = process.platform === 'linux' ? readFileSync(`/proc/${service.pid}/status`, 'latin1') : '';
  await service.stop();
  return (Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) * 1024) / 1e6;
}
const memory = [await peakMegabytes(few), await peakMegabytes(many)];

const count = (value) => Math.round(value).toLocaleString('en');
const verdict = (target, met) => `${met ? 'meets' : 'MISSES'} ${target}`;
const cost = (label, times) => {
  const factor = ratio(times, large, small);
  const medians = [small, large].map((store) => count(median(times.get(store))));
  return [label, ...medians, factor.toFixed(2), verdict('at most 1.25×', factor <= 1.25)];
};
const bounded = (label, [a, b], bound) => [
  label,
  count(a),
  count(b),
  (b / a).toFixed(2),
  verdict(`under ${count(bound)}`, b < bound),
];
console.log(`${machine()}, ${isPinned ? 'the service on one core' : 'NOT pinned to a core: taskset is absent'}`);
table(
  ['Grants, and audit records', count(SMALL), count(ROWS), 'Ratio', 'Target'],
  [
    cost('A decision, on a grant read from the store, µs', figures('uncached')),
    cost('A decision, on a cached grant, µs', figures('cached')),
    bounded('Start-up, ms', [...figures('startMs').values()].map(median), 2000),
    bounded(`Peak resident memory, after up to ${count(SIGNED)} grants, MB`, memory, 300),
  ],
);

async function engines({ url }) {
  const services = [
    await warranto('serve', await site(world)),
    await warranto('serve', await site(world, { store: url })),
  ];
  const seen = world.chain('aat', 3);
  const pairs = [
    ['A bearer token seen before', 4000, () => usual],
    ['An aat chain seen before, with a new proof', 2000, () => submission(world.proven(seen))],
  ].map(([name, calls, make]) => [
    name,
    ...services.map((service) => ({ round: () => rateOf(service, repeated(calls, make)) })),
  ]);
  const rates = await inRounds(
    pairs.flatMap(([, ...both]) => both),
    ROUNDS,
  );
  await Promise.all(services.map((service) => service.stop()));
  table(
    ['Requests a second', 'SQLite', 'PostgreSQL', 'Ratio', 'Target'],
    pairs.map(([name, sqlite, postgres]) => {
      const factor = ratio(rates, postgres, sqlite);
      const medians = [sqlite, postgres].map((engine) => count(median(rates.get(engine))));
      return [name, ...medians, factor.toFixed(2), verdict('at least 0.5×', factor >= 0.5)];
    }),
  );
}

if (postgresPrograms()) {
  const cluster = await startCluster();
  await engines(cluster).finally(cluster.stop);
} else
  console.log(
    "\nPostgreSQL is absent, so it has no figures. Install Debian's, or name its programs' folder in PG_BIN.",
  );
