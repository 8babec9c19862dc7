// Follows docs/operations.md against a running server, with the commands as they are printed there.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { read } from '../docs/manual.js';
import { answered, until } from '../support/replicas.js';
import { deploy, MAIN, serve, serviceConfig } from '../support/service.js';
import { newSqliteStore, newStore } from '../support/stores.js';
import { asking, jsonLines, UNATTENDED } from '../support/traffic.js';
import { keyPair, record } from '../support/world.js';

const PRINTED = read('docs/operations.md').match(/(?<=^ *)warranto .*/gm);
const SMALL = { amount: 1, to: 'acme' };
const LARGE = { amount: 50, to: 'acme' };

/** Runs the one printed command that has this text, and gives its output. */
async function printed({ cwd }, text, variables) {
  const lines = PRINTED.filter((line) => line.includes(text));
  expect(lines).toHaveLength(1);
  const env = { ...process.env, NODE: process.execPath, MAIN, ...variables };
  const script = `warranto() { "$NODE" "$MAIN" "$@"; }\n${lines[0]}`;
  return (await promisify(execFile)('bash', ['-euo', 'pipefail', '-c', script], { cwd, env })).stdout;
}

async function open() {
  const options = { ...UNATTENDED, action: { unattended: [{ key: 'amount', max: 10 }] } };
  const config = serviceConfig(await newStore(), options);
  const site = deploy(config);
  const server = await serve(site);
  const reloads = () => server.log.filter((line) => line.includes('reloaded'));
  const reload = async () => {
    const before = reloads().length;
    writeFileSync(join(site.cwd, 'warranto.yaml'), JSON.stringify(config));
    server.child.kill('SIGHUP');
    expect(await until(() => reloads()[before])).toContain('the configuration was reloaded');
  };
  const pay = async (hop = {}) => (await server.post('/v1/calls', asking(SMALL, { hops: [hop] }))).body.decision;
  const append = async (entry) => expect((await answered(() => server.post('/v1/records', entry))).status).toBe(201);
  return { config, site, server, reload, pay, append };
}

test('an incident', async () => {
  const { site, server, pay } = await open();
  const stopped = await printed(site, 'warranto stop', { SERVER: server.url });
  expect(await pay()).toBe('refuse');
  expect(await printed(site, 'audit search')).toContain('TIME');
  await printed(site, 'warranto lift', { CEILING: /^id (.*)/m.exec(stopped)[1] });
  await printed(site, 'warranto lower');
  await printed(site, '--token-id', { JTI: 'stolen' });
  await printed(site, '--holder');
  const hops = [{}, { claims: { sub: 'bob' } }, { claims: { jti: 'stolen' } }];
  const decisions = await Promise.all(hops.map(pay));
  expect(decisions).toEqual(['allow', 'hold', 'refuse']);
  const { body } = await server.post('/v1/calls', asking(SMALL, { hops: [{}, {}, {}] }));
  expect((await site.run(['explain', body.reference])).stdout).toContain('revocation');
  expect(await printed(site, 'warranto lapse')).toBe('Wrote 0 lapse records.\n');
});

test('a rotation of the issuer, approver and client, and then a stolen evaluator key', async () => {
  const { config, site, server, reload, pay, append } = await open();
  const listed = config.domains[0].keys;
  const [issuer, evaluator] = listed;
  await append(record('bootstrap', { fromLevel: null, toLevel: 'on-loop', ts: new Date() }));
  await append(record('revocation', { tokenId: 'genuine', ts: new Date() }));
  const { id } = (await server.post('/v1/calls', asking(LARGE))).body;
  await server.dispose('approve', id);

  const tokenSigner = keyPair('tokens');
  listed.push(
    { ...issuer, jwk: JSON.parse(await printed(site, 'keygen issuer issuer-2')) },
    { ...issuer, jwk: tokenSigner.publicKey },
  );
  config.approvers.push({ ...config.approvers[0], jwk: keyPair('dana-2').publicKey });
  config.approvers[0].state = 'retired';
  config.clients.push({ identity: 'api-1', tokenSha256: createHash('sha256').update('new').digest('hex') });
  issuer.state = 'retired';
  await reload();
  const hop = { signer: tokenSigner };
  expect([await pay(), await pay(hop)]).toEqual(['refuse', 'allow']);
  expect(await printed(site, '--from issuer')).toBe('Signed 1 record again.\n');
  issuer.state = 'withdrawn';
  await reload();
  expect((await server.post(`/v1/holds/${id}/release`, asking(LARGE, { hops: [hop] }))).status).toBe(200);
  expect((await server.post(`/v1/holds/${id}/outcome`, { outcome: 'executed' }, 'new')).status).toBe(200);

  const STOLEN_AT = new Date().toISOString();
  await append(record('demotion', { fromLevel: 'on-loop', toLevel: 'in-loop', ts: new Date() }));
  await append(record('revocation', { tokenId: 'forged', ts: new Date() }));
  const made = await site.run(['keygen', 'evaluator', 'evaluator-2.jwk']);
  listed.push({ ...evaluator, jwk: JSON.parse(made.stdout) });
  evaluator.state = 'retired';
  await reload();
  expect(await printed(site, '--from evaluator', { STOLEN_AT })).toBe('Signed 1 record again.\n');
  evaluator.state = 'withdrawn';
  await reload();
  expect(await pay(hop)).toBe('unavailable');
  const listing = await printed(site, 'warranto grants');
  expect(listing).toContain('quarantined');
  await printed(site, 'record restart');
  await printed(site, 'warranto discard', { ROW: /row (\d+)/.exec(listing)[1] });
  const under = (jti) => pay({ ...hop, claims: { jti } });
  expect([await under('genuine'), await under('forged')]).toEqual(['refuse', 'hold']);
  expect((await site.run(['audit', 'verify'])).exit).toBe(0);
});

test('the care of a store', async () => {
  const site = deploy(serviceConfig(await newSqliteStore()));
  for (const text of ['store migrate', 'store backup', 'store restored', '> head.txt', 'audit export', 'audit prune'])
    await printed(site, text);
  expect(await printed(site, '--head')).toContain('it reaches the saved head');
  expect(jsonLines(readFileSync(join(site.cwd, 'archive.jsonl'), 'utf8'))).toEqual([]);
  expect(await printed(site, 'store move', { OWNER_URL: (await newStore()).url })).toContain('Moved');
});
