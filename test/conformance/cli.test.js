// The real command, with shell scripts as its subjects.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { loadCorpus } from '../../src/conformance/corpus.js';
import { runProgram, scriptOf } from '../../src/conformance/program.js';
import { runCases } from '../../src/conformance/run.js';
import { expectUnusable, folder } from '../support/cli.js';

const REFUSER = `test -r "$1" || exit 9\necho '{"decision": "refuse", "paths": [{"valid": false}]}'\nexit 1\n`;
const ONE = 'conformance --case explicit-inputs/aat/base';
const MAY_BE_UNUSABLE = 'conformance --case explicit-inputs/aat/no-call';

test('a shell script that always refuses diverges on the allowed twin alone', async () => {
  const { run, read } = folder({ 'refuse.sh': REFUSER });
  const words = 'conformance --case explicit-inputs/aat --case consumption --json out.json --command';
  const { exit, stdout } = await run(words, 'sh refuse.sh {}');
  expect(exit).toBe(1);
  expect(stdout).toMatch(/explicit-inputs\/aat\/base[^]*need --server[^]*3 passed, 1 diverged/);
  expect(JSON.parse(read('out.json')).totals.draft).toMatchObject({ passed: 3, diverged: 1 });
});

test.each([
  ['sleep 60; : {}', 'no answer within 1 s', '1s'],
  ['yes {}', 'more than 1 MiB'],
  ['kill -9 $$ {}', 'a crash, by SIGKILL'],
  [`echo '{"decision":"refuse"}'; : {}`, 'exit 0, which means allow'],
  [`printf '<\\033&'; : {}`, '&#60;\\u001b&#38;'],
])('%s is a divergence with its cause', async (command, cause, timeout = '30s') => {
  const { exit, stdout } = await folder().run(`${ONE} --junit - --timeout ${timeout} --command`, command);
  expect(exit).toBe(1);
  expect(stdout).toMatch(/^<\?xml[^]*failures="1"[^]*<\/testsuites>\n$/);
  expect(stdout).toContain(cause);
});

test.each([
  [ONE, /give --command/],
  [`${ONE} --command true`, /needs \{\}/],
  [`${ONE} --command`, /could not be run/, './absent {}'],
  [`${MAY_BE_UNUSABLE} --command`, /exits 2 on every case.*aat\/base/, 'cat "{}'],
  [`${MAY_BE_UNUSABLE} --command`, /exits 2 on every case.*no script/, 'echo no script >&2; exit 2 # {}'],
  [`${ONE} --only warranto --list`, /select no case/],
  ['conformance --rule nope --list', /is none of explicit-inputs/],
])('%s is unusable', async (words, cause, ...more) => {
  expectUnusable(await folder().run(words, ...more), cause);
});

test.each(['{}', "'{}'", '"{}"', '"$WARRANTO_CASE"', '"${WARRANTO_CASE}"'])(
  "any file's name passes through %s as text",
  async (place) => {
    const name = `/a b/it's "$HOME" $(echo x) *.json`;
    const { stdout } = await runProgram(scriptOf(`printf '%s|' ${place}`), name, 30, new AbortController().signal);
    expect(stdout).toBe(`${name}|`);
  },
);

test('exit 2 passes where the program can use the twin', async () => {
  const { exit } = await folder().run(`${MAY_BE_UNUSABLE} --command`, 'case {} in *no-call.json) exit 2; esac');
  expect(exit).toBe(0);
});

test('a stop does not wait for a service that never answers', async () => {
  const stop = new AbortController();
  const silent = createServer(() => stop.abort(new Error('stopped'))).listen(0, '127.0.0.1');
  onTestFinished(() => silent.close().closeAllConnections());
  await once(silent, 'listening');
  const corpus = loadCorpus();
  const options = { server: `http://127.0.0.1:${silent.address().port}`, jobs: 1, timeout: 3600, signal: stop.signal };
  await expect(runCases(corpus, corpus.cases, options)).rejects.toThrow(/^stopped$/);
});
