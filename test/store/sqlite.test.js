// What only a store in a file can show.
import { execFileSync, spawnSync } from 'node:child_process';
import {
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { Store } from '../../src/store/store.js';
import { decoded } from '../support/log.js';
import { deploy, realNow, serviceConfig, startVerifier, TOKENS } from '../support/service.js';
import { newStore, tempFolder } from '../support/stores.js';
import { asking, auditRecords, running, sizesOf, UNATTENDED } from '../support/traffic.js';
import { aatTools, delegation, keys, NOW, PAY, proof, REQUEST, tokens } from '../support/world.js';

const PATIENTLY = { timeout: 30_000, interval: 100 };
const DEBUG = ['serve', '--port', '0', '--log-level', 'debug'];
const HAS_PRLIMIT = spawnSync('prlimit', ['--version']).status === 0;
const filesOf = ({ file }) => readdirSync(dirname(file)).map((name) => join(dirname(file), name));

describe('while the store cannot commit', () => {
  const failing = (event) => ({
    begin: ({ store }) => store.sql(`create trigger failing before ${event} begin select raise(abort, 'no'); end`),
    end: ({ store }) => store.sql('drop trigger failing'),
  });
  // Node ignores SIGXFSZ, so a write past the limit fails as it would on a full disk.
  const limit = ({ child }, bytes) => execFileSync('prlimit', [`--pid=${child.pid}`, `--fsize=${bytes}:`]);
  const OUTAGES = {
    'another process holds the lock': {
      begin: ({ store }) => store.sql('begin immediate'),
      end: ({ store }) => store.sql('rollback'),
    },
    'the last write of a transaction fails': failing('update on head'),
    'the disk is full': {
      needs: HAS_PRLIMIT,
      // There is room for the start of one more page.
      begin: (server) => limit(server, statSync(`${server.store.file}-wal`).size + 100),
      end: (server) => limit(server, 'unlimited'),
    },
  };

  test.for(Object.keys(OUTAGES))('as when %s, nothing is allowed, and the service recovers', async (name, { skip }) => {
    const { needs = true, begin, end } = OUTAGES[name];
    skip(!needs, 'it needs prlimit');
    const server = await running({ domain: { baseline: { [PAY]: 'in-loop', 'crm.read': 'on-loop' } } });
    const { get, post, hold, dispose, run, store, log } = server;
    const id = await hold();
    await dispose('approve', id);
    const requests = [
      ['/v1/calls', asking({}, { capability: 'crm.read', hops: [{ entry: delegation([], ['crm.read']) }] })],
      [`/v1/holds/${id}/release`, asking()],
      ['/v1/calls', asking({ amount: 1 })],
      ['/v1/calls', asking({ amount: 101 })],
    ];
    const askAll = () => Promise.all(requests.map((request) => post(...request)));
    const before = await sizesOf(store);

    await begin(server);
    for (const { status, headers, text } of await askAll())
      expect([status, headers.get('retry-after'), text]).toEqual([503, '1', '{"decision":"unavailable"}']);
    expect(await get('/healthz')).toMatchObject({ status: 503, body: { ready: false } });
    expect((await get('/metrics')).text).toContain('warranto_ready 0');
    expect(await sizesOf(store)).toEqual(before);

    await end(server);
    await vi.waitFor(async () => expect((await get('/healthz')).status).toBe(200), PATIENTLY);
    // The same requests, so the outage spent no proof and no approval.
    expect((await askAll()).map(({ body }) => body.decision)).toEqual(['allow', 'allow', 'hold', 'refuse']);
    expect((await run(['audit', 'verify'])).exit).toBe(0);
    expect(log.join('\n')).toMatch(/the store cannot commit[^]*the store commits again/);
  });
});

test("the store's files are for their owner alone", async () => {
  const { store, hold } = await running();
  await hold();
  expect(filesOf(store).map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
});

test('a newer format, or a file that is no database, is refused and left as it was', async () => {
  const { store, run, stop } = await running();
  await stop('SIGTERM');
  await store.sql('update head set version = 99');
  for (const command of [DEBUG, ['audit', 'verify']])
    expect(await run(command)).toMatchObject({ exit: 2, stderr: expect.stringContaining('has format 99') });
  expect(await store.sql('select version from head')).toEqual([{ version: 99 }]);

  const other = await newStore();
  const text = 'not a database\n'.repeat(100);
  writeFileSync(other.file, text);
  const refused = await deploy(serviceConfig(other)).run(DEBUG);
  expect(refused).toMatchObject({ exit: 2, stderr: expect.stringContaining('cannot be opened') });
  expect(readFileSync(other.file, 'utf8')).toBe(text);
});

test("an operator's command makes no store where there is none", async () => {
  const store = await newStore();
  const result = await deploy(serviceConfig(store)).run(['audit', 'verify']);
  expect(result).toMatchObject({ exit: 2, stderr: expect.stringContaining('it does not exist') });
  expect(existsSync(store.file)).toBe(false);
});

// Closing any descriptor of a file drops all of a process's locks on it, and another then deletes the write-ahead log.
test("a second verifier in one process leaves the first one's locks alone", async () => {
  const { verifier, store, config } = await startVerifier();
  await startVerifier({ store });
  const { run } = deploy(config);
  await run(['audit', 'verify']);
  const { reference } = await verifier.submit(asking(undefined, { now: NOW }));
  expect(await run(['explain', reference]), 'an acknowledged record').toMatchObject({ exit: 0 });
});

/** The audit tables, their export and the server's log, with every token in them decoded. */
async function recorded({ store, run, log }) {
  const tables = JSON.stringify([await store.sql('select * from audit'), await store.sql('select * from inputs')]);
  return decoded([tables, (await run(['audit', 'export', '--inputs'])).stdout, ...log].join('\n'));
}

describe('a live bearer token reaches no file, export or log', () => {
  const bearer = (hop) => tokens('oauth', [{ ...hop, claims: { cnf: undefined, ...hop?.claims } }], realNow())[0];
  const alone = (token, format = 'oauth') => ({ ...asking(), paths: [{ format, tokens: [token] }] });
  const withProof = (token, format) => {
    const request = asking(undefined, { format });
    return { ...request, paths: [{ ...request.paths[0], proof: token }] };
  };
  const inQuery = (token) => `${REQUEST.url}?access_token=${token}`;

  async function leaks(places) {
    const server = await running({ domain: { bearer: true } }, DEBUG);
    const { post, hold, dispose, store } = server;
    const good = bearer();
    const { id } = (await post('/v1/calls', alone(good))).body;
    await dispose('approve', id);
    expect((await post(`/v1/holds/${id}/release`, alone(good))).status).toBe(200);
    const open = await hold({ amount: 1 });

    const secrets = { valid: good, "a client's": TOKENS['api-1'] };
    for (const [name, [token, place]] of Object.entries(places)) {
      secrets[name] = token;
      for (const route of ['/v1/calls', `/v1/holds/${open}/release`, '/v1/holds/unknown/release'])
        expect((await post(route, place(token))).status, name).toBe(403);
    }
    const files = filesOf(store).map((file) => readFileSync(file, 'latin1'));
    const everything = [await recorded(server), decoded(files.join('\n'))].join('\n');
    expect(everything, 'its claims are kept').toContain(good.split('.')[1]);
    return Object.keys(secrets).filter((name) => everything.includes(secrets[name].split('.').at(-1)));
  }

  test('whatever is wrong with it', async () => {
    const found = await leaks({
      expired: [bearer({ claims: { exp: realNow() - 60 } }), alone],
      'from an unknown issuer': [bearer({ signer: keys.stranger, claims: { iss: 'https://x.example' } }), alone],
      'for another audience': [bearer({ claims: { aud: 'https://x.example' } }), alone],
      opaque: ['opaque-2YotnFZFEjr1zCsicMWpAA', alone],
      'opaque, with dots': ['ya29.c2VjcmV0.c2VjcmV0LXRhaWwtb2YtaXQ', alone],
      'as another format': [bearer(), (token) => alone(token, 'aat')],
      'as an unknown format': [bearer(), (token) => alone(token, 'jwt')],
    });
    expect(found).toEqual([]);
  });

  test('wherever it is put', async () => {
    const requesting = (url) => ({ ...asking(), request: { ...REQUEST, url } });
    const proving = (htu, signer) => {
      const request = asking();
      const [path] = request.paths;
      path.proof = proof(path.format, path.tokens, { now: realNow(), claims: { htu }, signer });
      return request;
    };
    const found = await leaks({
      'as a DPoP proof': [bearer(), withProof],
      'as an aat proof': [bearer(), (token) => withProof(token, 'aat')],
      'opaque, as a proof': ['opaque-mF_9B5f-41JqM', withProof],
      'as its own proof': [bearer(), (token) => ({ ...asking(), paths: [{ ...alone(token).paths[0], proof: token }] })],
      'in place of a path': [bearer(), (token) => ({ ...asking(), paths: [token] })],
      'in the query': [bearer(), (token) => requesting(inQuery(token))],
      'in the query of another URL': ['opaque-tGzv3JOkF0', (token) => requesting(`https://x.example/?t=${token}`)],
      'in the fragment': [bearer(), (token) => requesting(`${REQUEST.url}#${token}`)],
      "in the URL's password": ['opaque-7Fjfp0ZBr1', (token) => requesting(`https://a:${token}@tools.example.com/mcp`)],
      "in a good proof's URL": [bearer(), (token) => proving(inQuery(token))],
      "in a bad proof's URL": [bearer(), (token) => proving(inQuery(token), keys.stranger)],
    });
    expect(found).toEqual([]);
  });
});

test.each(['aat', 'agent-delegation'])('under %s a redacted field reaches the tool, and no record', async (format) => {
  const server = await running({ action: { redact: ['iban', '/cards/*/number'] } }, DEBUG);
  const { post, dispose, run, store } = server;
  const args = { amount: 5, to: 'plain-payee', iban: 'SECRET-1', cards: [{ number: 'SECRET-2' }] };
  const ask = (changed, options) => asking({ ...args, ...changed }, { format, ...options });
  const { id } = (await post('/v1/calls', ask())).body;
  await dispose('approve', id);

  const ibans = { iban: { constraint_type: 'exact', value: 'other' }, '*': { constraint_type: 'wildcard' } };
  const narrow = format === 'aat' ? aatTools(ibans) : delegation([{ key: 'iban', max: 1 }]);
  for (const route of ['/v1/calls', `/v1/holds/${id}/release`, '/v1/holds/unknown/release']) {
    for (const request of [
      ask({ amount: 101 }),
      ask({ iban: undefined, IBAN: 'SECRET-3' }),
      ask({}, { capability: 'undeclared' }),
      ask({}, { recipient: 'https://x.example' }),
      ask({}, { hops: [{ entry: narrow }] }),
      ask({}, { hops: [{ signer: keys.stranger }] }),
      { ...ask(), call: asking({ amount: 5 }).call },
      { ...ask(), paths: ask().paths.map((path) => ({ ...path, tokens: [path.proof] })) },
      JSON.stringify(ask()).replace('"iban"', '"iban":"SECRET-4","iban"'),
    ])
      expect((await post(route, request)).status).toBe(403);
  }
  const released = await post(`/v1/holds/${id}/release`, { ...ask(), call: undefined });
  expect(released.body.call.arguments).toEqual(args);

  const shown = [await run(['explain', id]), await run(['replay', released.body.reference, '--export'])];
  const everything = [await recorded(server), ...shown.map(({ stdout }) => decoded(stdout))].join('\n');
  expect(everything.match(/.{0,200}SECRET.{0,20}/g)).toBeNull();
  for (const { stdout } of shown) expect(stdout).toMatch(/plain-payee[^]*\[redacted\]/);
  expect((await auditRecords(store)).at(-1).decision).toBe('allow');
});

test('junk from a stranger costs one small record, and nothing else', async () => {
  const { post, store } = await running(UNATTENDED);
  const long = (length) => '\u0001é'.repeat(length / 2);
  const forged = (size) =>
    asking(undefined, { hops: [{ signer: keys.stranger, claims: { pad: 'x'.repeat(size) } }] }).paths[0];
  const { call, request } = asking();
  const names = { agentId: long(9000), skill: '', user: long(9000), tier: '' };
  const junk = [
    { paths: Array(16).fill(forged(40_000)) },
    { paths: Array(16).fill(forged(0)) },
    { paths: Array(16).fill({ format: long(1000), tokens: [long(1000)], proof: long(1000) }) },
    { paths: Array(5000).fill(0) },
    { call: { ...call, arguments: { text: long(100_000) } } },
    { call: { ...call, capability: long(100_000), recipient: long(100_000), principal: names, domain: long(9000) } },
    { request: { method: long(100_000), url: long(100_000) } },
  ];
  const before = await sizesOf(store);
  for (const route of ['/v1/calls', `/v1/holds/${'x'.repeat(1000)}/release`]) {
    for (const [index, members] of junk.entries()) {
      const { status, body } = await post(route, { call, request, paths: [forged(0)], ...members });
      expect(status).toBe(403);
      const [row] = await store.sql('select body from audit where reference = $1', [body.reference]);
      expect(Buffer.byteLength(row.body), `junk ${index}`).toBeLessThan(16 * 1024);
    }
  }
  expect(await sizesOf(store)).toEqual({ ...before, audit: before.audit + 2 * junk.length });
});

describe('what one request can make the log keep', () => {
  const LARGE = { amount: 5, text: 'x'.repeat(200_000) };
  const padded = (claims) => ({ hops: [{ claims: { pad: 'x'.repeat(30_000), ...claims } }] });

  /** The decision, and the bytes of its record and of the inputs that came with it. */
  async function costOf(request) {
    const { verifier, store, audit } = await startVerifier(UNATTENDED);
    const stored = async () => (await store.sql('select sum(length(json)) as bytes from inputs'))[0].bytes;
    const before = await stored();
    const { decision, reference } = await verifier.submit(request);
    return [decision, JSON.stringify(await audit(reference)).length + (await stored()) - before];
  }

  test.each([
    ['an old request that is sent again', () => asking(LARGE, { ...padded(), now: NOW - 61 })],
    ['an expired token', () => asking(LARGE, { ...padded({ exp: NOW }), now: NOW })],
    [
      'a good token whose key is not proven',
      () => {
        const request = asking(LARGE, { ...padded(), now: NOW });
        return { ...request, paths: [{ ...request.paths[0], proof: undefined }] };
      },
    ],
  ])('is little for %s', async (_, request) => {
    const [decision, bytes] = await costOf(request());
    expect(decision).toBe('refuse');
    expect(bytes).toBeLessThan(16 * 1024);
  });

  test("is a holder's whole call, but only the start of a long name", async () => {
    const [decision, whole] = await costOf(asking(LARGE, { ...padded(), now: NOW }));
    expect([decision, whole > 230_000]).toEqual(['allow', true]);
    const long = 'x'.repeat(500_000);
    const request = { ...asking(undefined, { now: NOW, domain: long }), request: { ...REQUEST, method: long } };
    request.paths.push(asking(undefined, { now: NOW, format: 'aat' }).paths[0]);
    expect((await costOf(request))[1]).toBeLessThan(32 * 1024);
  });
});

test.each([
  ['deleted', (file) => rmSync(file)],
  ['replaced', (file) => (copyFileSync(file, `${file}.copy`), renameSync(`${file}.copy`, file))],
])('nothing is allowed once the file has been %s', async (_, change) => {
  const { verifier, store } = await startVerifier(UNATTENDED);
  const submit = async () => (await verifier.submit(asking(undefined, { now: NOW }))).decision;
  expect(await submit()).toBe('allow');
  change(store.file);
  expect(await submit()).toBe('unavailable');
  expect(verifier.troubles()).toEqual([expect.stringContaining('deleted or replaced')]);
});

test.runIf(existsSync('/proc/self/fd'))('a file that is no store is closed again', async () => {
  const folder = tempFolder();
  writeFileSync(join(folder, 'junk.db'), 'x'.repeat(8192));
  const before = readdirSync('/proc/self/fd').length;
  for (let round = 0; round < 20; round++)
    await expect(Store.open('sqlite:junk.db', { folder, create: true })).rejects.toThrow('not a database');
  expect(readdirSync('/proc/self/fd').length).toBeLessThan(before + 10);
});
