// The call that is judged is the one that is presented. Comparing it at a release takes a scenario.
import { calling, CHAINS, delegation, ELSEWHERE, entry, everyHop, FORMATS, grant, PAY, READ, tools } from './build.js';
import { family, HOLD, OURS, REFUSE } from './labels.js';

export const cases = [];

for (const format of FORMATS) {
  const paying = (args, more) => calling(format, { arguments: args }, undefined, more);
  const but = family(cases, 'call.bound', OURS, format, 'The amount is exactly at the limit.', paying({ amount: 100 }));
  but('over-the-limit', 'The amount is a cent over the limit.', paying({ amount: 100.01 }));
  but('argument-absent', 'The constrained argument is missing.', paying({ to: 'acme' }));
  but('argument-as-string', 'A string is not coerced to a number.', paying({ amount: '50' }));
  but('argument-null', 'Null is within no bound.', paying({ amount: null }));
  but(
    'argument-in-two-cases',
    'A key differs from the constrained one only in letter case.',
    paying({ amount: 50, Amount: 5000 }),
  );
  but(
    'not-delegated',
    'The capability was granted, and never delegated.',
    calling(format, { capability: READ }, undefined, { ledger: [grant('on-loop', { actionClass: READ })] }),
  );
  const wipe = { ledger: [grant('on-loop', { actionClass: 'crm.wipe' })] };
  but(
    'undeclared',
    'The configuration declares no such capability.',
    calling(
      format,
      { capability: 'crm.wipe' },
      everyHop(format, { entries: [entry(format, 100, ['crm.wipe'])] }),
      wipe,
    ),
  );
  const away = everyHop(format, { claims: { aud: ELSEWHERE } });
  but(
    'foreign-recipient',
    'The call and its tokens are for a service that this verifier does not decide for.',
    calling(format, { recipient: ELSEWHERE }, away),
  );

  const unattended = { config: { action: { unattended: [{ key: 'amount', max: 20 }] } } };
  const alone = family(
    cases,
    'call.bound',
    OURS,
    `${format}-unattended`,
    'The call may run with no human.',
    paying({ amount: 20 }, unattended),
  );
  alone('exceeded', 'The call is within its authority, and needs a human.', paying({ amount: 21 }, unattended), HOLD);
}

for (const format of ['agent-delegation', 'oauth']) {
  const action = {
    fields: { amount: { at: '/body/amount', type: 'decimal-string' } },
    unattended: [{ key: 'amount', max: 20 }],
  };
  const paying = (args) => calling(format, { arguments: args }, undefined, { config: { action } });
  const but = family(
    cases,
    'call.bound',
    OURS,
    `${format}-decimal`,
    'A pinned decimal string is compared as a number.',
    paying({ body: { amount: '19.99' } }),
  );
  but('needs-a-human', 'It is above what may run unattended.', paying({ body: { amount: '20.01' } }), HOLD);
  but(
    'over-by-a-hair',
    'It is over the limit by less than a double can show.',
    paying({ body: { amount: '100.00000000000000001' } }),
  );
  but('look-alike', 'A field of the same name is not the pinned field.', paying({ amount: '5' }), REFUSE, {
    statement: 'call.no-inference',
  });
}

const CONSTRAINTS = {
  'agent-delegation': [
    ['min', { min: 10 }, 10, 9],
    ['one-of', { one_of: ['acme'] }, 'acme', 'Acme'],
    ['not-one-of', { not_one_of: ['rival'] }, 'acme', 'rival'],
    ['prefix', { prefix: 'eu-' }, 'eu-west', 'us-eu-west'],
    ['rank', { rank: 'mid', order: ['low', 'mid', 'high'] }, 'mid', 'high'],
  ],
  aat: [
    ['exact', { constraint_type: 'exact', value: 7 }, 7, '7'],
    ['open-range', { constraint_type: 'range', max: 10, max_inclusive: false }, 9, 10],
    ['one-of', { constraint_type: 'one_of', values: ['acme'] }, 'acme', 'Acme'],
    ['not-one-of', { constraint_type: 'not_one_of', excluded: ['rival'] }, 'acme', 'rival'],
    ['contains', { constraint_type: 'contains', required: ['a'] }, ['b', 'a'], ['b']],
    ['subset', { constraint_type: 'subset', allowed: ['a', 'b'] }, ['a'], ['a', 'c']],
  ],
};
for (const format of CHAINS) {
  for (const [name, terms, good, bad] of CONSTRAINTS[format]) {
    const entries = [format === 'aat' ? tools({ [PAY]: { field: terms } }) : delegation([{ key: 'field', ...terms }])];
    const passing = (field) => calling(format, { arguments: { field } }, [{ entries }]);
    const but = family(
      cases,
      'call.bound',
      OURS,
      `${format}-${name}`,
      `The argument meets its ${name} constraint.`,
      passing(good),
    );
    but('unmet', `The argument fails its ${name} constraint.`, passing(bad));
  }
}
