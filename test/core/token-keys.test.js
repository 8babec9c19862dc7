import { expect, test } from 'vitest';
import { tokenKeys } from '../../src/index.js';
import { keys, path } from '../support/world.js';
import { reasonFor } from './reasons.js';

test('only an active issuer key that is trusted for tokens signs one', () => {
  const good = { role: 'issuer', state: 'active', signs: ['tokens'] };
  const others = [{ role: 'evaluator' }, { state: 'retired' }, { state: 'withdrawn' }, { signs: ['records'] }];
  expect(tokenKeys({ keys: [...others.map((change) => ({ ...good, ...change })), good] })).toEqual([good]);
});

test('a role key holds no token', () => {
  expect(reasonFor(path('oauth', [{ holder: keys.evaluator }]))).toMatchObject({
    code: 'holder_is_role_key',
    message: "the holder's key is also a role key or an approver's key",
  });
});
