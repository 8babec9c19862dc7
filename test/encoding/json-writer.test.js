import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson } from '../../src/encoding/json-parser.js';
import { canonicalJson, writeJson } from '../../src/encoding/json-writer.js';

const values = fc.jsonValue({ stringUnit: 'binary', maxDepth: 4 });

test('writeJson agrees with JSON.stringify on ordinary values', async () => {
  await fc.assert(fc.property(values, (value) => writeJson(value) === JSON.stringify(value)));
});

test('canonical text reads as canonical, and is its own canonical form', async () => {
  await fc.assert(
    fc.property(values, (value) => {
      const text = canonicalJson(value);
      expect(parseJson(text).canonical).toBe(true);
      expect(canonicalJson(JSON.parse(text))).toBe(text);
    }),
  );
});

test.each([
  ['members at every level, but not arrays', { b: [2, 1, { d: 0, c: 0 }], a: 0 }, '{"a":0,"b":[2,1,{"c":0,"d":0}]}'],
  ['names that look like integers as text', { 2: 0, 10: 0 }, '{"10":0,"2":0}'],
  ['by UTF-16 unit', { '\uffff': 0, '😀': 0 }, '{"😀":0,"\uffff":0}'],
])('canonicalJson sorts %s', (_, value, text) => expect(canonicalJson(value)).toBe(text));

test('numbers and strings take their one spelling', () => {
  expect(canonicalJson([-0, 1e21, 1e-6, 1e-7, 'é/\n\u0001'])).toBe('[0,1e+21,0.000001,1e-7,"é/\\n\\u0001"]');
});

test.each([writeJson, canonicalJson])('%o keeps long numbers and "__proto__", and omits undefined', (write) => {
  const text = '{"__proto__":1,"id":12345678901234567891,"x":[0.10000000000000000001]}';
  expect(write(parseJson(text).value)).toBe(text);
  expect(write({ a: undefined, b: 1, c: undefined })).toBe('{"b":1}');
});
