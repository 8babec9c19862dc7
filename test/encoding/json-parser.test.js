import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { NumberText } from '../../src/encoding/json.js';
import { JsonError, JsonText, jsonText, parseJson } from '../../src/encoding/json-parser.js';
import { jcs } from '../support/world.js';

const values = fc.jsonValue({ stringUnit: 'binary', maxDepth: 4 });
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

function kindOf(text, ...rest) {
  try {
    parseJson(text, ...rest);
    return 'parsed';
  } catch (error) {
    if (error instanceof JsonError) return error.kind;
    throw error;
  }
}

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

describe('beside JSON.parse', () => {
  test('any JSON text gives the same value, however it is indented', async () => {
    await fc.assert(
      fc.property(values, fc.constantFrom('', ' ', '\t', '\r\n'), (value, indent) => {
        const text = JSON.stringify(value, null, indent);
        expect(JSON.stringify(parseJson(text).value)).toBe(JSON.stringify(JSON.parse(text)));
      }),
      { numRuns: 300 },
    );
  });

  test('damaged text is never accepted unless it is JSON, nor called a syntax error if it is', async () => {
    const piece = fc.constantFrom(...'{}[]",:\\-+.eE0 \n\0\u00a0u', 'null', '\\"', '');
    await fc.assert(
      fc.property(values, fc.nat(), fc.nat(2), piece, (value, place, cut, added) => {
        const whole = JSON.stringify(value);
        const from = place % whole.length;
        const text = whole.slice(0, from) + added + whole.slice(from + cut);
        expect(kindOf(text)).not.toBe(isJson(text) ? 'syntax' : 'parsed');
      }),
      { numRuns: 2000 },
    );
  });
});

describe('refusals', () => {
  const syntax = [
    '',
    ' ',
    '{',
    '[1,]',
    '{"a":1,}',
    '{a:1}',
    '{"a" 1}',
    "'a'",
    '01',
    '1.',
    '.5',
    '+1',
    '1e',
    '-',
    'tru',
  ];
  const strings = ['"open', '"a\\"', '"\\x41"', '"\\u12"', '"a\nb"', '["ok","a\tb"]'];
  test.each([...syntax, ...strings, '1 2', '\ufeff{}', '\u00a01', '/**/1'])('%j is a syntax error', (text) => {
    expect(kindOf(text)).toBe('syntax');
  });

  test.each([
    ['NaN', 'non_finite'],
    ['[Infinity]', 'non_finite'],
    ['{"a":-Infinity}', 'non_finite'],
    ['{"a":1,"a":1}', 'duplicate_member'],
    ['{"a":1,"b":2,"a":3}', 'duplicate_member'],
    ['{"b":1,"a":2,"b":3}', 'duplicate_member'],
    ['{"a":1,"\\u0061":2}', 'duplicate_member'],
    ['[{"x":{"":1,"":2}}]', 'duplicate_member'],
    ['{"__proto__":1,"__proto__":2}', 'duplicate_member'],
    ['{"z":1,"constructor":2,"toString":3}', 'parsed'],
    ['[{"a":1},{"a":1}]', 'parsed'],
    ['"\\ud800"', 'lone_surrogate'],
    ['"\\udc00\\ud800"', 'lone_surrogate'],
    ['{"\\udfff":1}', 'lone_surrogate'],
    ['["plain","\ud800"]', 'lone_surrogate'],
    ['"\\ud83d\\ude00"', 'parsed'],
  ])('%j: %s', (text, kind) => expect(kindOf(text)).toBe(kind));

  test('depth is allowed up to the limit', () => {
    expect(parseJson(nested(4), 4).depth).toBe(4);
    expect(kindOf(nested(5), 4)).toBe('too_deep');
  });

  test('deep nesting cannot overflow the stack', () => expect(kindOf(nested(100_000))).toBe('too_deep'));

  test('jsonText keeps the error and its place in the text', () => {
    expect(jsonText('{"a":1, "a":2}').parsed).toMatchObject({ kind: 'duplicate_member', offset: 8 });
  });
});

test('"__proto__" is an ordinary member', () => {
  const { value } = parseJson('{"__proto__":{"admin":true}}');
  expect(Object.keys(value)).toEqual(['__proto__']);
  expect(value.admin).toBeUndefined();
});

describe('numbers', () => {
  test.each(['0.7', '3e19', '1.50', '1E2', '-0', '18014398509481988', '5e-324', '0e999999'])(
    '%s is a double',
    (text) => {
      expect(parseJson(text)).toMatchObject({ value: Number(text), exact: true });
    },
  );

  test.each(['9007199254740997', '2.00000000000000003', '1e400', '-1e-400'])('%s keeps its digits', (text) => {
    const { value, exact } = parseJson(`[${text}]`);
    expect(value).toStrictEqual([new NumberText(text)]);
    expect(exact).toBe(false);
  });

  test('the largest magnitude is found at any depth', () => expect(parseJson('[1,{"a":[-70]},9]').largest).toBe(70));

  test('top-level members with a fraction or an exponent are named', () => {
    expect(parseJson('{"a":3,"b":3.0,"c":3e0,"d":0.5,"e":{"f":1.5},"g":"1.5"}').floats).toEqual(['b', 'c', 'd']);
  });
});

describe('the canonical flag', () => {
  test.each([
    ['{"10":1,"2":2}', true],
    ['{"2":2,"10":1}', false],
    ['{"😀":1,"\uffff":2}', true],
    ['[{"b":1,"a":2}]', false],
    ['[1, 2]', false],
    ['{}\n', false],
    ['100.0', false],
    ['-0', false],
    ['1e-6', false],
    ['1e-7', true],
    ['"é\\n\\u001f"', true],
    ['"\\u001F"', false],
    ['"\\u00e9"', false],
    ['"\\/"', false],
  ])('%j: %s', (text, canonical) => expect(parseJson(text).canonical).toBe(canonical));

  test('is set exactly when writing the value canonically gives the text back', async () => {
    await fc.assert(
      fc.property(values, (value) => {
        for (const text of [jcs(value), JSON.stringify(value), JSON.stringify(value, null, 1)]) {
          expect(parseJson(text).canonical).toBe(text === jcs(value));
        }
      }),
    );
  });
});

describe('containment', () => {
  const plan = { paths: [true] };

  test('a plan for the items of an array contains no member of an object', () => {
    expect(parseJson('{"paths":{"0":1}}', undefined, plan).value).toEqual({ paths: { 0: 1 } });
    expect(kindOf('{"paths":{"0":{"a":1,"a":2}}}', undefined, plan)).toBe('duplicate_member');
  });

  test.each([
    ['{"a":"]\\"}","a":2}', 'duplicate_member'],
    ['"\\ud800"', 'lone_surrogate'],
    [nested(20), 'too_deep'],
  ])('the fault in %s stays in its own part', (part, kind) => {
    const { paths, after } = parseJson(`{"paths":[${part},{"ok":"a\\n"}],"after":"b\\t"}`, 8, plan).value;
    expect(paths[0]).toMatchObject({ text: part, parsed: { kind } });
    expect(paths[1].parsed.value).toEqual({ ok: 'a\n' });
    expect(after).toBe('b\t');
  });

  test.each([
    ['{"paths":[],"x":{"a":1,"a":2}}', 'duplicate_member'],
    ['{"paths":[],"paths":[]}', 'duplicate_member'],
    ['{"paths":[{"a":}]}', 'syntax'],
    ['{"paths":[{"a":1,"a":oops}]}', 'syntax'],
    ['{"paths":[{"a":1,"a":[', 'syntax'],
  ])('%s still fails as a whole', (text, kind) => expect(kindOf(text, 8, plan)).toBe(kind));

  test('each part is delivered as it was written, and reads as it would alone', async () => {
    await fc.assert(
      fc.property(fc.array(values, { maxLength: 4 }), (items) => {
        const texts = items.map((item) => JSON.stringify(item, null, 1));
        const { paths } = parseJson(`{"paths":[ ${texts.join(' , ')} ]}`, 64, plan).value;
        expect(paths.every((part) => part instanceof JsonText)).toBe(true);
        expect(paths.map(({ text }) => text)).toEqual(texts);
        expect(paths.map(({ parsed }) => jcs(parsed.value))).toEqual(items.map(jcs));
      }),
    );
  });
});

test('`maxValues` counts every value, also within a contained part, where it is no fault of that part alone', () => {
  const text = '[1,{"a":[null]},"x"]';
  expect([6, 5].map((most) => kindOf(text, undefined, undefined, most))).toEqual(['parsed', 'too_many']);
  const wide = JSON.stringify({ part: Array(1000).fill(0) });
  expect([2000, 1000].map((most) => kindOf(wide, undefined, { part: true }, most))).toEqual(['parsed', 'too_many']);
});

test('a decimal has the value and the facts that its text gives, whichever way it is read', async () => {
  const decimals = fc.stringMatching(/^-?(?:0|[1-9]\d{0,17})(?:\.0{0,8}\d{1,17})?$/);
  const check = (written) => {
    const { value, canonical, largest, floats } = parseJson(`{"n":${written}}`);
    const number = Number(written);
    expect({ canonical, largest }).toEqual({ canonical: String(number) === written, largest: Math.abs(number) });
    if (value.n instanceof NumberText) return;
    expect(value.n).toBe(number);
    expect(floats).toEqual(/^-?\d+$/.test(written) && Number.isSafeInteger(number) ? [] : ['n']);
  };
  ['0', '-0', '0.0', '0.000001', '0.0000009', '-0.1', '1.10', '999999999999999', '9007199254740993'].forEach(check);
  await fc.assert(fc.property(decimals, check), { numRuns: 5000 });
  for (const written of ['01', '-', '-01', '1.', '.5', '-.5', '1.e1', '1e']) expect(kindOf(written)).toBe('syntax');
});
