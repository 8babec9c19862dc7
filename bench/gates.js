// Each gate, with a durable audit record for each call, beside a proxy that checks nothing. One call at a time.
// Every feature is on, as support/features.js says.
// ROUNDS, CALLS and WARM set the size. GATES and LOADS are patterns that choose among the rows.
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { guard } from '../dist/gate/guard.js';
import { generateKey, mint, prove } from '../dist/issue/index.js';
import { openVerifier } from '../dist/verifier/index.js';
import { bareLog } from './support/bare-store.js';
import { deployment, ISSUER, PAY, PRINCIPAL, RECIPIENT } from './support/deployment.js';
import { withFeatures } from './support/features.js';
import { chosen } from './support/figures.js';
import { inRounds, machine, median, ratio, table } from './support/interleave.js';
import { drive, isPinned, launch, post, script, startServer } from './support/load.js';
import { commandLine, saved, scratch, site, warranto } from './support/service.js';
import { cpuMs } from './support/usage.js';

const ROUNDS = Number(process.env.ROUNDS ?? 7);
const CALLS = Number(process.env.CALLS ?? 80);
/** V8 optimises only what has run some thousands of times. */
const WARM = Number(process.env.WARM ?? 4000);
const TARGET = 2;
const TOOL = 'save';
const PROTOCOL = '2025-11-25';

const world = withFeatures(deployment());
const holder = generateKey();
const token = (more) =>
  mint({
    format: 'oauth',
    key: world.issuer.privateKey,
    issuer: ISSUER,
    audience: RECIPIENT,
    principal: PRINCIPAL,
    scopes: [TOOL],
    ...more,
  });
const [bearer, bound] = [token(), token({ holder: holder.publicKey })];

const rows = Array.from({ length: 8900 }, (_, id) => ({ id, sku: `item-${id}`, price: id / 4, ok: true }));
const loads = chosen(
  [
    { name: 'small', content: 'A line of text.', calls: CALLS },
    { name: 'small, with a DPoP proof', content: 'A line of text.', calls: CALLS, proves: true },
    { name: '500 KB of text', content: 'A line of "text", as in a file.\n'.repeat(14_286), calls: CALLS / 20 },
    { name: '500 KB of rows', content: rows, calls: CALLS / 20 },
  ].map((load) => ({ ...load, json: JSON.stringify(load.content), expected: `received ${load.content.length} items` })),
  process.env.LOADS,
);

// No two calls have the same arguments, since the store would keep them only once.
let serial = 0;
const argumentsOf = ({ json }) => `{"serial":${++serial},"content":${json}}`;
const toolCall = (load) =>
  `{"jsonrpc":"2.0","id":${++serial},"method":"tools/call","params":{"name":"${TOOL}","arguments":${argumentsOf(load)}}}`;
const GREETING = [
  {
    id: 0,
    method: 'initialize',
    params: { protocolVersion: PROTOCOL, capabilities: {}, clientInfo: { name: 'bench', version: '1' } },
  },
  { method: 'notifications/initialized' },
].map((message) => JSON.stringify({ jsonrpc: '2.0', ...message }));

const proof = (request) => prove({ path: bound, key: holder.privateKey, request });
const credentials = ({ proves }, url) =>
  proves
    ? { authorization: `DPoP ${bound.tokens[0]}`, dpop: proof({ method: 'POST', url }).proof }
    : { authorization: `Bearer ${bearer.tokens[0]}` };

async function oneByOne(inputs, run) {
  const latencies = [];
  for (const input of inputs) {
    const start = performance.now();
    await run(input);
    latencies.push(performance.now() - start);
  }
  return latencies;
}

function check(answer, { expected }) {
  if (!answer?.includes(expected)) throw new Error(`a wrong answer: ${answer?.slice(0, 600)}`);
}

// A client is `{ pid, stop, prepare, send }`. `prepare` makes one request, untimed, and `send` times a list of them.
function httpClient(server, path, body, headers) {
  const url = `http://127.0.0.1:${server.port}${path}`;
  return {
    ...server,
    prepare: (load) => post(path, body(load), { ...headers, ...credentials(load, url) }),
    send: async (requests, { expected }) => (await drive(server.port, requests, expected, 1)).latencies,
  };
}

async function mcpClient(server) {
  const headers = { accept: 'application/json, text/event-stream', 'mcp-protocol-version': PROTOCOL };
  for (const body of GREETING) {
    const answer = await fetch(`http://127.0.0.1:${server.port}/mcp`, {
      method: 'POST',
      headers: { ...headers, ...credentials({}), 'content-type': 'application/json' },
      body,
    });
    if (!answer.ok) throw new Error(`no session: ${await answer.text()}`);
    if (answer.headers.has('mcp-session-id')) headers['mcp-session-id'] = answer.headers.get('mcp-session-id');
  }
  return httpClient(server, '/mcp', toolCall, headers);
}

async function stdioClient(command, options) {
  const child = launch(command, { stdio: ['pipe', 'pipe', 'inherit'], ...options });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const ask = async (line) => (child.stdin.write(line), (await lines.next()).value);
  check(await ask(`${GREETING[0]}\n`), { expected: 'serverInfo' });
  child.stdin.write(`${GREETING[1]}\n`);
  return {
    pid: child.pid,
    stop: () => (child.stdin.end(), once(child, 'exit')),
    prepare: (load) => Buffer.from(`${toolCall(load)}\n`),
    send: (requests, load) => oneByOne(requests, async (line) => check(await ask(line), load)),
  };
}

const listening = (name, [kind, ...rest], options) =>
  startServer((port) => script(name, kind, port, ...rest), '/', options);
const STDIO = script('upstream', 'stdio');
const newStore = () => `sqlite:${join(scratch(), 'floor.db')}`;
/** The proxy that only passes the call on, and the one that first commits it. */
const proxies = async (start) => [await start({}), await start({ env: { ...process.env, BARE_STORE: newStore() } })];

function gateSite(gate) {
  const fields = gate?.routes && { serial: { at: '/body/serial' } };
  const action = { class: PAY, material: 'all', fields, unattended: [{ key: 'serial', min: 0 }] };
  return site(world, { actions: { ...world.config.actions, [TOOL]: action }, gate });
}

const upstreams = [];

/** The gate and the proxies, before one and the same server. */
async function beforeHttp(kind, path, gate, client) {
  const upstream = await listening('upstream', [kind]);
  upstreams.push(upstream);
  const where = await gateSite({ upstream: `http://127.0.0.1:${upstream.port}${path}`, ...gate });
  return [
    await client(await warranto('gate', where)),
    ...(await proxies(async (options) => client(await listening('proxy', ['http-http', upstream.port], options)))),
  ];
}

/** `wrap` holds the credential itself, so there is one process for each kind. */
async function wrapClient() {
  const wrap = async (...options) => stdioClient(commandLine('wrap', await gateSite(), 0, ...options, '--', ...STDIO));
  const plain = await wrap('--path', saved(bearer));
  const proving = await wrap('--path', saved(bound), '--key', saved(holder.privateKey));
  return { ...plain, proving, stop: () => Promise.all([plain.stop(), proving.stop()]) };
}

async function guardClient() {
  const verifier = await openVerifier({ config: (await gateSite()).config });
  const save = guard(verifier, { capability: TOOL }, ({ content }) => `received ${content.length} items`);
  const request = { method: 'POST', url: RECIPIENT };
  return {
    stop: () => verifier.close(),
    prepare: ({ content, proves }) => [
      { serial: ++serial, content },
      { paths: [proves ? proof(request) : bearer], request },
    ],
    send: (calls, load) => oneByOne(calls, async (call) => check(await save(...call), load)),
  };
}

/** The floor: one row that holds the arguments. */
async function commitClient() {
  const log = await bareLog(newStore());
  return { stop: log.close, prepare: argumentsOf, send: (texts) => oneByOne(texts, log.keep) };
}

const routes = [{ method: 'POST', path: '/notes', capability: TOOL }];
const gates = chosen(
  [
    {
      name: 'MCP gate, stdio upstream',
      start: async () => [
        await mcpClient(await warranto('gate', await gateSite(), '--', ...STDIO)),
        ...(await proxies(async (options) => mcpClient(await listening('proxy', ['http-stdio', ...STDIO], options)))),
      ],
    },
    { name: 'MCP gate, HTTP upstream', start: () => beforeHttp('mcp', '/mcp', {}, mcpClient) },
    {
      name: '`wrap`',
      start: async () => [
        await wrapClient(),
        ...(await proxies((options) => stdioClient(script('proxy', 'stdio-stdio', ...STDIO), options))),
      ],
    },
    {
      name: 'HTTP gate',
      start: () => beforeHttp('api', '', { routes }, (server) => httpClient(server, '/notes', argumentsOf)),
    },
  ],
  process.env.GATES,
);
for (const gate of gates) [gate.ours, gate.proxy, gate.committing] = await gate.start();
const [guarded, commit] = [await guardClient(), await commitClient()];
const clients = [...gates.flatMap(({ ours, proxy, committing }) => [ours, proxy, committing]), guarded, commit];

function candidate(given, load) {
  const client = (load.proves && given.proving) || given;
  const cpu = [];
  const round = async (index) => {
    const count = index < 0 && load.calls === CALLS ? WARM : Math.ceil(load.calls);
    const requests = Array.from({ length: count }, () => client.prepare(load));
    const before = cpuMs(client.pid);
    const latencies = await client.send(requests, load);
    if (index >= 0) cpu.push((cpuMs(client.pid) - before) / count);
    return median(latencies);
  };
  return { given, load, cpu, round };
}

const candidates = clients.flatMap((client) => loads.map((load) => candidate(client, load)));
const times = await inRounds(candidates, ROUNDS);
await Promise.all(clients.map((client) => client.stop()));
await Promise.all(upstreams.map((upstream) => upstream.stop()));

const of = (client, load) => candidates.find((one) => one.given === client && one.load === load);
const ms = (values) => (Number.isNaN(values[0]) ? '' : median(values).toFixed(2));
console.log(
  `${machine()}, ${isPinned ? 'the servers on one core and the client on another' : 'NOT pinned: taskset is absent'}`,
);
table(
  [
    'Gate',
    'Call',
    'Gate, ms',
    'Proxy, ms',
    '× proxy',
    `At most ${TARGET}`,
    'Proxy that commits, ms',
    '× that',
    "Gate's CPU, ms",
    "Proxy's CPU, ms",
  ],
  gates.flatMap((gate) =>
    loads.map((load) => {
      const [ours, proxy, committing] = [gate.ours, gate.proxy, gate.committing].map((client) => of(client, load));
      const factor = ratio(times, ours, proxy);
      const verdict = factor <= TARGET ? 'meets' : 'MISSES';
      return [
        gate.name,
        load.name,
        ms(times.get(ours)),
        ms(times.get(proxy)),
        factor.toFixed(2),
        verdict,
        ms(times.get(committing)),
        ratio(times, ours, committing).toFixed(2),
        ms(ours.cpu),
        ms(proxy.cpu),
      ];
    }),
  ),
);
table(
  ['Call', '`guard()`, ms', 'A bare durable commit, ms', '× commit'],
  loads.map((load) => {
    const [ours, floor] = [of(guarded, load), of(commit, load)];
    return [load.name, ms(times.get(ours)), ms(times.get(floor)), ratio(times, ours, floor).toFixed(2)];
  }),
);
