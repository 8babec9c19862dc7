import { expect, test } from 'vitest';
import { jsonText } from '../../src/index.js';
import { path } from '../support/world.js';
import { because, limited, verdict } from './reasons.js';

const SHAPE = { format: 'aat', tokens: ['a.b.c'] };

test.each([
  ['the path is not an object', 'a.b.c'],
  ['the path cannot be read', jsonText('{"format":')],
  ['the unknown member "token"', { ...SHAPE, token: 'a.b.c' }],
  ['names no format', { ...SHAPE, format: 7 }],
  ['the proof is not a string', { ...SHAPE, proof: 7 }],
  ['no list of tokens', { ...SHAPE, tokens: [] }],
  ['the token is not a string', { ...SHAPE, tokens: ['a.b.c', 7] }, { hop: 1 }],
])('a path of the wrong shape is told: %s', (words, presented, rest) => {
  expect(verdict(presented)).toEqual(because('malformed', words, rest));
});

test('a path may come as JSON text', () => expect(verdict(jsonText(JSON.stringify(path('oauth'))))).toBe('valid'));

test.each([
  ['tokens', (tokens) => tokens.length, 'the path has more than # tokens'],
  ['tokenBytes', (tokens) => tokens[1].length, 'the token is larger than # bytes', { hop: 1 }],
  ['pathBytes', (tokens) => tokens.join('').length, 'the path is larger than # bytes'],
])('a path may reach the limit on %s, and not pass it', (name, measure, words, rest) => {
  const presented = path('aat', [{}, {}]);
  const size = measure(presented.tokens);
  expect(verdict(presented, limited({ [name]: size }))).toBe('valid');
  expect(verdict(presented, limited({ [name]: size - 1 }))).toEqual(
    because('limit_exceeded', words.replace('#', size - 1), rest),
  );
});
