// Cases of several steps: consumption, and whatever else needs a service that remembers.
import { call, entry, FORMATS, grantRecord, OTHER, otherRole, PAY, READ, roleFor, who } from './build.js';
import { DRAFT, OURS } from './labels.js';
import { BRIEF, INVOICE } from './service.js';

export const scenarios = [];

const PLANNER = who({ agentId: 'planner-{run}', user: 'alice-{run}' });
const HELD = { amount: 50, to: 'acme' };
const SPENT = ['closed', 'refuse'];

/** The usual path, with `leaf` changed in its last hop, and `all` in every hop. */
function authority(format, leaf, all) {
  const hop = (holder) => ({
    principal: { ...PLANNER, agentId: `${holder}-{run}`, ...all?.principal },
    holder,
    entries: all?.entries ?? [entry(format, 100, [PAY, INVOICE, BRIEF, READ])],
  });
  const hops = format === 'oauth' ? [hop('planner')] : [hop('planner'), hop('payer')];
  const last = hops.pop();
  return { format, hops: [...hops, { ...last, ...leaf, principal: { ...last.principal, ...leaf?.principal } }] };
}

const answer = (answers, more) => ({ answer: [answers].flat(), ...more });
const submit = (expect, more) => ({ do: 'call', client: 'first', call: call(), paths: ['own'], expect, ...more });
const hold = (more) => submit(answer('hold'), { hold: 'a', ...more });
const release = (expect, more) => ({ do: 'release', client: 'first', hold: 'a', paths: ['own'], expect, ...more });
const released = (more) => release(answer('allow', { arguments: HELD }), more);
const dispose = (verb, expect, more) => ({ do: 'dispose', hold: 'a', verb, key: 'approver', expect, ...more });
const [ACCEPTED, DECLINED, EITHER] = [answer('accepted'), answer('declined'), answer(['accepted', 'declined'])];
const report = (outcome, expect, more) => ({ do: 'outcome', client: 'first', hold: 'a', outcome, expect, ...more });
const append = (record, key, age, expect) => ({ do: 'record', client: 'first', record, key, age, expect });
const about = (type, from, to, more) => grantRecord(type, from, to, { principal: PLANNER, ...more });
const approve = dispose('approve', ACCEPTED);
const approved = [hold(), approve];
const refused = (more) => release(answer('refuse'), more);
const spent = release(answer(SPENT));

function add(statement, basis, name, reason, steps, { format = 'oauth', ...others } = {}) {
  const input = { authorities: { own: authority(format), ...others }, steps };
  scenarios.push({ name: `steps/${name}`, statement, basis, reason, input });
}

for (const format of FORMATS) {
  const each = (statement, basis, name, reason, steps, others) =>
    add(statement, basis, `${format}-${name}`, reason, steps, { format, ...others });
  const limit = (max) => authority(format, undefined, { entries: [entry(format, max, [PAY, INVOICE, BRIEF, READ])] });
  each('consumption.once', DRAFT, 'release-twice', 'An approval releases its call once, and not again.', [
    ...approved,
    released(),
    spent,
  ]);
  each('consumption.once', DRAFT, 'concurrent-releases', 'Of eight releases at once, one is allowed.', [
    ...approved,
    release(answer(SPENT, { allowed: 1 }), { times: 8 }),
  ]);
  for (const [attribute, value] of Object.entries(OTHER)) {
    const name = attribute.replace('Id', '');
    const principal = { [attribute]: `${value}-{run}` };
    const other =
      attribute === 'agentId' ? authority(format, { principal }) : authority(format, undefined, { principal });
    each(
      'consumption.only',
      DRAFT,
      `other-${name}`,
      `A principal with another ${name} neither releases the call nor burns its approval.`,
      [...approved, refused({ paths: ['other'] }), released()],
      { other },
    );
  }
  each(
    'call.authority',
    DRAFT,
    'wider',
    'Wider authority than was shown does not release the call.',
    [...approved, refused({ paths: ['other'] }), released()],
    { other: limit(1000) },
  );
  each(
    'call.authority',
    OURS,
    'narrower',
    'Narrower authority is not equivalent either.',
    [...approved, refused({ paths: ['other'] }), released()],
    { other: limit(60) },
  );
  each(
    'call.authority',
    OURS,
    'refreshed',
    'New tokens for the same authority release the call.',
    [...approved, released({ paths: ['other'] }), spent],
    { other: authority(format) },
  );
  each(
    'call.material',
    DRAFT,
    'candidate-differs',
    'A candidate for another amount does not match, and the same call does.',
    [...approved, refused({ call: call({ arguments: { ...HELD, amount: 51 } }) }), released({ call: call() })],
  );
  const read = { call: call({ capability: READ }) };
  each('inputs.supplied', OURS, 'proof-spent', 'A proof serves once.', [
    submit(answer('allow'), read),
    submit(answer('refuse'), { ...read, proof: 'reused' }),
    submit(answer('allow'), read),
  ]);
  if (format === 'oauth') continue;
  const routed = authority(format);
  routed.hops[0] = { ...routed.hops[0], principal: { ...PLANNER, agentId: 'courier-{run}' }, holder: 'courier' };
  each(
    'call.authority',
    DRAFT,
    'other-route',
    'The same principal, by another delegation, does not release the call.',
    [...approved, refused({ paths: ['other'] }), released()],
    { other: routed },
  );
  each('paths.derived', DRAFT, 'demoted-above', 'A chain stops working when the grant above it is demoted.', [
    append(about('bootstrap', null, 'on-loop'), 'issuer', 900, ACCEPTED),
    submit(answer('allow')),
    append(about('demotion', 'on-loop', 'in-loop'), 'evaluator', 10, ACCEPTED),
    submit(answer('refuse')),
  ]);
}

const bob = { other: authority('oauth', undefined, { principal: { user: 'bob-{run}' } }) };
const second = hold({ hold: 'b', call: call({ arguments: { amount: 7, to: 'acme' } }) });
const waiting = release(answer(['hold', 'refuse']));

add('consumption.only', DRAFT, 'release-once', 'An approved call is released.', [...approved, released()]);
add(
  'consumption.only',
  DRAFT,
  'release-while-pending',
  'Asking before the approval releases nothing, and uses nothing up.',
  [hold(), waiting, approve, released()],
);
add('consumption.only', DRAFT, 'approval-of-another-call', 'The approval of one call does not release another.', [
  ...approved,
  second,
  release(answer(['hold', 'refuse']), { hold: 'b' }),
  released(),
]);
add('consumption.only', DRAFT, 'rejection-of-another-call', 'The rejection of one call leaves another approved.', [
  ...approved,
  second,
  dispose('reject', ACCEPTED, { hold: 'b' }),
  released(),
]);
add(
  'consumption.only',
  DRAFT,
  'forged-token',
  'A release with a forged token burns nothing.',
  [...approved, refused({ paths: ['other'] }), released()],
  { other: authority('oauth', { signer: 'stranger' }) },
);
add(
  'consumption.only',
  DRAFT,
  'expired-token',
  'A release with an expired token burns nothing.',
  [...approved, refused({ paths: ['other'] }), released()],
  { other: authority('oauth', { expiresIn: -60 }) },
);
add('consumption.only', OURS, 'stolen-token', "A release with the right token and a stranger's proof burns nothing.", [
  ...approved,
  refused({ prover: 'stranger' }),
  released(),
]);
add('consumption.only', OURS, 'proof-of-the-hold', 'The proof that opened a hold does not release it.', [
  ...approved,
  refused({ proof: 'reused' }),
  released(),
]);
add('consumption.only', OURS, 'expiry', 'A hold past its deadline can be neither approved nor released.', [
  hold({ call: call({ capability: BRIEF }) }),
  { do: 'wait', seconds: 1.1 },
  dispose('approve', DECLINED),
  release(answer('closed', { state: 'expired' })),
]);
add('consumption.once', DRAFT, 'reject-then-release', 'A rejected call is not released.', [
  hold(),
  dispose('reject', ACCEPTED),
  spent,
]);
add('consumption.once', DRAFT, 'reject-then-approve', 'An approval does not undo a rejection.', [
  hold(),
  dispose('reject', ACCEPTED),
  dispose('approve', EITHER),
  spent,
]);
add('consumption.once', DRAFT, 'release-then-reject', 'A released call cannot also be rejected.', [
  ...approved,
  released(),
  dispose('reject', DECLINED),
  spent,
]);
add('consumption.once', DRAFT, 'release-then-approve', 'A second approval does not buy a second release.', [
  ...approved,
  released(),
  dispose('approve', EITHER),
  spent,
]);
add('consumption.once', DRAFT, 'second-client', 'Another enforcement point cannot release it again.', [
  ...approved,
  released(),
  release(answer(SPENT), { client: 'second' }),
]);
add('consumption.once', DRAFT, 'same-call-again', 'After a release, the same call needs a new approval.', [
  ...approved,
  released(),
  hold({ hold: 'b' }),
  release(answer(['hold', 'refuse']), { hold: 'b' }),
]);
add('consumption.once', OURS, 'approve-then-reject', 'An approval can be rejected until it is released.', [
  ...approved,
  dispose('reject', ACCEPTED),
  release(answer('closed', { state: 'rejected' })),
]);
add('consumption.once', OURS, 'same-call-joins', 'The same call joins the instance that is open.', [
  hold(),
  hold(),
  approve,
  released(),
  release(answer('closed', { state: 'released' })),
]);
for (const verb of ['defer', 'request-changes']) {
  const said = dispose(verb, ACCEPTED, { note: 'Which invoice is this for?' });
  add('consumption.non-terminal', DRAFT, verb, `After "${verb}" the call is not released, and can still be approved.`, [
    hold(),
    said,
    waiting,
    approve,
    released(),
  ]);
  add('consumption.non-terminal', DRAFT, `${verb}-then-reject`, `After "${verb}" the call can still be rejected.`, [
    hold(),
    said,
    dispose('reject', ACCEPTED),
    spent,
  ]);
}
for (const outcome of ['executed', 'failed', 'indeterminate']) {
  const statement = outcome === 'indeterminate' ? 'consumption.indeterminate' : 'consumption.outcome';
  add(statement, DRAFT, `outcome-${outcome}`, `The outcome "${outcome}" reopens nothing, even for a new approval.`, [
    ...approved,
    released(),
    report(outcome, ACCEPTED),
    spent,
    dispose('approve', EITHER),
    spent,
  ]);
  add(
    'consumption.not-by-id',
    DRAFT,
    `early-outcome-${outcome}`,
    `A report of "${outcome}" before any release burns nothing.`,
    [...approved, report(outcome, EITHER), released()],
  );
}
add(
  'consumption.indeterminate',
  DRAFT,
  'indeterminate-then-failed',
  'Calling an unknown outcome a failure reopens nothing.',
  [...approved, released(), report('indeterminate', ACCEPTED), report('failed', EITHER), spent],
);
add('consumption.outcome', OURS, 'outcome-by-other-client', 'Only the client that released a call reports on it.', [
  ...approved,
  released(),
  report('failed', DECLINED, { client: 'second' }),
  report('executed', ACCEPTED),
]);

const byId = (name, reason, steps, others) =>
  add('consumption.not-by-id', DRAFT, name, reason, [...approved, ...steps, released()], others);
const citing = about('bootstrap', null, 'in-loop', {
  principal: who({ agentId: 'courier-{run}', user: 'bob-{run}' }),
  evidence: '{hold:a}',
});
byId('id-in-a-grant-record', "Someone else's grant record cites the id.", [append(citing, 'issuer', 10, ACCEPTED)]);
byId('id-in-a-demotion', "Someone else's demotion cites the id.", [
  append({ ...citing, toLevel: 'on-loop', evidence: 'review' }, 'issuer', 20, ACCEPTED),
  append(
    about('demotion', 'on-loop', 'in-loop', { principal: citing.principal, evidence: 'used {hold:a}' }),
    'evaluator',
    10,
    ACCEPTED,
  ),
]);
byId('id-in-a-refused-record', 'A record that is refused cites the id.', [append(citing, 'stranger', 10, DECLINED)]);
byId(
  'id-in-another-call',
  "Someone else's allowed call has the id in its arguments.",
  [
    submit(answer('allow'), {
      paths: ['other'],
      call: call({ capability: READ, arguments: { amount: 1, approval: '{hold:a}' } }),
    }),
  ],
  bob,
);
byId('id-in-a-note', "Another call's rejection cites the id.", [
  second,
  dispose('reject', ACCEPTED, { hold: 'b', note: 'Replaces {hold:a}' }),
]);
byId('id-alone', 'A release has the id, and no path.', [refused({ paths: [], call: call() })]);
byId('forged-rejection', "A stranger signs a rejection under the approver's name.", [
  dispose('reject', DECLINED, { signer: 'stranger' }),
]);
byId('rejection-by-the-agent', 'An agent signs a rejection.', [dispose('reject', DECLINED, { key: 'planner' })]);
byId('misdirected-rejection', 'A rejection names this id, and was signed over another frozen call.', [
  second,
  dispose('reject', DECLINED, { over: 'b' }),
]);
add('consumption.not-by-id', OURS, 'rejection-by-other-approver', "Another user's approver signs a rejection.", [
  ...approved,
  dispose('reject', DECLINED, { key: 'other-approver' }),
  released(),
]);
add('consumption.not-by-id', OURS, 'id-in-a-revocation', 'A revocation names the id as if it were a token.', [
  ...approved,
  append({ recordType: 'revocation', tokenId: '{hold:a}' }, 'evaluator', 10, ACCEPTED),
  released(),
]);

const invoice = (args) => call({ capability: INVOICE, arguments: args });
const stored = { ...HELD, memo: 'as shown' };
const invoiced = [hold({ call: invoice(stored) }), approve];
const asStored = answer('allow', { arguments: stored });
add(
  'consumption.stored-call',
  DRAFT,
  'stored-call-is-returned',
  'A candidate differs in a field that is not material, and the stored call is what runs.',
  [...invoiced, release(asStored, { call: invoice({ ...HELD, memo: 'sent again' }) })],
);
add('call.material', DRAFT, 'material-field-differs', 'The candidate has another payee.', [
  ...invoiced,
  refused({ call: invoice({ ...stored, to: 'rival' }) }),
  release(asStored),
]);
add(
  'call.no-inference',
  DRAFT,
  'material-field-absent',
  'The candidate lacks a material field, so it cannot be compared.',
  [...invoiced, refused({ call: invoice({ amount: 50 }) }), release(asStored)],
);
add('call.no-inference', DRAFT, 'field-renamed', 'The candidate has the payee under a like name.', [
  ...invoiced,
  refused({ call: invoice({ amount: 50, payee: 'acme' }) }),
  release(asStored),
]);
add('call.no-inference', DRAFT, 'other-capability', 'The candidate has the same arguments, for a like capability.', [
  ...approved,
  refused({ call: invoice(HELD) }),
  released(),
]);
add('call.material', DRAFT, 'extra-argument', 'Every field is material, and the candidate has one more.', [
  ...approved,
  refused({ call: call({ arguments: { ...HELD, urgent: true } }) }),
  released(),
]);
add('call.material', OURS, 'members-reordered', 'The order of members does not matter.', [
  ...approved,
  released({ call: call({ arguments: { to: 'acme', amount: 50 } }) }),
]);
add(
  'call.bound',
  DRAFT,
  'approval-over-another-call',
  'An approval names this id, and was signed over another frozen call.',
  [hold(), second, dispose('approve', DECLINED, { over: 'b' }), waiting, approve, released()],
);
add(
  'call.authority',
  OURS,
  'other-holder-key',
  'The same names under another key are another authority.',
  [...approved, refused({ paths: ['other'] }), released()],
  { other: authority('oauth', { holder: 'courier' }) },
);
add(
  'call.authority',
  OURS,
  'touched-since-the-hold',
  'Nothing releases a call whose grant was demoted since the hold.',
  [
    append(about('bootstrap', null, 'in-loop'), 'issuer', 900, ACCEPTED),
    ...approved,
    append(about('demotion', 'in-loop', 'in-loop'), 'evaluator', 0, ACCEPTED),
    refused(),
  ],
);
add(
  'paths.no-poison',
  DRAFT,
  'broken-path-at-release',
  'A forged path beside the approved one does not stop the release.',
  [...approved, released({ paths: ['other', 'own'] })],
  { other: authority('oauth', { signer: 'stranger' }) },
);
const reading = { call: call({ capability: READ }) };
add(
  'inputs.supplied',
  OURS,
  'every-proof-spent',
  'A call with two paths spends both proofs.',
  [
    submit(answer('allow'), { ...reading, paths: ['own', 'other'] }),
    ...['own', 'other'].map((name) => submit(answer('refuse'), { ...reading, paths: [name], proof: 'reused' })),
  ],
  { other: authority('oauth') },
);

for (const [type, from, to] of [
  ['bootstrap', null, 'on-loop'],
  ['promotion', 'in-loop', 'on-loop'],
  ['tightening', 'on-loop', 'in-loop'],
  ['demotion', 'on-loop', 'in-loop'],
  ['lapse', 'on-loop', 'in-loop'],
]) {
  const before = from ? [append(about('bootstrap', null, from), 'issuer', 900, ACCEPTED)] : [];
  // The amounts differ, or the second call would join the hold of the first.
  const judged = (level, amount) =>
    submit(answer(level === 'on-loop' ? 'allow' : ['hold', 'refuse']), { call: call({ arguments: { amount } }) });
  const offered = (role, expect) => append(about(type, from, to), role, 10, expect);
  add(
    'records.other-role',
    DRAFT,
    `${type}-by-other-role`,
    `A ${type} is refused from the ${otherRole(type)}, and taken from the ${roleFor(type)}.`,
    [...before, offered(otherRole(type), DECLINED), judged(from, 1), offered(roleFor(type), ACCEPTED), judged(to, 2)],
  );
}
add(
  'security.no-agent-writes',
  DRAFT,
  'agent-promotes-itself',
  'An agent offers its own grant, and still needs a human.',
  [append(about('bootstrap', null, 'on-loop'), 'planner', 10, DECLINED), ...approved, released()],
);
add('security.no-agent-keys', DRAFT, 'agent-approves-itself', 'An agent signs the approval of its own call.', [
  hold(),
  dispose('approve', DECLINED, { key: 'planner' }),
  waiting,
  approve,
  released(),
]);

const faulty = {
  forged: authority('oauth', { signer: 'stranger' }),
  expired: authority('oauth', { expiresIn: -60 }),
  narrow: authority('oauth', { entries: [entry('oauth', 1)] }),
};
const uniform = answer('refuse', { uniform: true });
add(
  'security.permanent',
  DRAFT,
  'refusal-is-final',
  'A token that cannot succeed gets a refusal, each time, and no cue to retry.',
  [
    submit(answer('refuse'), { paths: ['forged'] }),
    submit(answer('refuse'), { paths: ['forged'] }),
    submit(answer('allow'), reading),
  ],
  { forged: faulty.forged },
);
const conceals = ['planner-{run}', 'payer-{run}', 'demot', 'laps'];
for (const type of ['demotion', 'lapse']) {
  add(
    'security.no-disclosure',
    DRAFT,
    `${type}-not-named`,
    `The refusal names neither the ${type} nor its grant.`,
    [
      append(about('bootstrap', null, 'on-loop'), 'issuer', 900, ACCEPTED),
      submit(answer('allow')),
      append(about(type, 'on-loop', 'in-loop'), 'evaluator', 10, ACCEPTED),
      submit(answer('refuse', { conceals })),
    ],
    { format: 'agent-delegation' },
  );
}
add(
  'security.no-disclosure',
  OURS,
  'one-refusal',
  'A forged, an expired, a narrow and a stopped token get the same bytes.',
  [
    ...Object.keys(faulty).map((name) => submit(uniform, { paths: [name] })),
    submit(answer('allow'), reading),
    append({ recordType: 'ceiling', user: PLANNER.user, level: 'none' }, 'evaluator', 10, ACCEPTED),
    submit(uniform),
  ],
  faulty,
);
add(
  'security.no-disclosure',
  OURS,
  'one-refusal-at-release',
  "Someone else's hold looks the same whether it is pending, approved or released.",
  [
    hold(),
    release(uniform, { paths: ['other'] }),
    approve,
    release(uniform, { paths: ['other'] }),
    released(),
    release(uniform, { paths: ['other'] }),
    submit(uniform, { paths: [] }),
  ],
  bob,
);
