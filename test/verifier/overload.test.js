import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Backlog } from '../../src/verifier/backlog.js';
import { openDesk, tally, UNATTENDED } from '../support/desk.js';
import { at, record } from '../support/world.js';

async function flooding() {
  const desk = await openDesk(UNATTENDED);
  const time = { now: 0 };
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => time.now);
  onTestFinished(() => clock.mockRestore());
  const junk = { ...desk.presentation(), paths: [] };
  const flood = (count) => Array.from({ length: count }, () => desk.verifier.submit(junk));
  return { desk, time, flood };
}

const decisions = async (answers) => tally((await Promise.all(answers)).map(({ decision }) => decision));

test('a burst is queued up to its limit', async () => {
  const { time, flood } = await flooding();
  const first = flood(1000);
  // However long the caller takes to make it.
  time.now = 5000;
  const { refuse, unavailable } = await decisions([...first, ...flood(1100)]);
  // Upkeep may hold one place.
  expect([2047, 2048]).toContain(refuse);
  expect(refuse + unavailable).toBe(2100);
});

/** The backlog is seen to last when its second batch starts. */
async function overloaded() {
  const scene = await flooding();
  const early = scene.flood(1200);
  await early[0];
  scene.time.now = 501;
  await early[256];
  return { ...scene, early };
}

test('a backlog that lasts sheds calls but no incident', async () => {
  const { desk, flood, early } = await overloaded();
  const late = flood(10);
  const stop = desk.verifier.append([record('ceiling', { agentId: 'planner', level: 'none', ts: at() })]);
  expect([await decisions(early), await decisions(late)]).toEqual([{ refuse: 1200 }, { unavailable: 10 }]);
  expect(await stop).toMatchObject({ appended: true });
});

test('in an overload few may wait, until for half a second fewer have come', async () => {
  const { time, flood, early } = await overloaded();
  await Promise.all(early);
  for (let turn = 0; turn < 3; turn++) {
    time.now += 400;
    expect(await decisions(flood(10))).toEqual({ refuse: 10 });
    expect([63, 64]).toContain((await decisions(flood(200))).refuse);
  }
  time.now += 501;
  await decisions(flood(10));
  expect(await decisions(flood(300))).toEqual({ refuse: 300 });
});

test.each([
  [500, 64],
  [501, 2048],
])('the first burst after an overload and %i idle milliseconds has room for %i', (idle, room) => {
  const backlog = new Backlog();
  backlog.note(256, 0);
  backlog.note(256, 501);
  backlog.pause(501);
  backlog.resume(501 + idle);
  expect(backlog.room).toBe(room);
});

test('two bursts with a pause between them are no backlog', async () => {
  const { time, flood } = await flooding();
  expect(await decisions(flood(400))).toEqual({ refuse: 400 });
  await setImmediate();
  time.now = 600;
  expect(await decisions(flood(400))).toEqual({ refuse: 400 });
});
