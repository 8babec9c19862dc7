// The security considerations that one decision can show. What a caller is told takes a scenario.
import { createHmac } from 'node:crypto';
import { caseOf, ELSEWHERE, FORGER, FORMATS, grant, path, PAY, READ, ROLE_KEYS, roleKey } from './build.js';
import { key } from './keys.js';
import { allowAt, DRAFT, FAILS_CLOSED, family, HOLD, NOT_ALLOWED, OURS, REFUSE, UNUSABLE } from './labels.js';

export const cases = [];

for (const format of FORMATS) {
  const root = (hop = {}) => path(format, [hop]);
  const keyed = (jwk, hop) =>
    caseOf(root(hop), { config: { domain: { keys: [roleKey('issuer', { jwk }), roleKey('evaluator')] } } });
  const { jwk, d, bare } = key('issuer');
  const ours = { basis: OURS };

  const but = family(
    cases,
    'security.loud',
    DRAFT,
    `${format}-keys`,
    "The issuer's key is usable.",
    keyed({ ...jwk, use: 'sig' }),
  );
  const loud = { decision: ['unavailable', 'unusable'] };
  but(
    'truncated',
    "The issuer's key is cut short, which must not pass for an ordinary refusal.",
    keyed({ ...jwk, x: jwk.x.slice(0, 20) }),
    loud,
  );
  but('unknown-type', "The issuer's key is of no known type.", keyed({ ...jwk, kty: 'unknown' }), loud);
  const degrading = { statement: 'security.no-degrading' };
  but(
    'unusable-and-forged',
    'The key is unusable, and the token forged.',
    keyed({ ...jwk, x: '' }, { signer: FORGER }),
    FAILS_CLOSED,
    degrading,
  );
  but(
    'alg-none',
    'The token says that it needs no signature.',
    caseOf(root({ signer: { kid: 'issuer', alg: 'none', sign: () => '' } })),
    REFUSE,
    degrading,
  );
  const mac = (bytes) => createHmac('sha256', Buffer.from(bare.x, 'base64url')).update(bytes).digest();
  but(
    'public-key-as-secret',
    "The token has a MAC under the issuer's public key.",
    caseOf(root({ signer: { kid: 'issuer', alg: 'HS256', sign: mac } })),
    REFUSE,
    degrading,
  );
  const trusted = { statement: 'security.trusted-key' };
  const stranger = key('stranger');
  but(
    'key-in-the-header',
    'The token brings the key that signed it.',
    caseOf(root({ signer: stranger, header: { jwk: stranger.jwk } })),
    REFUSE,
    trusted,
  );
  but(
    'unknown-issuer',
    'The token is from an issuer that is not configured.',
    caseOf(root({ signer: stranger, claims: { iss: ELSEWHERE } })),
    REFUSE,
    trusted,
  );
  const agent = { statement: 'security.no-agent-keys' };
  but(
    'agent-signs-its-root',
    'The agent issued its own root token.',
    caseOf(root({ signer: key('planner') })),
    REFUSE,
    agent,
  );
  but(
    'agent-signs-its-grant',
    'The agent signed its own grant.',
    caseOf(root(), { ledger: [grant('on-loop', { signer: key('planner') })] }),
    NOT_ALLOWED,
    { statement: 'security.no-agent-writes' },
  );
  for (const role of ['issuer', 'evaluator'])
    but(`agent-holds-${role}-key`, `The holder's key is the ${role}'s.`, caseOf(root({ holder: key(role) })), REFUSE, {
      ...agent,
      ...ours,
    });
  but('private-key', 'The configuration holds a private key.', keyed({ ...jwk, d }), UNUSABLE, ours);

  const trusting = (confers, hop) =>
    caseOf(root(hop), { ledger: [grant('out-of-loop')], config: { domain: { confers }, partner: {} } });
  const map = family(
    cases,
    'security.trust-map',
    OURS,
    `${format}-trust`,
    'The trust map caps an out-of-loop grant at on-loop.',
    trusting({ [PAY]: 'on-loop' }),
    allowAt('on-loop'),
  );
  map('in-loop', 'The trust map takes no more than in-loop.', trusting({ [PAY]: 'in-loop' }), HOLD);
  map('class-omitted', 'The trust map omits the class.', trusting({ [READ]: 'on-loop' }));
  map('absent', 'With several domains, each needs a trust map.', trusting(undefined), UNUSABLE);
  map(
    'other-domains-key',
    "A key of one trusted domain signed another's token.",
    trusting({ [PAY]: 'on-loop' }, { signer: key('partner-issuer') }),
    REFUSE,
    trusted,
  );
}

const configured = (options, more) => caseOf(path('oauth'), { config: options, ...more });
const but = family(
  cases,
  'security.clock',
  OURS,
  'configuration',
  'The clock is named, and tolerates no skew.',
  configured({ clock: { source: 'ntp', skewSeconds: 0 } }),
);
but('no-skew', 'The skew has no default.', configured({ clock: { source: 'ntp' } }), UNUSABLE);
but('no-source', 'The clock has no default.', configured({ clock: { skewSeconds: 0 } }), UNUSABLE);
but('negative-skew', 'The skew is below zero.', configured({ clock: { source: 'ntp', skewSeconds: -1 } }), UNUSABLE);
const loud = { statement: 'security.loud' };
but(
  'misspelled-member',
  'A misspelled member is not skipped.',
  configured({ action: { unatended: [] } }),
  UNUSABLE,
  loud,
);
but(
  'kid-twice',
  'Two keys of a domain have one kid.',
  configured({ domain: { keys: [...ROLE_KEYS, roleKey('issuer', { jwk: { ...key('spare').jwk, kid: 'issuer' } })] } }),
  UNUSABLE,
  loud,
);
but(
  'record-of-unknown-domain',
  'A record comes from a domain of which the verifier knows nothing.',
  configured({}, { ledger: [grant(), grant('on-loop', { domain: ELSEWHERE })] }),
  UNUSABLE,
  loud,
);
