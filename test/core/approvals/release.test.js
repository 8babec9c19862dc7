import { describe, expect, test } from 'vitest';
import { budgeted, total } from '../../support/scenes.js';
import { call, config, keys, path, PAY } from '../../support/world.js';
import { approve, hold, release } from './steps.js';

test('a hold ends at its deadline, whatever state the store gives it', () => {
  const frozen = hold({ config: config({ action: { holdFor: 10 } }) });
  expect(release(frozen, { after: 9 }).decision).toBe('allow');
  expect(release(frozen, { after: 10 })).toMatchObject({
    decision: 'refuse',
    fault: { code: 'approval_invalid', message: 'the hold is past its deadline' },
  });
});

test.each([
  ['approved', 0, 'allow', ['50']],
  ['pending', 0, 'hold', []],
  ['released', 50, 'closed', []],
  ['rejected', 0, 'closed', []],
])('an instance that is %s, with %i of its budget spent, gives %s and debits %j', (state, spent, decision, amounts) => {
  const paths = path('agent-delegation', [budgeted('root', 'max_lifetime', 50)]);
  const having = (sum) => ({ paths, inputs: { totals: [total('root', 'max_lifetime', sum)] } });
  const made = release(hold(having(0)), { ...having(spent), state });
  expect([made.decision, made.debits.map(({ amount }) => String(amount))]).toEqual([decision, amounts]);
});

describe('beside a path whose keys cannot be had', () => {
  const [domain] = config().domains;
  const source = { role: 'issuer', identity: 'provider', jwksUrl: 'https://localhost/jwks' };
  const beside = (other) => ({
    config: config({ domain: { keys: [...domain.keys, source] } }),
    paths: [other, path('oauth', [{ signer: keys.stranger }])],
  });

  test('an unknown id is as unavailable as one that exists', () => {
    const expected = { decision: 'unavailable', class: 'transient' };
    const other = beside(path('oauth', [{ claims: { scope: `${PAY} crm.read` } }]));
    expect([release(undefined, other), release(hold(), other)]).toMatchObject([expected, expected]);
  });

  test('a candidate that differs is refused, since no key would cure it', () => {
    const made = release(hold(), { ...beside(path('oauth')), call: call({}) });
    expect(made).toMatchObject({ decision: 'refuse', fault: { code: 'call_differs' } });
  });
});

test('an approval by someone who is no longer entitled releases nothing', () => {
  const frozen = hold();
  expect(release(frozen, { unapproved: approve(frozen, config()) })).toMatchObject({
    decision: 'refuse',
    fault: { code: 'not_entitled' },
  });
});
