// Builds Warranto with a fault in its source.
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { tempFolder } from './stores.js';

const SOURCE = fileURLToPath(new URL('../../src', import.meta.url));
const ENTRY = `
  export { createEvaluator, InputError } from './index.js';
  export { openVerifier } from './verifier/index.js';
  export { createService } from './service/server.js';
  export { createLog } from './service/lifecycle.js';
  export { Metrics } from './service/metrics.js';`;

/** Each patch is [a file under src/, text that occurs in it exactly once, what replaces that text]. */
export async function faulty(patches) {
  const unused = new Set(patches);
  const load = ({ path }) => {
    let contents = readFileSync(path, 'utf8').replaceAll('import.meta.url', JSON.stringify(pathToFileURL(path).href));
    for (const patch of patches.filter(([file]) => file === relative(SOURCE, path))) {
      const [file, anchor, replacement] = patch;
      const parts = contents.split(anchor);
      if (parts.length !== 2) throw new Error(`${file} has "${anchor}" ${parts.length - 1} times, and not once`);
      contents = parts.join(replacement);
      unused.delete(patch);
    }
    return { contents, loader: 'ts' };
  };

  // Vitest leaves what lies in a node_modules to Node, which finds the dependencies one folder up.
  const folder = tempFolder();
  symlinkSync(join(SOURCE, '../node_modules'), join(folder, 'node_modules'));
  mkdirSync(join(folder, 'built/node_modules'), { recursive: true });
  const outfile = join(folder, 'built/node_modules/faulty.mjs');
  await build({
    stdin: { contents: ENTRY, resolveDir: SOURCE },
    outfile,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    logLevel: 'silent',
    plugins: [{ name: 'fault', setup: (bundler) => bundler.onLoad({ filter: /\.ts$/ }, load) }],
  });
  if (unused.size > 0) throw new Error(`the bundle has no ${[...unused].map(([file]) => file).join(', ')}`);
  return import(pathToFileURL(outfile).href);
}
