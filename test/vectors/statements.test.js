// The corpus's statements, against the text of the draft.
import { expect, test } from 'vitest';
import { corpus } from '../support/corpus.js';
import { vectorText } from '../support/vectors.js';

const draft = vectorText('../spec/evaluation-draft.txt').replace(/\s+/g, ' ');
// Where the draft defines its key words, it quotes them.
const KEY_WORD = /(?<!"|"NOT )\b(?:(?:MUST|SHALL|SHOULD)(?: NOT)?|REQUIRED|RECOMMENDED)\b(?!"| NOT")/g;

test.each(corpus.statements)('$id is found once, in or after its section', ({ locator, section }) => {
  const [before, ...after] = draft.split(locator);
  expect(after).toHaveLength(1);
  expect(before).toContain(section);
  expect(locator.split(' ').length).toBeLessThanOrEqual(5);
});

test('each sentence has one statement for each of its key words, at that level', () => {
  let found = 0;
  for (const sentence of draft.split(/(?<=\.) /)) {
    const levels = corpus.statements.filter(({ locator }) => sentence.includes(locator)).map(({ level }) => level);
    const words = sentence.match(KEY_WORD) ?? [];
    expect(levels.filter((level) => level !== 'stated').sort(), sentence).toEqual(words.sort());
    found += words.length;
  }
  expect(found).toBe(corpus.statements.filter(({ level }) => level !== 'stated').length);
});
