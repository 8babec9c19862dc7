import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { jsonText } from '../../src/index.js';
import { bootstrap, codes, FORMATS, reused, statusAt, withStatus } from '../support/scenes.js';
import { call, delegation, judge, keys, NOW, path, principal, proof, record } from '../support/world.js';

const good = path('aat');
const expired = path('oauth', [{ claims: { exp: NOW } }]);
const waiting = path('oauth', [{ claims: statusAt(0) }]);
/** A chain from `agent` that ends in the researcher. */
const via = (agent, leaf) => path('agent-delegation', [{ claims: { client_id: agent } }, { ...leaf }]);

test('one valid path suffices, and excuses no other', () => {
  const result = judge([expired, good, path('aat', [{ signer: keys.stranger }])]);
  expect(result).toMatchObject({ decision: 'allow', path: 1 });
  expect(codes(result)).toEqual(['expired', 'valid', 'signature_invalid']);
});

test('no path confers nothing', () => {
  expect(judge([])).toMatchObject({ decision: 'refuse', reason: { code: 'no_valid_path' }, paths: [] });
});

test('two paths that each allow a part of the call do not add up', () => {
  const allowing = (max, to) =>
    path('agent-delegation', [
      {
        entry: delegation([
          { key: 'amount', max },
          { key: 'to', one_of: [to] },
        ]),
      },
    ]);
  const result = judge([allowing(100, 'other'), allowing(10, 'acme')]);
  expect(result.decision).toBe('refuse');
  expect(codes(result)).toEqual(['ceiling_exceeded', 'ceiling_exceeded']);
});

test('a path borrows neither a root nor a proof from another', () => {
  const whole = path('agent-delegation', [{}, {}]);
  const result = judge([whole, { ...whole, tokens: whole.tokens.slice(1) }, { ...whole, proof: undefined }]);
  expect(codes(result)).toEqual(['valid', 'malformed', 'holder_binding_failed']);
});

test('the highest level among the valid paths serves', () => {
  const levels = { low: 'in-loop', high: 'out-of-loop' };
  const ledger = Object.entries(levels).map(([agent, level]) => bootstrap(level, { principal: principal(agent) }));
  const [low, high] = [via('low'), via('high')];
  expect(judge([low, high, via('plain')], { ledger })).toMatchObject({ level: 'out-of-loop', path: 1 });
  expect(judge([low, { ...high, proof: low.proof }], { ledger })).toMatchObject({ decision: 'hold', path: 0 });
});

test.each([
  ['alone', [waiting], 'unavailable'],
  ['beside a broken path', [expired, waiting], 'unavailable'],
  ['beside a valid path', [waiting, good], 'allow'],
  ['and whose token is forged', [path('oauth', [{ claims: statusAt(0), signer: keys.stranger }])], 'refuse'],
])('a path that lacks an input, %s', (_, paths, decision) => {
  expect(judge(paths, { config: withStatus() }).decision).toBe(decision);
});

test.each([
  ['quarantined', { ...bootstrap('on-loop'), envelope: undefined }],
  ['stopped', record('ceiling', { user: 'alice', level: 'none' })],
])('a missing input does not reveal that the grant is %s', (_, entry) => {
  const options = { config: withStatus() };
  expect(judge(waiting, { ...options, ledger: [entry] })).toEqual(judge(waiting, options));
});

test('a spent proof, known by holder and id, breaks its own path alone', () => {
  const paths = ['used', 'fresh'].map((jti) => path('oauth', [{}], { claims: { jti } }));
  const spentProofs = [
    { holder: keys.planner.thumbprint, id: 'used' },
    { holder: keys.payer.thumbprint, id: 'fresh' },
  ];
  expect(codes(judge(paths, { inputs: { spentProofs } }))).toEqual(['proof_spent', 'valid']);
});

test('the order of paths changes no verdict, nor which path serves', async () => {
  const warm = reused({ config: withStatus(), ledger: [bootstrap('in-loop', { principal: principal('low') })] });
  const pool = [
    via('a'),
    via('a'),
    via('b'),
    via('low'),
    via('c', { entry: delegation([]) }),
    good,
    expired,
    waiting,
    null,
  ];
  const summary = (paths) => {
    const { path: used, paths: verdicts, ...rest } = warm(paths);
    return { ...rest, used: pool.indexOf(paths[used]), verdicts: pool.map((one) => verdicts[paths.indexOf(one)]) };
  };
  await fc.assert(
    fc.property(fc.shuffledSubarray(pool), (paths) => {
      expect(summary(paths)).toEqual(summary(pool.filter((one) => paths.includes(one))));
    }),
    { numRuns: 200 },
  );
});

describe('junk', () => {
  const warm = reused();
  const anything = fc.anything({
    withBigInt: true,
    withDate: true,
    withMap: true,
    withNullPrototype: true,
    withSparseArray: true,
    withTypedArray: true,
  });
  const json = fc.jsonValue({ maxDepth: 2 });
  const format = fc.constantFrom(...FORMATS);

  function expectHarmless(junk) {
    const alone = warm(good);
    const result = warm([], { paths: [junk, good, junk] });
    expect(result).toEqual({ ...alone, path: 1, paths: [result.paths[2], alone.paths[0], result.paths[0]] });
    // That code is the last resort, for an error that no check foresaw.
    expect(result.paths[0].reason?.code).not.toBe('path_error');
    return result.paths[0];
  }

  test.each([
    ['null', null],
    ['a bare token', good.tokens[0]],
    ['no format', { ...good, format: undefined }],
    ['no tokens', { ...good, tokens: [] }],
    ['a token in place of the list', { ...good, tokens: good.tokens[0] }],
    ['a token that is a number', { ...good, tokens: [7] }],
    ['a token outside ASCII', { ...good, tokens: [`${good.tokens[0]}\u0141`] }],
    ['a proof that is an object', { ...good, proof: {} }],
    ['an unknown member', { ...good, trusted: true }],
    ['text with a repeated member', jsonText(JSON.stringify(good).replace('{', '{"format":"aat",'))],
  ])('%s is a malformed path', (_, junk) => expect(expectHarmless(junk).reason.code).toBe('malformed'));

  test.each(['jwt', 'AAT', '__proto__'])('the format %s is not guessed at', (name) => {
    expect(expectHarmless({ ...good, format: name }).reason.code).toBe('format_not_accepted');
  });

  test('of any shape is only a broken path', async () => {
    const shaped = fc.record({ format, tokens: fc.oneof(anything, fc.array(fc.string())), proof: fc.option(anything) });
    await fc.assert(
      fc.property(fc.oneof(anything, shaped, fc.json().map(jsonText)), (junk) => !expectHarmless(junk).valid),
      { numRuns: 300 },
    );
  });

  test('in place of the list is a refusal', async () => {
    const given = anything.filter((paths) => paths !== undefined);
    await fc.assert(fc.property(given, (paths) => warm([], { paths }).decision === 'refuse'));
  });

  test('one changed character anywhere in a token breaks its path alone', async () => {
    await fc.assert(
      fc.property(format, fc.nat(2000), fc.constantFrom(...'Aq9_.= é'), (name, place, character) => {
        const [token] = path(name).tokens;
        const index = place % token.length;
        fc.pre(token[index] !== character);
        const changed = [token.slice(0, index) + character + token.slice(index + 1)];
        return !expectHarmless({ format: name, tokens: changed, proof: proof(name, [token]) }).valid;
      }),
      { numRuns: 200 },
    );
  });

  test('in a claim that is properly signed meets a check, and never an accident', async () => {
    const claims = [
      'iss',
      'aud',
      'sub',
      'jti',
      'iat',
      'nbf',
      'exp',
      'cnf',
      'act',
      'scope',
      'status',
      'del_depth',
      'del_max_depth',
      'par_hash',
      'authorization_details',
    ];
    await fc.assert(
      fc.property(format, fc.constantFrom(...claims), json, (name, claim, value) => {
        const presented = path(name, [{ claims: { [claim]: value } }]);
        const result = warm([presented, good], { call: call(undefined, { principal: principal() }) });
        expect(result.decision).toBe('allow');
        expect(codes(result)).not.toContain('path_error');
      }),
      { numRuns: 500 },
    );
  });

  test('that throws when it is read is only a broken path', () => {
    const touchy = {
      get format() {
        throw new Error('no');
      },
    };
    expect(codes(warm([touchy, good]))).toEqual(['path_error', 'valid']);
  });
});
