// A refunds API on loopback that notes every request, and a real `warranto gate` in front of it.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { deploy, realNow, serve } from './service.js';
import { config, keys, PAY, tokens } from './world.js';

export const READ = 'crm.read';
export const UPSTREAM_TOKEN = 'the-gates-own-token';
export const REFUNDS = '/orders/42/refunds';
export const ROUTES = [
  { method: 'POST', path: '/orders/{order}/refunds', capability: PAY, headers: ['if-match'] },
  { method: 'GET', path: '/orders/{order}', capability: READ },
];

export const refund = (amount) => JSON.stringify({ amount });
export const posting = (body) => ({ method: 'POST', headers: { 'content-type': 'application/json' }, body });
export const until = (read) => expect.poll(read, { timeout: 30_000, interval: 20 });

export async function listening(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}

/** Set `answer` to have it do something else with the requests to come. */
export async function startApi() {
  const api = {
    seen: [],
    answer: (response) =>
      response.writeHead(201, { 'content-type': 'application/json' }).end(JSON.stringify({ refund: api.seen.length })),
  };
  const server = await listening(async (request, response) => {
    const { method, url, headers } = request;
    api.seen.push({ method, url, headers, body: String(await buffer(request)) });
    api.answer(response);
  });
  return Object.assign(api, server);
}

/** Refunds up to 100 run at once, and dana approves the others. */
export function gateConfig(upstream, { domain, gate, ...rest } = {}) {
  return config({
    store: 'sqlite:./warranto.db',
    approvers: [{ identity: 'dana', jwk: keys.dana.publicKey, users: ['alice'] }],
    domain: { bearer: true, baseline: { [PAY]: 'on-loop', [READ]: 'on-loop' }, ...domain },
    action: {
      fields: { amount: { at: '/body/amount', type: 'decimal-string' } },
      unattended: [{ key: 'amount', max: 100 }],
    },
    gate: {
      upstream,
      headers: { authorization: { file: 'upstream.token', prefix: 'Bearer ' } },
      routes: ROUTES,
      ...gate,
    },
    ...rest,
  });
}

export const bearer = (claims) =>
  tokens('oauth', [{ claims: { cnf: undefined, scope: `${PAY} ${READ}`, ...claims } }], realNow())[0];

/** Sends the target as it is written, which `fetch` would tidy first. A header that is undefined is left out. */
async function sendRaw(base, method, path, headers, body) {
  const given = Object.entries({ ...(body && { 'content-length': Buffer.byteLength(body) }), ...headers });
  const request = httpRequest(base, {
    method,
    path,
    headers: Object.fromEntries(given.filter(([, value]) => value !== undefined)),
    agent: false,
  });
  const [response] = await once(request.end(body), 'response');
  const text = String(await buffer(response));
  const json = text.startsWith('{') ? JSON.parse(text) : undefined;
  return { status: response.statusCode, headers: response.headers, text, body: json };
}

/** `options` are those of `gateConfig`, and `base`, a path that the API lies under. */
export async function startGate({ base = '', ...options } = {}) {
  const api = await startApi();
  const written = gateConfig(api.url + base, options);
  const site = deploy(written);
  writeFileSync(join(site.cwd, 'upstream.token'), `${UPSTREAM_TOKEN}\n`);
  const server = await serve(site, ['gate', '--port', '0']);
  const token = bearer();
  const send = (method, target, body, headers) =>
    sendRaw(
      server.url,
      method,
      target,
      { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }), ...headers },
      body,
    );
  const approve = async (id) => expect((await server.dispose('approve', id)).body).toMatchObject({ state: 'approved' });
  return {
    cwd: site.cwd,
    ...server,
    api,
    token,
    send,
    approve,
    release: (id, headers) => send('POST', `/v1/holds/${id}/release`, undefined, headers),
    stateOf: async (id) => (await server.get(`/v1/holds/${id}`, keys.dana)).body,
    async approved(body = refund('500.00'), target = REFUNDS, headers = {}) {
      const held = await send('POST', target, body, headers);
      expect(held.body).toMatchObject({ decision: 'hold' });
      await approve(held.body.id);
      return held.body.id;
    },
    async reload(changes) {
      writeFileSync(join(site.cwd, 'warranto.yaml'), JSON.stringify(gateConfig(api.url + base, changes)));
      const from = server.log.length;
      server.child.kill('SIGHUP');
      await until(() => server.log.slice(from).join()).toContain('the configuration was reloaded');
    },
  };
}
