import { expect, test } from 'vitest';
import { pathLevel } from '../../src/core/grants/path-level.js';
import { Engine } from '../../src/evaluator/engine.js';
import { sha256Hex } from '../support/scenes.js';
import { at, config, outcome, path, PAY, record } from '../support/world.js';
import { reasonFor } from './reasons.js';

const token = () => path('oauth', [{ claims: { jti: 'root' } }]);
const revocation = (seconds) => record('revocation', { tokenId: 'root', ts: at(seconds) });
const stop = () => record('ceiling', { user: 'alice', level: 'none' });

test.each([
  ['not_conferred', { confers: {} }, `the trust map takes nothing for "${PAY}" from this domain`],
  ['no_grant', { baseline: {} }, `the root's principal has no grant for "${PAY}"`],
])('%s names the class', (code, domain, message) => {
  expect(reasonFor(token(), { config: config({ domain }) })).toMatchObject({ code, rule: 'grants', message });
});

test.each([
  ['revocation', () => revocation(-50), 'revoked', 'a revocation names the token or its key'],
  ['ceiling', stop, 'stopped', 'a ceiling stops this agent or user'],
])('a %s is named as the cause', (type, entry, code, message) => {
  expect(reasonFor(token(), { ledger: [entry()] })).toEqual({ code, rule: 'grants', hop: 0, record: type, message });
});

test('a revocation is not put off by a later one', () => {
  expect(outcome(token(), { ledger: [revocation(-50), revocation(60)] })).toBe('revoked');
});

test('a lift of the same microsecond as its ceiling lifts nothing', () => {
  const lift = record('lift', { user: 'alice', ceiling: sha256Hex(stop().record) });
  expect(outcome(token(), { ledger: [stop(), lift] })).toBe('stopped');
});

test('a path that breaks at its root is walked to its end all the same, and keeps its first fault', () => {
  const chain = new Engine(config({ domain: { baseline: {} } })).reader.chain(path('aat', [{}, {}, {}]));
  const asked = [];
  const ledger = {
    grant: (subject) => void asked.push(subject),
    incidents: (subject) => (subject === chain.leaf.subjects.revocations[0] ? [{ ts: 0 }] : undefined),
  };
  expect(() => pathLevel(chain, PAY, ledger, 1, 0)).toThrow(expect.objectContaining({ code: 'no_grant', hop: 0 }));
  expect(asked).toHaveLength(2);
});
