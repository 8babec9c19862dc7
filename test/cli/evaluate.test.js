import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { caseOf, expectUnusable, folder } from '../support/cli.js';
import { aatTools, at, call, config, delegation, judge, keys, path, PAY } from '../support/world.js';

const evaluate = (given, options = '') => folder({ 'case.json': given }).run(`evaluate case.json ${options}`);
const good = path('oauth');
const DEEP = `${'['.repeat(100_000)}${']'.repeat(100_000)}`;
/** A case as text, with the string "HERE" replaced by JSON that no writer would produce. */
const spliced = (given, text) => JSON.stringify(given).replace('"HERE"', text);

describe.concurrent('evaluate', () => {
  test.each([
    [0, 'allow', [good], {}],
    [1, 'refuse', [], {}],
    [3, 'hold', [good], { config: config({ action: { unattended: [{ key: 'amount', max: 1 }] } }) }],
    [4, 'unavailable', [path('oauth', [{ entry: delegation([{ key: 'amount', max_lifetime: 99 }]) }])], {}],
  ])("exits %i for %s, and prints the library's result on one line", async (exit, decision, paths, rest) => {
    const stdout = `${JSON.stringify(judge(paths, rest))}\n`;
    expect(JSON.parse(stdout).decision).toBe(decision);
    expect(await evaluate(caseOf(paths, rest), '--json')).toEqual({ exit, stdout, stderr: '' });
  });

  test('waits for a case that comes slowly through a pipe', async () => {
    const { stdin, stdout } = spawn(process.execPath, ['dist/cli/main.js', 'evaluate', '--json', '-']);
    const written = JSON.stringify(caseOf([good]));
    stdin.on('error', () => {}).write(written.slice(0, 100));
    await sleep(1500);
    stdin.end(written.slice(100));
    expect(await text(stdout)).toContain('"decision":"allow"');
  });

  test('draws each path as a tree, with the rule that broke it under its hop', async () => {
    const limit = (max) => ({ entry: aatTools({ amount: { constraint_type: 'range', max } }) });
    const paths = [
      path('aat', [
        { claims: { jti: 'a' }, ...limit(100) },
        { claims: { jti: 'b' }, ...limit(500) },
      ]),
      path('agent-delegation', [{ claims: { jti: 'c' } }]),
    ];
    const { exit, stdout } = await folder().run('evaluate -', { stdin: JSON.stringify(caseOf(paths)) });
    expect(exit).toBe(0);
    expect(stdout).toBe(`\
ALLOW  payments.transfer at https://tools.example.com, 2027-03-01T12:00:00Z
planner for alice (skill billing, tier B), on-loop, by path 2

path 1  ✗ broken  aat from https://auth.example.com
└─ planner for alice (skill billing, tier B)
   │  may      payments.transfer where amount at most 100; and no other argument
   │  at       https://tools.example.com
   │  until    2027-03-01T13:00:00Z (in 60 minutes)
   │  key      ${shown(keys.planner)}
   │  id       a
   └─ researcher for alice (skill billing, tier B)  agentId: the holder's claim
         may      payments.transfer where amount at most 500; and no other argument
         at       https://tools.example.com
         until    2027-03-01T13:00:00Z (in 60 minutes)
         key      ${shown(keys.researcher)}
         id       b
         ✗ it widens the constraint on "amount" of "payments.transfer"
           rule: the path must meet its format's rules (not_narrower)

path 2  ✓ valid, on-loop  agent-delegation from https://auth.example.com
└─ planner for alice (skill billing, tier B)
      may      payments.transfer where amount at most 100
      at       https://tools.example.com
      until    2027-03-01T13:00:00Z (in 60 minutes)
      key      ${shown(keys.planner)}
      id       c
`);
  });

  test("an option replaces the case's member", async () => {
    const { exit, stdout } = await evaluate(caseOf([good]), `--instant ${at(3900)}`);
    expect(exit).toBe(1);
    expect(stdout).toMatch(/^REFUSE[^]*\(5 minutes ago\)[^]*✗ the token expired/);
  });

  test.each([
    ['text that is not JSON', '{\n "instant": nope', /case\.json:2:13: unexpected "n"/],
    ['a list', [], /a case is a JSON object/],
    ['no instant', caseOf([good], { instant: undefined }), /instant: is required/],
    ['a repeated member', `{"instant":"${at()}",\n"instant":"${at()}"}`, /case\.json:2:1: .*appears twice/],
    ['deep nesting in the configuration', spliced(caseOf([good], { config: 'HERE' }), DEEP), /nested more than/],
    ['a ledger for another domain', caseOf([good], { ledger: [{ domain: 'x', record: '' }] }), /ledger\[0\]\.domain/],
    ['UTF-16', Buffer.from('\ufeff{}', 'utf16le'), /save it as UTF-8/],
    ['a fault beside a deep path', spliced(caseOf(['HERE'], { instant: 'soon' }), DEEP), /case\.json.*RFC 3339/],
  ])('exits 2 for %s', async (_name, given, cause) => {
    expectUnusable(await evaluate(given, '--json'), cause);
  });

  test.each([
    ['evaluate', /give a case file/],
    ['evaluate absent.json', /absent\.json: no such file/],
    ['evaluate --jsno', /unknown option '--jsno'\n\(Did you mean --json\?\)\n/],
    ['', /Usage: warranto/],
  ])('exits 2 for `warranto %s`', async (words, cause) => {
    expectUnusable(await folder().run(words), cause);
  });

  test('--help lists every verb, and --version gives one', async () => {
    const { stdout } = await folder().ok('--help');
    const verbs = [...stdout.matchAll(/^ {2}([a-z]+) /gm)].map(([, verb]) => verb);
    expect(verbs).toEqual(
      expect.arrayContaining('evaluate inspect check keygen mint delegate prove record serve audit'.split(' ')),
    );
    expect((await folder().ok('--version')).stdout).toMatch(/^\d+\.\d+\.\d+\S*\n$/);
  });
});

/** One thumbprint in 64 starts with a hyphen, and is quoted. */
function shown({ thumbprint }) {
  return thumbprint.startsWith('-') ? `"${thumbprint}"` : thumbprint;
}

describe.concurrent.each([
  ['a repeated key', '{"amount":1,"amount":2}', /appears twice/],
  ['a lone surrogate', '{"to":"\\ud800"}', /lone surrogate/],
  ['nesting 100,000 deep', `{"to":${DEEP}}`, /nested more than/],
])('%s', (_name, text, cause) => {
  test('breaks only the path that holds it', async () => {
    const { exit, stdout } = await evaluate(spliced(caseOf([{ ...good, proof: 'HERE' }, good]), text));
    expect(exit).toBe(0);
    const [, first, second] = stdout.split('\n\n');
    expect(first).toMatch(/^path 1 {2}✗ broken/);
    expect(first).toMatch(cause);
    expect(second).toMatch(/^path 2 {2}✓ valid/);
  });

  test('in the arguments refuses the call', async () => {
    const { exit, stdout } = await evaluate(spliced(caseOf([good], { call: call('HERE') }), text), '--json');
    expect(exit).toBe(1);
    const reason = { code: 'call_invalid', message: expect.stringMatching(cause) };
    expect(JSON.parse(stdout)).toMatchObject({ decision: 'refuse', reason, paths: [{ valid: false }] });
  });
});

describe.concurrent('--plugin', () => {
  const plugin = `export const entryTypes = [{
    type: 'payees', members: ['to'], parse: ({ to }) => to,
    judge: (to, call) => (call.capability === '${PAY}' && to.includes(call.arguments.to) ? 'permits' : 'forbids'),
  }];`;

  test('registers an entry type', async () => {
    const paths = [['acme'], ['other']].map((to) => path('oauth', [{ entry: { type: 'payees', to } }]));
    const { run } = folder({ 'case.json': caseOf(paths), 'payees.mjs': plugin });
    const rules = async (options) =>
      JSON.parse((await run(`evaluate case.json --json ${options}`)).stdout).paths.map(({ reason }) => reason?.code);
    expect(await rules('')).toEqual(['malformed', 'malformed']);
    expect(await rules('--plugin payees.mjs')).toEqual([undefined, 'forbidden_by_entry']);
  });

  test.each([
    ['is absent', {}, /own\.mjs: no such file/],
    ['exports nothing', { 'own.mjs': 'export default 1;' }, /own\.mjs: it exports neither/],
    ['throws', { 'own.mjs': 'throw new Error("no licence");' }, /own\.mjs: no licence/],
  ])('exits 2 when the module %s', async (_name, files, cause) => {
    expectUnusable(await folder(files).run('check --plugin own.mjs'), cause);
  });
});
