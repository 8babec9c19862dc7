// What keeps the time of a refusal from telling on hidden state. `npm run bench:timing` measures the whole.
import { expect, test, vi } from 'vitest';
import { LedgerMirror } from '../../src/verifier/ledger-mirror.js';
import { openDesk, UNKNOWN_ID } from '../support/desk.js';
import { replay } from '../../src/audit/replay.js';
import { at, call, record } from '../support/world.js';

const asMallory = (desk) => desk.chain([{ claims: { sub: 'mallory' } }]);

test("a stranger's release does not read the frozen call, and its record says who tried which hold", async () => {
  const desk = await openDesk();
  const id = await desk.approved();
  // Whoever read this would fail.
  await desk.store.sql('update frozen_calls set text = $1', ['not JSON']);
  const records = [];
  for (const tried of [id, UNKNOWN_ID]) {
    const { reference } = await desk.release(tried, asMallory(desk));
    records.push(await desk.audit(reference));
  }
  expect(records).toMatchObject([
    { decision: 'refuse', instance: id, principal: { user: 'mallory' }, reason: { code: 'principal_mismatch' } },
    { decision: 'refuse', instance: UNKNOWN_ID, principal: { user: 'mallory' }, reason: { code: 'unknown_instance' } },
  ]);
  expect(Object.keys(records[0])).toEqual(Object.keys(records[1]));
});

test("a stranger's release replays, with each path's own fault", async () => {
  const desk = await openDesk();
  const id = await desk.approved();
  const forged = desk.chain([{ claims: { iss: 'https://nobody.example' } }]);
  const answers = [await desk.release(id, [asMallory(desk), forged]), await desk.release(id, forged)];
  const codes = async ({ reference }) => (await desk.audit(reference)).paths.map(({ reason }) => reason.code);
  expect(await codes(answers[0])).toEqual(['principal_mismatch', 'signature_invalid']);
  expect(await codes(answers[1])).toEqual(['signature_invalid']);
  for (const { reference } of answers)
    expect(await replay(desk.verifier.runner.store.db, await desk.audit(reference), {})).toMatchObject({
      decision: 'refuse',
      differences: [],
    });
});

test('a release by a client that may not run the call replays', async () => {
  const desk = await openDesk();
  const client = { identity: 'other', capabilities: ['crm.read'] };
  const { reference } = await desk.release(await desk.held(), undefined, { client });
  const replayed = await replay(desk.verifier.runner.store.db, await desk.audit(reference), {});
  expect(replayed).toMatchObject({ decision: 'refuse', differences: [] });
});

test('a refused release keeps no proof over arguments that were to be redacted', async () => {
  const first = await openDesk({ action: { redact: ['/card'] } });
  const [via, secret] = [first.chain([{}], 'aat'), { call: call({ amount: 5, card: '4111' }) }];
  const id = await first.held(via, secret);
  const desk = await first.reopen({ actions: { 'crm.read': {} } });
  const { reference } = await desk.verifier.release(id, { ...desk.request(via, secret), call: undefined });
  expect((await desk.audit(reference)).inputs.paths).toEqual([expect.objectContaining({ withheld: 'proof' })]);
});

test('a refusal that had to read a grant waits for a time that was fixed beforehand', async () => {
  const desk = await openDesk({ domain: { baseline: {} } });
  const presented = desk.presentation(asMallory(desk));
  const start = performance.now();
  expect(await desk.verifier.submit(presented)).toMatchObject({ decision: 'refuse' });
  // A timer never fires early, however busy the machine is.
  expect(performance.now() - start).toBeGreaterThan(9);
});

test('a grant in memory is read again when it changes, and not when its holder next calls', async () => {
  const desk = await openDesk();
  const via = desk.chain();
  await desk.submit(via);
  await desk.verifier.append([record('bootstrap', { toLevel: 'on-loop', ts: at(-10) })]);
  await desk.verifier.hold(UNKNOWN_ID);
  const load = vi.spyOn(LedgerMirror.prototype, 'load');
  expect(await desk.submitting(via, { call: { ...desk.presentation(via).call, arguments: { amount: 7 } } })).toBe(
    'allow',
  );
  expect(load).not.toHaveBeenCalled();
});
