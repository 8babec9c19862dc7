import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { NumberText } from '../../src/encoding/json.js';
import { jsonText } from '../../src/encoding/json-parser.js';
import { copyArguments } from '../../src/gate/copy-arguments.js';

const reading = ({ parsed: { value, exact, depth, kind } }) => ({ value, exact, depth, kind });
function expectAsParsed(given) {
  const copy = copyArguments(given);
  expect(reading(copy)).toEqual(reading(jsonText(copy.text)));
  return reading(copy);
}

test('the copy is what the parser reads in its text', async () => {
  await fc.assert(
    fc.property(fc.jsonValue(), (value) => void expectAsParsed({ value })),
    { seed: Number(process.env.SEED ?? 1), numRuns: 300 },
  );
});

test('so it is where a plain copy would differ', () => {
  expect(expectAsParsed({ zero: -0 }).value.zero).toBe(0);
  expect(Object.keys(expectAsParsed(JSON.parse('{"__proto__":{"a":1}}')).value)).toEqual(['__proto__']);
  expect(expectAsParsed({ id: new NumberText('12345678901234567891') }).exact).toBe(false);
  expect(expectAsParsed({ to: '\ud800' }).kind).toBe('lone_surrogate');
  expect(expectAsParsed({ '\ud800': 1 }).kind).toBe('lone_surrogate');
});
