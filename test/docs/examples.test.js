import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { openDesk, paying } from '../support/desk.js';
import { blocks, node, printed, read, ROOT, shell, warranto } from './manual.js';

const hasTools = spawnSync('bash', ['-c', 'command -v curl']).status === 0;

const commands = (...pages) => pages.flatMap((page) => blocks(`docs/${page}.md`, 'sh'));
const [firstCommand, testCommand, ...quickStart] = blocks('README.md', 'sh');

/** Each runs in one shell. The audit page goes on in the tutorial's folder. */
const WALKS = {
  'the quick start': quickStart,
  'tutorial and audit': commands('tutorial', 'audit'),
  ...Object.fromEntries(
    ['gates', 'agents', 'cli', 'configuration', 'library', 'extending'].map((page) => [page, commands(page)]),
  ),
};
const EXAMPLES = readdirSync(join(ROOT, 'examples'), { recursive: true })
  .map((name) => `examples/${name}`)
  .filter((file) => statSync(join(ROOT, file)).isFile());
const PROVIDERS = EXAMPLES.filter((file) => file.startsWith('examples/providers/'));
const MAKE_PAYMENT = 'examples/make-payment.js';
/** containers.test.js serves it. */
const COMPOSE = 'examples/compose/warranto.yaml';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

test.skipIf(!hasTools).each(Object.keys(WALKS))(
  'the commands in %s run as written, and print what is shown',
  async (name) => {
    const steps = WALKS[name];
    const results = shell(
      steps.map(({ code }) => code),
      { PORT: await freePort() },
    );
    expect(steps.length).toBeGreaterThan(0);
    expect(results).toHaveLength(steps.length);
    for (const [index, { code, output }] of steps.entries()) {
      const result = results[index];
      expect(result.status, `${code}${result.output}`).toBe(Number(/# exits (\d)/.exec(code)?.[1] ?? 0));
      if (output) expect(result.output, code).toMatch(printed(output));
    }
  },
  180_000,
);

// Not through npx, which would rebuild dist/ under the other tests.
test("the README's first command prints what it shows", () => {
  const [, args] = /^npm ci && npx warranto (.*?) +#/.exec(firstCommand.code);
  const { status, stdout } = warranto(args.split(' '));
  expect({ args, status }).toEqual({ args: 'demo', status: 0 });
  expect(stdout).toMatch(printed(blocks('README.md', 'text')[0].code));
  expect(testCommand.code).toMatch(/^npm ci && npm test /);
});

// `check` fetches nothing. test/interop/providers.test.js judges tokens under them.
test.each(PROVIDERS)('%s is a valid configuration', (file) => {
  expect(warranto(['check', file])).toMatchObject({ status: 0 });
});

test('every example is used by a command that runs here, or imported by one that is', () => {
  const script = Object.values(WALKS)
    .flat()
    .map(({ code }) => code.replace(/(?:^|\s)#.*/gm, ''))
    .join('\n');
  const run = new Set([...script.match(/examples\/[\w./-]+/g), ...PROVIDERS, MAKE_PAYMENT, COMPOSE]);
  for (const file of run) {
    for (const [, imported] of read(file).matchAll(/^import .* from '(\.[^']+)'/gm))
      run.add(join(dirname(file), imported));
  }
  expect(EXAMPLES.filter((file) => !run.has(file))).toEqual([]);
});

test.each(['README.md', 'docs/library.md'])('the code in %s prints what is shown', (page) => {
  const programs = blocks(page, 'js');
  expect(programs.length).toBeGreaterThan(0);
  for (const { code, output } of programs) {
    expect(node(['--input-type=module'], code)).toEqual({ status: 0, stdout: output, stderr: '' });
  }
});

test('the plug-ins in the manual are the files that run', () => {
  const files = ['blocked-payees', 'ticket'].map((name) => read(`examples/plugins/${name}.js`));
  expect(blocks('docs/extending.md', 'js').map(({ code }) => code)).toEqual(files);
});

test('the command line loads the format plug-in', () => {
  const config = read('examples/warranto.yaml').replace('formats: [', 'formats: [ticket, ');
  expect(warranto(['check', '-'], config).status).toBe(2);
  expect(warranto(['check', '-', '--plugin', 'examples/plugins/ticket.js'], config).status).toBe(0);
});

test('make-payment.js makes a case that is judged as payment.json is', () => {
  const made = warranto(['evaluate', '--json', '-'], node([MAKE_PAYMENT]).stdout);
  expect(made).toEqual(warranto(['evaluate', '--json', 'examples/payment.json']));
  expect(JSON.parse(made.stdout).paths.map(({ valid }) => valid)).toEqual([true, false]);
});

test('each configuration in the manual is valid, with no warning', () => {
  const example = parse(read('examples/warranto.yaml'));
  const domains = [{ ...example.domains[0], confers: undefined, baseline: undefined }];
  for (const { code } of ['configuration', 'approvals'].flatMap((name) => blocks(`docs/${name}.md`, 'yaml'))) {
    const config = JSON.stringify({ ...example, domains, ...parse(code) });
    expect(warranto(['check', '--strict', '-'], config), code).toMatchObject({ status: 0, stderr: '' });
  }
});

test('the candidate in docs/approvals.md releases a call under the configuration beside it', async () => {
  const { actions } = parse(blocks('docs/approvals.md', 'yaml')[0].code);
  const candidate = JSON.parse(blocks('docs/approvals.md', 'json')[0].code);
  const desk = await openDesk({ action: actions[candidate.capability] });
  const via = desk.chain([{}], 'oauth');
  const answer = await desk.release(await desk.approved(via, paying(150)), via, { call: candidate });
  expect(answer).toMatchObject({ decision: 'allow', call: { arguments: { amount: 150, to: 'acme' } } });
});

test('no example holds a private key', () => {
  for (const file of EXAMPLES) expect(read(file), file).not.toMatch(/\bd["']?:|PRIVATE KEY/);
});
