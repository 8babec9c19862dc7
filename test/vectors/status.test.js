import { expect, test } from 'vitest';
import { attempt, Fault } from '../../src/core/fault.js';
import { checkLifetimes } from '../../src/core/inputs/instant.js';
import { checkStatus, requireStatusLists } from '../../src/core/status.js';
import { fromSeconds } from '../../src/encoding/time.js';
import { Engine } from '../../src/evaluator/engine.js';
import { SuppliedState } from '../../src/evaluator/supplied-state.js';
import { PINNED, vectorJson } from '../support/vectors.js';
import { config } from '../support/world.js';

const suite = vectorJson('agent-delegation/visado-status/vectors.json');

// The suite has one name for two things: a status that no retry will settle, and a list that a retry may bring.
const UNKNOWN = {
  'application-specific-value': ['status_unknown', /status is 3/],
  'index-out-of-range': ['status_unknown', /past the list/],
  'no-list': ['status_unknown', /not configured/],
  'other-mechanism': ['status_unknown', /no mechanism/],
  unreachable: ['status_unavailable', /not supplied/],
  'stale-ttl': ['status_unavailable', /went stale/],
  'stale-max-age': ['status_unavailable', /went stale/],
  'stale-iat-without-exp': ['status_unavailable', /went stale/],
  'iat-in-the-future': ['status_unavailable', /in the future/],
  'expired-since-fetch': ['status_unavailable', /went stale/],
  'expired-at-fetch': ['status_unavailable', /went stale/],
  'bad-signature': ['status_unavailable', /verifies the signature/],
  'issuer-mismatch': ['status_unavailable', /another issuer/],
  'wrong-type': ['status_unavailable', /"typ"/],
  'subject-mismatch': ['status_unavailable', /another URI/],
  'bits-not-allowed': ['status_unavailable', /"bits"/],
  'lst-not-zlib': ['status_unavailable', /ZLIB/],
  'missing-iat': ['status_unavailable', /"iat"/],
};

function engineFor(lists) {
  const { chain_anchor: chain, status_list_anchor: status, max_age: maxAgeSeconds } = suite;
  const statusLists = [...new Set(lists.map(({ uri }) => uri))].map((uri) => ({
    uri,
    maxAgeSeconds,
    issuer: status.issuer,
    keys: [{ ...status.jwk, kid: status.kid }],
  }));
  const keys = [{ role: 'issuer', identity: 'chain', jwk: chain.jwk }];
  const clock = { source: 'the suite', skewSeconds: 60 };
  return new Engine(config({ clock, domain: { issuer: chain.issuer, keys, principal: PINNED, statusLists } }));
}

/** The cases carry no proof and no call. */
function run({ chain: tokens, lists }) {
  const { policy, reader } = engineFor(lists);
  const instant = fromSeconds(suite.now);
  const statusLists = lists
    .filter(({ token }) => token !== null)
    .map(({ uri, fetched_at, token }) => ({ uri, asOf: fromSeconds(fetched_at), token }));
  const state = new SuppliedState(policy, new Map()).with({ statusLists }, instant);
  return attempt(() => {
    const chain = reader.verify('agent-delegation', tokens);
    const hops = chain.links.map(({ hop }) => hop);
    checkLifetimes(hops, instant, policy.skew);
    const statuses = hops.map(({ status }) => status);
    checkStatus(statuses, requireStatusLists(statuses, chain.domain.statusLists, instant, state));
    return chain.format.addresses(hops, [suite.audience], undefined) ? 'accept' : 'audience_mismatch';
  });
}

const expecting = (...names) => suite.cases.filter((each) => names.includes(each.expect));

test('all 27 status cases are there, and each is run', () => {
  expect(suite.cases).toHaveLength(27);
  expect(expecting('accept', 'revoked', 'malformed', 'status_unknown')).toHaveLength(27);
  expect(new Set(expecting('status_unknown').map(({ name }) => name))).toEqual(new Set(Object.keys(UNKNOWN)));
});

test.each(expecting('accept'))('$name is accepted', (each) => {
  expect(run(each)).toBe('accept');
});

test.each(expecting('revoked', 'malformed'))('$name is $expect at hop $token', (each) => {
  expect(run(each)).toMatchObject({ code: each.expect, hop: each.token });
});

test.each(expecting('status_unknown'))('$name leaves the status of hop $token unknown', (each) => {
  const [code, cause] = UNKNOWN[each.name];
  const fault = run(each);
  expect(fault).toBeInstanceOf(Fault);
  expect(fault).toMatchObject({ code, hop: each.token, message: expect.stringMatching(cause) });
  expect(fault.class === 'transient').toBe(code === 'status_unavailable');
});
