// What a bundled test gets for `vitest`, and for processes and threads. Assertions and spies are Vitest's own.
import { createExpect } from 'vitest';

export { assert, inject, vi } from 'vitest';

// `vi`, `inject` and `expect.poll` read their settings here.
globalThis.__vitest_worker__ = { config: {}, providedContext: {} };

export const expect = createExpect();
expect.soft = expect;
expect.poll = (...args) => createExpect({}).poll(...args);

let suite, running;

/** Adds the variants that `test` and `describe` share. */
function variants(declare) {
  const plain = (name, ...rest) =>
    declare(
      String(name),
      rest.find((item) => typeof item === 'function'),
    );
  const table =
    (spread) =>
    (rows) =>
    (name, ...rest) => {
      const body = rest.find((item) => typeof item === 'function');
      const lists = spread && rows.every(Array.isArray);
      rows.forEach((row, index) => declare(`${name} [${index}]`, () => (lists ? body(...row) : body(row))));
    };
  const skip = Object.assign(() => {}, { each: () => skip });
  const runIf = (condition) => (condition ? plain : skip);
  const skipIf = (condition) => runIf(!condition);
  return Object.assign(plain, { each: table(true), for: table(false), concurrent: plain, skip, runIf, skipIf });
}

export const test = variants((name, body) => suite.tests.push({ name: suite.prefix + name, body, suite }));
export const describe = variants((name, body) => {
  const outer = suite;
  suite = { ...outer, prefix: `${outer.prefix}${name} > `, before: [...outer.before], after: [...outer.after] };
  body();
  suite = outer;
});

// Any test may run alone, so every hook runs around each test.
export const beforeEach = (hook) => suite.before.push(hook);
export const afterEach = (hook) => suite.after.push(hook);
export { afterEach as afterAll, beforeEach as beforeAll };
export const onTestFinished = (hook) => running.after.push(hook);

// No mutant is active in another process or thread, so a test that starts one is left out.
function leaveOut() {
  running.leftOut = true;
  throw new Error('This test starts a process or a thread.');
}
export { leaveOut as execFile, leaveOut as execFileSync, leaveOut as fork, leaveOut as spawn, leaveOut as spawnSync };
export { leaveOut as Worker };
export { isMainThread, parentPort, workerData } from 'node:worker_threads';

/** The tests that `load` declares. */
export async function collect(load) {
  suite = { tests: [], prefix: '', before: [], after: [] };
  await load();
  return suite.tests;
}

/** `failure` is the first error's text, if there was one. */
export async function run({ body, suite: { before, after } }) {
  const state = (running = { after: [...after] });
  const note = (error) => (state.failure ??= `Failed: ${error?.message}`.slice(0, 300));
  const steps = async (list) => {
    for (const step of list) await step();
  };
  await steps([...before, body]).catch(note);
  for (const hook of state.after.toReversed()) await steps([hook]).catch(note);
  return state;
}
