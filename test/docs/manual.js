// Reads the manual, and runs what it prints against dist/.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const PAGES = [
  'README.md',
  'CHANGELOG.md',
  'SECURITY.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
export const FENCE = /^```(\w*)\n([^]*?)^```$/gm;

export const read = (file) => readFileSync(join(ROOT, file), 'utf8');

/** A page's blocks in one language, each with the `text` block that comes next, which is its output. */
export function blocks(page, language) {
  const all = [...read(page).matchAll(FENCE)];
  return all.flatMap(([, kind, code], index) => {
    const [, nextKind, next] = all[index + 1] ?? [];
    return kind === language ? { code, output: nextKind === 'text' ? next : undefined } : [];
  });
}

/** In printed output, `…` stands for anything. */
export function printed(output) {
  const parts = output.split('…').map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return new RegExp(`^${parts.join('[^]*?')}$`);
}

export function node(args, input) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: ROOT, input, encoding: 'utf8' });
  return { status, stdout, stderr };
}

export const warranto = (args, input) => node(['dist/cli/main.js', ...args], input);

/** Runs blocks in one shell, from the root, and gives each one's output and the status of its last failed command. */
export function shell(codes, variables) {
  const script = [
    'exec 2>&1',
    'warranto() { node dist/cli/main.js "$@"; }',
    "trap 'failed=$?' ERR",
    // A service that a page started must not outlive a failure.
    "trap 'kill $(jobs -p) 2>/dev/null' EXIT",
    ...codes.map((code) => `failed=0\n${code}echo "@@ $failed"`),
  ].join('\n');
  const folder = mkdtempSync(join(tmpdir(), 'warranto-manual-'));
  try {
    const env = { ...process.env, ...variables, TMPDIR: folder, no_proxy: '127.0.0.1' };
    const { stdout, error } = spawnSync('bash', ['-c', script], { cwd: ROOT, env, encoding: 'utf8', timeout: 170_000 });
    if (error) throw error;
    return [...stdout.matchAll(/([^]*?)^@@ (\d+)\n/gm)].map(([, output, status]) => ({ output, status: +status }));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
