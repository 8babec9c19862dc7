import { describe, expect, test } from 'vitest';
import { access } from '../../src/console/access.js';
import { approving } from '../../src/console/approving.js';
import { operating } from '../../src/console/operating.js';
import { ALGORITHMS, authenticator } from '../support/authenticator.js';
import { openConsole, person, refusal } from '../support/console.js';
import { UNKNOWN_ID } from '../support/desk.js';
import { countOf } from '../support/traffic.js';

const ELSEWHERE = 'https://other.example';
const FRAMED = { client: { crossOrigin: true } };
const FRAMED_BY_NAME = { client: { crossOrigin: true, topOrigin: ELSEWHERE } };

describe('enrolment', () => {
  test.each(ALGORITHMS)('a passkey with %s enrols, signs in and approves', async (algorithm) => {
    const site = await openConsole();
    const dana = await site.enrolled('dana', { algorithm });
    expect((await dana.signIn()).status).toBe(200);
    expect((await dana.ask('me')).body).toEqual({
      identity: 'dana',
      isApprover: true,
      isOperator: false,
      passkeys: [dana.passkey.id],
    });
    const id = await site.held();
    expect((await dana.dispose('approve', id)).body.state).toBe('approved');
    expect([await site.releasing(id), await site.releasing(id)]).toEqual(['allow', 'closed']);
  });

  test('a link works once, also in a race, and is not stored', async () => {
    const site = await openConsole();
    const link = await site.invite('dana');
    expect(JSON.stringify(await site.store.sql('select * from tickets'))).not.toContain(link);
    const answers = await Promise.all([1, 2, 3].map(() => person(site).enrol(link)));
    expect(answers.filter(({ status }) => status === 200)).toHaveLength(1);
    expect((await person(site).enrol(link)).status).toBe(404);
    expect(await countOf(site.store, 'passkeys')).toBe(1);
  });

  test('a link ends with its time, with a new link, and with its identity', async () => {
    const site = await openConsole();
    const opens = (link) => person(site).status('invitation', { link });
    const [old, link, erins] = [await site.invite('dana'), await site.invite('dana'), await site.invite('erin')];
    expect(await Promise.all([old, 'unknown', link, erins].map(opens))).toEqual([404, 404, 200, 200]);
    await site.reload({ approvers: [{ identity: 'dana', users: 'any' }] });
    site.clock.now += 3599;
    expect([await opens(erins), await opens(link)]).toEqual([404, 200]);
    site.clock.now += 1;
    expect(await opens(link)).toBe(404);
  });

  test('a bad answer enrols nothing, and leaves the link good', async () => {
    const site = await openConsole();
    const [link, dana] = [await site.invite('dana'), person(site)];
    for (const [as, message] of [
      [{ fmt: 'packed', x5c: [Buffer.from('a certificate')] }, /carries a certificate/],
      [{ fmt: 'android-safetynet' }, /carries a certificate/],
      [{ verified: false }, /verif.*verif/],
      [{ origin: 'http://localhost:1' }, /origin/],
      [{ rpId: 'other.example' }, /RP ID/],
      [{ client: { challenge: 'other' } }, /challenge/],
      [FRAMED, /frame/],
      [FRAMED_BY_NAME, /cross-origin/],
    ])
      expect(await dana.enrol(link, as)).toMatchObject(refusal(403, message));
    for (const response of [null, 1, {}, { response: { attestationObject: 'AA' } }])
      expect(await dana.status('enrol', { link, response })).toBe(403);
    expect(await countOf(site.store, 'passkeys')).toBe(0);
    expect((await dana.enrol(link, { fmt: 'packed' })).status).toBe(200);
    expect(await dana.enrol(await site.invite('erin'))).toMatchObject(refusal(403, /enrolled before/));
  });
});

describe('signing in', () => {
  test('only a fresh statement of ours, signed here by a verified user, begins a session', async () => {
    const [site, other] = [await openConsole(), await openConsole()];
    const dana = await site.enrolled('dana');
    const port = { origin: other.origin };
    for (const [said, as, message] of [
      [(await person(other).ask('nonce')).body, {}, /nonce is not ours/],
      [{ iat: site.clock.now + 1 }, {}, /nonce is not ours/],
      [port, port, /another site/],
      [{}, port, /origin/],
      [{}, { origin: ELSEWHERE, rpId: 'localhost' }, /origin/],
      [{}, { rpId: 'other.example' }, /RP ID/],
      [{}, { verified: false }, /User verification/],
      [{}, { client: { type: 'webauthn.create' } }, /type/],
      [{}, FRAMED, /frame/],
      [{}, FRAMED_BY_NAME, /cross-origin/],
      [{ typ: 'warranto-disposition' }, {}, /"typ"/],
      [{ extra: 1 }, {}, /do not know/],
    ])
      expect(await dana.signIn(said, as)).toMatchObject(refusal(403, message));
    expect(await person(site).signIn()).toMatchObject(refusal(403, /not enrolled/));
    const impostor = await person(site, authenticator()).sign({ typ: 'warranto-sign-in' });
    expect(await dana.ask('sign-in', { ...impostor, passkey: dana.passkey.id })).toMatchObject(refusal(403, /wrong/));
    expect(await countOf(site.store, 'tickets')).toBe(1);

    const [once, late] = [await dana.sign({ typ: 'warranto-sign-in' }), await dana.sign({ typ: 'warranto-sign-in' })];
    expect(await dana.status('sign-in', once)).toBe(200);
    expect(await dana.ask('sign-in', once)).toMatchObject(refusal(403, /used before/));
    site.clock.now += 126;
    expect(await dana.status('sign-in', late)).toBe(403);
  });

  test('a counter must rise, across sign-ins and dispositions', async () => {
    const site = await openConsole();
    const dana = await site.enrolled('dana', { counts: true });
    expect((await dana.signIn({}, { counter: 5 })).status).toBe(200);
    const id = await site.held();
    expect(await dana.dispose('defer', id, {}, { counter: 5 })).toMatchObject(refusal(403, /counter/));
    expect((await dana.dispose('approve', id, {}, { counter: 9 })).status).toBe(200);
    for (const counter of [0, 8, 9]) expect(await dana.signIn({}, { counter })).toMatchObject(refusal(403, /counter/));
    expect(await site.releasing(id)).toBe('allow');
  });
});

describe('sessions', () => {
  test.each([
    [undefined, /^warranto-\w{8}=[\w-]{43}; Max-Age=43200; HttpOnly; SameSite=Strict; Path=\/console$/],
    [
      'https://approvals.example/x',
      /^__Host-warranto-\w{8}=[\w-]{43}; Max-Age=43200; HttpOnly; SameSite=Strict; Path=\/; Secure$/,
    ],
  ])('the cookie under the publicUrl %s', async (publicUrl, cookie) => {
    const dana = await (await openConsole(publicUrl && { publicUrl })).enrolled('dana');
    expect((await dana.signIn()).headers.get('set-cookie')).toMatch(cookie);
  });

  test('a session needs both of its halves, and ends with time or signing out', async () => {
    const site = await openConsole();
    const [dana, erin] = [await site.enrolled('dana'), await site.enrolled('erin')];
    for (const half of [{ cookie: undefined }, { 'warranto-session': '' }, { cookie: erin.cookie }])
      expect(await dana.status('me', {}, half)).toBe(401);
    expect((await erin.ask('sign-out')).headers.get('set-cookie')).toContain('Max-Age=0');
    site.clock.now += 12 * 3600 - 1;
    expect([await erin.status('me'), await dana.status('me')]).toEqual([401, 200]);
    site.clock.now += 1;
    expect(await dana.status('me')).toBe(401);
  });

  test('a session follows the configuration, and ends with its passkey', async () => {
    const site = await openConsole();
    const [dana, erin, olga] = [await site.enrolled('dana'), await site.enrolled('erin'), await site.enrolled('olga')];
    await site.reload({ approvers: ['erin', 'olga'].map((identity) => ({ identity, users: 'any' })), operators: [] });
    await site.remove('erin');
    expect([await dana.status('me'), await erin.status('me'), await olga.status('records')]).toEqual([401, 401, 403]);
    expect(await dana.signIn()).toMatchObject(refusal(403, /no longer names/));
    expect(await erin.signIn()).toMatchObject(refusal(403, /removed/));
  });

  test('replicas share sessions, nonces and what is spent', async () => {
    const publicUrl = 'https://approvals.example';
    const one = await openConsole({ publicUrl });
    const two = await openConsole({ publicUrl, store: one.store, clock: one.clock });
    const dana = await one.enrolled('dana');
    const assertion = await dana.sign({ typ: 'warranto-sign-in' });
    dana.url = two.url;
    expect([await dana.status('me'), await dana.status('sign-in', assertion)]).toEqual([200, 200]);
    await dana.ask('sign-out');
    dana.url = one.url;
    expect([await dana.status('me'), await dana.status('sign-in', assertion)]).toEqual([401, 403]);
  });
});

describe('every route', () => {
  const ALL = Object.keys({ ...access, ...approving, ...operating });
  const OPEN = ['nonce', 'invitation', 'enrol', 'sign-in'];

  test("has the headers, and a call's link shows nothing of it", async () => {
    const site = await openConsole();
    const get = (path) => fetch(`${site.url}/console${path}`);
    const [page, unknown] = [await get(`/holds/${await site.held()}`), await get(`/holds/${UNKNOWN_ID}`)];
    expect(await page.text()).toBe(await unknown.text());
    const uncached = [page, await person(site).ask('nonce'), await person(site).ask('me')];
    for (const { headers } of uncached) expect(headers.get('cache-control')).toBe('no-store');
    for (const { headers } of [...uncached, await fetch(`${site.url}/console/assets/app.js`, { method: 'HEAD' })]) {
      expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'.*frame-ancestors 'none'/);
      expect(headers.get('content-security-policy')).not.toMatch(/unsafe|\*/);
      expect(Object.fromEntries(headers)).toMatchObject({
        'x-frame-options': 'DENY',
        'x-content-type-options': 'nosniff',
      });
    }
  });

  test('refuses another site, even with a session', async () => {
    const site = await openConsole();
    const olga = await site.enrolled('olga');
    const origins = [undefined, 'null', ELSEWHERE, 'http://localhost:1', site.url].map((origin) => ({ origin }));
    for (const name of ALL)
      for (const headers of [...origins, { 'warranto-session': undefined }])
        expect(await olga.ask(name, {}, headers), name).toMatchObject(refusal(403, /only from/));
    const preflight = await fetch(`${site.url}/console/api/me`, { method: 'OPTIONS', headers: { origin: ELSEWHERE } });
    expect(preflight.headers.has('access-control-allow-origin')).toBe(false);
  });

  test("needs a session, and an operator's needs an operator", async () => {
    const site = await openConsole();
    for (const name of ALL.filter((one) => !OPEN.includes(one)))
      expect(await person(site).status(name), name).toBe(401);
    const [dana, olga] = [await site.enrolled('dana'), await site.enrolled('olga')];
    const { reference } = await site.submit();
    for (const name of Object.keys(operating)) {
      const input = name === 'record' ? { reference } : {};
      expect([await dana.status(name, input), await olga.status(name, input)], name).toEqual([403, 200]);
    }
  });

  test.each(['\u0000', 'é'.repeat(9000)])('takes odd text (%#) for no failure of the store', async (odd) => {
    const site = await openConsole({ operators: ['dana'] });
    const dana = await site.enrolled('dana');
    const failed = [];
    for (const [name, input] of [
      ['inbox', { state: 'pending', after: odd }],
      ['hold', { id: odd }],
      ['record', { reference: odd }],
      ['unsettled', { after: odd }],
      ...['agent', 'after'].map((member) => ['grants', { [member]: odd }]),
      ...['user', 'agent', 'decision', 'instance', 'reference'].map((member) => ['records', { [member]: odd }]),
      ['dispose', await dana.word('approve', UNKNOWN_ID, { instance: odd })],
    ])
      if ((await dana.status(name, input)) >= 500) failed.push([name, ...Object.keys(input)].join());
    expect(failed).toEqual([]);
  });
});
