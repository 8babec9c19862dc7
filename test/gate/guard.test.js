import { expect, test, vi } from 'vitest';
import { guard, NotRun } from '../../src/gate/guard.js';
import { InputError, jsonText } from '../../src/index.js';
import { until } from '../support/api.js';
import { openDesk, tally, UNATTENDED, UNKNOWN_ID } from '../support/desk.js';
import { call, PAY, principal, RECIPIENT } from '../support/world.js';

const ARGS = { amount: 50, to: 'acme' };

async function guarded({ run = () => ({ paid: true }), waitSeconds, ...options } = {}) {
  const desk = await openDesk(options);
  const tool = vi.fn(run);
  const pay = guard(desk.verifier, { capability: PAY, waitSeconds }, tool);
  const approved = async (args = ARGS) => {
    const { id } = await notRun(pay(args, desk.request()));
    await desk.dispose('approve', id);
    return id;
  };
  return { desk, tool, pay, approved, authority: desk.request };
}

async function notRun(pending) {
  const error = await pending.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(NotRun);
  return { ...error.answer, message: error.message };
}

test('an allowed call runs and learns for whom; a replay and a call over the limit get the one refusal', async () => {
  const { tool, pay, authority } = await guarded(UNATTENDED);
  const once = authority();
  expect(await pay(ARGS, once)).toEqual({ paid: true });
  for (const refused of [
    () => pay(ARGS, once),
    () => pay({ amount: 101 }, authority()),
    () => pay(ARGS, { paths: [] }),
  ])
    expect(await notRun(refused())).toStrictEqual({
      decision: 'refuse',
      error: 'invalid_token',
      reference: expect.any(String),
      message: expect.stringMatching(/^Nothing ran.*Do not retry/),
    });
  expect(tool.mock.calls).toMatchObject([[ARGS, { principal: principal(), idempotencyKey: undefined }]]);
});

test('a held call runs once it is approved and made again, and is then a new hold', async () => {
  const { desk, tool, pay, authority } = await guarded();
  const { id, message } = await notRun(pay(ARGS, authority()));
  expect(message).toMatch(/^Nothing ran: a human must approve/);
  expect(await notRun(pay.release(id, authority()))).toMatchObject({ decision: 'hold', id });
  expect(tool).not.toHaveBeenCalled();

  await desk.dispose('approve', id);
  expect(await pay(ARGS, authority())).toEqual({ paid: true });
  expect(await pay.release(id, authority())).toEqual({ paid: true });
  expect((await notRun(pay(ARGS, authority()))).id).not.toBe(id);
  expect(tool.mock.calls).toMatchObject([[ARGS, { idempotencyKey: id }]]);
  expect((await desk.verifier.hold(id)).outcome).toBe('executed');
});

test('a release runs the stored arguments, also where a field that is not material has changed', async () => {
  const { tool, pay, approved, authority } = await guarded({ action: { material: ['amount'] } });
  await approved(jsonText('{"amount":50,"memo":"first","ledger":7960607143101464576}'));
  await pay({ amount: 50, memo: 'second' }, authority());
  expect(tool.mock.calls).toMatchObject([[{ memo: 'first', ledger: { text: '7960607143101464576' } }, {}]]);
});

test('changing the arguments after the call changes nothing that runs', async () => {
  const { tool, pay, authority } = await guarded(UNATTENDED);
  const args = { amount: 50, to: { name: 'acme' } };
  const pending = pay(args, authority());
  Object.assign(args, { amount: 9000 }).to.name = 'mallory';
  await pending;

  const text = jsonText('{"amount":50}');
  const second = pay(text, authority());
  text.parsed.value.amount = 60;
  await second;

  const faulty = { amount: 50, when: new Date() };
  const third = pay(faulty, authority());
  delete faulty.when;
  await expect(third).rejects.toThrow('Date');
  expect(tool.mock.calls.map(([given]) => given)).toEqual([{ amount: 50, to: { name: 'acme' } }, { amount: 50 }]);
});

test('a tool that throws on a release is indeterminate, and is not run again', async () => {
  const failure = new Error('the line went dead');
  const { desk, tool, pay, approved, authority } = await guarded({ run: () => Promise.reject(failure) });
  const id = await approved();
  await expect(pay.release(id, authority())).rejects.toBe(failure);
  expect((await desk.verifier.hold(id)).outcome).toBe('indeterminate');
  expect((await notRun(pay.release(id, authority()))).message).toMatch(/may or may not have run/);
  expect(tool).toHaveBeenCalledOnce();
});

test('of many releases at once one runs, and a result that is no JSON still counts as executed', async () => {
  const { desk, tool, pay, approved, authority } = await guarded({ run: () => 1n });
  const id = await approved();
  const answers = await Promise.allSettled(Array.from({ length: 10 }, () => pay.release(id, authority())));
  expect(tally(answers.map(({ value, reason }) => value ?? reason.answer.decision))).toEqual({ 1: 1, closed: 9 });
  expect(tool).toHaveBeenCalledOnce();
  expect((await desk.verifier.hold(id)).outcome).toBe('executed');
});

test("neither another tool's guard nor another user can release a hold", async () => {
  const { desk, tool, pay, approved, authority } = await guarded();
  const id = await approved();
  const read = guard(desk.verifier, { capability: 'crm.read' }, tool);
  const bobs = authority(desk.chain([{ claims: { sub: 'bob' } }]));
  for (const attempt of [
    read.release(id, authority()),
    pay.release(id, bobs),
    pay.release(UNKNOWN_ID, authority()),
  ].map(notRun))
    expect((await attempt).decision).toBe('refuse');
  expect(tool).not.toHaveBeenCalled();
  expect(await desk.stateOf(id)).toBe('approved');
});

test('an aat proof releases by naming the hold', async () => {
  const { desk, pay, authority } = await guarded();
  const chain = desk.chain([{}, {}], 'aat');
  const { id } = await notRun(pay(ARGS, authority(chain)));
  await desk.dispose('approve', id);
  const naming = (named) => authority(chain, { call: call({ id: named }, { capability: 'warranto_release' }) });
  expect((await notRun(pay.release(id, naming(UNKNOWN_ID)))).decision).toBe('refuse');
  expect(await pay.release(id, naming(id))).toEqual({ paid: true });
});

test.each([
  ['approve', 1, { value: { paid: true } }],
  ['reject', 0, { reason: { answer: { state: 'rejected' } } }],
])('with a wait, the call ends when the approver says %s', async (verb, runs, ending) => {
  const { desk, tool, pay, authority } = await guarded({ waitSeconds: 60 });
  const pending = Promise.allSettled([pay(ARGS, authority())]);
  let id;
  await until(async () => (id = (await desk.store.sql('select id from instances'))[0]?.id)).toBeDefined();
  await desk.dispose(verb, id);
  expect(await pending).toMatchObject([ending]);
  expect(tool).toHaveBeenCalledTimes(runs);
});

test('what could never work is an error when the guard is made', async () => {
  const { verifier } = await openDesk();
  expect(() => guard(verifier, { capability: 'nothing' }, () => {})).toThrow('not declared');
  expect(() => guard(verifier, { capability: PAY, recipient: `${RECIPIENT}/x` }, () => {})).toThrow('recipient');
  expect(() => guard({}, { capability: PAY }, () => {})).toThrow('openVerifier');
});

test('undefined members are dropped, and any other value that is not JSON is named', async () => {
  const { tool, pay, authority } = await guarded(UNATTENDED);
  const circular = {};
  circular.self = circular;
  for (const [to, words] of [
    [{ when: new Date() }, /arguments\.to\.when.*Date/],
    [1n, /bigint/],
    [NaN, /NaN/],
    [[undefined], /to\[0\].*undefined/],
    [circular, /circular/],
  ]) {
    const error = await pay({ amount: 5, to }, authority()).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(words);
  }
  await pay({ amount: 5, note: undefined, to: [{ name: undefined }] }, authority());
  expect(tool.mock.calls.map(([given]) => given)).toStrictEqual([{ amount: 5, to: [{}] }]);
});

test('an outcome that comes too late to be recorded is logged', async () => {
  const { desk, tool, pay, approved, authority } = await guarded();
  const id = await approved();
  const logged = vi.spyOn(desk.verifier.log, 'error');
  tool.mockImplementation(() => (desk.clock.now += 600));
  await pay.release(id, authority());
  expect(logged).toHaveBeenCalledWith(expect.objectContaining({ id, outcome: 'executed' }), 'an outcome was refused');
});
