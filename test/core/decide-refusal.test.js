import { expect, test } from 'vitest';
import { reused } from '../support/scenes.js';
import { config, judge, NOW, path } from '../support/world.js';
import { submit } from './approvals/steps.js';

test('"paths" that is no list is refused, with no verdicts', () => {
  expect(reused()([], { paths: {} })).toMatchObject({
    decision: 'refuse',
    reason: { code: 'malformed', message: '"paths" is not a list' },
    paths: [],
  });
});

test('too many paths are refused with the limit', () => {
  expect(judge([null, null], { config: config({ limits: { paths: 2 } }) }).reason.code).toBe('no_valid_path');
  expect(judge([null, null, null], { config: config({ limits: { paths: 2 } }) }).reason.message).toBe(
    'more than 2 paths',
  );
});

test('one concealed fault conceals the whole refusal', () => {
  const [expired, unscoped] = [{ exp: NOW }, { scope: 'other' }].map((claims) => path('oauth', [{ claims }]));
  expect([[expired], [expired, unscoped]].map((paths) => submit({ paths }).class)).toEqual(['evident', 'concealed']);
});
