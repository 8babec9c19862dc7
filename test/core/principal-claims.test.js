import { expect, test } from 'vitest';
import { attempt } from '../../src/core/fault.js';
import { onBehalfOf, DEFAULT_SOURCES } from '../../src/core/inputs/principal.js';
import { config, path } from '../support/world.js';
import { hold } from './approvals/steps.js';
import { reasonFor } from './reasons.js';

const below = (format, ...claims) => path(format, [{}, ...claims.map((own) => ({ claims: own }))]);

test.each([
  ['an issuer signs it', 'agent-delegation', [{ skill: 'other' }], []],
  ['its holder names it', 'aat', [{}], ['agentId']],
  ["its holder gives it the parent's name", 'aat', [{ client_id: 'planner' }], ['agentId']],
  ['its holder names nothing', 'aat', [{ client_id: undefined, skill: undefined }], []],
  ['its holder changes the skill', 'aat', [{ skill: 'other' }], ['agentId', 'skill']],
  ['it inherits a skill that a holder wrote', 'aat', [{ skill: 'other' }, { skill: undefined }], ['agentId', 'skill']],
])("where %s, an approver is shown as the holder's claims: %s %j %j", (_, format, claims, expected) => {
  expect(hold({ paths: below(format, ...claims) }).authority.hops.at(-1).claimed).toEqual(expected);
});

test.each([
  ['the agent acts on behalf of nobody but itself', { client_id: 'alice' }, 'principal_missing'],
  ['the hop acts for another user', { sub: 'bob' }, 'principal_altered'],
  ['a holder cannot change the tier', { tier: 'A' }, 'principal_altered'],
])('the reason says that %s', (message, claims, code) => {
  expect(reasonFor(below('aat', claims))).toEqual({ code, rule: 'principal', hop: 1, message });
});

test('a missing attribute is named with its claim', () => {
  const given = config({ domain: { principal: { tier: { claim: '/ext/tier' } } } });
  expect(reasonFor(path('oauth'), { config: given }).message).toBe(
    `the token does not convey the principal's tier in the claim "ext/tier"`,
  );
});

test("a registered format's hop with neither a name nor a key is nobody", () => {
  const root = onBehalfOf(
    { signedBy: 'issuer', claims: { client_id: 'a', skill: 's', sub: 'u', tier: 't' } },
    undefined,
    DEFAULT_SOURCES,
  );
  expect(attempt(() => onBehalfOf({ signedBy: 'holder', claims: {} }, root, DEFAULT_SOURCES))).toMatchObject({
    code: 'principal_missing',
    message: 'the hop has no name',
  });
});
