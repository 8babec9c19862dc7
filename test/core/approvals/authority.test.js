import { expect, test } from 'vitest';
import { OTHER, sha256Hex } from '../../support/scenes.js';
import { config, delegation, jcs, path, PAY, RECIPIENT, tokens } from '../../support/world.js';
import { hold, release } from './steps.js';

const stating = (claims, format = 'oauth') => ({ paths: path(format, [{ claims }]) });
const WIDE = { aud: [RECIPIENT, OTHER], scope: `${PAY} crm.read` };

test('audiences and scopes are sets, so their order and repeats change no authority', () => {
  const frozen = hold(stating(WIDE));
  expect(frozen.authority.hops[0]).toMatchObject({
    audience: [OTHER, RECIPIENT],
    scopes: ['crm.read', PAY],
    depthLimit: null,
  });
  expect(frozen.authorityDigest).toBe(sha256Hex(jcs(frozen.authority)));
  const refreshed = stating({ aud: [OTHER, RECIPIENT, OTHER], scope: `crm.read ${PAY} ${PAY}` });
  expect(release(frozen, refreshed).decision).toBe('allow');
});

test.each([
  ['audience', 'oauth', { aud: WIDE.aud }],
  ['scope', 'oauth', { scope: WIDE.scope }],
  ['entry', 'agent-delegation', { authorization_details: [delegation([])] }],
  ['depth limit', 'aat', { del_max_depth: 19 }],
])('another %s is another authority', (_, format, claims) => {
  expect(release(hold(stating({}, format)), stating(claims, format)).verdicts).toMatchObject([
    { code: 'authority_differs', message: 'the path is valid, but is not the authority that the approver was shown' },
  ]);
});

test('the subjects of a bearer token with no id include no revocation', () => {
  const paths = { format: 'oauth', tokens: tokens('oauth', [{ claims: { jti: undefined, cnf: undefined } }]) };
  const { authority, subjects } = hold({ paths, config: config({ domain: { bearer: true } }) });
  expect([authority.hops[0].holder, subjects[0].revocations]).toEqual([null, []]);
});
