// The whole corpus, through the real runner, against the real command and the real service.
import { expect, inject, test } from 'vitest';
import { corpus, corpusText, scenarios, singles } from '../support/corpus.js';
import { deploy, MAIN, serve, serviceConfig } from '../support/service.js';
import { newStore } from '../support/stores.js';

// The command has no store, so PostgreSQL would add nothing.
test.skipIf(inject('postgres'))(
  '`warranto evaluate` passes every single-step case',
  { timeout: 1_800_000 },
  async () => {
    const { exit, stdout } = await deploy({}).run([
      'conformance',
      '--command',
      `"${process.execPath}" "${MAIN}" evaluate --json {}`,
    ]);
    expect(exit, stdout).toBe(0);
    expect(stdout).toContain(`${singles.length} passed, none diverged`);
  },
);

test('`warranto serve` passes every scenario, for two runs at once on one store', { timeout: 300_000 }, async () => {
  const place = deploy({ ...JSON.parse(corpusText(corpus.service.config)), store: (await newStore()).url });
  const { url } = await serve(place);
  for (const { exit, stdout, stderr } of await Promise.all(
    [1, 2].map(() => place.run(['conformance', '--server', url])),
  )) {
    expect(exit, stdout + stderr).toBe(0);
    expect(stdout).toContain(`${scenarios.length} passed, none diverged`);
  }
});

test('a service that is set up otherwise, or is down, is one error', async () => {
  const place = deploy(serviceConfig(await newStore()));
  const { url, stop } = await serve(place);
  const unusable = (cause) => ({ exit: 2, stdout: '', stderr: expect.stringMatching(cause) });
  expect(await place.run(['conformance', '--server', url])).toEqual(unusable(/not set up[^]*--print-config/));
  await stop();
  expect(await place.run(['conformance', '--server', url])).toEqual(unusable(/cannot be reached/));
});
