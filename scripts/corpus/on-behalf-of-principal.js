// For whom the agent acts is conveyed, and the whole tuple is what has to match.
import {
  actor,
  call,
  caseOf,
  CHAINS,
  everyHop,
  FORMATS,
  grant,
  HOUR,
  oneHop,
  OTHER,
  PARTNER,
  path,
  PAY,
  READ,
  record,
  who,
} from './build.js';
import { key } from './keys.js';
import { ALLOW, allowAt, DRAFT, family, HOLD, NOT_UNATTENDED, OURS, REFUSE, UNUSABLE } from './labels.js';

export const cases = [];

for (const format of FORMATS) {
  const claiming = (claims, more) => caseOf(path(format, everyHop(format, { claims })), more);
  const conveyed = family(
    cases,
    'principal.conveyed',
    DRAFT,
    `${format}-conveyed`,
    'Each token says that it is for carol.',
    claiming({ sub: 'carol' }, { ledger: [grant('on-loop', { principal: who({ user: 'carol' }) })] }),
    { ...ALLOW, principal: actor(format, { user: 'carol' }) },
  );
  conveyed('no-user', 'No token names a user, though the ledger has only one.', claiming({ sub: undefined }));
  conveyed('empty-user', 'The user is an empty string.', claiming({ sub: '' }));
  conveyed(
    'user-only-in-the-call',
    'The call names the user, and no token does.',
    claiming({ sub: undefined }, { call: call({ principal: actor(format) }) }),
  );
  const anyone = { ledger: [], config: { domain: { baseline: { [PAY]: 'on-loop' } } } };
  const ours = { basis: OURS };
  conveyed('no-skill', 'No token conveys the skill.', claiming({ skill: undefined }, anyone), REFUSE, ours);
  conveyed('no-tier', 'No token conveys the tier.', claiming({ tier: undefined }, anyone), REFUSE, ours);
  conveyed('its-own-user', 'The agent acts for nobody but itself.', claiming({ sub: 'planner' }, anyone), REFUSE, ours);
  const pinned = (principal) => ({ config: { domain: { principal } } });
  conveyed(
    'pinned-sources',
    'The domain pins a claim for the user, and a constant tier.',
    claiming(
      { sub: 'u-17', email: 'alice', tier: undefined },
      pinned({ user: { claim: 'email' }, tier: { value: 'B' } }),
    ),
    { ...ALLOW, principal: actor(format) },
    ours,
  );
  conveyed(
    'constant-user',
    'The user can never be a constant.',
    claiming({}, pinned({ user: { value: 'alice' } })),
    UNUSABLE,
    ours,
  );

  const naming = (principal) => caseOf(path(format), { call: call({ principal }) });
  const whole = family(
    cases,
    'principal.whole',
    DRAFT,
    `${format}-tuple`,
    'The call, the path and the grant agree in all four attributes.',
    naming(actor(format)),
    { ...ALLOW, principal: actor(format) },
  );
  const grantedTo = (more) => caseOf(path(format), { ledger: [grant('on-loop', more)] });
  for (const [attribute, value] of Object.entries(OTHER)) {
    const name = attribute.replace('Id', '');
    whole(
      `call-for-other-${name}`,
      `The call is for another ${name} than the path.`,
      naming(actor(format, { [attribute]: value })),
    );
    whole(
      `grant-for-other-${name}`,
      `The only grant is for another ${name}.`,
      grantedTo({ principal: who({ [attribute]: value }) }),
      NOT_UNATTENDED,
    );
    const neighbour = { principal: who({ [attribute]: value }) };
    const ledger = [grant(), grant('on-loop', neighbour), record('demotion', 'on-loop', 'in-loop', -HOUR, neighbour)];
    whole(
      `other-${name}-demoted`,
      `A grant that differs only in its ${name} was demoted.`,
      caseOf(path(format), { ledger }),
      ALLOW,
    );
  }
  whole(
    'shifted-boundary',
    'The attributes are the same only when they are run together.',
    grantedTo({ principal: who({ skill: 'billinga', user: 'lice' }) }),
    NOT_UNATTENDED,
  );
  whole('letter-case', 'Names are compared exactly.', grantedTo({ principal: who({ user: 'Alice' }) }), REFUSE, ours);
  whole(
    'other-class',
    'The only grant is for another class of action.',
    grantedTo({ actionClass: READ }),
    NOT_UNATTENDED,
    {
      statement: 'principal.unit',
    },
  );

  const level = family(
    cases,
    'principal.unit',
    OURS,
    `${format}-level`,
    "The path has its root's level.",
    caseOf(path(format), { ledger: [grant('out-of-loop')] }),
    allowAt('out-of-loop'),
  );
  level('in-loop', 'An in-loop grant needs a human.', caseOf(path(format), { ledger: [grant('in-loop')] }), {
    ...HOLD,
    level: 'in-loop',
  });
  level('baseline', "With no record, a grant has its domain's baseline.", claiming({}, anyone), allowAt('on-loop'));
  level(
    'record-over-baseline',
    'A record outranks the baseline.',
    claiming({}, { ...anyone, ledger: [grant('in-loop')] }),
    HOLD,
  );
  level(
    'declared-class',
    'The grant names the class that the action declares.',
    claiming(
      {},
      { ledger: [grant('on-loop', { actionClass: 'payments' })], config: { action: { class: 'payments' } } },
    ),
    ALLOW,
  );
  level(
    'other-domain',
    "The only grant is for another domain's alice.",
    claiming(
      {},
      { ledger: [grant('on-loop', { domain: PARTNER, signer: key('partner-issuer') })], config: { partner: {} } },
    ),
  );
}

for (const format of CHAINS) {
  const changed = (position, claims) => caseOf(path(format, oneHop(format, position, { claims })));
  const but = family(
    cases,
    'principal.conveyed',
    OURS,
    `${format}-hops`,
    'The last hop acts with another skill.',
    changed('leaf', { skill: 'travel' }),
    { ...ALLOW, principal: actor(format, { skill: 'travel' }) },
  );
  for (const position of ['middle', 'leaf'])
    but(`${position}-changes-user`, `The ${position} hop acts for another user.`, changed(position, { sub: 'bob' }));
  const silent = changed('leaf', { sub: undefined, skill: undefined, tier: undefined });
  if (format === 'aat') {
    but('holder-changes-tier', 'A holder cannot change the tier.', changed('leaf', { tier: 'A' }));
    but('holder-inherits', 'A hop that a holder signed inherits what it omits.', silent, {
      ...ALLOW,
      principal: actor(format),
    });
  } else but('issuer-omits', 'A hop that an issuer signed inherits nothing.', silent);
}
