// Mistakes that other systems have made with calls that wait for a human.
import { expect, test } from 'vitest';
import { holdLines } from '../../src/cli/hold-lines.js';
import { print } from '../../src/cli/terminal.js';
import { InputError, jsonText } from '../../src/index.js';
import { approver, DAY, erin, IN, ON, openDesk, paying, tally, UNATTENDED, UNKNOWN_ID } from '../support/desk.js';
import { bootstrap, budgeted, sha256Hex, step } from '../support/scenes.js';
import { at, call, keys, PAY, record } from '../support/world.js';

const times = (length, act) => Promise.all(Array.from({ length }, (_, index) => act(index)));
const claiming = (desk, claims) => desk.chain([{ claims }]);

function shown(hold) {
  let text = '';
  print(holdLines(hold), { write: (more) => (text += more) });
  return text;
}

test('F1: one click runs one of the identical calls that wait on it', async () => {
  const desk = await openDesk();
  const ids = await times(5, () => desk.held());
  await desk.dispose('approve', ids[0]);
  expect(tally(await Promise.all(ids.map((id) => desk.releasing(id))))).toEqual({ allow: 1, closed: 4 });
  expect(await desk.releasing(await desk.held())).toBe('hold');
});

test('F2: two workers that have both seen "approved" do not both run it', async () => {
  const desk = await openDesk();
  const [id, workers] = [await desk.approved(), [desk, await desk.beside()]];
  expect(await times(2, (index) => workers[index].stateOf(id))).toEqual(['approved', 'approved']);
  expect(tally(await times(2, (index) => workers[index].releasing(id)))).toEqual({ allow: 1, closed: 1 });
});

test('F3: a confirmation that is sent twice, or again while the tool is silent, runs the call once', async () => {
  const desk = await openDesk();
  const id = await desk.held();
  expect(tally(await times(2, () => desk.disposing('approve', id)))).toEqual({ approved: 1, wrong_state: 1 });
  expect((await desk.release(id)).decision).toBe('allow');
  expect(await desk.consumptions(id)).toEqual(['released']);
  for (const silence of [1, 3600]) {
    desk.clock.now += silence;
    expect(await desk.disposing('approve', id)).toBe('wrong_state');
    expect(await desk.releasing(id)).toBe('closed');
  }
});

test('F4: a hook that rewrites the amount after the hold does not change what runs', async () => {
  const desk = await openDesk();
  const payment = paying(100);
  const id = await desk.approved(undefined, payment);
  payment.call.arguments.amount = 50;
  expect(await desk.releasing(id, undefined, payment)).toBe('call_differs');
  expect((await desk.release(id)).call.arguments.amount).toBe(100);
});

test("F5: with the script's digest among the arguments, an edited script is another call", async () => {
  const desk = await openDesk();
  const via = desk.chain([{}], 'oauth');
  const running = (script) => ({ call: call({ path: '/srv/pay.sh', sha256: sha256Hex(script) }) });
  const id = await desk.approved(via, running('pay acme'));
  expect(await desk.releasing(id, via, running('pay other'))).toBe('call_differs');
  expect(await desk.releasing(await desk.held(via, running('pay other')), via)).toBe('hold');
  expect(await desk.releasing(id, via, running('pay acme'))).toBe('allow');
});

test('F6: a caller that says its call was approved is not believed', async () => {
  const desk = await openDesk();
  expect(await desk.releasing(UNKNOWN_ID, undefined, { call: call() })).toBe('unknown_instance');
  const id = await desk.held(undefined, paying(50, { approved: true, approvedBy: 'dana' }));
  const approval = desk.sign('approve', await desk.verifier.hold(id), { key: keys.planner });
  expect(await desk.verdict(desk.verifier.dispose(approval))).toBe('signature_invalid');
  await expect(desk.verifier.release(id, { ...desk.request(), approval })).rejects.toThrow(InputError);
  expect(await desk.releasing(id)).toBe('hold');
});

test('F7: hidden characters are shown as escapes in every field, and run as they were sent', async () => {
  const capability = 'pay\u200dout';
  const desk = await openDesk({ actions: { [capability]: { class: PAY, scope: PAY } } });
  const via = claiming(desk, { client_id: 'plan\u2066ner' });
  const args = { amount: 50, to: 'ac\u200bme\u202e', 'me\u2060mo': 'x' };
  const id = await desk.approved(via, { call: call(args, { capability }) });
  const text = shown(await desk.verifier.hold(id));
  for (const escaped of ['pay\\u200dout', 'plan\\u2066ner', 'ac\\u200bme\\u202e', 'me\\u2060mo'])
    expect(text).toContain(escaped);
  expect(text).not.toMatch(/\p{Cf}/u);
  expect((await desk.release(id, via)).call).toMatchObject({ capability, arguments: args });
});

test.each([
  ['revoked', (desk) => desk.append(record('revocation', { tokenId: 'root' })), 'revoked'],
  ['demoted', (desk) => desk.append(step('demotion', ON, IN, 0)), 'authority_touched'],
  ['spent', (desk, via) => desk.submit(via, paying(50)), 'budget_exceeded'],
])('F8: authority that is %s after the approval runs nothing', async (_, lower, cause) => {
  const desk = await openDesk({ action: { unattended: [{ key: 'amount', max: 50 }] } });
  await desk.append(bootstrap(ON));
  const via = desk.chain([budgeted('root', 'max_lifetime', 100)]);
  const id = await desk.approved(via, paying(60));
  await lower(desk, via);
  expect(await desk.releasing(id, via)).toBe(cause);
  expect(await desk.consumptions(id)).toEqual([]);
});

test("F9: another user who has a pending call's id learns what an unknown id teaches, and it stays pending", async () => {
  const desk = await openDesk();
  const [id, bob] = [await desk.held(), claiming(desk, { sub: 'bob' })];
  const [real, unknown] = [await desk.release(id, bob), await desk.release(UNKNOWN_ID, bob)];
  expect([await desk.verdict(real), await desk.verdict(unknown)]).toEqual(['principal_mismatch', 'unknown_instance']);
  expect(JSON.stringify({ ...real, reference: '' })).toBe(JSON.stringify({ ...unknown, reference: '' }));
  expect(await desk.stateOf(id)).toBe('pending');
});

test("F10: someone else's approver cannot answer for a call, and no call is held for nobody", async () => {
  const desk = await openDesk({ approvers: [approver(keys.dana), approver(erin, { users: ['bob'] })] });
  const id = await desk.held();
  for (const verb of ['approve', 'reject', 'request-changes'])
    expect(await desk.disposing(verb, id, { key: erin })).toBe('not_entitled');
  expect(await desk.verifier.hold(id)).toMatchObject({ state: 'pending', dispositions: [] });
  expect(await desk.submitting(desk.chain([{ claims: { sub: '' } }], 'oauth'))).toMatch(
    /^(principal_missing|malformed)$/,
  );
});

test.each(['sub', 'skill', 'tier'])(
  "F11: the same agent with another %s neither runs nor burns alice's call",
  async (claim) => {
    const desk = await openDesk();
    const id = await desk.approved();
    expect(await desk.releasing(id, claiming(desk, { [claim]: 'other' }))).toBe('principal_mismatch');
    expect(await desk.releasing(id)).toBe('allow');
  },
);

test('F12: different calls at one instant each keep their own id and arguments', async () => {
  const desk = await openDesk();
  const ids = await times(40, (amount) => desk.held(undefined, paying(amount)));
  const holds = await Promise.all(ids.map((id) => desk.verifier.hold(id)));
  expect(holds.map(({ frozen }) => JSON.parse(JSON.parse(frozen).arguments).amount)).toEqual([...ids.keys()]);
});

test('F13: what an approver was shown before a restart can be approved after it, and released after another', async () => {
  const first = await openDesk();
  const hold = await first.verifier.hold(await first.held());
  const second = await first.reopen();
  expect(await second.verdict(second.verifier.dispose(second.sign('approve', hold)))).toBe('approved');
  expect(await (await second.reopen()).releasing(hold.id)).toBe('allow');
});

test('F13, the note after: another principal cannot make a hold expire, and its identical call is held apart', async () => {
  const desk = await openDesk();
  const [id, bob] = [await desk.approved(), claiming(desk, { sub: 'bob' })];
  expect(await desk.releasing(id, bob, { now: desk.clock.now + 2 * DAY })).toBe('principal_mismatch');
  await expect(desk.verifier.release(id, { ...desk.request(bob), instant: at(2 * DAY) })).rejects.toThrow(InputError);
  const his = await desk.held(bob);
  expect(await desk.releasing(his, bob)).toBe('hold');
  expect((await desk.verifier.hold(his)).earlier).toEqual([]);
  expect(await desk.releasing(id)).toBe('allow');
});

test('F48: a 19-digit number reaches the approver and the tool with every digit', async () => {
  const desk = await openDesk();
  const [digits, text] = ['7960607143101464576', '{"amount":50,"row":7960607143101464576}'];
  const id = await desk.approved(undefined, { call: call(jsonText(text)) });
  expect(shown(await desk.verifier.hold(id))).toContain(digits);
  expect((await desk.release(id)).call).toMatchObject({ argumentsText: text, arguments: { row: { text: digits } } });
});

test('F49: a repeated key is refused in a call and in a candidate, whichever copy would have won', async () => {
  const desk = await openDesk();
  const id = await desk.approved();
  for (const text of ['{"amount":5000,"amount":50,"to":"acme"}', '{"amount":50,"to":"acme","\\u0074o":"other"}']) {
    expect(await desk.submitting(undefined, { call: call(jsonText(text)) })).toBe('call_invalid');
    expect(await desk.releasing(id, undefined, { call: call(jsonText(text)) })).toBe('call_invalid');
  }
});

test('F56: two gateways that each spend 60 of 100 at once never spend 120', async () => {
  const desk = await openDesk(UNATTENDED);
  const gateways = [desk, await desk.beside()];
  for (let round = 0; round < 20; round++) {
    const via = desk.chain([budgeted(`round-${round}`, 'max_lifetime', 100)]);
    const verdicts = await times(2, (index) => gateways[index].submitting(via, paying(60)));
    expect(tally(verdicts)).toEqual({ allow: 1, budget_exceeded: 1 });
  }
});

test.each([
  ['is ignored', () => undefined, { decision: 'hold' }],
  ['is rejected', (desk, id) => desk.dispose('reject', id), { decision: 'closed', state: 'rejected' }],
  ['times out', (desk) => (desk.clock.now += DAY), { decision: 'closed', state: 'expired' }],
])('F88: a call whose approval %s gets an answer that cannot be read as a result', async (_, act, expected) => {
  const desk = await openDesk();
  const id = await desk.held();
  await act(desk, id);
  const answer = await desk.release(id);
  expect(answer).toMatchObject(expected);
  for (const member of ['call', 'outcome']) expect(answer).not.toHaveProperty(member);
});

test('F89: a hold that times out leaves one "expired" record, which is no rejection', async () => {
  const first = await openDesk();
  const id = await first.held();
  first.clock.now += DAY;
  await times(3, () => first.release(id));
  const desk = await first.reopen();
  await desk.release(id);
  expect(tally((await desk.story(id)).map(({ decision }) => decision))).toEqual({ hold: 1, expired: 1, closed: 4 });
  expect(await desk.consumptions(id)).toEqual([]);
});

test('F90: the record of a release names who approved it, and keeps what they signed', async () => {
  const desk = await openDesk({ approvers: [approver(keys.dana), approver(erin)] });
  const id = await desk.held();
  await desk.dispose('defer', id);
  const signed = desk.sign('approve', await desk.verifier.hold(id), { key: erin });
  await desk.verifier.dispose(signed);
  const { reference } = await desk.release(id);
  expect(await desk.audit(reference)).toMatchObject({ decision: 'allow', instance: id, approvedBy: 'erin', signed });
});
