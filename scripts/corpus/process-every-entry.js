// An entry that cannot be evaluated refuses its token, wherever it stands.
import {
  caseOf,
  delegation,
  ELSEWHERE,
  entry,
  everyHop,
  FORMATS,
  lastHop,
  OPEN,
  path,
  PAY,
  positions,
  READ,
  tools,
} from './build.js';
import { ALLOW, DRAFT, family, OURS, REFUSE } from './labels.js';

export const cases = [];

const FOREIGN = { type: 'urn:conformance:unknown', countries: ['NZ'] };

for (const format of FORMATS) {
  const own = entry(format, 80);
  // A change is made to the hops below as well, so that the chain still narrows.
  const holding = (entries, hops = everyHop(format, { entries })) => caseOf(path(format, hops));
  const placed = (position, entries) =>
    holding(
      entries,
      positions(format).map((name) => ({ entries: name === position ? entries : [own] })),
    );
  const but = family(cases, 'entries.unknown-type', DRAFT, format, 'Every entry is of a known type.', holding([own]));
  for (const position of positions(format)) {
    but(
      `${position}-unknown-last`,
      `An unknown entry follows the known one in the ${position} token.`,
      placed(position, [own, FOREIGN]),
    );
    but(
      `${position}-unknown-first`,
      `An unknown entry precedes the known one in the ${position} token.`,
      placed(position, [FOREIGN, own]),
    );
    but(`${position}-unknown-alone`, `The ${position} token has only an unknown entry.`, placed(position, [FOREIGN]));
  }
  const beside = (name, reason, extra, more) => but(name, reason, holding([own, extra]), REFUSE, more);
  beside('unknown-and-empty', 'The unknown entry has nothing but its type.', { type: FOREIGN.type });
  beside('unknown-and-elsewhere', 'The unknown entry seems to be about another service.', {
    ...FOREIGN,
    locations: [ELSEWHERE],
    actions: ['read'],
  });
  beside('unknown-and-optional', 'The unknown entry calls itself optional.', {
    ...FOREIGN,
    optional: true,
    critical: false,
  });
  beside('type-in-capitals', 'The type differs from a known one in letter case.', {
    ...own,
    type: own.type.toUpperCase(),
  });
  beside('type-with-a-space', 'The type differs from a known one by a trailing space.', {
    ...own,
    type: `${own.type} `,
  });
  beside('type-constructor', 'The type is a name that objects inherit in some languages.', { type: 'constructor' });
  const every = { statement: 'entries.every' };
  beside('no-type', 'An entry has no type.', { countries: ['NZ'] }, every);
  beside('type-not-a-string', "An entry's type is a list.", { ...own, type: [own.type] }, every);
  beside('entry-null', 'An entry is null.', null, every);
  beside('entry-a-string', 'An entry is a string.', own.type, every);

  const ours = { ...every, basis: OURS };
  but('not-a-list', 'The entries are an object, and no list.', holding(own), REFUSE, ours);
  but(
    'unknown-member',
    'A known entry has a member that cannot be evaluated.',
    holding([{ ...own, weekdays_only: true }]),
    REFUSE,
    ours,
  );
  const odd =
    format === 'aat'
      ? tools({ [PAY]: { to: { constraint_type: 'sounds_like', value: 'acme' }, ...OPEN } })
      : delegation([{ key: 'to', sounds_like: 'acme' }]);
  but('unknown-constraint', 'A known entry has a constraint of an unknown type.', holding([odd]), REFUSE, ours);
  const twice = (text) => text.replace('"authorization_details":', `$&[${JSON.stringify(FOREIGN)}],$&`);
  but(
    'entries-twice',
    'The claim appears twice, and a lax parser would drop the first.',
    holding([], lastHop(format, { rewrite: twice })),
    REFUSE,
    ours,
  );
}

const token = (entries, claims) => caseOf(path('oauth', [{ entries, claims }]));
const scoped = { scope: `${READ} ${PAY}` };
const reading = delegation([], [READ]);
const but = family(
  cases,
  'entries.every',
  OURS,
  'oauth-several',
  'The second of two entries permits the call.',
  token([entry('oauth', 10), entry('oauth', 100)]),
);
but('none-permits', 'Neither entry permits the call.', token([entry('oauth', 10), entry('oauth', 20)]));
but(
  'entry-over-scope',
  'An entry that covers the action outranks the scope claim.',
  token([entry('oauth', 10)], scoped),
);
but('scope-decides', 'No entry covers the action, so the scope claim decides.', token([reading], scoped), ALLOW);
but(
  'unknown-constraint-elsewhere',
  'An entry about another action has an unknown constraint.',
  token([entry('oauth'), delegation([{ key: 'to', sounds_like: 'acme' }], [READ])]),
);

const plain = family(
  cases,
  'entries.unknown-type',
  DRAFT,
  'oauth-scope',
  'The scope claim covers the call, and there is no entry.',
  token([], { ...scoped, authorization_details: undefined }),
);
plain('unknown-entry', 'A sufficient scope does not excuse an unknown entry.', token([FOREIGN], scoped));
plain(
  'unknown-among-many',
  'One entry in the midst of twenty is unknown.',
  token([...Array(10).fill(reading), FOREIGN, ...Array(9).fill(reading)], scoped),
);
