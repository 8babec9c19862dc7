import Big from 'big.js';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { parseDecimal, survivesDouble } from '../../src/encoding/decimal.js';

test.each([
  ['0', '0'],
  ['12.50', '12.5'],
  ['-0.01', '-0.01'],
  ['100.000000000000000000001', '100.000000000000000000001'],
])('%s is read exactly', (text, value) => expect(parseDecimal(text).toFixed()).toBe(value));

test.each(['', ' 1', '1\n', '+1', '01', '1.', '.5', '1e2', '0x10', '1,000', '1_0', '١', 'NaN', '-', 12.5, null, true])(
  '%j is not a decimal string',
  (given) => expect(parseDecimal(given)).toBeUndefined(),
);

test('a decimal string has a bounded length', () => expect(parseDecimal('9'.repeat(10_000))).toBeUndefined());

test('decimal strings are ordered as the amounts that they spell', async () => {
  const cents = fc.bigInt({ min: 0n, max: 10n ** 30n });
  const spelled = (amount) => parseDecimal(`${amount / 100n}.${String(amount % 100n).padStart(2, '0')}`);
  await fc.assert(fc.property(cents, fc.bigInt(0n, 2n), (a, more) => spelled(a).lt(spelled(a + more)) === more > 0n));
});

test("a host program's settings for big.js do not reach us", () => {
  Big.strict = true;
  onTestFinished(() => (Big.strict = false));
  expect(parseDecimal('1.5').lte(2)).toBe(true);
});

test('every finite double survives its own spellings', async () => {
  await fc.assert(
    fc.property(
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      (value) => survivesDouble(String(value), value) && survivesDouble(value.toExponential(), value),
    ),
  );
});

test.each(['9007199254740995', '0.30000000000000001', '1e309', '1e-999999999'])('%s does not survive', (text) => {
  expect(survivesDouble(text, Number(text))).toBe(false);
});
