// Time is what the case says that it is. Where authority ends to the second, and what skew does, is our decision.
import { at, caseOf, DAY, everyHop, FORMATS, grant, HOUR, NOW, path, READ, record, term } from './build.js';
import { ALLOW, allowAt, DRAFT, FAILS_CLOSED, family, HOLD, NOT_UNATTENDED, OURS, REFUSE } from './labels.js';

export const cases = [];

for (const format of FORMATS) {
  const judged = (seconds, more, hops) =>
    caseOf(path(format, hops, { at: seconds }), { instant: at(seconds), ...more });
  const dated = (claims, more) => judged(0, more, everyHop(format, { claims }));

  const but = family(
    cases,
    'instant.explicit',
    DRAFT,
    format,
    'The instant is within the life of the tokens.',
    judged(HOUR),
  );
  but('after-expiry', 'The same tokens, an hour after their end.', judged(3 * HOUR));
  but('absent', 'With no instant, no clock may stand in.', judged(HOUR, { instant: undefined }), FAILS_CLOSED);
  but('unreadable', 'The instant is no time.', judged(HOUR, { instant: 'tomorrow' }), FAILS_CLOSED);
  but('not-yet-valid', 'The tokens start in an hour.', dated({ nbf: NOW + HOUR }), REFUSE, { basis: OURS });
  for (const [name, shift] of [
    ['long-ago', -20 * 365 * DAY],
    ['far-ahead', 60 * 365 * DAY],
  ]) {
    const hops = everyHop(format, { claims: { iat: NOW + shift - HOUR, exp: NOW + shift + HOUR } });
    const ledger = [record('bootstrap', null, 'on-loop', shift - DAY)];
    but(
      name,
      "Everything is valid at the instant, whatever the host's clock says.",
      judged(shift, { ledger }, hops),
      ALLOW,
    );
  }

  // The root's own token, so that nothing here turns on derived grants.
  const granted = (ledger) => caseOf(path(format, [{}]), { ledger });
  const quiet = family(
    cases,
    'instant.not-from-records',
    DRAFT,
    `${format}-term`,
    "The grant's term has a day to run.",
    granted(term(DAY)),
  );
  quiet(
    'quiet-ledger',
    'The term ended a day ago, and nothing has been written since.',
    granted(term(-DAY)),
    NOT_UNATTENDED,
  );
  quiet(
    'written-just-before',
    'The newest record is from a minute before the term ended.',
    granted([...term(-HOUR), record('reattestation', 'on-loop', 'on-loop', -HOUR - 60)]),
    NOT_UNATTENDED,
  );
  quiet(
    'other-grant-written',
    "The newest record is another grant's, from within the term.",
    granted([...term(-DAY), record('bootstrap', null, 'on-loop', -2 * DAY, { actionClass: READ })]),
    NOT_UNATTENDED,
  );
  quiet(
    'record-from-the-future',
    "Another grant's record, dated after the term, does not move the instant there.",
    granted([...term(HOUR), record('bootstrap', null, 'on-loop', DAY, { actionClass: READ })]),
    ALLOW,
    { basis: OURS },
  );
  quiet(
    'promotion-not-yet',
    'A promotion is dated tomorrow.',
    granted([grant('in-loop'), record('promotion', 'in-loop', 'on-loop', DAY)]),
    HOLD,
    { basis: OURS },
  );

  const edge = family(
    cases,
    'instant.explicit',
    OURS,
    `${format}-edge`,
    'One microsecond is left.',
    dated({ exp: NOW + 1 }, { instant: at(0).replace('Z', '.999999Z') }),
  );
  edge('at-expiry', 'Authority ends at its end, and skew adds nothing.', dated({ exp: NOW }));
  edge('issued-within-skew', 'The tokens are dated as far ahead as the skew.', dated({ iat: NOW + 5 }), ALLOW);
  edge('issued-beyond-skew', 'The tokens are dated a second further ahead.', dated({ iat: NOW + 6 }));
  edge('before-term', 'The term has a second to run.', granted(term(1)), allowAt('on-loop'));
  edge('at-term', 'At its term a grant is in-loop.', granted(term(0)), { ...HOLD, level: 'in-loop' });
  const demoted = (seconds) => granted([grant(), record('demotion', 'on-loop', 'in-loop', seconds)]);
  edge('demotion-within-skew', 'A demotion applies early by the skew.', demoted(5), HOLD);
  edge('demotion-beyond-skew', 'A demotion does not apply any earlier.', demoted(6), ALLOW);
}
