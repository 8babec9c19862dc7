import { writeFileSync } from 'node:fs';
import { onFile } from './source.js';

/** Never over another file, and by default for its owner alone. */
export function createFile(file: string, text: string, mode = 0o600): void {
  onFile(file, () => writeFileSync(file, text, { mode, flag: 'wx', flush: true }));
}
