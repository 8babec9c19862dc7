// A case is a world with a call, an instant, some paths and fetched inputs. It follows from its seed and index alone.
import { SECOND } from '../bytes.js';
import { NOON, OTHER_RECIPIENT, present, RECIPIENT, REQUEST } from './chains.js';
import { argumentsFor, TOOLS } from './entries.js';
import { dice } from './random.js';
import { keyOf, timeText } from './signing.js';
import { newWorld, roleKey } from './worlds.js';

export const CASES_PER_WORLD = 128;

function someInstant(d, world, chains) {
  const ofTokens = chains.flatMap(({ hops }) =>
    hops.flatMap(({ claims: { exp, iat, nbf } }) => [exp, iat - world.skew, nbf, nbf - world.skew]),
  );
  const edges = d.chance(0.2)
    ? ofTokens.filter((second) => second > NOON - 50).map((second) => second * SECOND)
    : world.edges;
  if (edges.length > 0 && d.chance(0.45)) return d.pick(...edges) + d.pick(-1, 0, 0, 1);
  return (NOON + d.pick(0, 1, 3, 10, 20, 50, 100)) * SECOND + d.pick(-1, 0, 0, 1);
}

/** Totals for every budget in the chains: mostly with room, and else within a cent of the bound, or missing. */
function totalsFor(d, chains, amount) {
  const totals = new Map();
  for (const { domain, hops } of chains)
    for (const { jti: token, authorization_details: entries = [] } of hops.map((hop) => hop.claims))
      for (const constraint of entries.flatMap((entry) => entry.constraints ?? []))
        for (const type of ['max_lifetime', 'max_subtree']) {
          if (!token || !(type in constraint) || d.chance(0.06)) continue;
          const edge = Math.max(0, constraint[type] - (Number(amount) || 0) + d.pick(-0.01, 0, 0.01)).toFixed(2);
          totals.set(token + type, {
            domain: domain.issuer,
            token,
            key: 'amount',
            type,
            spent: d.chance(0.6) ? 0 : d.pick(edge, Number(edge)),
          });
        }
  return [...totals.values()];
}

function fetched(d, world, now) {
  const asOf = (maxAge) =>
    timeText(d.chance(0.8) ? now - SECOND : now + d.pick(-maxAge, -maxAge, world.skew) * SECOND + d.pick(-1, 0, 1));
  return {
    statusLists: d
      .shuffle(d.some(world.lists, 0.7))
      .map(({ uri, token, claims }) => ({ uri, token, asOf: asOf(Math.min(claims.ttl ?? 300, 300)) })),
    keySets: world.domains.flatMap(({ issuer, keys, second }) =>
      d
        .some(
          keys.filter((key) => key.jwksUrl),
          0.85,
        )
        .map((key) => ({ domain: issuer, source: key.jwksUrl, asOf: asOf(600), keys: [keyOf(second).named] })),
    ),
  };
}

export const misshapen = (d, path) =>
  d.pick(
    null,
    'path',
    {},
    { ...path, tokens: [] },
    { ...path, note: 1 },
    { ...path, format: d.pick('oauth', 'aat', 'agent-delegation', 'biscuit') },
    { ...path, tokens: path.tokens.toReversed() },
    { ...path, tokens: path.tokens.slice(1) },
    { ...path, tokens: [...path.tokens, path.tokens.at(-1)] },
    { ...path, tokens: ['a.b.c'] },
  );

function spoiled(d, input) {
  const [first, ...rest] = input.config.domains;
  const withDomains = (...domains) => ({ config: { ...input.config, domains } });
  const withKey = (key) => withDomains({ ...first, keys: d.shuffle([...first.keys, key]) }, ...rest);
  const abroad = (key) =>
    withDomains({ confers: {}, ...first }, ...rest, {
      issuer: 'https://c.example.com',
      formats: ['oauth'],
      confers: {},
      keys: [roleKey('issuer', 'c-issuer'), key],
    });
  const renamed = (kid) => ({ jwk: { ...keyOf(kid).jwk, kid: 'renamed' } });
  return d.pick(
    () => d.pick(withKey, abroad)(roleKey('evaluator', 'x', renamed('a-issuer'))),
    () => d.pick(withKey, abroad)(roleKey('issuer', 'x', renamed('a-evaluator'))),
    () =>
      d.pick(
        withKey,
        abroad,
      )(roleKey('evaluator', 'x', { identity: d.pick('issuer-of-a', 'issuer-of-a', 'evaluator-of-a') })),
    () => abroad(roleKey('issuer', 'a-issuer', d.pick({}, { signs: ['tokens'] }))),
    () =>
      withKey(
        roleKey('issuer', 'x', {
          jwk: { ...keyOf('x').named, ...d.pick({ kid: 'a-issuer' }, { x: 'AAAA' }, { d: keyOf('y').jwk.x }) },
        }),
      ),
    () => withDomains({ ...first, principal: { user: { value: 'alice' } } }, ...rest),
    () => ({
      config: {
        ...input.config,
        clock: d.pick({ source: 'a clock' }, { skewSeconds: 5 }, { source: 'a clock', skewSeconds: -1 }),
      },
    }),
    () => ({
      ledger: input.ledger.map((entry, i) => (i === 0 ? { ...entry, domain: 'https://c.example.com' } : entry)),
    }),
    () => ({ instant: d.pick(undefined, 'now', input.instant.slice(0, -1)) }),
  )();
}

let latest = {};
function worldOf(seed, index) {
  const number = Math.floor(index / CASES_PER_WORLD);
  if (latest.seed !== seed || latest.number !== number) latest = { seed, number, world: newWorld(seed, number) };
  return latest.world;
}

/** `input` is a case file. The rest is what it was made from, for tests that go on to change it. */
export function generate(seed, index) {
  const world = worldOf(seed, index);
  const d = dice(seed, index, 2);
  const limit = world.config.limits?.paths ?? 16;
  const count = d.chance(limit < 16 ? 0.1 : 0.001)
    ? limit + d.below(2)
    : d.chance(0.003)
      ? 0
      : d.pick(1, 1, 1, 1, 1, 1, 2, 2, 3);
  const chains = d.times(count, () => {
    const chain = d.pick(...(d.chance(0.85) ? world.sound : world.faulty));
    return d.chance(0.1) ? { ...chain, hops: chain.hops.slice(0, 1 + d.below(chain.hops.length)) } : chain;
  });
  const now = someInstant(d, world, chains);
  const capability = d.chance(0.005) ? d.pick('pay.other', 'constructor') : d.pick(...TOOLS);
  const call = {
    capability,
    arguments: argumentsFor(d, capability),
    recipient: d.chance(0.98) ? RECIPIENT : d.pick(OTHER_RECIPIENT, 'api://tools'),
  };
  if (d.chance(count > 1 ? 0.3 : 0.05))
    call.principal = {
      agentId: 'payer',
      skill: 'billing',
      user: 'alice',
      tier: 'B',
      ...(d.chance(0.2) && d.pick({ agentId: 'planner' }, { skill: 'support' }, { user: 'bob' }, { tier: 'A' })),
    };
  if (d.chance(0.05)) call.domain = d.pick(...world.domains).issuer;

  const presented = chains.map((chain) => present(d, chain, call, now, d.chance(0.06)));
  const spentProofs = d
    .some(
      presented.flatMap(({ spent }) => spent ?? []),
      0.04,
    )
    .map((spent) => (d.chance(0.7) ? spent : { ...spent, holder: keyOf('stranger').print }));
  const input = {
    instant: timeText(now),
    config: world.config,
    ledger: world.ledger,
    call,
    paths: presented.map(({ path }) => (d.chance(0.015) ? misshapen(d, path) : path)),
    request: d.chance(0.99)
      ? REQUEST
      : d.pick(undefined, { ...REQUEST, url: `${REQUEST.url}?a=1` }, { ...REQUEST, method: 'PUT' }),
    inputs: { ...fetched(d, world, now), totals: totalsFor(d, chains, call.arguments.amount), spentProofs },
  };
  return { input: d.chance(0.03) ? { ...input, ...spoiled(d, input) } : input, world, chains, now };
}
