// A seeded fuzzer. An input is a string, and a target's `check` depends on nothing else, so any finding can be replayed.
// A target has `generate(random)`, `check(input)`, which names the outcome's class or throws, and `words` to insert.
// With `head`, an input's first line is settings, which mutation leaves alone.

export const TARGETS = ['json', 'jws', 'claims', 'dsse', 'instant', 'decimal'];
const LONGEST = 100_000;
const SEEDS_PER_CLASS = 16;
const TOKEN = /"(?:[^"\\]|\\.)*"|[\w-]+|[^]/g;

/** `root` is the URL of src/ or build/. */
export async function loadTarget(name, root, importer = (url) => import(url)) {
  const { create } = await importer(new URL(`targets/${name}.js`, import.meta.url).href);
  return create((file) => importer(new URL(file, root).href));
}

export function seeded(seed) {
  let state = seed >>> 0;
  const below = (bound) => {
    let mixed = (state = (state + 0x9e3779b9) >>> 0);
    mixed = Math.imul(mixed ^ (mixed >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) % bound;
  };
  const pick = (items) => items[below(items.length)];
  const times = (count, make) => Array.from({ length: count }, make);
  const digits = (count) => times(count, () => pick('00123456789999')).join('');
  return { below, pick, times, digits, oneIn: (odds) => below(odds) === 0 };
}

export function splitHead(input) {
  const end = input.indexOf('\n');
  return [input.slice(0, end), input.slice(end + 1)];
}

/** One edit, to code units or to whole tokens. `other` is a text to splice from. */
export function mutate(random, text, words, other = text) {
  const { below, pick, oneIn } = random;
  const split = oneIn(2) ? (whole) => whole.split('') : (whole) => whole.match(TOKEN) ?? [];
  const parts = split(text);
  const at = below(parts.length + 1);
  const span = oneIn(4) ? 1 + below(8) : 1;
  const splice = (keepsTail) => {
    const donor = split(other);
    const from = oneIn(2) ? at : below(donor.length + 1);
    parts.splice(at, keepsTail ? span : Infinity, donor.slice(from, keepsTail ? from + span : undefined).join(''));
  };
  pick([
    () => parts.splice(at, span),
    () => parts.splice(at, 0, pick(words)),
    () => parts.splice(at, 1, pick(words)),
    () => parts.splice(at, 0, ...parts.slice(at, at + span)),
    () => parts.splice(at, 0, ...parts.splice(below(parts.length + 1), span)),
    () => parts.splice(at, 1, String.fromCharCode(below(oneIn(4) ? 0x10000 : 0x80))),
    () =>
      parts.splice(
        at,
        1,
        parts[at]?.replace(/[^]$/, (unit) => flip(unit, below(9))),
      ),
    () => splice(true),
    () => splice(false),
  ])();
  return parts.join('').slice(0, LONGEST);
}

const flip = (unit, bit) => String.fromCharCode(unit.charCodeAt(0) ^ (1 << bit));

export class Fuzzer {
  tried = 0;
  /** How often each class of outcome came. Those of acceptance start with "accepted". */
  outcomes = {};
  #seeds = new Map();

  constructor(target, seed) {
    this.target = target;
    this.random = seeded(seed);
  }

  next() {
    const { target, random } = this;
    if (this.tried < 50 || random.oneIn(2)) return target.generate(random);
    // A rare class is drawn as often as a common one.
    const draw = () =>
      random.oneIn(3) ? target.generate(random) : random.pick(random.pick([...this.#seeds.values()]));
    const [first, other] = [draw(), draw()];
    const head = target.head ? `${splitHead(first)[0]}\n` : '';
    let text = first.slice(head.length);
    do text = mutate(random, text, target.words, target.head ? splitHead(other)[1] : other);
    while (random.oneIn(3));
    return head + text;
  }

  /** Throws on a finding. */
  run(input) {
    const outcome = this.target.check(input);
    this.tried++;
    this.outcomes[outcome] = (this.outcomes[outcome] ?? 0) + 1;
    const seeds = this.#seeds.get(outcome) ?? [];
    this.#seeds.set(outcome, seeds);
    if (seeds.length < SEEDS_PER_CLASS) seeds.push(input);
    else if (this.random.oneIn(32)) seeds[this.random.below(SEEDS_PER_CLASS)] = input;
  }
}
