// One role raises authority, the other lowers it, and nobody has both.
import {
  actor,
  caseOf,
  DAY,
  everyHop,
  FORMATS,
  grant,
  incident,
  oneHop,
  path,
  READ,
  record,
  ROLE_KEYS,
  roleKey,
} from './build.js';
import { key, sha256 } from './keys.js';
import { ALLOW, DRAFT, FAILS_CLOSED, family, HOLD, NOT_ALLOWED, OURS, UNUSABLE } from './labels.js';

export const cases = [];

for (const format of FORMATS) {
  const keyed = (...more) => caseOf(path(format), { config: { domain: { keys: [...ROLE_KEYS, ...more] } } });
  const but = family(
    cases,
    'keys.one-role',
    DRAFT,
    `${format}-identity`,
    'One identity has two issuer keys.',
    keyed(roleKey('issuer', key('spare'))),
  );
  but(
    'issuer-also-evaluates',
    "The issuer's identity also has an evaluator key.",
    keyed(roleKey('evaluator', key('spare'), 'issuer-team')),
    FAILS_CLOSED,
  );
  but(
    'evaluator-also-issues',
    "The evaluator's identity also has an issuer key.",
    keyed(roleKey('issuer', key('spare'), 'evaluator-team')),
    FAILS_CLOSED,
  );
  const partner = { keys: [roleKey('issuer', key('partner-issuer'), 'evaluator-team')] };
  but(
    'across-domains',
    'One identity evaluates in one domain, and issues in another.',
    caseOf(path(format), { config: { partner } }),
    UNUSABLE,
    { basis: OURS },
  );

  for (const alg of ['ES256', 'PS256', ...(format === 'oauth' ? ['RS256'] : [])]) {
    const pair = key('spare', alg);
    const hops = format === 'aat' ? oneHop(format, 'root', { signer: pair }) : everyHop(format, { signer: pair });
    const under = (role) =>
      caseOf(path(format, hops), { config: { domain: { keys: [...ROLE_KEYS, roleKey(role, pair)] } } });
    const signer = family(
      cases,
      'keys.issuer',
      OURS,
      `${format}-${alg.toLowerCase()}`,
      `An issuer's ${alg} key signed the root.`,
      under('issuer'),
    );
    signer('as-evaluator', "The same key is an evaluator's.", under('evaluator'));
  }

  const granted = (...ledger) => caseOf(path(format, [{}]), { ledger });
  const raised = family(
    cases,
    'keys.issuer',
    DRAFT,
    `${format}-raising`,
    'The issuer promoted the grant.',
    granted(grant('in-loop'), record('promotion', 'in-loop', 'on-loop', -DAY)),
  );
  raised(
    'evaluator-signs-token',
    'The evaluator issued the token.',
    caseOf(path(format, [{ signer: key('evaluator') }])),
  );
  for (const type of ['demotion', 'lapse']) {
    const lowering = { statement: 'keys.evaluator' };
    raised(
      `${type}-raises`,
      `The evaluator's ${type} names a higher level.`,
      granted(grant('in-loop'), record(type, 'in-loop', 'on-loop', -DAY)),
      NOT_ALLOWED,
      lowering,
    );
    raised(
      `${type}-misstates`,
      `The evaluator's ${type} claims to start from a level that the grant never had.`,
      granted(grant('in-loop'), record(type, 'out-of-loop', 'on-loop', -DAY)),
      NOT_ALLOWED,
      lowering,
    );
  }

  const after = (...records) =>
    caseOf(path(format, oneHop(format, 'root', { claims: { jti: 'root' } })), { ledger: [grant(), ...records] });
  const stop = incident('ceiling', { agentId: 'planner', level: 'none' });
  const lift = incident('lift', { agentId: 'planner', ceiling: sha256(stop.record, 'hex') }, -60);
  const stopped = family(
    cases,
    'keys.evaluator',
    OURS,
    `${format}-incident`,
    'The issuer lifted a ceiling.',
    after(stop, lift),
  );
  stopped('agent-stopped', 'A ceiling of none names the agent.', after(stop));
  stopped(
    'user-stopped',
    'A ceiling of none names the user.',
    after(incident('ceiling', { user: 'alice', level: 'none' })),
  );
  stopped(
    'other-class-stopped',
    'The ceiling is for another class.',
    after(incident('ceiling', { user: 'alice', actionClass: READ, level: 'none' })),
    ALLOW,
  );
  stopped(
    'last-agent-lowered',
    'A ceiling puts the acting agent in-loop.',
    after(incident('ceiling', { agentId: actor(format).agentId, level: 'in-loop' })),
    HOLD,
  );
  stopped('token-revoked', 'A revocation names the root token.', after(incident('revocation', { tokenId: 'root' })));
  stopped(
    'key-revoked',
    "A revocation names the root's holder key.",
    after(incident('revocation', { holderKey: key('planner').thumbprint })),
  );
}
