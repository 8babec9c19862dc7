import { copyFileSync, existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openDesk } from '../support/desk.js';
import { budgeted } from '../support/scenes.js';
import { deploy, realNow, serve, serviceConfig } from '../support/service.js';
import { newSqliteStore } from '../support/stores.js';
import { asking, UNATTENDED } from '../support/traffic.js';
import { call } from '../support/world.js';

const SMALL = { amount: 1, to: 'acme' };
const LARGE = { amount: 50, to: 'acme' };
const OPTIONS = { ...UNATTENDED, action: { unattended: [{ key: 'amount', max: 10 }] } };
const failure = (text) => ({ exit: 2, stderr: expect.stringContaining(text) });

async function newSite() {
  const store = await newSqliteStore();
  const site = deploy(serviceConfig(store, OPTIONS));
  const restore = () => {
    for (const suffix of ['', '-wal', '-shm']) rmSync(store.file + suffix, { force: true });
    copyFileSync(join(site.cwd, 'backup.db'), store.file);
  };
  return { ...site, store, restore };
}

describe('store migrate', () => {
  test('makes the store, can be run again, and refuses a newer format', async () => {
    const { run, store } = await newSite();
    const made = { exit: 0, stdout: `${store.file} is at format 2.\n`, stderr: '' };
    expect(await Promise.all([run(['store', 'migrate']), run(['store', 'migrate'])])).toEqual([made, made]);
    await store.sql('update head set version = 99');
    expect(await run(['store', 'migrate'])).toMatchObject(failure('the store has format 99'));
  });
});

describe('store backup', () => {
  test('copies a store that is being written, privately, and over no other file', async () => {
    const site = await newSite();
    const server = await serve(site);
    const { reference } = (await server.post('/v1/calls', asking(SMALL))).body;
    let result;
    void site.run(['store', 'backup', 'backup.db']).then((given) => (result = given));
    while (!result) expect((await server.post('/v1/calls', asking(SMALL))).status).toBe(200);
    expect(result.exit).toBe(0);

    const file = join(site.cwd, 'backup.db');
    expect(statSync(file).mode & 0o777).toBe(0o600);
    const bytes = readFileSync(file);
    expect((await site.run(['store', 'backup', 'backup.db'])).exit).toBe(2);
    expect(readFileSync(file).equals(bytes)).toBe(true);
    const copy = deploy(serviceConfig({ url: `sqlite:${file}` }));
    expect((await copy.run(['audit', 'verify'])).exit).toBe(0);
    expect((await copy.run(['replay', reference])).exit).toBe(0);
  });

  test('and `store restored` make no store where there is none', async () => {
    const { run, cwd, store } = await newSite();
    expect(await run(['store', 'backup', 'backup.db'])).toMatchObject(failure('it does not exist'));
    expect(await run(['store', 'restored'])).toMatchObject(failure('it does not exist'));
    expect([store.file, join(cwd, 'backup.db')].filter(existsSync)).toEqual([]);
  });
});

describe('store restored', () => {
  test('closes the approvals that a backup reopens, but brings back no debit or revocation', async () => {
    const site = await newSite();
    let server = await serve(site);
    const { id } = (await server.post('/v1/calls', asking(LARGE))).body;
    await server.dispose('approve', id);
    await server.post('/v1/calls', asking({ ...LARGE, to: 'pending' }));
    await site.run(['store', 'backup', 'backup.db']);

    const spent = asking(SMALL);
    const statuses = async () => ({
      approval: (await server.post(`/v1/holds/${id}/release`, asking(LARGE))).status,
      proof: (await server.post('/v1/calls', spent)).status,
      budget: (await server.post('/v1/calls', asking(SMALL, { hops: [budgeted('root', 'max_subtree', 1)] }))).status,
      token: (await server.post('/v1/calls', asking(SMALL, { hops: [{ claims: { jti: 'stolen' } }] }))).status,
    });
    await statuses();
    await site.run(['revoke', '--key', 'evaluator.jwk', '--token-id', 'stolen']);
    expect(await statuses()).toEqual({ approval: 409, proof: 403, budget: 403, token: 403 });
    const { head } = JSON.parse((await site.run(['audit', 'verify', '--json'])).stdout);

    await server.stop();
    site.restore();
    server = await serve(site);
    expect(await statuses()).toEqual({ approval: 200, proof: 200, budget: 200, token: 200 });

    await server.stop();
    site.restore();
    expect(await site.run(['store', 'restored'])).toMatchObject({
      exit: 0,
      stdout: expect.stringContaining('Expired 2 open holds'),
    });
    const later = await openDesk({ ...OPTIONS, store: { url: site.store.url }, clock: { now: realNow() + 130 } });
    const decision = async (hops) => (await later.submit(later.chain(hops), { call: call(SMALL) })).decision;
    expect(await later.release(id)).toMatchObject({ decision: 'closed', state: 'expired' });
    expect(await decision([budgeted('root', 'max_subtree', 1)])).toBe('allow');
    expect(await decision([{ claims: { jti: 'stolen' } }])).toBe('allow');
    expect((await site.run(['audit', 'verify'])).exit).toBe(0);
    expect((await site.run(['audit', 'verify', '--head', head])).exit).toBe(1);
  });

  test.each([
    [{}, 120, 125],
    [{ dpopWindowSeconds: 300 }, 300, 305],
  ])('with the limits %j, spends what was dated %i s ahead, and says until when', async (limits, ahead, seconds) => {
    const desk = await openDesk({ ...OPTIONS, limits, store: await newSqliteStore(), clock: { now: realNow() } });
    const [began, small] = [desk.clock.now, { call: call(SMALL) }];
    const { stdout } = await deploy(desk.config).run(['store', 'restored']);
    const [, said, until] = /refused for the next (\d+) seconds, until (\S+)\.$/m.exec(stdout);
    expect(Number(said)).toBe(seconds);

    desk.clock.now = began + ahead;
    expect(await desk.submitting(undefined, small)).toBe('proof_spent');
    desk.clock.now = Date.parse(until) / 1000;
    expect(await desk.submitting(undefined, small)).toBe('allow');
    const hold = await desk.verifier.hold(await desk.held());
    const age = desk.clock.now - (began + ahead);
    expect(await desk.verdict(desk.verifier.dispose(desk.sign('approve', hold, { age })))).toBe('proof_spent');
    expect(await desk.disposing('approve', hold.id)).toBe('approved');
  });
});
