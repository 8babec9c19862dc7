import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bearer, refund, REFUNDS, ROUTES, startGate, until, UPSTREAM_TOKEN } from '../support/api.js';
import { tally } from '../support/desk.js';
import { keys } from '../support/world.js';

const LARGE = refund('500.00');

test('a hold is never 2xx, and its release sends the stored bytes, once', async () => {
  const { send, release, approve, dispose, api, url } = await startGate();
  const stored = '{ "ledger": 7960607143101464576,\n  "amount": "500.00", "note": "caf\\u00e9" }';
  const held = await send('POST', `${REFUNDS}?why=late`, stored, { 'if-match': '"7"' });
  const { id } = held.body;
  expect(held).toMatchObject({
    status: 403,
    headers: { 'warranto-decision': 'hold', 'cache-control': 'no-store' },
    body: { releaseUrl: `${url}/v1/holds/${id}/release`, message: expect.stringMatching(/^Nothing ran/) },
  });
  expect(await release(id)).toMatchObject({ status: 403, body: { decision: 'hold', id } });
  await approve(id);

  expect((await release(id, { authorization: `Bearer ${bearer({ sub: 'bob' })}` })).status).toBe(401);
  expect((await release('0'.repeat(32))).status).toBe(401);
  const changed = await send('POST', '/orders/43/refunds?why=late', stored, { 'if-match': '"7"' });
  expect([changed.status, changed.body.id === id]).toEqual([403, false]);
  expect(api.seen).toEqual([]);

  const reworded = '{"note":"café","amount":"500.00","ledger":7960607143101464576}';
  expect(await send('POST', `${REFUNDS}?why=late`, reworded, { 'if-match': '"7"' })).toMatchObject({
    status: 201,
    headers: { 'warranto-hold': id, 'warranto-outcome': 'executed' },
  });
  const again = await release(id);
  expect(again).toMatchObject({ status: 409, body: { outcome: 'executed', response: { status: 201 } } });
  expect(atob(again.body.response.body)).toBe('{"refund":1}');

  await dispose('reject', changed.body.id);
  expect(await release(changed.body.id)).toMatchObject({ status: 409, body: { state: 'rejected' } });
  expect(api.seen).toMatchObject([
    { url: `${REFUNDS}?why=late`, body: stored, headers: { 'idempotency-key': id, 'if-match': '"7"' } },
  ]);
});

test('of many releases at once, by id or by the same request, one runs', async () => {
  const { send, release, approved, api } = await startGate();
  const id = await approved();
  const answers = await Promise.all(
    Array.from({ length: 20 }, (_, index) => (index % 2 ? release(id) : send('POST', REFUNDS, LARGE))),
  );
  expect(tally(answers.map(({ status }) => ([403, 409].includes(status) ? 'not run' : status)))).toEqual({
    201: 1,
    'not run': 19,
  });
  expect(api.seen).toHaveLength(1);
});

test('the outcome says only what the answer proves, and no answer brings a second request', async () => {
  const { release, approved, stateOf, api } = await startGate({ gate: { timeout: 2 } });
  const status = (code) => (response) => response.writeHead(code, { location: '/elsewhere' }).end();
  const raw = (text) => (response) => response.socket.end(text);
  const cases = [
    ['no content', status(204), 204, 'executed'],
    ['see other', status(303), 303, 'executed'],
    ['found', status(302), 302, 'indeterminate'],
    ['try there', status(307), 307, 'failed'],
    ['invalid', status(422), 422, 'failed'],
    ['our credential', status(401), 502, 'failed'],
    ['server error', status(503), 503, 'indeterminate'],
    ['no such status', status(999), 502, 'indeterminate'],
    ['upgrade', raw('HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n'), 502, 'indeterminate'],
    ['cut short', raw('HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{'), 502, 'indeterminate'],
    ['silence', () => {}, 502, 'indeterminate'],
  ];
  for (const [name, answer, code, outcome] of cases) {
    api.answer = answer;
    const id = await approved();
    const seen = [(await release(id)).status, (await stateOf(id)).outcome, (await release(id)).status];
    expect.soft(seen, name).toEqual([code, outcome, 409]);
  }
  expect(api.seen).toHaveLength(cases.length);

  api.close();
  expect(await release(await approved())).toMatchObject({ status: 502, body: { outcome: 'failed' } });
});

test('with a wait, the first request is answered by the API once the approver agrees', async () => {
  const { send, get, approve, api } = await startGate({ gate: { wait: 60 } });
  const answer = send('POST', REFUNDS, LARGE);
  let id;
  await until(async () => (id = (await get('/v1/holds', keys.dana)).body.holds[0]?.id)).toBeDefined();
  expect(api.seen).toEqual([]);
  await approve(id);
  expect(await answer).toMatchObject({ status: 201, headers: { 'warranto-hold': id } });
});

test('a stored call is not sent in part when its route has changed', async () => {
  const { approved, release, reload, api } = await startGate();
  const id = await approved(LARGE, REFUNDS, { 'if-match': '"7"' });
  const other = await approved();
  await reload({ gate: { routes: [{ ...ROUTES[0], headers: undefined }] } });
  expect(await release(id)).toMatchObject({ status: 502, body: { outcome: 'failed' } });
  await reload({ gate: { routes: [{ ...ROUTES[0], path: '/refunds' }] } });
  expect(await release(other)).toMatchObject({ status: 502, body: { outcome: 'failed' } });
  expect(api.seen).toEqual([]);
});

test("an approval is not spent on nothing if the gate's secret has gone from the disk", async () => {
  const { release, approved, api, cwd } = await startGate();
  const id = await approved();
  rmSync(join(cwd, 'upstream.token'));
  expect(await release(id)).toMatchObject({ status: 201 });
  expect(api.seen).toMatchObject([{ headers: { authorization: `Bearer ${UPSTREAM_TOKEN}` } }]);
});
