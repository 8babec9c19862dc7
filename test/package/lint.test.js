// The packed tarball, as publint and are-the-types-wrong see it.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { publint } from 'publint';
import { formatMessage } from 'publint/utils';
import { afterAll, beforeAll, expect, test } from 'vitest';

const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
const copy = mkdtempSync(join(tmpdir(), 'warranto-lint-'));
const output = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: 'utf8' });
let tarball;

beforeAll(() => {
  // Packing builds, so it happens in a copy.
  for (const file of output(PROJECT, 'git', 'ls-files', '-z').split('\0')) {
    if (file && existsSync(join(PROJECT, file))) cpSync(join(PROJECT, file), join(copy, file));
  }
  symlinkSync(join(PROJECT, 'node_modules'), join(copy, 'node_modules'));
  const [{ filename }] = JSON.parse(output(copy, 'npm', 'pack', '--json', '--foreground-scripts=false'));
  tarball = join(copy, filename);
}, 600_000);

afterAll(() => rmSync(copy, { recursive: true }));

test('publint has nothing to say, not even a suggestion', async () => {
  const { messages, pkg } = await publint({ pack: { tarball: new Uint8Array(readFileSync(tarball)).buffer } });
  expect(messages.map((message) => formatMessage(message, pkg))).toEqual([]);
});

test('every entry point has the right types, for Node and for bundlers', { timeout: 300_000 }, () => {
  const options = ['--profile', 'esm-only', '--no-definitely-typed', '--format', 'ascii'];
  const { status, stdout, stderr } = spawnSync(join(PROJECT, 'node_modules/.bin/attw'), [tarball, ...options], {
    encoding: 'utf8',
  });
  expect(status, stdout + stderr).toBe(0);
  // It also exits 0 for a package that has no types at all.
  expect(stdout).toContain('"warranto/verifier"');
});
