import { expect, test } from 'vitest';
import { frozenDigest } from '../../../src/core/approvals/frozen-call.js';
import { jsonText } from '../../../src/index.js';
import { sha256Hex, STATUS_URI, statusAt, statusList, withStatus } from '../../support/scenes.js';
import { call, delegation, ISSUER, jcs, keys, NOW, path, PAY, principal, RECIPIENT } from '../../support/world.js';
import { hold, ID, SALT } from './steps.js';

// Approvers sign this text, and a later version must be able to release it.
test('a frozen call holds the whole call, its authority, and what to ask about its path', () => {
  const agents = ['planner', 'researcher'];
  const hops = agents.map((agent) => ({
    principal: principal(agent),
    claimed: [],
    holder: keys[agent].thumbprint,
    audience: [RECIPIENT],
    entries: [delegation()],
    scopes: [],
    actors: [],
    depthLimit: 20,
  }));
  const authority = { domain: ISSUER, format: 'agent-delegation', hops };
  const paths = path('agent-delegation', [
    { claims: { jti: 'planner-1' } },
    { claims: { jti: 'researcher-1', ...statusAt(3) } },
  ]);
  expect(hold({ paths, config: withStatus(), inputs: { statusLists: [statusList([0])] } })).toEqual({
    version: 1,
    instance: ID,
    salt: SALT,
    heldAt: NOW * 1e6,
    expiresAt: (NOW + 86_400) * 1e6,
    capability: PAY,
    class: PAY,
    arguments: '{"amount":50,"to":"acme"}',
    material: 'all',
    recipient: RECIPIENT,
    principal: principal('researcher'),
    authority,
    authorityDigest: sha256Hex(jcs(authority)),
    subjects: agents.map((agent) => ({
      grantPrefix: `["grant","${agent}","billing","alice","B"`,
      revocations: [`["token","${agent}-1"]`, `["key","${keys[agent].thumbprint}"]`],
      ceilings: ['["ceiling",null,"alice"]', `["ceiling","${agent}",null]`, `["ceiling","${agent}","alice"]`],
    })),
    statuses: [null, { uri: STATUS_URI, index: 3 }],
    marks: Array(2).fill({ fall: 'promotion 0 0', ceilings: 0, revoked: false }),
  });
});

test('arguments that came as text are frozen as they were sent', () => {
  const text = '{ "to": "\\u0061cme", "amount": 5.0 }';
  expect(hold({ call: call(jsonText(text)) }).arguments).toBe(text);
});

test('the digest that an approver signs is SHA-256 in hex', () => {
  expect(frozenDigest('{"version":1}')).toBe(sha256Hex('{"version":1}'));
});
