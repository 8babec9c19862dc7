import { expect, test } from 'vitest';
import { actorsIn, scopesIn } from '../../src/formats/oauth.js';
import { delegation, path, PAY } from '../support/world.js';
import { because, verdict } from './reasons.js';

const [CAP, BUDGET] = ['max', 'max_lifetime'].map((type) => ({ key: 'amount', [type]: 100 }));
const entryTypes = [{ type: 'ruling', members: ['is'], parse: ({ is }) => is, judge: (ruling) => ruling }];
const claiming = (claims) => verdict(path('oauth', [{ claims }]), { entryTypes });
const entries = (...details) => ({ authorization_details: details });

test.each([
  ['malformed', 'the scope claim is not a string or a list', { scope: 7 }],
  ['malformed', 'the scope claim is not a string or a list', { scope: 7, iss: 'https://other.example' }],
  ['malformed', '"act" is not an object', { act: 'planner' }],
  ['malformed', '"act" names no actor', { act: {} }],
  ['malformed', 'the token is part of a chain', { del_depth: 0 }],
  ['malformed', 'a budget needs a "jti"', { jti: undefined, ...entries(delegation([CAP, BUDGET])) }],
  ['forbidden_by_entry', 'a "ruling" entry forbids the call', entries({ type: 'ruling', is: 'forbids' })],
  ['ceiling_exceeded', 'no entry that covers the action permits', entries({ type: 'ruling', is: 'denies' })],
  ['scope_not_granted', `no scope is "${PAY}"`, { scope: 'crm.read' }],
])('%s: %s (%#)', (code, words, claims) => expect(claiming(claims)).toEqual(because(code, words, { hop: 0 })));

test.each([
  ['an oauth path has one token', [{}, {}]],
  ['"typ" is not that of an access token', [{ header: { typ: 'dpop+jwt' } }]],
])('malformed: %s', (words, hops) => {
  expect(verdict(path('oauth', hops))).toEqual(because('malformed', words, { hop: hops.length - 1 }));
});

test.each([[delegation([CAP])], [{ type: 'ruling', is: 'permits' }]])('a token with %j needs no "jti"', (entry) => {
  expect(claiming({ jti: undefined, ...entries(entry) })).toBe('valid');
});

test('a call that an entry permits for free needs no total for the budget of another', () => {
  expect(claiming(entries(delegation([BUDGET]))).code).toBe('total_unavailable');
  expect(claiming(entries(delegation([BUDGET]), delegation([CAP])))).toBe('valid');
});

test('absent claims and spare spaces add no scope or actor to what an approver is shown', () => {
  expect([scopesIn(undefined), scopesIn(' a  b '), actorsIn(undefined)]).toEqual([[], ['a', 'b'], []]);
});
