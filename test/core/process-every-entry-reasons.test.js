import { expect, test } from 'vitest';
import { fail } from '../../src/index.js';
import { delegation, path } from '../support/world.js';
import { reasonFor } from './reasons.js';

const carrying = (details, format = 'oauth') => path(format, [{ claims: { authorization_details: details } }]);
const REFUSED = { code: 'malformed', rule: 'process-every-entry', hop: 0 };

test.each([
  ['"authorization_details" is not a list', {}],
  ['an entry has no type', [{}]],
  ['an entry has the member "extra", which we cannot evaluate', [{ ...delegation(), extra: 1 }]],
  ['the token needs exactly one "agent_delegation" entry', [delegation(), delegation()], 'agent-delegation'],
])('a token is refused because %s', (message, details, format) => {
  expect(reasonFor(carrying(details, format))).toEqual({ ...REFUSED, message });
});

test.each([
  [
    'an error',
    () => JSON.parse('{'),
    { ...REFUSED, message: expect.stringMatching(/^a "own" entry is refused: ".*JSON/) },
  ],
  ['a fault', () => fail('limit_exceeded', 'too many'), { code: 'limit_exceeded', message: 'too many' }],
])('a registered type that throws %s gives its own cause', (_, parse, expected) => {
  const entryTypes = [{ type: 'own', members: [], parse, judge: () => 'permits' }];
  expect(reasonFor(carrying([{ type: 'own' }]), { entryTypes })).toMatchObject(expected);
});
