// Each path stands or falls alone. That a forged or expired hop breaks it is the draft's; the rest is a format's.
import {
  actor,
  call,
  caseOf,
  DAY,
  ELSEWHERE,
  entry,
  everyHop,
  FORGER,
  FORMATS,
  grant,
  HOUR,
  lastHop,
  NOW,
  oneHop,
  path,
  PAY,
  positions,
  READ,
  RECIPIENT,
  record,
  term,
  who,
} from './build.js';
import { key, sha256 } from './keys.js';
import { ALLOW, allowAt, DRAFT, family, HOLD, NOT_UNATTENDED, OURS, REFUSE, withPaths } from './labels.js';

export const cases = [];

const EXPIRED = { claims: { exp: NOW - HOUR } };

for (const format of FORMATS) {
  const good = path(format);
  const single = (hops, proof, more) => caseOf(path(format, hops, proof), more);
  const but = family(
    cases,
    'paths.whole-length',
    DRAFT,
    format,
    'Every hop holds.',
    caseOf(good),
    withPaths(ALLOW, true),
  );
  for (const position of positions(format)) {
    but(
      `${position}-forged`,
      `A stranger signed the ${position} token.`,
      single(oneHop(format, position, { signer: FORGER })),
      withPaths(REFUSE, false),
    );
    but(
      `${position}-expired`,
      `The ${position} token expired an hour ago.`,
      single(oneHop(format, position, EXPIRED)),
      withPaths(REFUSE, false),
    );
  }

  const ours = (name, reason, input, expected = REFUSE) => but(name, reason, input, expected, { basis: OURS });
  const window = format === 'aat' ? 30 : 60;
  ours(
    'other-audience',
    'The tokens are for another service.',
    single(everyHop(format, { claims: { aud: ELSEWHERE } })),
  );
  ours('no-audience', 'Nothing names the recipient.', single(everyHop(format, { claims: { aud: undefined } })));
  ours(
    'audience-alias',
    "The tokens use the domain's other name for the recipient.",
    single(
      everyHop(format, { claims: { aud: 'api://tools' } }),
      {},
      { config: { domain: { audiences: { [RECIPIENT]: ['api://tools'] } } } },
    ),
    ALLOW,
  );
  ours(
    'format-not-listed',
    'The domain does not list the format.',
    caseOf(good, { config: { domain: { formats: FORMATS.filter((name) => name !== format) } } }),
  );
  ours('no-proof', 'The holder proves nothing.', single(undefined, null));
  ours('proof-by-stranger', 'Someone else made the proof.', single(undefined, { signer: key('stranger') }));
  ours('proof-nearly-stale', 'The proof is a second inside its window.', single(undefined, { at: 1 - window }), ALLOW);
  ours('proof-stale', 'The proof is a second outside its window.', single(undefined, { at: -1 - window }));
  ours(
    'proof-for-something-else',
    'The proof is for another request.',
    single(
      undefined,
      format === 'aat' ? { call: call({ arguments: { amount: 1 } }) } : { claims: { htu: `${ELSEWHERE}/mcp` } },
    ),
  );
  ours(
    'proof-for-other-token',
    'The proof is for another token.',
    single(undefined, { claims: { [format === 'aat' ? 'aat_hash' : 'ath']: sha256('other', 'base64url') } }),
  );
  ours(
    'es256-holders',
    'The holders have ES256 keys.',
    single(positions(format).map((name) => ({ holder: key(name, 'ES256') }))),
    ALLOW,
  );
  ours(
    'critical-header',
    'A header demands an unknown extension.',
    single(lastHop(format, { header: { crit: ['x'], x: 1 } })),
  );

  const forged = path(format, oneHop(format, 'root', { signer: FORGER }));
  const expired = path(format, everyHop(format, EXPIRED));
  const broken = {
    forged: [forged, DRAFT],
    expired: [expired, DRAFT],
    garbled: [{ format, tokens: ['not.a.token'], proof: 'nor-this' }, DRAFT],
    empty: [{ format, tokens: [] }, OURS],
    null: [null, OURS],
    'unknown-format': [{ ...good, format: 'macaroon' }, OURS],
    // The draft refuses "the token", which may be read as all that was presented.
    'unknown-entry': [
      path(format, lastHop(format, { entries: [entry(format), { type: 'urn:conformance:unknown' }] })),
      OURS,
    ],
  };
  const second = path(format, everyHop(format, { entries: [entry(format, 90)] }));
  const pair = family(
    cases,
    'paths.one-suffices',
    DRAFT,
    `${format}-several`,
    'Both paths are valid.',
    caseOf([good, second]),
    withPaths(ALLOW, true, true),
  );
  for (const [name, [bad, basis]] of Object.entries(broken)) {
    const more = { statement: 'paths.no-poison', basis };
    pair(
      `${name}-first`,
      `A broken path (${name}) precedes a valid one.`,
      caseOf([bad, good]),
      withPaths(ALLOW, false, true),
      more,
    );
    pair(
      `${name}-last`,
      `A broken path (${name}) follows a valid one.`,
      caseOf([good, bad]),
      withPaths(ALLOW, true, false),
      more,
    );
  }
  pair(
    'valid-among-broken',
    'One path of three is valid.',
    caseOf([forged, good, expired]),
    withPaths(ALLOW, false, true, false),
    { statement: 'paths.no-poison' },
  );
  pair(
    'all-broken',
    'Two broken paths do not make a valid one.',
    caseOf([forged, expired]),
    withPaths(REFUSE, false, false),
    { statement: 'paths.none' },
  );

  // A second root, with a grant of its own, that reaches the same agent.
  if (format !== 'oauth') {
    const courier = { principal: who({ agentId: 'courier' }) };
    const via = (change = {}) =>
      path(format, [
        { holder: key('courier'), ...change, claims: { client_id: 'courier' } },
        { holder: key('payer'), claims: { client_id: 'payer' } },
      ]);
    const levels = { ledger: [grant('in-loop'), grant('on-loop', courier)] };
    const excuse = { statement: 'paths.no-excuse' };
    const routes = family(
      cases,
      'paths.one-suffices',
      DRAFT,
      `${format}-routes`,
      'Two roots reach the same agent.',
      caseOf([good, via()], { ledger: [grant(), grant('on-loop', courier)] }),
      withPaths(ALLOW, true, true),
    );
    routes(
      'highest-level',
      'Of two valid paths, the higher level serves.',
      caseOf([good, via()], levels),
      allowAt('on-loop'),
      { basis: OURS },
    );
    routes(
      'level-not-borrowed',
      "A forged path's level does not pass to the valid one.",
      caseOf([good, via({ signer: FORGER })], levels),
      withPaths(NOT_UNATTENDED, true, false),
      excuse,
    );
    routes(
      'grant-not-borrowed',
      "One root's grant does not serve a root that has none.",
      caseOf([good, via()]),
      withPaths(ALLOW, true, false),
      { ...excuse, basis: OURS },
    );
    routes(
      'sibling-survives-demotion',
      'One root was demoted, and the other was not.',
      caseOf([good, via()], {
        ledger: [grant(), grant('on-loop', courier), record('demotion', 'on-loop', 'in-loop', -HOUR)],
      }),
      withPaths(ALLOW, false, true),
      { statement: 'paths.no-poison' },
    );
    routes(
      'shared-prefix',
      'A path shares two hops with a valid one, and has a forged leaf.',
      caseOf([good, path(format, lastHop(format, { signer: FORGER }))]),
      withPaths(ALLOW, true, false),
      excuse,
    );
    routes(
      'halves',
      'One path has a good root, and the other a good leaf.',
      caseOf([path(format, lastHop(format, { signer: FORGER })), forged]),
      withPaths(REFUSE, false, false),
      excuse,
    );
  }

  const own = (name, reason, input, expected = REFUSE) => pair(name, reason, input, expected, { basis: OURS });
  const granting = (...args) => path(format, everyHop(format, { entries: [entry(format, ...args)] }));
  own('no-union', 'Each path covers only a part of the call.', caseOf([granting(10), granting(100, [READ])]));
  const skills = [good, path(format, everyHop(format, { claims: { skill: 'travel' } }))];
  const both = { ledger: [grant(), grant('on-loop', { principal: who({ skill: 'travel' }) })] };
  own('principals-disagree', 'The valid paths end in different principals.', caseOf(skills, both));
  own(
    'call-chooses',
    'The call says which of two principals it is for.',
    caseOf(skills, { ...both, call: call({ principal: actor(format) }) }),
    withPaths(ALLOW, true, false),
  );

  if (format === 'oauth') {
    const root = path(format, [{ entries: [], claims: { scope: PAY } }]);
    own('sixteen', 'There are as many paths as the limit.', caseOf(Array(16).fill(root)), ALLOW);
    own('seventeen', 'More paths than the limit refuse the whole call.', caseOf(Array(17).fill(root)));
    pair('no-path', 'No path is presented.', caseOf([]), withPaths(REFUSE), { statement: 'paths.none' });
    const bearer = path(format, [{ claims: { cnf: undefined } }], null);
    ours('bearer-by-default', 'A token with no holder is refused by default.', caseOf(bearer));
    ours(
      'bearer-accepted',
      'The domain accepts bearer tokens.',
      caseOf(bearer, { config: { domain: { bearer: true } } }),
      ALLOW,
    );
    ours('other-scope', 'The scope claim names another action.', single([{ entries: [], claims: { scope: READ } }]));
    ours('no-expiry', 'The token never ends.', single([{ claims: { exp: undefined } }]));
    ours('hop-of-a-chain', 'A hop was taken out of its chain.', caseOf({ ...path('agent-delegation', [{}]), format }));
    ours(
      'provider-dialect',
      'A provider writes JWT, EdDSA, and its scopes as a list under another claim.',
      single(
        [{ entries: [], header: { typ: 'JWT', alg: 'EdDSA' }, claims: { scp: [PAY] } }],
        {},
        { config: { domain: { scopeClaim: 'scp' } } },
      ),
      ALLOW,
    );
    continue;
  }

  pair(
    'beside-oauth',
    'A forged oauth token stands beside a valid chain.',
    caseOf([path('oauth', [{ signer: FORGER }]), good]),
    withPaths(ALLOW, false, true),
    { statement: 'paths.no-poison' },
  );
  ours(
    'narrows',
    'Each hop lowers the limit.',
    single([100, 80, 60].map((max) => ({ entries: [entry(format, max)] }))),
    ALLOW,
  );
  for (const position of ['middle', 'leaf']) {
    ours(
      `${position}-widens`,
      `The ${position} hop raises the limit.`,
      single(oneHop(format, position, { entries: [entry(format, 500)] })),
    );
    ours(
      `${position}-adds-capability`,
      `The ${position} hop adds a capability.`,
      single(oneHop(format, position, { entries: [entry(format, 100, [PAY, READ])] })),
    );
    ours(
      `${position}-outlives`,
      `The ${position} hop outlives its parent.`,
      single(oneHop(format, position, { claims: { exp: NOW + DAY } })),
    );
    ours(
      `${position}-other-parent`,
      `The ${position} hop names another parent.`,
      single(oneHop(format, position, { claims: { par_hash: sha256('other', 'base64url') } })),
    );
  }
  ours(
    'too-deep',
    'The chain is longer than its root allows.',
    single(everyHop(format, { claims: { del_max_depth: 1 } })),
  );
  ours('hop-left-out', 'The middle token is missing.', caseOf({ ...good, tokens: good.tokens.toSpliced(1, 1) }));
  ours('root-left-out', 'The root is missing.', caseOf({ ...good, tokens: good.tokens.slice(1) }));
  ours('proof-by-parent', "The leaf's parent made the proof.", single(undefined, { signer: key('buyer') }));

  const buyer = { principal: who({ agentId: 'buyer' }) };
  const under = (...ledger) => caseOf(good, { ledger });
  const demotion = (more) => record('demotion', 'on-loop', 'in-loop', -HOUR, more);
  const derived = family(
    cases,
    'paths.derived',
    DRAFT,
    `${format}-derived`,
    'The grants above the acting agent all stand.',
    under(grant(), grant('on-loop', buyer)),
  );
  derived('root-demoted', 'The root was demoted after it delegated.', under(grant(), demotion()));
  derived(
    'middle-demoted',
    'The middle agent was demoted after it delegated.',
    under(grant(), grant('on-loop', buyer), demotion(buyer)),
  );
  derived(
    'root-lapsed',
    "The root's grant lapsed after it delegated.",
    under(...term(-HOUR), record('lapse', 'on-loop', 'in-loop', -HOUR + 60)),
  );
  derived('root-lapsed-unrecorded', "The root's term ended, and no record says so.", under(...term(-HOUR)));
  derived(
    'middle-lapsed-unrecorded',
    "The middle agent's term ended, and no record says so.",
    under(grant(), ...term(-HOUR, buyer)),
  );
  derived(
    'cannot-outrank',
    "The acting agent's own grant is higher than the root's.",
    under(grant('in-loop'), grant('out-of-loop', { principal: actor(format) })),
    NOT_UNATTENDED,
  );

  const ourDerived = (name, reason, input, expected) => derived(name, reason, input, expected, { basis: OURS });
  const fallen = { ledger: [grant('out-of-loop'), record('demotion', 'out-of-loop', 'on-loop', -HOUR)] };
  const recent = { claims: { iat: NOW - 60 } };
  ourDerived('own-grant-caps', "A later hop's own grant caps the path.", under(grant(), grant('in-loop', buyer)), HOLD);
  ourDerived(
    'tightening-caps',
    'A tightening lowers the path, and does not break it.',
    under(grant(), record('tightening', 'on-loop', 'in-loop', -HOUR)),
    HOLD,
  );
  ourDerived('demoted-to-on-loop', 'Any demotion ends what was delegated before it.', caseOf(good, fallen), REFUSE);
  ourDerived(
    'own-token-goes-on',
    'The demoted agent itself goes on at the lower level.',
    single([{}], {}, fallen),
    allowAt('on-loop'),
  );
  ourDerived(
    'delegated-afresh',
    'The whole chain is newer than the demotion.',
    single(everyHop(format, recent), {}, fallen),
    allowAt('on-loop'),
  );
  ourDerived(
    'old-root-new-children',
    "Only the children are newer than the demotion, and only an issuer's date counts.",
    single([{}, recent, recent], {}, fallen),
    format === 'aat' ? REFUSE : allowAt('on-loop'),
  );
}
