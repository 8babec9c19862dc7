// JSON that is nearly always well formed, and seldom ordinary.
import { mutate } from './engine.js';

const list = (text) => text.split(' ');
export const NAMES = list(
  'a b A 0 1 9 10 01 -1 1023 4294967294 4294967295 __proto__ constructor toString length toJSON ',
);
const PIECES = list(
  'a z é 😀 \uffff \u2028 \x7f / [ } \\" \\\\ \\/ \\n \\b \\u000a \\u0000 \\u001f \\u001F \\u0061 \\ud83d\\ude00 \\ufffd',
);
const HALVES = ['\\ud83d', '\\ude00', '\ud83d', '\ude00'];
const EDGES = list(
  '0 -0 0.0 -0.0 0e0 1.0 1e2 1E+2 0.1 0.000001 0.0000001 1e-7 1e21 1e+21 100000000000000000000 1000000000000000000000 ' +
    '999999999999999 9007199254740991 9007199254740992 9007199254740993 0.30000000000000004 5e-324 4e-324 1e-400 ' +
    '1.23456789e-320 1.7976931348623157e308 1.7976931348623159e308 1e400 0e99999999999999999999 1e-99999999999999999999',
);
export const JSON_WORDS = [
  ...'{}[]:,"\\-+.eE01 \t\n\r\f\v\0\x1f\xa0\ufeff',
  ...list('true false null NaN Infinity -Infinity [] {} "" "a":1, "__proto__":{}, \\u \\x41 /**/'),
  ...HALVES,
  ...EDGES,
];

export function numberText({ pick, below, digits, oneIn }) {
  if (oneIn(5)) return pick(EDGES);
  const length = () => 1 + below(pick([3, 9, 18, 24]));
  const whole = oneIn(3) ? '0' : `${1 + below(9)}${digits(length() - 1)}`;
  const fraction = oneIn(2) ? `.${'0'.repeat(oneIn(4) ? below(8) : 0)}${digits(length())}` : '';
  const exponent = oneIn(4) ? `${pick('eE')}${pick(['', '+', '-'])}${pick([below(25), 290 + below(40)])}` : '';
  const text = `${oneIn(4) ? '-' : ''}${whole}${fraction}${exponent}`;
  return oneIn(5) && Number.isFinite(Number(text)) ? String(Number(text)) : text;
}

export function jsonSource(random, depth = 3) {
  const { pick, below, times, oneIn } = random;
  const gap = () => (oneIn(25) ? pick(' \t\r\n') : '');
  const string = () => `"${times(below(4), () => pick(oneIn(25) ? HALVES : PIECES)).join('')}"`;
  const name = () => (oneIn(6) ? string() : oneIn(12) ? '"\\u0061"' : `"${pick(NAMES)}"`);
  const inner = () => jsonSource(random, depth - 1);
  const object = () => {
    const members = times(below(5), () => `${gap()}${name()}${gap()}:${inner()}`);
    return `{${oneIn(2) ? members.sort() : members}${gap()}}`;
  };
  const leaves = [string, () => numberText(random), () => numberText(random), () => pick(['true', 'false', 'null'])];
  const array = () => `[${times(below(4), inner)}${gap()}]`;
  return `${gap()}${pick(depth > 0 && !oneIn(4) ? [object, object, array] : leaves)()}${gap()}`;
}

export const nested = (depth, core = '0') => `${'['.repeat(depth)}${core}${']'.repeat(depth)}`;

/** Sorted and compact. A function stands for the text that it returns. */
export function spell(value) {
  if (typeof value === 'function') return value();
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(spell)}]`;
  const names = Object.keys(value).filter((name) => value[name] !== undefined);
  return `{${names.sort().map((name) => `${JSON.stringify(name)}:${spell(value[name])}`)}}`;
}

const ODD = [null, true, false, 0, -1, 1, 1.5, 1e15, -1e300, '', 'x', '*', [], {}, [null], [[]], [{}], { toString: 0 }];

/** The text of `value`, with a member or two removed, added or replaced. `extras` are members worth adding. */
export function twist(random, value, extras = {}) {
  const { pick, oneIn } = random;
  const copy = JSON.parse(spell(value), (_, part) =>
    part?.constructor === Object ? Object.setPrototypeOf(part, null) : part,
  );
  const places = [];
  const walk = (node) => {
    if (typeof node !== 'object' || node === null) return;
    for (const name of Object.keys(node)) places.push([node, name]);
    Object.values(node).forEach(walk);
  };
  walk(copy);
  const raw = (text) => () => text;
  const added = Object.entries(extras);
  do {
    const [node, name] = pick(places);
    const [donor, donated] = pick(places);
    const old = node[name] ?? null;
    const odd = () =>
      pick([
        () => pick(ODD),
        () => pick(ODD),
        () => [old],
        () => raw(jsonSource(random, 1)),
        () => raw(spell(donor[donated] ?? null)),
        () => (typeof old === 'string' ? mutate(random, old, JSON_WORDS) : raw(numberText(random))),
      ])();
    if (added.length > 0 && oneIn(4)) {
      const [extra, usual] = pick(added);
      copy[extra] = oneIn(3) ? odd() : oneIn(2) ? usual : raw(twist(random, { v: usual }).slice(5, -1));
    } else if (oneIn(5)) node[name] = undefined;
    else if (random.below(5) === 0) node[Array.isArray(node) ? node.length : pick(NAMES)] = odd();
    else node[name] = odd();
  } while (oneIn(4));
  return spell(copy);
}
