import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';

const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
const INSTALL_TIMEOUT = 600_000;
const top = mkdtempSync(join(tmpdir(), 'warranto-package-'));
const [tools, source] = [join(top, 'tools'), join(top, 'source')];
// A git hook's variables would point our git commands at the project's own repository.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_'))),
  PATH: tools,
};
const { devDependencies, exports } = JSON.parse(readFileSync(join(PROJECT, 'package.json'), 'utf8'));

const run = (cwd, command, ...args) =>
  new Promise((resolve) => {
    execFile(command, args, { cwd, env }, (error, stdout, stderr) =>
      resolve({ exit: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });

async function ok(...args) {
  const { exit, stdout, stderr } = await run(...args);
  expect(exit, stdout + stderr).toBe(0);
  return stdout;
}

const install = (cwd, ...specs) => ok(cwd, 'npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', ...specs);

async function installed(name, ...specs) {
  const cwd = join(top, name);
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'package.json'), '{"private": true, "type": "module"}');
  await install(cwd, ...specs);
  return cwd;
}

let tarball, packed;

beforeAll(async () => {
  // These are all the programs that an install can find. The last three are for git's own scripts.
  mkdirSync(tools);
  for (const name of ['node', 'npm', 'git', 'sh', 'basename', 'sed', 'uname']) {
    const found = process.env.PATH.split(delimiter)
      .map((folder) => join(folder, name))
      .find(existsSync);
    symlinkSync(found, join(tools, name));
  }

  // Packing builds, and building empties dist/, so both happen in a copy.
  for (const file of (await ok(PROJECT, 'git', 'ls-files', '-z')).split('\0')) {
    if (file && existsSync(join(PROJECT, file))) cpSync(join(PROJECT, file), join(source, file));
  }
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  await ok(source, 'git', 'init', '--quiet');
  await ok(source, 'git', 'add', '.');
  await ok(source, 'git', ...author, 'commit', '--quiet', '--message', 'Copy the working tree');
  symlinkSync(join(PROJECT, 'node_modules'), join(source, 'node_modules'));
  const [{ filename, files }] = JSON.parse(await ok(source, 'npm', 'pack', '--json', '--foreground-scripts=false'));
  tarball = join(source, filename);
  packed = files.map(({ path }) => path);
});

afterAll(() => rmSync(top, { recursive: true }));

test('no compiler can be found', async () => {
  const found = await run(top, 'sh', '-c', 'for name in cc gcc g++ clang make python3 node; do command -v $name; done');
  expect(found.stdout).toBe(`${join(tools, 'node')}\n`);
});

test('the package holds the build, the console, the corpus, the manual and its licence, and no source or test', () => {
  expect(packed).toEqual(
    expect.arrayContaining([
      'LICENSE',
      'SECURITY.md',
      'dist/index.js',
      'dist/index.d.ts',
      'dist/web/app.js',
      'dist/web/app.css',
    ]),
  );
  const wanted =
    /^(?:dist\/.*\.(?:js|d\.ts)|dist\/web\/.*|dist\/licences\.txt|conformance\/.*\.json|docs\/.*\.(?:md|png|svg)|examples\/.*\.(?:js|json|yaml)|LICENSE|README\.md|CHANGELOG\.md|SECURITY\.md|package\.json|warranto\.schema\.json)$/;
  expect(packed.filter((file) => !wanted.test(file))).toEqual([]);
});

const PROGRAM = `
import { readFileSync } from 'node:fs';
import { createEvaluator } from 'warranto';
import { generateKey } from 'warranto/issue';
import schema from 'warranto/warranto.schema.json' with { type: 'json' };

const { config, ledger, ...input } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const { decision } = createEvaluator({ config, ledger }).evaluate(input);
console.log(JSON.stringify({ decision, curve: generateKey().publicKey.crv, required: schema.required }));
`;

describe.each([
  ['tarball', () => tarball],
  ['git-url', () => `git+${pathToFileURL(source)}`],
])('installed from a %s', (name, spec) => {
  const caseFile = (id) => join(PROJECT, 'conformance/fail-closed-per-path/aat', `${id}.json`);
  let cwd;
  beforeAll(async () => {
    cwd = await installed(name, spec());
  }, INSTALL_TIMEOUT);

  test.each([
    ['base', 0, 'allow'],
    ['middle-forged', 1, 'refuse'],
  ])('the bin judges %s', async (id, expected, decision) => {
    const { exit, stdout } = await run(
      cwd,
      join(cwd, 'node_modules/.bin/warranto'),
      'evaluate',
      '--json',
      caseFile(id),
    );
    expect([exit, JSON.parse(stdout).decision]).toEqual([expected, decision]);
  });

  test('the bin runs its own corpus, whose index a program can find', async () => {
    const command = 'node_modules/.bin/warranto evaluate --json {}';
    const args = ['conformance', '--command', command, '--case', 'explicit-inputs/aat'];
    expect(await ok(cwd, join(cwd, 'node_modules/.bin/warranto'), ...args)).toContain('4 passed, none diverged');
    expect(await ok(cwd, 'node', '-p', "require('warranto/conformance/index.json').version")).toBe('1\n');
  });

  // It has the newest dependencies that the ranges allow, and not the locked ones.
  test('the demo runs a gate and its store', async () => {
    expect(await ok(cwd, join(cwd, 'node_modules/.bin/warranto'), 'demo')).toContain('proof_spent');
  });

  test('a program judges a case, makes a key and reads the schema', async () => {
    writeFileSync(join(cwd, 'program.js'), PROGRAM);
    expect(JSON.parse(await ok(cwd, 'node', 'program.js', caseFile('base')))).toEqual({
      decision: 'allow',
      curve: 'Ed25519',
      required: expect.arrayContaining(['recipients', 'clock', 'domains']),
    });
  });
});

const CONSUMER = `
import { type Config, createEvaluator, type Level, type OAuthEntryType } from 'warranto';
import { generateKey, mint } from 'warranto/issue';

const { privateKey: key, publicKey: jwk } = generateKey({ role: 'issuer' });
const config: Config = {
  recipients: ['tools'],
  clock: { source: 'ntp', skewSeconds: 5 },
  domains: [{ issuer: 'auth', formats: ['oauth'], keys: [{ role: 'issuer', identity: 'platform', jwk }] }],
  actions: { pay: {} },
};
const payee: OAuthEntryType<string> = {
  type: 'payee',
  members: ['to'],
  parse: ({ to }) => String(to),
  judge: (to, call) => (call.arguments.to === to ? 'permits' : 'denies'),
};
const evaluator = createEvaluator({ config, entryTypes: [payee] });
const principal = { agentId: 'planner', user: 'alice' };
const paths = [mint({ format: 'oauth', key, issuer: 'auth', audience: 'tools', principal, scopes: ['pay'] })];
const call = { capability: 'pay', arguments: {}, recipient: 'tools' };
const result = evaluator.evaluate({ instant: new Date(), call, paths });
export const level: Level | undefined = result.decision === 'allow' ? result.level : undefined;

// @ts-expect-error the instant has no default
evaluator.evaluate({ call, paths });
// @ts-expect-error a refusal has no level
export const unchecked: Level = result.level;
// @ts-expect-error a clock needs its skew
export const clock: Config['clock'] = { source: 'ntp' };
`;

test(
  "a strict TypeScript program checks against every entry point's packed types, with no types but Node's beside them",
  { timeout: INSTALL_TIMEOUT },
  async () => {
    const cwd = await installed('typescript', tarball, `@types/node@${devDependencies['@types/node']}`);
    const compilerOptions = {
      module: 'NodeNext',
      target: 'ES2022',
      types: ['node'],
      strict: true,
      exactOptionalPropertyTypes: true,
      skipLibCheck: false,
      noEmit: true,
    };
    writeFileSync(join(cwd, 'tsconfig.json'), JSON.stringify({ compilerOptions, files: ['consumer.ts', 'all.ts'] }));
    const typed = Object.keys(exports).filter((entry) => exports[entry].types);
    writeFileSync(
      join(cwd, 'all.ts'),
      typed.map((entry, index) => `export * as entry${index} from 'warranto${entry.slice(1)}';\n`).join(''),
    );
    writeFileSync(join(cwd, 'consumer.ts'), CONSUMER);
    const { exit, stdout } = await run(cwd, 'node', join(PROJECT, 'node_modules/@typescript/native/bin/tsc'));
    expect({ exit, stdout }).toEqual({ exit: 0, stdout: '' });
  },
);
