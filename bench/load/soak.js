// Chains that never repeat, mixed with junk, while the service's memory is watched.
// The store grows by about 4 KB for each chain, under BENCH_DIR, until the run ends.
import { randomBytes, randomUUID } from 'node:crypto';
import { generateKey } from '../../dist/issue/index.js';
import { CALL, PAY, PRINCIPAL } from '../support/deployment.js';
import { boldIf, figure } from '../support/figures.js';
import { shuffled, table } from '../support/interleave.js';
import { lastingConnection, post } from '../support/load.js';
import { AS_CLIENT, site, submission, warranto } from '../support/service.js';
import { megabytes } from '../support/usage.js';
import { world } from './traffic.js';

const MINUTES = Number(process.env.MINUTES ?? 10);
const MOST_MB = 300;
/** Flat is taken to be less than this many megabytes a minute. */
const FLAT = 1;

const noise = (bytes) => randomBytes(bytes).toString('base64url');
const chain = (format, principal) => world.proven(world.chain(format, 3, { principal, last: generateKey() }));
const garbage = () => ({ format: 'aat', tokens: [[30, 400, 64].map(noise).join('.')] });
const raw = (text) => post('/v1/calls', text, AS_CLIENT);
const carrying = (path, bytes) =>
  submission(path, { ...CALL, arguments: { ...CALL.arguments, content: noise(bytes * 0.75) } });

function forged() {
  const { tokens, ...path } = chain('aat');
  return { ...path, tokens: tokens.with(-1, tokens.at(-1).replace(/[^.]+$/, noise(64))) };
}

/** Each is its name, how many of it are in a batch, the status that it must get, and how to make one. */
const MIX = [
  ['A new `aat` chain', 250, 200, () => submission(chain('aat'))],
  ['A new `agent-delegation` chain', 250, 200, () => submission(chain('agent-delegation'))],
  ['A new chain for a new user', 200, 200, () => submission(chain('aat', { ...PRINCIPAL, user: randomUUID() }))],
  ['A garbage token', 80, 403, () => submission(garbage())],
  ['A forged signature', 80, 403, () => submission(forged())],
  ['A malformed body', 70, 400, () => raw(`{"call":${noise(1500)}`)],
  [
    'An unknown client',
    66,
    401,
    () => post('/v1/calls', { call: CALL, paths: [garbage()] }, { authorization: `Bearer ${noise(32)}` }),
  ],
  ['A garbage token with 1 MB of arguments', 3, 403, () => carrying(garbage(), 1e6)],
  ['A malformed body of 8 MB', 1, 400, () => raw(`{"call":"${noise(6e6)}`)],
];

/** By least squares, in megabytes a minute. */
function slope(samples) {
  const mean = (read) => samples.reduce((sum, sample) => sum + read(sample), 0) / samples.length;
  const [minute, mb] = [mean((sample) => sample.minute), mean((sample) => sample.mb)];
  return (
    mean((sample) => (sample.minute - minute) * (sample.mb - mb)) / mean((sample) => (sample.minute - minute) ** 2)
  );
}

export async function soak() {
  // New users have no grant, so they get the domain's baseline.
  const domains = world.config.domains.map((domain) => ({ ...domain, baseline: { [PAY]: 'on-loop' } }));
  const service = await warranto('serve', await site(world, { domains }));
  const senders = await Promise.all(Array.from({ length: 32 }, () => lastingConnection(service.port)));
  const counts = new Map(MIX.map(([name]) => [name, {}]));
  const [samples, start] = [[], performance.now()];
  while (performance.now() - start < MINUTES * 60_000) {
    const batch = shuffled(MIX.flatMap(([name, count, , make]) => Array.from({ length: count }, () => [name, make()])));
    const work = async (send) => {
      while (batch.length > 0) {
        const [name, request] = batch.pop();
        const [status, tally] = [(await send(request)).slice(9, 12) || 'none', counts.get(name)];
        tally[status] = (tally[status] ?? 0) + 1;
      }
    };
    await Promise.all(senders.map(work));
    samples.push({ minute: (performance.now() - start) / 60_000, mb: megabytes(service.pid, 'VmRSS') });
  }
  const [peak, drift] = [megabytes(service.pid, 'VmHWM'), slope(samples.filter(({ minute }) => minute > MINUTES / 2))];
  for (const send of senders) send.close();
  await service.stop();

  const minutes = Array.from({ length: Math.ceil(MINUTES) }, (_, index) => {
    const within = samples.filter(({ minute }) => Math.floor(minute) === index);
    return within.reduce((sum, { mb }) => sum + mb, 0) / within.length;
  });
  table(
    [
      'Minute',
      ...minutes.map((_, index) => index + 1),
      `Peak, under ${MOST_MB}`,
      `Slope of the second half, under ${FLAT} a minute`,
    ],
    [
      [
        'Mean resident MB',
        ...minutes.map(figure),
        boldIf(!(peak < MOST_MB), figure(peak)),
        boldIf(!(drift < FLAT), figure(drift)),
      ],
    ],
  );
  const answers = MIX.flatMap(([name, , expected]) =>
    Object.entries(counts.get(name)).map(([status, count]) => ({
      name,
      status,
      count,
      wrong: status !== String(expected),
    })),
  );
  table(
    ['Request', 'Status', 'Count'],
    answers.map(({ name, status, count, wrong }) => [name, boldIf(wrong, status), count.toLocaleString('en')]),
  );
  if (answers.some(({ wrong }) => wrong)) process.exitCode = 1;
  return { minutes, peak, drift, answers };
}
