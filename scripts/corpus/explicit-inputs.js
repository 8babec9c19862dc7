// The decision follows from what is handed in, and what is missing is never assumed.
import { entry, at, caseOf, delegation, ELSEWHERE, FORMATS, ISSUER, jws, NOW, oneHop, path } from './build.js';
import { b64, key } from './keys.js';
import { DRAFT, FAILS_CLOSED, family, NOT_ALLOWED, OURS, UNAVAILABLE } from './labels.js';

export const cases = [];

const LIST = `${ISSUER}/status/1`;
// The zlib stream of one byte, 0b10: index 0 is valid, and index 1 is revoked. A stored block, as compressors differ.
const BITS = b64(Buffer.from('7801010100feff0200030003', 'hex'));

function statusList(seconds, signer = key('evaluator')) {
  const claims = { iss: ISSUER, sub: LIST, iat: NOW + seconds, status_list: { bits: 1, lst: BITS } };
  return { uri: LIST, asOf: at(seconds), token: jws(signer, { typ: 'statuslist+jwt', kid: signer.kid }, claims) };
}

for (const format of FORMATS) {
  const root = path(format, [{ entries: [entry(format, 50)] }]);
  const but = family(cases, 'inputs.explicit', DRAFT, format, 'Every input is there.', caseOf(root));
  const supplied = { statement: 'inputs.supplied' };
  but('no-call', 'There is no call to judge.', caseOf(root, { call: undefined }), FAILS_CLOSED);
  but('no-keys', 'No keys are handed in.', caseOf(root, { config: { domain: { keys: [] } } }), FAILS_CLOSED);
  but(
    'no-grant',
    'No grant is handed in, and none may be assumed.',
    caseOf(root, { ledger: [] }),
    NOT_ALLOWED,
    supplied,
  );

  const listed = (idx, lists, uri = LIST) =>
    caseOf(path(format, oneHop(format, 'root', { claims: { status: { status_list: { uri, idx } } } })), {
      config: { domain: { statusLists: [{ uri: LIST, maxAgeSeconds: 300 }] } },
      inputs: { statusLists: lists },
    });
  const status = family(
    cases,
    'inputs.supplied',
    OURS,
    `${format}-status`,
    'A fresh status list clears the root.',
    listed(0, [statusList(-10)]),
  );
  status('revoked', 'The list revokes the root.', listed(1, [statusList(-10)]));
  status('missing', 'The list was not supplied.', listed(0, []), UNAVAILABLE);
  status('stale', 'The list has reached its maximum age.', listed(0, [statusList(-300)]), UNAVAILABLE);
  status('forged', 'A stranger signed the list.', listed(0, [statusList(-10, key('stranger'))]), UNAVAILABLE);
  status('not-configured', 'The token names a list that is not configured.', listed(0, [], `${ELSEWHERE}/status`));

  const spent = (holder) =>
    caseOf(path(format, [{}], { claims: { jti: 'proof-1' } }), {
      inputs: { spentProofs: [{ holder: key(holder).thumbprint, id: 'proof-1' }] },
    });
  const proof = family(
    cases,
    'inputs.supplied',
    OURS,
    `${format}-proof`,
    "Another holder's proof had the same id.",
    spent('courier'),
  );
  proof('spent', 'This proof has been spent.', spent('planner'));
}

for (const type of ['max_lifetime', 'max_subtree']) {
  const root = path('agent-delegation', [
    { claims: { jti: 'root' }, entries: [delegation([{ key: 'amount', [type]: 500 }])] },
  ]);
  const having = (spent) =>
    caseOf(root, { inputs: { totals: [{ domain: ISSUER, token: 'root', key: 'amount', type, spent }] } });
  const but = family(
    cases,
    'inputs.supplied',
    OURS,
    type.replace('_', '-'),
    'The call uses the last of the budget.',
    having(450),
  );
  but('exceeded', 'The call would overspend by a cent.', having('450.01'));
  but('no-total', 'What was spent is not supplied, and is not taken to be nothing.', caseOf(root), UNAVAILABLE);
}
