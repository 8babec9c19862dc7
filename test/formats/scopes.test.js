import { expect, test } from 'vitest';
import { scoped } from '../support/scenes.js';
import { delegation, path } from '../support/world.js';
import { because, verdict } from './reasons.js';

test.each([
  ['crm.notes.*', 'crm.notes.read', 'allow'],
  ['crm.*', 'crm.Notes.read', 'scope_not_granted'],
  ['crm.*', 'crm.notes:read', 'scope_not_granted'],
])('%s gives an action with the scope %s: %s', (held, scope, expected) => {
  expect(scoped([[held]], scope)).toBe(expected);
});

test.each(['Crm.*', 'crm read'])('%j is not a scope', (scope) => {
  expect(verdict(path('agent-delegation', [{ entry: delegation([], [scope]) }]))).toEqual(
    because('malformed', `"${scope}" is not a scope`),
  );
});
