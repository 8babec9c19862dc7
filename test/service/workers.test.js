import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, tally } from '../support/desk.js';
import { deploy, MAIN, presenting, realNow, serve, serviceConfig } from '../support/service.js';
import { newStore } from '../support/stores.js';
import { PAY, tokens } from '../support/world.js';

const TWO = ['serve', '--port', '0', '--workers', '2'];
const ON_LOOP = { domain: { baseline: { [PAY]: 'on-loop' } } };
const asking = () => presenting('aat', tokens('aat', [{}], realNow()), realNow());
const said = ({ log }, message) => log.filter((line) => line.includes(`"msg":"${message}"`)).map(JSON.parse);

async function twoWorkers() {
  const store = await newStore();
  const site = deploy(serviceConfig(store, ON_LOOP));
  const server = await serve(site, TWO);
  await eventually(() => said(server, 'listening')).toHaveLength(2);
  return { store, site, server };
}

test('workers share one port, one log and one count, and spend a proof once between them', async () => {
  const { store, site, server } = await twoWorkers();
  const call = asking();
  const answers = await Promise.all(Array.from({ length: 40 }, () => server.post('/v1/calls', call)));
  expect(tally(answers.map(({ body }) => body.decision))).toEqual({ allow: 1, refuse: 39 });
  const records = (await store.sql('select body from audit')).map(({ body }) => JSON.parse(body));
  expect(new Set(records.filter(({ kind }) => kind === 'call').map(({ writer }) => writer)).size).toBe(2);

  const { text } = await server.get('/metrics');
  expect(text).toContain('warranto_decisions_total{kind="call",decision="refuse"} 39');
  expect(text).toContain('\nwarranto_ready 1\n');
  expect(await server.stop('SIGTERM')).toBe(0);
  expect(await site.run(['audit', 'verify'])).toMatchObject({ exit: 0 });
});

test('metrics are given while a worker is still starting', async () => {
  const server = await serve(deploy(serviceConfig(await newStore())), TWO);
  do expect((await server.get('/metrics')).text).toContain('\nwarranto_ready 1\n');
  while (said(server, 'listening').length < 2);
});

test('SIGHUP reloads every worker', async () => {
  const { store, site, server } = await twoWorkers();
  writeFileSync(join(site.cwd, 'warranto.yaml'), JSON.stringify(serviceConfig(store)));
  server.child.kill('SIGHUP');
  await eventually(() => said(server, 'the configuration was reloaded')).toHaveLength(2);
  const answers = await Promise.all(Array.from({ length: 10 }, () => server.post('/v1/calls', asking())));
  expect(tally(answers.map(({ body }) => body.decision))).toEqual({ hold: 10 });
});

test.each(['SIGKILL', 'SIGTERM'])('when one worker gets %s, the rest stop and the command fails', async (signal) => {
  const { server } = await twoWorkers();
  process.kill(said(server, 'listening')[0].worker, signal);
  expect(await server.stop(0)).toBe(2);
  await eventually(() => said(server, 'stopping')).toHaveLength(signal === 'SIGKILL' ? 1 : 2);
});

test('a fault in the configuration is reported once, and an MCP gate takes no workers', async () => {
  const store = await newStore();
  const faulty = await deploy(serviceConfig(store, { clients: [] })).run(TWO);
  expect([faulty.exit, faulty.stderr.match(/"clients" is empty/g)]).toEqual([2, ['"clients" is empty']]);
  const gate = await deploy(serviceConfig(store)).run(['gate', '--workers', '2', '--', 'true']);
  expect(gate).toMatchObject({ exit: 2, stderr: expect.stringContaining('--workers is for an HTTP gate') });
});

test("a process manager's cluster is not taken for ours", async () => {
  const site = deploy(serviceConfig(await newStore()));
  const manager = `const cluster = require('node:cluster');
    cluster.setupPrimary({ exec: ${JSON.stringify(MAIN)}, execArgv: [], args: ['serve', '--port', '0'] });
    cluster.fork().on('listening', async ({ port }) => {
      console.log(await (await fetch('http://127.0.0.1:' + port + '/metrics')).text());
      process.exit();
    });`;
  const { stdout } = await promisify(execFile)(process.execPath, ['-e', manager], { cwd: site.cwd, timeout: 30_000 });
  expect(stdout).toContain('\nwarranto_ready 1\n');
});
