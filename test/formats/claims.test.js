import { expect, test } from 'vitest';
import { STATUS_URI } from '../support/scenes.js';
import { keys, path } from '../support/world.js';
import { because, verdict } from './reasons.js';

test.each([
  ['malformed', '"del_depth" is not written as a non-negative integer', { del_depth: -1 }],
  ['malformed', '"cnf" has no "jkt"', { cnf: {} }],
  ['malformed', 'binds a certificate', { cnf: { jkt: keys.planner.thumbprint, 'x5t#S256': 'abc' } }],
  ['malformed', '"status" is not an object', { status: 'good' }],
  ['status_unknown', 'no mechanism that we know', { status: { ocsp: {} } }],
  ['malformed', 'needs a "uri" and a non-negative integer "idx"', { status: { status_list: { uri: STATUS_URI } } }],
])('a claim of the wrong shape gives %s: %s', (code, words, claims) => {
  expect(verdict(path('agent-delegation', [{ claims }]))).toEqual(because(code, words, { hop: 0 }));
});
