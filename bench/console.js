// The console's lists on a large store beside a small one, and beside a bare server that reads the same page of rows.
// HOLDS, RECORDS, ROUNDS and WARM_MS set the size. With ENGINE=postgres, the stores are moved to PostgreSQL first.
import { execFileSync } from 'node:child_process';
import { sha256 } from '../build/crypto/hash.js';
import { bareStore } from './support/bare-store.js';
import { CALL, deployment, PRINCIPAL } from './support/deployment.js';
import { POSTGRES, stopEngines } from './support/engines.js';
import { boldIf } from './support/figures.js';
import { fill } from './support/filler.js';
import { inRounds, machine, median, ratio, table } from './support/interleave.js';
import { drive, post, script, startServer } from './support/load.js';
import { emptySite, site, submission, warranto } from './support/service.js';

const LARGE = { holds: Number(process.env.HOLDS ?? 10_000), records: Number(process.env.RECORDS ?? 1_000_000) };
const SMALL = { holds: 200, records: 1000 };
const ROUNDS = Number(process.env.ROUNDS ?? 9);
const WARM_MS = Number(process.env.WARM_MS ?? 500);
const TARGET = 3;
const ORIGIN = 'http://localhost';

const world = deployment();
const { path: token } = world.chain('oauth', 1, { bearer: true });
const more = {
  publicUrl: ORIGIN,
  approvers: [{ identity: 'dana', users: [PRINCIPAL.user, 'bob'] }],
  operators: ['dana'],
  limits: { openHolds: LARGE.holds },
};
// Signing in is not what is measured, so the session is put straight into the store.
const SESSION = {
  origin: ORIGIN,
  cookie: `warranto-${sha256(`${ORIGIN}/console`, 'hex').slice(0, 8)}=a`,
  'warranto-session': 'b',
};

const HOLDS = 'select summary as json from instances where state = ? order by id desc limit 50';
const log = (where) => `select body as json from audit where ${where} order by seq desc limit 50`;
const [SINCE, UNTIL] = ['2020-01-01T00:00:00Z', '2100-01-01T00:00:00Z'];
const micros = (time) => Date.parse(time) * 1000;

/** Each is its name, the console's endpoint, its query on a log of some length, the floor's, and the rows that come. */
const PAGES = [
  ['The inbox', 'inbox', () => ({ state: 'pending' }), HOLDS, 50],
  ['The inbox, for a state that no call is in', 'inbox', () => ({ state: 'rejected' }), HOLDS, 0],
  ['The log', 'records', () => ({}), log('true'), 50],
  ['The log, half-way back', 'records', (records) => ({ before: records / 2 }), log('seq < ?'), 50],
  ["One user's records", 'records', () => ({ user: PRINCIPAL.user }), log('user_name = ?'), 50],
  [
    "One agent's refusals, of which there is none",
    'records',
    () => ({ agent: PRINCIPAL.agentId, decision: 'refuse' }),
    log('? in (agent, root_agent) and decision = ?'),
    0,
  ],
  // `at + 0` keeps the floor off the index of times, by which it would sort the whole log.
  ['The log, since a date', 'records', () => ({ since: SINCE }), log(`at + 0 >= ${micros(SINCE)}`), 50],
  ['The log, before a date', 'records', () => ({ until: UNTIL }), log(`at + 0 < ${micros(UNTIL)}`), 50],
];

async function onEngine(where) {
  if (process.env.ENGINE !== 'postgres') return where;
  const { store } = await POSTGRES.create();
  execFileSync(process.execPath, ['dist/cli/main.js', 'store', 'move', '--to', store, '--config', where.file]);
  const { prepare, close } = await bareStore(store);
  await prepare('analyze')().finally(close);
  return emptySite(world, { ...more, store });
}

/** The holds are real. The records are filler, a microsecond apart, and then those of the holds. */
async function serving({ holds, records }) {
  const [model, where] = [await site(world, more), emptySite(world, more)];
  const first = await warranto('serve', model);
  await drive(first.port, [submission(token)], '"allow"');
  await first.stop();
  fill(model, where, { grants: 2, records }, (database) =>
    database
      .prepare("insert into tickets values (?, 'session', '\"dana\"', null, ?)")
      .run(sha256('a.b'), (Date.now() + 864e5) * 1000),
  );
  const moved = await onEngine(where);
  const service = await warranto('serve', moved);
  const held = (_, index) => submission(token, { ...CALL, arguments: { ...CALL.arguments, amount: 500, index } });
  await drive(service.port, Array.from({ length: holds }, held), '"hold"');
  const queries = PAGES.map(([, , , sql]) => sql);
  const floor = await startServer((port) => script('bare-pages', port, moved.config.store, ...queries), '/');
  return { service, floor, records };
}

function candidate({ port }, request, expected) {
  // The round that warms up is longer, but ends in time on a page that is slow.
  const round = async (index) => {
    const end = performance.now() + (index < 0 ? WARM_MS : 0);
    let latencies;
    do ({ latencies } = await drive(port, Array(5).fill(request), expected, 1));
    while (performance.now() < end);
    return median(latencies);
  };
  return { round };
}

const stores = [await serving(SMALL), await serving(LARGE)];
const pages = PAGES.map(([, endpoint, query, sql, rows], index) =>
  stores.map(({ service, floor, records }) => {
    const expected = rows > 0 ? '"next"' : `"${endpoint === 'inbox' ? 'holds' : 'records'}":[]`;
    const values = sql.includes('?') ? Object.values(query(records)) : [];
    return [
      candidate(service, post(`/console/api/${endpoint}`, query(records), SESSION), expected),
      candidate(floor, post(`/${index}`, values), `"count":${rows},`),
    ];
  }),
);
const times = await inRounds(pages.flat(2), ROUNDS);
await Promise.all(stores.flatMap(({ service, floor }) => [service.stop(), floor.stop()]));
await stopEngines();

const size = ({ holds, records }) => `${holds.toLocaleString('en')} holds, ${records.toLocaleString('en')} records`;
function cell([ours, floor]) {
  const [ms, factor] = [(one) => median(times.get(one)).toFixed(2), ratio(times, ours, floor)];
  return `${ms(ours)}, ${ms(floor)}: ${boldIf(factor > TARGET, factor.toFixed(1))}`;
}
console.log(
  `${machine()}\n\nEach cell is the console's and its floor's milliseconds, and then the ratio. The target is at most ${TARGET}.`,
);
table(
  ['One page of', size(SMALL), size(LARGE), 'Large to small'],
  pages.map(([small, large], index) => [
    PAGES[index][0],
    cell(small),
    cell(large),
    ratio(times, large[0], small[0]).toFixed(2),
  ]),
);
