const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;

/**
 * Lays valid JSON out on lines, with every member in its place and every number in its own digits. Only a string's
 * needless escapes are undone, so that `\u0072m` cannot pass for something other than `rm`.
 */
export function indentJson(text: string, step = '  '): string[] {
  const lines: string[] = [];
  let line = '';
  let depth = 0;
  const next = (change: number): void => {
    lines.push(line);
    depth += change;
    line = step.repeat(depth);
  };
  for (const [token] of text.matchAll(TOKEN)) {
    if (token === '}' || token === ']') next(-1);
    if (token.startsWith('"')) line += JSON.stringify(JSON.parse(token));
    else line += token === ':' ? ': ' : token.replace(/\s+/, '');
    if (token === '{' || token === '[') next(1);
    if (token === ',') next(0);
  }
  return [...lines, line];
}

export interface Argument {
  /** The names that lead to it. */
  readonly at: readonly string[];
  /** Its JSON, as it was sent. */
  readonly json: string;
}

/** Past these, an object is shown whole: its rows would repeat its name too often. */
const DEEPEST = 3;
const MOST_MEMBERS = 100;
const LONGEST_NAME = 100;

function membersOf(text: string): [name: string, json: string][] | undefined {
  const members: [string, string][] = [];
  let depth = 0;
  let start = 0;
  let name: string | undefined;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (depth === 0 && token !== '{') return undefined;
    if (depth === 1 && name === undefined) name = JSON.parse(token) as string;
    else if (depth === 1 && token === ':') start = index + 1;
    else if (depth === 1 && (token === ',' || token === '}')) {
      if (members.push([name as string, text.slice(start, index).trim()]) > MOST_MEMBERS) return undefined;
      name = undefined;
    }
    if (token === '{' || token === '[') depth++;
    if (token === '}' || token === ']') depth--;
  }
  return members;
}

/** Splits valid JSON into rows that together hold all of it. */
export function argumentsIn(json: string, at: readonly string[] = [], room = { rows: 4 * MOST_MEMBERS }): Argument[] {
  const members = at.length < DEEPEST && (at.at(-1)?.length ?? 0) <= LONGEST_NAME ? membersOf(json) : undefined;
  if (!members || members.length > room.rows) return [{ at, json: json.trim() }];
  room.rows -= members.length;
  return members.flatMap(([name, inner]) => argumentsIn(inner, [...at, name], room));
}
