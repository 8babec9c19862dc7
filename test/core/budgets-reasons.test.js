import { expect, test } from 'vitest';
import { affordable } from '../../src/core/budgets.js';
import { attempt } from '../../src/core/fault.js';
import { budgeted, total } from '../support/scenes.js';
import { path } from '../support/world.js';
import { reasonFor } from './reasons.js';

test.each([
  ['total_unavailable', [], 'no total was supplied for max_lifetime on "amount"'],
  ['budget_exceeded', [total('root', 'max_lifetime', 11)], 'the call would take "amount" past its max_lifetime of 60'],
])('%s names the budget', (code, totals, message) => {
  const presented = path('agent-delegation', [budgeted('root', 'max_lifetime', 60)]);
  expect(reasonFor(presented, { inputs: { totals } })).toEqual({ code, rule: 'consumption', hop: 0, message });
});

test('a format that offers no way to pay permits nothing', () => {
  expect(attempt(() => affordable({}, [], {}))).toMatchObject({
    code: 'scope_not_granted',
    message: 'nothing in the path permits the call',
  });
});
