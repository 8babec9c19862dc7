// Commands, as text for the user's shell.
import { existsSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export const MAIN = realpathSync(process.argv[1] as string);

export const shell = (...words: string[]): string =>
  words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');

/** This program, as the user's shell will find it. `npx` puts it on the PATH for one command only. */
export function ownCommand(): string {
  const found = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => !folder.endsWith(join('node_modules', '.bin')))
    .map((folder) => join(folder, 'warranto'))
    .find(existsSync);
  return found !== undefined && realpathSync(found) === MAIN ? 'warranto' : shell(process.execPath, MAIN);
}
