// Rewrites conformance/ from the seed.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { files } from './corpus.js';

const FOLDER = new URL('../../conformance/', import.meta.url);

rmSync(FOLDER, { recursive: true, force: true });
for (const [name, text] of files) {
  const target = new URL(name, FOLDER);
  mkdirSync(new URL('.', target), { recursive: true });
  writeFileSync(target, text);
}
console.log(`wrote ${files.size} files`);
