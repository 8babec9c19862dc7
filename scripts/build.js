// tsc writes a module for each source to build/, and the types to dist/. Those modules are then bundled into dist/.
// Only what has changed is written, and dist/ is never emptied: `npx warranto` builds each time, perhaps beside a server.
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { buildSync } from 'esbuild';

const { bin, exports, dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

// TypeScript 7. The package named `typescript` is version 6, whose API the linters need.
const tsc = 'node_modules/@typescript/native/bin/tsc';
const force = existsSync('build') && existsSync('dist') ? [] : ['--force'];
if (spawnSync(process.execPath, [tsc, '--build', ...force], { stdio: 'inherit' }).status !== 0) process.exit(1);

// Loading files one by one was half of a command's time, and most of those belong to these two.
const BUNDLED = ['zod', 'kysely'];
const entries = [bin.warranto, ...Object.values(exports).flatMap((entry) => entry.default ?? [])];
const program = buildSync({
  entryPoints: entries.map((file) => file.replace('dist/', 'build/')),
  outbase: 'build',
  outdir: 'dist',
  // As deep as the sources that look for the package's own files.
  chunkNames: 'chunks/[name]-[hash]',
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node26',
  write: false,
});

// The page shares the code that puts a call into words, so it is bundled, with its two libraries.
const page = buildSync({
  entryPoints: ['src/web/app.tsx', 'src/web/app.css', 'src/web/icon.svg'],
  loader: { '.svg': 'copy' },
  outdir: 'dist/web',
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2022',
  banner: {
    js: '/*! Includes Preact, @simplewebauthn/browser and big.js, each under the MIT licence: see licences.txt. */',
  },
  write: false,
});

const licences = (path, files) => ({
  path: resolve(path),
  text: files.map((file) => `${file}\n\n${readFileSync(join('node_modules', file), 'utf8')}`).join('\n\n'),
});
const outputs = [
  ...program.outputFiles,
  ...page.outputFiles,
  licences(
    'dist/licences.txt',
    BUNDLED.map((name) => `${name}/LICENSE`),
  ),
  licences('dist/web/licences.txt', ['preact/LICENSE', '@simplewebauthn/browser/LICENSE.md', 'big.js/LICENCE.md']),
];
for (const { path, text } of outputs) {
  mkdirSync(dirname(path), { recursive: true });
  if (!existsSync(path) || readFileSync(path, 'utf8') !== text) writeFileSync(path, text);
}
chmodSync(bin.warranto, 0o755);

// What an earlier build left behind must not reach the package.
for (const file of readdirSync('dist', { recursive: true })) {
  const isStale = file.endsWith('.d.ts')
    ? !existsSync(join('src', file.replace(/\.d\.ts$/, '.ts')))
    : file.endsWith('.js') && !outputs.some(({ path }) => path === resolve('dist', file));
  if (isStale) rmSync(join('dist', file));
}
