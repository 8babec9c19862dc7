import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as webauthn from '../../src/approvers/webauthn.js';
import { prune } from '../../src/audit/prune.js';
import { replay } from '../../src/audit/replay.js';
import { verifyLog } from '../../src/audit/verify.js';
import { authenticator } from '../support/authenticator.js';
import { openConsole, person, refusal } from '../support/console.js';
import { paying, UNKNOWN_ID } from '../support/desk.js';
import { hash, keys, record } from '../support/world.js';

async function waiting(options) {
  const site = await openConsole(options);
  const { store } = site.verifier.runner;
  return {
    ...site,
    dana: await site.enrolled('dana'),
    id: await site.held(),
    faults: async () => (await verifyLog(store.db)).faults,
    prune: () => prune(store, ++site.clock.now * 1e6, 'operator:test', () => site.clock.now * 1e6),
  };
}

describe('a disposition', () => {
  test("someone else's hold is like an unknown one, and an operator may only read it", async () => {
    const { dana, id, ...site } = await waiting();
    const [erin, olga] = [await site.enrolled('erin'), await site.enrolled('olga')];
    const { frozen } = JSON.parse((await dana.word('approve', id)).statement);
    const tries = async (which) =>
      [await erin.ask('hold', { id: which }), await erin.dispose('reject', which, { frozen })].map(
        ({ status, body }) => ({ status, body }),
      );
    expect(await tries(id)).toEqual(await tries(UNKNOWN_ID));
    const inbox = async (who) => (await who.ask('inbox', { state: 'pending' })).body.holds.map((hold) => hold.id);
    expect([await inbox(dana), await inbox(erin), await inbox(olga)]).toEqual([[id], [], [id]]);
    expect((await olga.ask('hold', { id })).body.mayDecide).toBe(false);
    expect((await olga.dispose('approve', id)).status).toBe(404);
    expect(await erin.ask('dispose', await dana.word('approve', id))).toMatchObject(refusal(403, /someone else's/));
    expect(await site.stateOf(id)).toBe('pending');
  });

  test('counts only for the call, verb and note that were signed, and once', async () => {
    const { dana, id, ...site } = await waiting();
    const other = await site.held(undefined, paying(51));
    const word = await dana.word('defer', id, { note: 'later' });
    for (const change of [{ verb: 'approve' }, { instance: other }, { note: 'now' }]) {
      const statement = JSON.stringify({ ...JSON.parse(word.statement), ...change });
      expect(await dana.ask('dispose', { ...word, statement })).toMatchObject(refusal(403, /challenge/));
    }
    expect(await dana.dispose('approve', id, { instance: other })).toMatchObject(refusal(409, /another frozen call/));
    expect(await dana.status('dispose', await dana.sign({ typ: 'warranto-sign-in' }))).toBe(403);
    expect((await dana.dispose('approve', id, {}, { verified: false })).status).toBe(403);
    expect((await dana.dispose('approve', id, { note: 'x'.repeat(2001) })).status).toBe(403);
    expect([await dana.status('dispose', word), await dana.status('dispose', word)]).toEqual([200, 409]);
    const late = await dana.word('approve', id);
    site.clock.now += 126;
    expect(await dana.status('dispose', late)).toBe(409);
    expect([await site.stateOf(id), await site.stateOf(other)]).toEqual(['pending', 'pending']);
    expect((await dana.ask('hold', { id })).body.dispositions).toMatchObject([{ by: 'dana', note: 'later' }]);
  });

  test('without selfApproval, the user can reject and cannot approve', async () => {
    const approvers = [{ identity: 'dana', userId: 'alice', users: 'any' }];
    const { dana, id } = await waiting({ approvers, action: { selfApproval: false } });
    expect((await dana.ask('hold', { id })).body).toMatchObject({
      mayDecide: true,
      mayApprove: false,
      verbs: ['reject', 'defer', 'request-changes'],
    });
    expect(await dana.dispose('approve', id)).toMatchObject(refusal(409, /other than its user/));
    expect((await dana.dispose('reject', id)).body.state).toBe('rejected');
  });
});

describe('what the page is told', () => {
  test('the verbs that it offers are those that would be taken', async () => {
    const approvers = ['dana', 'erin'].map((identity) => ({ identity, users: 'any' }));
    const { dana, id, ...site } = await waiting({ approvers });
    const erin = await site.enrolled('erin');
    const verbs = async (who = erin) => (await who.ask('hold', { id })).body.verbs;
    expect(await verbs()).toEqual(['approve', 'reject', 'defer', 'request-changes']);
    expect(await verbs(await site.enrolled('olga'))).toEqual([]);
    await dana.dispose('approve', id);
    expect(await verbs()).toEqual(['reject']);
    await site.remove('dana');
    expect(await verbs()).toEqual(['approve', 'reject']);
    await site.append(record('ceiling', { user: 'alice', level: 'none', ts: new Date(++site.clock.now * 1000) }));
    expect(await verbs()).toEqual(['reject']);
    await erin.dispose('reject', id);
    expect(await verbs()).toEqual([]);
  });

  test('an operator who may not decide sees no redacted field', async () => {
    const { dana, ...site } = await waiting({ action: { redact: ['pin'] } });
    const id = await site.held(undefined, paying(9, { pin: 'hidden-1234' }));
    const seen = async (who) => (await who.ask('hold', { id })).body.frozen;
    expect(await seen(dana)).toContain('hidden-1234');
    expect(await seen(await site.enrolled('olga'))).toSatisfy(
      (text) => text.includes('[redacted]') && !text.includes('hidden'),
    );
  });

  test("another hop does not hide an earlier release of the call, and its name is marked as a holder's claim", async () => {
    const { dana, id, ...site } = await waiting();
    await dana.dispose('approve', id);
    await site.release(id);
    let last;
    for (let hops = 2; hops < 9; hops++) last = await site.held(site.chain(Array(hops).fill({}), 'aat'));
    const { body } = await dana.ask('hold', { id: last });
    expect(body).toMatchObject({ claimedUnder: 'planner', moreEarlier: true });
    expect(body.earlier[0]).toMatchObject({ id, state: 'released' });
  });

  test('an approval whose passkey is gone has lapsed, and another takes its place', async () => {
    const { dana, id, ...site } = await waiting({
      approvers: ['dana', 'erin'].map((identity) => ({ identity, users: 'any' })),
    });
    const erin = await site.enrolled('erin');
    await dana.dispose('approve', id);
    expect((await erin.ask('hold', { id })).body.lapsed).toBe(false);
    await site.remove('dana');
    expect((await erin.ask('hold', { id })).body).toMatchObject({ state: 'approved', lapsed: true, mayApprove: true });
    await erin.dispose('approve', id);
    expect(await site.releasing(id)).toBe('allow');
  });
});

test('a passkey in the store approves nothing for an approver who has only a key', async () => {
  const { dana, id, ...site } = await waiting();
  await dana.dispose('approve', id);
  await site.reload({ approvers: [{ identity: 'dana', jwk: keys.dana.publicKey, users: 'any' }] });
  expect(await site.releasing(id)).toBe('approval_invalid');
  expect((await dana.signIn()).status).toBe(403);
});

const swapKey = ({ store }) => store.sql('update passkeys set public_key = $1', [authenticator().publicKey]);

test.each(
  Object.entries({
    'its stored assertion is altered': ({ store }) =>
      store.sql("update instances set approval = replace(approval, 'fine', 'good')"),
    'its stored assertion is for another verb': async ({ store, dana, id }) =>
      store.sql('update instances set approval = $1', [JSON.stringify(await dana.word('defer', id))]),
    'its passkey is altered': swapKey,
    'its passkey is removed': ({ remove }) => remove('dana'),
    'its approver is dropped': ({ reload }) => reload({ approvers: [], operators: ['dana'] }),
    'its approver decides for others now': ({ reload }) =>
      reload({ approvers: [{ identity: 'dana', users: ['bob'] }] }),
  }),
)('an approval is not released once %s', async (_, spoil) => {
  const site = await waiting();
  expect((await site.dana.dispose('approve', site.id, { note: 'fine' })).status).toBe(200);
  await spoil(site);
  expect(await site.releasing(site.id)).toBe('approval_invalid');
  expect(await site.consumptions(site.id)).toEqual([]);
});

describe('audit verify', () => {
  const plant = ({ store }, seq) =>
    store.sql(
      `insert into passkeys (id, identity, public_key, rp_id, counter, enrolled_at, enrolled_seq)
       values ('planted', '"dana"', 'AA', 'localhost', 0, 0, ${seq})`,
    );

  test.each([
    ['a planted passkey', (site) => plant(site, 3), /no record enrolled/],
    ['one dated beyond the log', (site) => plant(site, 999), /no record enrolled/],
    ['one planted after a prune', (site) => site.prune().then(() => plant(site, 0)), /no record enrolled/],
    ['another key', swapKey, /missing or altered/],
    ['another owner', ({ store }) => store.sql(`update passkeys set identity = '"erin"'`), /missing or altered/],
    ['a deleted passkey', ({ store }) => store.sql('delete from passkeys'), /missing or altered/],
    [
      'a removal undone',
      ({ store, remove }) => remove('dana').then(() => store.sql('update passkeys set removed_seq = null')),
      /removed a passkey that is now/,
    ],
    [
      'a planted link',
      async (site) => {
        const values = [hash('planted'), (site.clock.now + 60) * 1e6];
        await site.store.sql(`insert into tickets values ($1, 'invitation', '"dana"', null, $2)`, values);
        await person(site).enrol('planted');
      },
      /a link that no record gave/,
    ],
  ])('shows %s', async (_, tamper, fault) => {
    const site = await waiting();
    expect(await site.faults()).toEqual([]);
    await tamper(site);
    expect(await site.faults()).toContainEqual(expect.stringMatching(fault));
  });

  test('shows a key that was altered after its enrolment was pruned', async () => {
    const site = await waiting();
    await site.prune();
    await swapKey(site);
    expect(await site.faults()).not.toEqual([]);
  });

  test('a pruned enrolment or link is no fault', async () => {
    const site = await openConsole();
    const { store } = site.verifier.runner;
    await site.enrolled('dana');
    const link = await site.invite('erin');
    const now = ++site.clock.now * 1e6;
    expect((await prune(store, now, 'operator:test', () => now)).records).toBe(4);
    expect((await person(site).enrol(link)).status).toBe(200);
    await site.remove('dana');
    expect((await verifyLog(store.db)).faults).toEqual([]);
  });

  test('a release from before a removal still verifies and replays', async () => {
    const { dana, id, ...site } = await waiting();
    await dana.dispose('approve', id);
    const { reference } = await site.release(id);
    await site.remove('dana');
    await site.reload({ approvers: [] });
    expect(await site.faults()).toEqual([]);
    const made = await replay(site.verifier.runner.store.db, await site.audit(reference), {});
    expect(made).toMatchObject({ decision: 'allow', differences: [] });
  });
});

test("a process's first passkey approval waits for the library outside the lock, and is released once", async () => {
  const { dana, id, ...site } = await waiting();
  await dana.dispose('approve', id);
  const { store } = site.verifier.runner;
  onTestFinished(() => vi.restoreAllMocks());
  vi.spyOn(webauthn, 'isWebAuthnLoaded').mockReturnValueOnce(false);
  // This would never end if the release still had the lock.
  const load = vi.spyOn(webauthn, 'loadWebAuthn').mockImplementationOnce(() => store.write(async () => undefined));
  expect((await site.release(id)).decision).toBe('allow');
  expect(load).toHaveBeenCalledOnce();
  expect((await site.release(id)).decision).toBe('closed');
  expect(await site.faults()).toEqual([]);
});
