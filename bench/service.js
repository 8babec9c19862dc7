// The decision service, with a durable audit record for each decision, beside OPA with none.
// Every feature is on, as support/features.js says. ROUNDS sets the size, and SHARE scales the requests in a round.
import { spawnSync } from 'node:child_process';
import { createPrivateKey, sign } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CALL, deployment } from './support/deployment.js';
import { withFeatures } from './support/features.js';
import { save } from './support/figures.js';
import { inRounds, machine, median, ratio, report } from './support/interleave.js';
import { drive, isPinned, post, startServer } from './support/load.js';
import { scratch, site, submission, warranto } from './support/service.js';

const ROUNDS = Number(process.env.ROUNDS ?? 9);
const SHARE = Number(process.env.SHARE ?? 1);
const world = withFeatures(deployment());
const service = await warranto('serve', await site(world));

const ours = (name, count, makePath) => ({
  name,
  round: () =>
    drive(
      service.port,
      Array.from({ length: count * SHARE }, () => submission(makePath())),
      '"decision":"allow"',
    ).then(({ rate }) => rate),
});

const formats = ['aat', 'agent-delegation'].map((format) => {
  const seen = world.chain(format, 3);
  return {
    format,
    fresh: ours(`${format}: every hop new`, 1500, () => world.proven(world.chain(format, 3))),
    seen: ours(`${format}: a chain seen before`, 5000, () => world.proven(seen)),
  };
});
const { path: token } = world.chain('oauth', 1, { bearer: true });
const bearer = ours('oauth: a bearer token seen before', 5000, () => token);

/** The same claims and key, under the name that OPA knows the algorithm by. */
function asEdDsa(token) {
  const input = `${Buffer.from('{"alg":"EdDSA","typ":"JWT"}').toString('base64url')}.${token.split('.')[1]}`;
  return `${input}.${sign(null, Buffer.from(input), createPrivateKey({ key: world.issuer.privateKey, format: 'jwk' })).toString('base64url')}`;
}

async function startOpa(program) {
  if (spawnSync(program, ['version']).status !== 0) return undefined;
  const data = join(scratch(), 'data.json');
  writeFileSync(
    data,
    JSON.stringify({ jwks: JSON.stringify({ keys: [{ ...world.issuer.publicKey, alg: 'EdDSA' }] }) }),
  );
  const options = ['--server', '--skip-version-check', '--log-level=error', 'bench/support/chain.rego', data];
  const server = await startServer((port) => [program, 'run', `--addr=127.0.0.1:${port}`, ...options], '/health');
  const request = () =>
    post('/v1/data/chain/allow', {
      input: { call: CALL, tokens: world.chain('agent-delegation', 3).path.tokens.map(asEdDsa) },
    });
  const requests = Array.from({ length: 1000 * SHARE }, request);
  return {
    ...server,
    name: 'OPA: three JWTs, no proof, no audit',
    round: () => drive(server.port, requests, '"result":true').then(({ rate }) => rate),
  };
}

const opa = await startOpa(process.env.OPA ?? 'opa');
const candidates = [...formats.flatMap(({ fresh, seen }) => [fresh, seen]), bearer, ...(opa ? [opa] : [])];
const rates = await inRounds(candidates, ROUNDS);
await Promise.all([service.stop(), opa?.stop()]);

console.log(
  `${machine()}, ${isPinned ? 'each server on one core' : 'NOT pinned to a core: taskset is absent'}\n\nMedian requests a second`,
);
for (const candidate of candidates) report(candidate.name, median(rates.get(candidate)));
if (!opa)
  console.log("\nOPA is absent, so there are no ratios. Install conda-forge's `opa`, or name the program in OPA.");
for (const { format, fresh, seen } of opa ? formats : []) {
  console.log(`\n${format}`);
  report('every hop new: times the rate of OPA', ratio(rates, fresh, opa), { atLeast: 1.5 });
  report('seen chain: times the rate of OPA', ratio(rates, seen, opa), { atLeast: 4 });
}
const least = (kind) => Math.min(...formats.map((format) => ratio(rates, format[kind], opa)));
if (opa)
  save('service', {
    peers: [
      { name: 'Service, new chain, beside OPA', ratio: least('fresh') },
      { name: 'Service, seen chain, beside OPA', ratio: least('seen') },
    ],
  });
