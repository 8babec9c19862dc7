// The tests and the instrumented sources as one function, each call of which gives a fresh copy of every module.
import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const STAND_INS = new URL('stand-ins.js', import.meta.url).href;
const IMPORT = /^import (?:[^;]*? from )?"[^"]+";$/gm;

const plugin = {
  name: 'mutation',
  setup(bundler) {
    bundler.onResolve({ filter: /^(vitest|node:child_process|node:worker_threads)$/ }, () => ({
      path: STAND_INS,
      external: true,
    }));
    // Only the sources hold mutants, so they stand in for the build.
    bundler.onResolve({ filter: /^(\.\.\/)+dist\// }, ({ path, kind, resolveDir }) =>
      bundler.resolve(path.replace('dist/', 'src/'), { kind, resolveDir }),
    );
    bundler.onLoad({ filter: /\.[jt]s$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8')
        .replaceAll('import.meta.url', JSON.stringify(pathToFileURL(path)))
        // Stryker's switches and counters are calls. A comparison in front of each spares nearly all of them.
        .replace(/stryMutAct_\w+\("(\d+)"\)/g, '(__gate.mutant === $1 && $&)')
        .replace(/stryCov_\w+\("[^)]*\)/g, '__gate.counting && $&'),
      loader: 'default',
    }));
  },
};

/** Returns a function that makes a copy: an object with, for each test file, a function that imports it. */
export async function bundle(files, gate) {
  const imports = files.map((file) => `${JSON.stringify(file)}: () => import(${JSON.stringify(`./${file}`)})`);
  const { outputFiles } = await build({
    stdin: { contents: `import './test/support/setup.js'; deliver({ ${imports.join()} });`, resolveDir: resolve() },
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    write: false,
    logLevel: 'silent',
    plugins: [plugin],
  });
  const { text } = outputFiles[0];
  const path = resolve(`bundle-${process.pid}.js`);
  writeFileSync(
    path,
    `${text.match(IMPORT).join('\n')}\nexport default (__gate, deliver) => {${text.replace(IMPORT, '')}}`,
  );
  const { default: instantiate } = await import(pathToFileURL(path));
  return () => new Promise((deliver) => instantiate(gate, deliver));
}
