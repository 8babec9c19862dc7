import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { detached, quote, visible } from '../../src/encoding/text.js';

test.each([
  ['a line break', '\n', '\\u000a'],
  ['a terminal escape', '\u001b', '\\u001b'],
  ['a C1 control', '\u009b', '\\u009b'],
  ['a no-break space', '\u00a0', '\\u00a0'],
  ['a zero-width space', '\u200b', '\\u200b'],
  ['a change of direction', '\u202e', '\\u202e'],
  ['a line separator', '\u2028', '\\u2028'],
  ['a blank Braille cell', '\u2800', '\\u2800'],
  ['a Hangul filler', '\u3164', '\\u3164'],
  ['a variation selector', '\ufe0f', '\\ufe0f'],
  ['a tag character', '\u{e0041}', '\\udb40\\udc41'],
  ['a lone surrogate', '\ud800', '\\ud800'],
])('%s is shown as an escape', (_, hidden, shown) => expect(visible(`a${hidden}b`)).toBe(`a${shown}b`));

test('ordinary text in any script is left alone', () => expect(visible('Zoë pays 五 € 😀')).toBe('Zoë pays 五 € 😀'));

test('a quotation hides nothing, and reads back as the text', async () => {
  await fc.assert(
    fc.property(fc.string({ unit: 'binary', maxLength: 50 }), (text) => {
      expect(quote(text)).not.toMatch(/[\p{C}\p{Zl}\p{Zp}]/u);
      expect(JSON.parse(quote(text))).toBe(text);
    }),
  );
});

test('a long quotation is cut, and says so', () => {
  expect(quote('x'.repeat(120))).toBe(`"${'x'.repeat(120)}"`);
  expect(quote('x'.repeat(121))).toBe(`"${'x'.repeat(120)}"…`);
});

test('a cut through a surrogate pair leaves well-formed text', () => {
  expect(quote(`${'x'.repeat(119)}😀`).isWellFormed()).toBe(true);
});

test('a detached copy of ASCII text equals it', async () => {
  await fc.assert(fc.property(fc.string({ unit: 'binary-ascii' }), (text) => detached(text) === text));
});
