// A server that is given a folder gives it to the agent. Nothing that decides for the agent may lie there.
import { readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, parse, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const MOST_LINKS = 40;
/** How far the search for keys goes under each folder that is named. */
const SEARCH = { depth: 8, folders: 5000 };
const NOT_SEARCHED = ['node_modules', '.git'];
const SEPARATORS = new RegExp(`[=,;&|()<>'"${delimiter}]+`);
/** One word of a shell's line, with its quotes and escapes. */
const SHELL_WORD = /(?:"[^"]*"|'[^']*'|\\.|[^\s"';&|()<>])+/g;

/** What we may not read, a server under the same account may not either. */
function ifPossible<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Each link on the way to a file, since whoever can change one chooses the file, and then the file, existing or not. */
function placesOf(file: string): string[] {
  const links: string[] = [];
  const walk = (from: string, path: string): string => {
    const { root } = parse(path);
    let at = root || from;
    for (const name of path.slice(root.length).split(sep)) {
      const next = join(at, name);
      const target = links.length < MOST_LINKS ? ifPossible(() => readlinkSync(next)) : undefined;
      if (target === undefined) at = ifPossible(() => realpathSync.native(next)) ?? next;
      else {
        links.push(next);
        at = walk(at, target);
      }
    }
    return at;
  };
  const end = walk(process.cwd(), file);
  return [...links, end];
}

/** `cd "my notes"` gives `cd` and `my notes`. */
function shellWords(line: string): string[] {
  return (line.match(SHELL_WORD) ?? []).map((word) => word.replace(/\\(.)|["']/g, '$1'));
}

/** `--root=/srv` and `-r/srv` both give `/srv`. */
function optionValues(word: string): string[] {
  return [word.replace(/^[^=]*=/, ''), word.replace(/^-\w/, '')];
}

/** `/srv,/home` gives both. `https://host/srv` gives none, since the pieces of a URL with a host are no paths. */
function listItems(word: string): string[] {
  const items = word.replace(/[a-z][a-z0-9+]{0,31}:\/\/[^/\s][^\s,;"']*/gi, '').split(SEPARATORS);
  return [...items, ...items.flatMap((item) => item.split(/\s+/))];
}

/** `file:///srv` gives `/srv`, and `~/notes` and `$PWD/notes` give what a shell would. */
function expanded(word: string): string {
  const fromUrl = /^file:/i.test(word) ? ifPossible(() => fileURLToPath(word)) : undefined;
  return (
    fromUrl ?? word.replace(/^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/, homedir).replace(/^(?:\$PWD|\$\{PWD\})(?=\/|$)/, '.')
  );
}

/** The folders and files in a word. We cannot know how the server reads it, so every reading counts. */
function namedIn(word: string): string[] {
  const paths = [word, ...shellWords(word)]
    .flatMap((part) => [part, ...optionValues(part)])
    .flatMap((part) => [part, ...listItems(part)])
    .map(expanded);
  // After a link, `..` means one thing to the system, and another to a server that tidies its paths first.
  return [...new Set(paths)]
    .flatMap((path) => (path === '' ? [] : [path, resolve(path)]))
    .flatMap((path) => ifPossible(() => realpathSync.native(path)) ?? []);
}

function isUnder(file: string, folder: string): boolean {
  const way = relative(folder, file);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** The private keys of other roles are named nowhere, so they are searched for, nearest first. */
function keyUnder(folder: string): string | undefined {
  const isKey = (file: string): boolean => {
    const stats = statSync(file);
    return stats.isFile() && stats.size < 16_384 && readFileSync(file, 'utf8').includes('"warranto_role"');
  };
  const queue = [{ at: folder, depth: 0 }];
  for (const { at, depth } of queue) {
    for (const entry of ifPossible(() => readdirSync(at, { withFileTypes: true })) ?? []) {
      const { name } = entry;
      if (name.endsWith('.jwk') && ifPossible(() => isKey(join(at, name)))) return join(at, name);
      // A link could lead anywhere, so only the likeliest is followed.
      const isFolder = name === 'keys' || (entry.isDirectory() && !NOT_SEARCHED.includes(name));
      if (isFolder && depth < SEARCH.depth && queue.length < SEARCH.folders)
        queue.push({ at: join(at, name), depth: depth + 1 });
    }
  }
  return undefined;
}

/** Says which of `files` the command names, or lies under a folder that it names. */
export function exposure([, ...words]: readonly string[], files: readonly string[]): string | undefined {
  const places = files.map((file) => ({ file, all: [...placesOf(file), ...placesOf(resolve(file))] }));
  for (const folder of new Set(words.flatMap(namedIn))) {
    const exposed = places.find(({ all }) => all.some((place) => isUnder(place, folder)))?.file ?? keyUnder(folder);
    if (exposed !== undefined)
      return `${exposed} lies under ${folder}, which the server's command names, so the agent could read or change it`;
  }
  return undefined;
}
