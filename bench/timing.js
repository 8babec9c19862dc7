// Whether the time of a refusal tells a caller anything about state that it cannot see.
import { DatabaseSync } from 'node:sqlite';
import { generateKey, signDisposition, signRead, signRecord } from '../dist/issue/index.js';
import { openVerifier } from '../dist/verifier/index.js';
import { CALL, deployment, ISSUER, PAY, PRINCIPAL, REQUEST } from './support/deployment.js';
import { machine, median, shuffled, table } from './support/interleave.js';
import { connection, get, post } from './support/load.js';
import { AS_CLIENT, site, submission, warranto } from './support/service.js';

const SAMPLES = Number(process.env.SAMPLES ?? 1000);
/** One process can be a few percent faster than its twin, so each state gets several in turn. */
const STARTS = Number(process.env.STARTS ?? 5);
const TARGET = 5;

const ago = (seconds) => new Date(Date.now() - seconds * 1000);
const world = deployment();
const old = { now: ago(600) };
const claimsOf = (token) => JSON.parse(Buffer.from(token.split('.')[1], 'base64url'));
const repeated = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const signed = (key, record) => signRecord({ domain: ISSUER, key: key.privateKey, record });

/** The records that put a grant into each state. `chains` have been delegated from it, at the hop `hop`. */
function recordsFor(state, principal, chains, hop) {
  const grant = { principal, actionClass: PAY };
  const first = signed(world.issuer, { ...grant, recordType: 'bootstrap', toLevel: 'in-loop', ts: ago(3000) });
  const promotion = { recordType: 'promotion', fromLevel: 'in-loop', toLevel: 'on-loop', ts: ago(2000) };
  const promoted = (more) =>
    signed(world.issuer, { ...grant, ...promotion, predicate: 'ok', proposedBy: 'a', ratifiedBy: 'b', ...more });
  const demotion = { recordType: 'demotion', fromLevel: 'on-loop', toLevel: 'in-loop', triggeredBy: ['a fault'] };
  const root = hop > 0 ? [world.grant({ ...principal, agentId: PRINCIPAL.agentId })] : [];
  const revocations = () =>
    chains.map(({ path }) =>
      signed(world.evaluator, { recordType: 'revocation', tokenId: claimsOf(path.tokens[hop]).jti, ts: ago(60) }),
    );
  if (state === 'lapsed') return [...root, first, promoted({ certifiedUntil: ago(60) })];
  if (state === 'demoted')
    return [...root, first, promoted(), signed(world.evaluator, { ...grant, ...demotion, ts: ago(60) })];
  if (state === 'quarantined') return [...root, first, promoted()];
  return state === 'revoked' ? [...root, first, promoted(), ...revocations()] : [];
}

/** The second has the same store as the first, and shows what noise alone does. */
const STATES = ['no grant', 'no grant again', 'lapsed', 'demoted', 'quarantined', 'revoked'];
const CAUSES = ['no_grant', 'no_grant', 'derived_grant_ended', 'derived_grant_ended', 'grant_quarantined', 'revoked'];

function caller(user, { paths, hops, hop }) {
  const chains = repeated(paths, () => world.chain('aat', hops, { principal: { ...PRINCIPAL, user }, ...old }));
  const principal = { ...PRINCIPAL, user, agentId: hop > 0 ? `agent-${hop}` : PRINCIPAL.agentId };
  // A refusal spends no proof, so one request serves for as long as its proofs are fresh.
  const request = () => submission(chains.map((chain) => world.proven(chain)));
  return { request, records: (state) => recordsFor(state, principal, chains, hop) };
}

const short = { paths: 1, hops: 3, hop: 0 };
const [usual, wide] = [caller('usual', short), caller('wide', { paths: 16, hops: 16, hop: 14 })];
const strangers = repeated(SAMPLES / 25, (index) => caller(`first-${1000 + index}`, short));

async function siteIn(state) {
  const where = await site({ ...world, ledger: [usual, wide, ...strangers].flatMap((one) => one.records(state)) });
  const database = new DatabaseSync(where.database);
  // The same write in every store, since a connection that has written keeps SQLite's log file, and so speeds commits.
  const damage = state === 'quarantined' ? ' ' : '';
  database.exec(`update records set record = record || '${damage}' where record like '%promotion%'`);
  return { ...where, database };
}

/** Sends each request to each candidate, in a new order every time. */
async function sample(times, candidates, requests, expected) {
  for (const request of requests) {
    for (const [index, candidate] of shuffled([...candidates.entries()])) {
      const { ms, answer } = await candidate(request);
      if (!answer.includes(expected)) throw new Error(`a wrong answer: ${answer.slice(0, 600)}`);
      if (times) (times[index] ??= []).push(ms);
    }
  }
}

function row(name, times) {
  const medians = times.map(median);
  const spread = 100 * (Math.max(...medians) / Math.min(...medians) - 1);
  const verdict = `${spread.toFixed(1)}%, ${spread < TARGET ? 'meets' : 'MISSES'} ${TARGET}%`;
  return [name, ...medians.map((ms) => (ms * 1000).toFixed(0)), verdict];
}

const sites = [];
for (const state of STATES) sites.push(await siteIn(state));
const times = { usual: [], wide: [], first: [] };
for (let start = 0; start < STARTS; start++) {
  const services = await Promise.all(sites.map((where) => warranto('serve', where, '--log-level', 'error')));
  const senders = await Promise.all(services.map(({ port }) => connection(port)));
  const run = (kept, requests) => sample(kept, senders, requests, '"decision":"refuse"');
  await run(undefined, Array(600).fill(usual.request()));
  await run(times.usual, Array(SAMPLES / STARTS).fill(usual.request()));
  await run(undefined, Array(30).fill(wide.request()));
  await run(times.wide, Array(SAMPLES / STARTS / 2).fill(wide.request()));
  await run(
    times.first,
    strangers.map((one) => one.request()),
  );
  await Promise.all(services.map((service) => service.stop()));
}
for (const [index, { database }] of sites.entries()) {
  const bodies = database.prepare(`select body from audit where decision = 'refuse'`).all();
  if (!bodies.every(({ body }) => JSON.parse(body).paths.every(({ reason }) => reason.code === CAUSES[index])))
    throw new Error(`"${STATES[index]}" was refused for another cause`);
}

console.log(machine());
table(
  ['Median µs', ...STATES, 'Widest gap'],
  [
    row('One path of 3 hops', times.usual),
    row('16 paths of 16 hops; the state is at the 15th', times.wide),
    row('A grant that is read from the store', times.first),
  ],
);

// Holds: one service, and one caller who tries three ids.
const inLoop = deployment({ level: 'in-loop' });
const approver = generateKey();
const where = await site(inLoop, { approvers: [{ identity: 'bob', jwk: approver.publicKey, users: ['nobody'] }] });
const verifier = await openVerifier({ config: where.config });
const ids = ['0'.repeat(32)];
for (const padding of ['', 'x'.repeat(1_000_000)]) {
  const call = { ...CALL, arguments: { ...CALL.arguments, padding } };
  ids.push((await verifier.submit({ call, paths: [inLoop.proven(inLoop.chain('aat', 3), call)] })).id);
}
await verifier.close();

const service = await warranto('serve', where);
const send = await connection(service.port);
const mallory = inLoop.chain('aat', 3, { principal: { ...PRINCIPAL, user: 'mallory' } });
const key = approver.privateKey;
const ways = [
  [
    'A release',
    '"decision":"refuse"',
    (id) => post(`/v1/holds/${id}/release`, { paths: [inLoop.proven(mallory)], request: REQUEST }, AS_CLIENT),
  ],
  [
    "An approver's read",
    'not_found',
    (id) => {
      const url = `http://127.0.0.1:${service.port}/v1/holds/${id}`;
      return get(`/v1/holds/${id}`, { authorization: `Approver ${signRead({ key, url })}` });
    },
  ],
  [
    "An approver's disposition",
    'not_found',
    (id) =>
      post(`/v1/holds/${id}/dispositions`, {
        disposition: signDisposition({ key, verb: 'approve', hold: { id, frozen: '' } }),
      }),
  ],
];
const rows = [];
for (const [name, expected, request] of ways) {
  const [kept, candidates] = [[], ids.map((id) => () => send(request(id)))];
  await sample(undefined, candidates, Array(300), expected);
  await sample(kept, candidates, Array(SAMPLES), expected);
  rows.push(row(name, kept));
}
await service.stop();
table(['Median µs', 'An unknown hold', "Someone else's", "Someone else's, of 1 MB", 'Widest gap'], rows);
