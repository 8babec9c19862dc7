import { describe, expect, test } from 'vitest';
import { jsonText, NumberText } from '../../src/index.js';
import { call, config, judge, outcome, path } from '../support/world.js';

const LIMITS = { argumentBytes: 200, jsonDepth: 3 };
const TOO_LARGE = 'the arguments are larger than 200 bytes';
const TOO_DEEP = 'the arguments are nested more than 3 deep';
const causeOf = (made, limits = LIMITS) => judge([], { call: made, config: config({ limits }) }).reason.message;

test.each([
  ['this verifier does not decide for "elsewhere"', call({}, { recipient: 'elsewhere' })],
  ['the capability "wipe" is not declared', call({}, { capability: 'wipe' })],
  ['the arguments are not a JSON object', call([])],
  ['the arguments hold a lone surrogate', call({ a: ['\ud800'] })],
  ['the arguments hold a value that is not JSON (NaN)', call({ a: NaN })],
  ['the arguments hold a value that is not JSON (bigint)', call({ a: 1n })],
  [TOO_DEEP, call({ a: [[[]]] })],
  [TOO_DEEP, call(jsonText('{"a":[[[]]]}'))],
  [TOO_LARGE, call({ a: Array(70).fill('') })],
  [TOO_LARGE, call({ a: '\0'.repeat(40) })],
  [TOO_LARGE, call({ a: new NumberText('1'.repeat(200)) })],
])('a call is refused because %s (%#)', (message, made) => expect(causeOf(made)).toBe(message));

test('arguments are read no further than their limit', () => {
  expect(causeOf(call({ a: 'x'.repeat(200), b: NaN }))).toBe(TOO_LARGE);
});

describe("a number beyond a double, in a program's own object", () => {
  const big = new NumberText('9007199254740993');

  test('is measured by its digits', () => {
    const made = call({ a: Array(30).fill(big) });
    const bytes = '{"a":[]}'.length + 30 * 17 - 1;
    expect(causeOf(made, { argumentBytes: bytes })).toBe('no path was presented');
    expect(causeOf(made, { argumentBytes: bytes - 1 })).toContain('larger than');
  });

  test('is carried under oauth', () => expect(outcome(path('oauth'), { call: call({ a: big }) })).toBe('allow'));
});

test('where every argument is material, none is a twin', () => {
  expect(outcome(path('oauth'), { call: call({ a: 1, A: 2, all: 3, ALL: 4 }) })).toBe('allow');
});
