import { expect, test } from 'vitest';
import { createEvaluator } from '../../src/index.js';
import { routed } from '../../src/wire/request-to-call.js';
import { gateConfig, READ } from '../support/api.js';
import { expectUnusable, folder } from '../support/cli.js';
import { PAY } from '../support/world.js';

const get = (path, rest) => ({ method: 'GET', path, capability: READ, ...rest });
const configOf = (routes, gate) => gateConfig('http://127.0.0.1:1', { gate: { routes, ...gate } });
const compiling = (routes, gate) => () => createEvaluator({ config: configOf(routes, gate) });

test.each([
  ['/healthz', '/healthz'],
  ['/metrics', '/metrics'],
  ['/console/users', '/console'],
  ['/v1/holds/{hold}/capture', '/v1/holds'],
  ['/v1/incidents', '/v1/incidents'],
  ['/.well-known/oauth-protected-resource', '/.well-known/oauth-protected-resource'],
  ['/{slug}', '/healthz'],
  ['/v1/{kind}', '/v1/incidents'],
  ['/{version}/holds/{id}/release', '/v1/holds'],
])("the route %s is an error that names the gate's own %s", (path, own) => {
  expect(compiling([get(path)])).toThrow(`the gate itself serves ${own}`);
});

test.each(['/', '/v1/orders/{order}', '/v1/holdings', '/health', '/metrics/cpu', '/{tenant}/orders'])(
  'the route %s is free',
  (path) => expect(compiling([get(path)])).not.toThrow(),
);

test("no parameter leads a request for the gate's own pages to the API", () => {
  const routes = [get('/{tenant}/orders')];
  expect(routed(routes, 'GET', '/acme/orders').route).toBe(routes[0]);
  expect(() => routed(routes, 'GET', '/console/orders')).toThrow('no route');
});

test('the narrower of two routes wins, and no other spelling of it falls to the wider', () => {
  const routes = [get('/orders/{order}'), get('/orders/export', { capability: PAY })];
  expect(compiling(routes)).not.toThrow();
  for (const target of ['/orders/export', '/orders/%65xport'])
    expect(routed(routes, 'GET', target).route).toBe(routes[1]);
  expect(() => routed(routes, 'GET', '/orders/EXPORT')).toThrow('no route');
});

test.each([
  [[get('/a/{x}/c'), get('/a/b/{y}', { capability: PAY })], /could match both/],
  [[get('/a'), get('/b')], /another route has this capability/],
  [[get('/a/{x}/{x}')], /parameter twice/],
  [[get('/a', { capability: 'nothing' })], /not among the actions/],
  [[get('/a/../b')], /expected a path/],
  [[get('/a/{x}.json')], /whole segment/],
  [[get('/a', { headers: ['authorization'] })], /set by the gate/],
  [[get('/a', { headers: ['x-http-method-override'] })], /another method or path/],
  [[get('/a', { headers: ['x-original-url'] })], /another method or path/],
  [[get('/a', { headers: ['x-api-key'] })], /set by the gate/, { headers: { 'x-api-key': { env: 'KEY' } } }],
])('the table %j is an error', (routes, words, gate) => expect(compiling(routes, gate)).toThrow(words));

test('the gate does not start on a colliding route, and says where it is', async () => {
  const { run } = folder({ 'warranto.yaml': configOf([get('/metrics')]), 'upstream.token': 'x' });
  expectUnusable(await run('gate --port 0'), /warranto.yaml:1:\d+: gate\.routes\[0\].*itself serves \/metrics/);
});

test('a refusing route keeps its operation from every route that is not plainly narrower', () => {
  const refused = ['/a/purge', '/a/{x}:cancel', '/a/v{x}-{y}.json', '/a/caf%C3%A9/', '/b/{x}', '/{x}/all'];
  const routes = [get('/a/{x}'), get('/b/one', { capability: PAY }), { method: 'POST', path: '/a/7', refuse: true }];
  routes.push(...refused.map((path) => ({ method: 'GET', path, refuse: true })));
  expect(compiling(routes)).not.toThrow();
  for (const name of ['purge', 'PURGE', '%70urge', '7:cancel', '7%3ACancel', 'v1-2.json', 'caf%C3%A9', 'all'])
    expect(() => routed(routes, 'GET', `/a/${name}`), name).toThrow('no route');
  for (const name of ['7', 'purged', '7:cancelled', 'v1.json'])
    expect(routed(routes, 'GET', `/a/${name}`).route).toBe(routes[0]);
  expect(routed(routes, 'GET', '/b/one').route).toBe(routes[1]);
  expect(compiling([get('/a', { refuse: true })])).toThrow('capability');
});

test("a gate's timeout may not outlast an action's outcomeWithin", async () => {
  expect(compiling([get('/a')], { timeout: 600 })).not.toThrow();
  expect(compiling([get('/a')], { timeout: 601 })).toThrow('would lose its outcome');
  const config = { ...gateConfig('', { action: { outcomeWithin: 60 } }), gate: {} };
  expect(() => createEvaluator({ config })).not.toThrow();
  expectUnusable(await folder({ 'warranto.yaml': config }).run('gate --port 0 -- true'), /would lose its outcome/);
});
