import { expect, test } from 'vitest';
import { calling } from '../support/scenes.js';
import { call, config, judge, path } from '../support/world.js';

test.each([
  ['string', 'a'],
  ['number', 1.5],
  ['boolean', true],
])('a field pinned as %s takes only that type', (type, good) => {
  const values = ['a', 1.5, true];
  const action = { fields: { v: { type } }, unattended: [{ key: 'v', one_of: values }] };
  expect(values.filter((v) => calling('oauth', [{}], { v }, { config: config({ action }) }) === 'allow')).toEqual([
    good,
  ]);
});

test.each([{ To: 'b', to: 'a' }, { to: 'a', To: 'b' }, { To: 'b' }])('a material field has no twin in %j', (args) => {
  const { reason } = judge(path('oauth'), { call: call(args), config: config({ action: { material: ['to'] } }) });
  expect(reason).toMatchObject({ code: 'call_invalid', message: 'the argument "To" differs from "to" only in case' });
});
