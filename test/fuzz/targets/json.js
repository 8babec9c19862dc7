// The JSON parser and writer, against JSON.parse and a naive syntax tree.
import assert from 'node:assert/strict';
import { splitHead } from '../engine.js';
import { JSON_WORDS, jsonSource, nested, spell } from '../grammar.js';
import { flawIn, hasLoneSurrogate, isMap, survives, treeOf } from '../naive.js';

const PLANS = [true, [true], [[true]], { a: true, 0: true, b: [true] }, [{ a: true, 1: true }], { 1: { a: true } }];
const CONTAINED_COST = 64;

class Refusal {
  constructor(kind) {
    this.kind = kind;
  }
}

/** What a tree should parse to. Contained parts count towards no flag of their parent. */
function expected(tree, maxDepth, plan, budget) {
  const facts = { exact: true, depth: 0, largest: 0, floats: [] };
  const read = (node, depth, plan) => {
    const { text, children } = node;
    if ((budget.left -= plan === true ? CONTAINED_COST : 1) < 0) throw new Refusal('too_many');
    if (plan === true) {
      const inner = outcome(() => expected(node, maxDepth, undefined, budget));
      if (inner.kind === 'too_many') throw inner;
      return { contained: text, parsed: inner };
    }
    if (/^[-\d]/.test(text)) {
      facts.largest = Math.max(facts.largest, Math.abs(JSON.parse(text)));
      if (!survives(text)) facts.exact = false;
      else if (depth === 1 && 'name' in node && (/[.eE]/.test(text) || Math.abs(text) >= 2 ** 53))
        facts.floats.push(node.name);
      return survives(text) ? JSON.parse(text) : { digits: text };
    }
    if (!children && flawIn(node)) throw new Refusal('lone_surrogate');
    if (!children) return JSON.parse(text);
    if (depth === maxDepth) throw new Refusal('too_deep');
    facts.depth = Math.max(facts.depth, depth + 1);
    if (text[0] === '[') return children.map((item) => read(item, depth + 1, Array.isArray(plan) && plan[0]));
    const members = new Map();
    for (const child of children) {
      if (hasLoneSurrogate(child.name)) throw new Refusal('lone_surrogate');
      if (members.has(child.name)) throw new Refusal('duplicate_member');
      members.set(child.name, read(child, depth + 1, isMap(plan) && new Map(Object.entries(plan)).get(child.name)));
    }
    return { members: Object.entries(Object.fromEntries(members)) };
  };
  return { value: read(tree, 0, plan), ...facts, canonical: false };
}

function outcome(read) {
  try {
    return read();
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

export async function create(load) {
  const { JsonError, JsonText, parseJson, readJson } = await load('encoding/json-parser.js');
  const { canonicalJson, writeJson } = await load('encoding/json-writer.js');
  const { NumberText } = await load('encoding/json.js');

  function plain(value) {
    if (value instanceof NumberText) return { digits: value.text };
    if (value instanceof JsonText) return { contained: value.text, parsed: seen(value.parsed) };
    if (!isMap(value)) return Array.isArray(value) ? value.map(plain) : value;
    assert.equal(Object.getPrototypeOf(value), Object.prototype);
    return { members: Object.entries(value).map(([name, member]) => [name, plain(member)]) };
  }

  function seen(parsed) {
    if (parsed instanceof JsonError) return new Refusal(parsed.kind);
    const { value, exact, depth, largest, floats, canonical } = parsed;
    return { value: plain(value), exact, depth, largest, floats, canonical };
  }

  function parse(...given) {
    try {
      return parseJson(...given);
    } catch (error) {
      if (!(error instanceof JsonError)) throw error;
      assert.ok(error.offset >= 0 && error.offset <= given[0].length, 'the offset lies outside the text');
      return error;
    }
  }

  function checkWriter(text, { value, exact }) {
    const unsigned = (source) => JSON.parse(source, (_, part) => (part === 0 ? 0 : part));
    const digits = (source) => source.replace(/"(?:[^"\\]|\\[^])*"/g, '').match(/-?\d[\d.eE+-]*/g) ?? [];
    const inexact = (source) =>
      digits(source)
        .filter((number) => !survives(number))
        .sort();
    for (const written of [writeJson(value), canonicalJson(value)]) {
      assert.deepEqual(unsigned(written), unsigned(text));
      assert.deepEqual(inexact(written), inexact(text));
      assert.equal(canonicalJson(parseJson(written).value), canonicalJson(value));
    }
    if (exact) assert.equal(canonicalJson(value), spell(JSON.parse(text)));
  }

  return {
    head: true,
    words: JSON_WORDS,
    generate(random) {
      const { pick, below, oneIn } = random;
      const settings = {
        depth: oneIn(5) ? below(5) : undefined,
        values: oneIn(5) ? pick([0, 64, 128]) + below(12) : undefined,
        plan: oneIn(3) ? pick(PLANS) : undefined,
      };
      const text = jsonSource(random, 1 + below(3));
      return `${JSON.stringify(settings)}\n${oneIn(400) ? nested(508 + below(7), text) : text}`;
    },
    check(input) {
      const [head, text] = splitHead(input);
      const { depth, values, plan } = JSON.parse(head);
      const [parsed, held] = [parse(text, depth, plan, values), readJson(text, plan, values)];
      assert.equal(held.text, text);
      const tree = treeOf(text);
      if (!tree) {
        assert.ok(parsed instanceof JsonError && held.parsed instanceof JsonError, 'JSON.parse refuses this');
        return `refused: not JSON${parsed.kind === 'non_finite' ? ', non_finite' : ''}`;
      }
      const model = (most) => outcome(() => expected(tree, most, plan, { left: values ?? Infinity }));
      assert.deepEqual(seen(held.parsed), model(512));
      const wanted = model(depth ?? 512);
      if (wanted instanceof Refusal) {
        assert.deepEqual(seen(parsed), wanted);
        return `refused: ${wanted.kind}`;
      }
      const flat = JSON.stringify(wanted.value);
      const contains = flat.includes('{"contained":');
      const canonical = wanted.exact && text === (contains ? canonicalJson(parsed.value) : spell(JSON.parse(text)));
      assert.deepEqual(seen(parsed), { ...wanted, canonical });
      if (contains) return `accepted: ${flat.includes('"parsed":{"kind"') ? 'flaw' : 'part'} contained`;
      checkWriter(text, parsed);
      const form = canonical ? 'canonical' : wanted.exact ? 'exact' : 'digits kept';
      return `accepted: ${form}${wanted.floats.length > 0 ? ', floats' : ''}`;
    },
  };
}
