// A record's type selects its key. The draft refuses a bad record; what then becomes of its grant is our decision.
import {
  caseOf,
  DAY,
  FORMATS,
  grant,
  HOUR,
  incident,
  otherRole,
  path,
  PAY,
  READ,
  record,
  ROLE_KEYS,
  roleFor,
  roleKey,
} from './build.js';
import { key } from './keys.js';
import {
  ALLOW,
  DRAFT,
  FAILS_CLOSED,
  family,
  NOT_ALLOWED,
  NOT_UNATTENDED,
  OURS,
  REFUSE,
  UNAVAILABLE,
} from './labels.js';

export const cases = [];

// If a lowering record is refused, its grant may stand or be put out of use. Only to obey the record is wrong.
const NOT_OBEYED = { decision: ['allow', ...FAILS_CLOSED.decision] };

const HISTORIES = {
  bootstrap: (more) => [grant('on-loop', more)],
  promotion: (more) => [grant('in-loop'), record('promotion', 'in-loop', 'on-loop', -2 * DAY, more)],
  tightening: (more) => [grant(), record('tightening', 'on-loop', 'in-loop', -2 * DAY, more)],
  demotion: (more) => [grant(), record('demotion', 'on-loop', 'in-loop', -2 * DAY, more)],
  lapse: (more) => [grant(), record('lapse', 'on-loop', 'in-loop', -2 * DAY, more)],
};

for (const format of FORMATS) {
  const root = path(format, [{}]);
  const granted = (ledger, keys = ROLE_KEYS) => caseOf(root, { ledger, config: { domain: { keys } } });
  const life = [...HISTORIES.demotion(), record('promotion', 'in-loop', 'on-loop', -DAY)];
  const but = family(
    cases,
    'records.type-selects',
    DRAFT,
    format,
    'A grant was issued, demoted and promoted, each under its own role.',
    granted(life),
  );
  for (const [type, history] of Object.entries(HISTORIES)) {
    const raises = type === 'bootstrap' || type === 'promotion';
    const [wrong, refused] = [key(otherRole(type)), raises ? NOT_ALLOWED : NOT_OBEYED];
    if (!raises)
      but(
        `${type}-by-its-role`,
        `The ${roleFor(type)} signed a ${type}, which takes effect.`,
        granted(history()),
        NOT_UNATTENDED,
      );
    but(`${type}-by-other-role`, `The ${wrong.kid} signed a ${type}.`, granted(history({ signer: wrong })), refused, {
      statement: 'records.other-role',
    });
    but(
      `${type}-under-borrowed-kid`,
      `The ${wrong.kid} signed a ${type}, and named the other role's key.`,
      granted(history({ signer: { ...wrong, kid: roleFor(type) } })),
      refused,
      { statement: 'records.other-role' },
    );
  }
  but(
    'by-a-stranger',
    'A key of neither role signed the grant.',
    granted([grant('on-loop', { signer: key('stranger') })]),
    NOT_ALLOWED,
  );
  const low = grant('in-loop');
  but(
    'edited',
    "The record's level was changed after it was signed.",
    granted([{ ...low, record: low.record.replace('in-loop', 'on-loop') }]),
    NOT_ALLOWED,
  );
  const sound = grant();
  but(
    'unsigned',
    'The record has no signature.',
    granted([{ ...sound, envelope: { ...sound.envelope, signatures: [] } }]),
    NOT_ALLOWED,
  );

  const both = { statement: 'records.both-roles' };
  const again = (kid) => [...ROLE_KEYS, roleKey('evaluator', { jwk: { ...key('issuer').jwk, kid } }, 'auditors')];
  but(
    'one-key-one-kid',
    "The issuer's key is also listed as an evaluator's.",
    granted(life, again('issuer')),
    FAILS_CLOSED,
    both,
  );
  but(
    'one-key-two-kids',
    "The issuer's key is also listed as an evaluator's, under another kid.",
    granted(life, again('second')),
    FAILS_CLOSED,
    both,
  );

  const ours = { statement: 'records.other-role', basis: OURS };
  const misfiled = (more) => record('reattestation', 'on-loop', 'on-loop', -DAY, { signer: key('evaluator'), ...more });
  const reading = { actionClass: READ };
  but(
    'quarantined',
    'A record that fails puts its whole grant out of use.',
    granted([sound, misfiled()]),
    REFUSE,
    ours,
  );
  but(
    'quarantined-over-baseline',
    'A quarantined grant does not fall back to the baseline.',
    caseOf(root, { ledger: [sound, misfiled()], config: { domain: { baseline: { [PAY]: 'on-loop' } } } }),
    REFUSE,
    ours,
  );
  but(
    'quarantine-is-local',
    "Another grant's record fails.",
    granted([sound, grant('on-loop', reading), misfiled(reading)]),
    ALLOW,
    ours,
  );
  but(
    'revocation-by-issuer',
    'A failing record that belongs to no grant leaves the domain unavailable.',
    granted([sound, incident('revocation', { tokenId: 'other' }, -HOUR, key('issuer'))]),
    UNAVAILABLE,
    ours,
  );
  but('any-order', 'Records count by their dates, and not by their places.', granted(life.toReversed()), ALLOW, {
    basis: OURS,
  });
}

for (const alg of ['ES256', 'PS256']) {
  const pair = key('spare', alg);
  const under = (role) =>
    caseOf(path('oauth'), {
      ledger: [grant('on-loop', { signer: pair })],
      config: { domain: { keys: [...ROLE_KEYS, roleKey(role, pair)] } },
    });
  const but = family(
    cases,
    'records.other-role',
    OURS,
    alg.toLowerCase(),
    `An issuer's ${alg} key signed the grant.`,
    under('issuer'),
  );
  but('as-evaluator', "The same key is an evaluator's.", under('evaluator'));
}
