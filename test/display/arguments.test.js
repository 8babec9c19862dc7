import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { argumentsIn, indentJson } from '../../src/display/arguments.js';

// A tree of JSON whose leaves keep their own spelling: a text, `{ items }` or `{ members }`.
const name = fc.oneof(
  fc.string({ unit: fc.constantFrom(...'"\\{}[],: \na\u202E'), maxLength: 5 }),
  fc.string({ unit: 'binary' }),
  fc.constantFrom('__proto__', 'k'.repeat(101)),
);
const { tree, object } = fc.letrec((tie) => ({
  tree: fc.oneof(
    { maxDepth: 5 },
    fc.constantFrom('null', 'true', '-0', '1.50', '1E+400', '12345678901234567890123'),
    name.map((text) => JSON.stringify(text)),
    fc.record({ items: fc.array(tie('tree'), { maxLength: 3 }) }),
    tie('object'),
  ),
  object: fc.record({
    members: fc.uniqueArray(fc.tuple(name, tie('tree')), { maxLength: 4, selector: ([key]) => key }),
  }),
}));
const gap = fc.constantFrom('', ' ', '\r\n\t ');

function written(node, space = '') {
  if (typeof node === 'string') return space + node + space;
  const inner = node.items
    ? node.items.map((item) => written(item, space))
    : node.members.map(([key, value]) => `${space}${JSON.stringify(key)}${space}:${written(value, space)}`);
  return node.items ? `${space}[${inner}${space}]${space}` : `${space}{${inner}${space}}${space}`;
}

/** The JSON that the rows stand for, from the rows alone. */
function joined(rows, space, depth = 0) {
  if (rows[0].at.length === depth) return rows.map(({ json }) => space + json + space).join('!');
  const members = [...new Set(rows.map(({ at }) => at[depth]))].map((key) => {
    const inner = rows.filter(({ at }) => at[depth] === key);
    return `${space}${JSON.stringify(key)}${space}:${joined(inner, space, depth + 1)}`;
  });
  return `${space}{${members}${space}}${space}`;
}

test('the rows hold all of the JSON, in its order and its own digits', async () => {
  await fc.assert(
    fc.property(fc.oneof(object, tree), gap, (node, space) => {
      const json = written(node, space);
      expect(joined(argumentsIn(json), space)).toBe(json);
    }),
    { numRuns: 1000 },
  );
});

test('an object is split by name, and a list is not', () => {
  expect(argumentsIn('{"a":{"b":1.0,"c":{}},"d":[{"e":2}]}')).toEqual([
    { at: ['a', 'b'], json: '1.0' },
    { at: ['a', 'c'], json: '{}' },
    { at: ['d'], json: '[{"e":2}]' },
  ]);
});

test('however wide the JSON, its rows are few and hold all of it', async () => {
  const wide = (length, value) => ({ members: Array.from({ length }, (_, index) => [`k${index}`, value]) });
  const width = fc.integer({ min: 1, max: 110 });
  await fc.assert(
    fc.property(width, width, (outer, inner) => {
      const json = written(wide(outer, wide(inner, '1')));
      const rows = argumentsIn(json);
      expect(rows.length).toBeLessThanOrEqual(400);
      expect(joined(rows, '')).toBe(json);
    }),
    { numRuns: 30 },
  );
});

test('laying out changes nothing but the space between tokens', async () => {
  await fc.assert(
    fc.property(tree, gap, (node, space) => {
      const tight = indentJson(written(node, space), '').join('');
      expect(tight.replace(/("(?:[^"\\]|\\.)*")| /gs, '$1')).toBe(written(node));
    }),
  );
});
