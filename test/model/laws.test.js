// Laws that hold of the product for every case. Each counts how often its premise held, so that none passes idly.
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import * as product from '../../src/index.js';
import { micros, SECOND, sha256 } from './bytes.js';
import { judgeWith, outcome } from './compare.js';
import { CASES_PER_WORLD, generate, misshapen } from './generator/cases.js';
import {
  AGENTS,
  changed,
  newHop,
  NOON,
  OTHER_RECIPIENT,
  present,
  RECIPIENT,
  REQUEST,
  seal,
} from './generator/chains.js';
import { alterEntry, argumentsFor, TOOLS, unknownEntry, USUAL } from './generator/entries.js';
import { grantRecord, incident, LEVELS, signerFor, someTime } from './generator/ledgers.js';
import { dice } from './generator/random.js';
import { keyOf, ledgerEntry, timeText } from './generator/signing.js';
import { roleKey } from './generator/worlds.js';

const judge = judgeWith(product);
const rank = (verdict) => LEVELS.indexOf(verdict.level);
const served = (result) => ({ ...outcome(result), paths: undefined });
const hasRoom = ({ config, paths }) => paths.length < (config.limits?.paths ?? 16);

/** Checks a law on some usable cases from each of some worlds. `least` says how often it must have called `saw`. */
async function law({ worlds, cases, least }, check) {
  const seen = {};
  const saw = (premise, held = true) => (seen[premise] = (seen[premise] ?? 0) + Number(Boolean(held)));
  const holds = (seed) => {
    const made = Array.from({ length: Math.min(cases, CASES_PER_WORLD) }, (_, index) => generate(seed, index));
    const usable = made.filter(
      ({ input, world }) => input.config === world.config && input.ledger === world.ledger && micros(input.instant),
    );
    check(usable, dice(seed, 3), saw);
  };
  await fc.assert(fc.property(fc.noShrink(fc.noBias(fc.nat(999_999_999))), holds), { numRuns: worlds });
  for (const [premise, count] of Object.entries(least)) expect(seen[premise], premise).toBeGreaterThanOrEqual(count);
}

// One plain situation, for the laws about tokens alone and for the exceptions.
const DOMAIN = { name: 'a', issuer: 'https://a.example.com', tokenKeys: ['a-issuer'] };
const PLAIN = {
  recipients: [RECIPIENT, OTHER_RECIPIENT],
  clock: { source: 'the test', skewSeconds: 0 },
  domains: [
    {
      issuer: DOMAIN.issuer,
      formats: ['agent-delegation', 'aat', 'oauth'],
      keys: [roleKey('issuer', 'a-issuer'), roleKey('evaluator', 'a-evaluator')],
      baseline: { payments: 'on-loop' },
    },
  ],
  actions: {
    'pay.send': { class: 'payments' },
    'pay.refund': {
      class: 'payments',
      scope: 'pay.refund.card',
      fields: { amount: { at: '/body/amount', type: 'decimal-string' } },
    },
    'crm.read': { class: 'payments' },
    'files.delete': { class: 'payments', scope: 'Files.Delete' },
  },
};
const PAY = { capability: 'pay.send', arguments: USUAL, recipient: RECIPIENT };
const NO_RECORDS = [];
const NOW = (NOON + 20) * SECOND;

function judgePlain(chains, { call = PAY, ledger = NO_RECORDS, spent = () => 0, config = PLAIN } = {}) {
  const tokens = new Set(chains.flatMap(({ hops }) => hops.map((hop) => hop.claims.jti)));
  const totals = [...tokens].flatMap((token) =>
    ['max_lifetime', 'max_subtree'].map((type) => ({
      domain: DOMAIN.issuer,
      token,
      key: 'amount',
      type,
      spent: spent(token),
    })),
  );
  const paths = chains.map((chain) => present(undefined, chain, call, NOW).path);
  return judge({ instant: timeText(NOW), config, ledger, call, paths, request: REQUEST, inputs: { totals } });
}

/** An agent-delegation chain that permits `PAY`, but for what each hop's own claims say. */
function plainChain(...hopClaims) {
  const hops = hopClaims.map((own, depth) => ({
    header: { typ: 'at+jwt' },
    signer: 'a-issuer',
    holder: 'h0',
    claims: {
      iss: DOMAIN.issuer,
      sub: 'alice',
      client_id: AGENTS[depth],
      skill: 'billing',
      tier: 'B',
      aud: RECIPIENT,
      jti: `hop-${depth}`,
      iat: NOON - 300,
      exp: NOON + 600,
      cnf: { jkt: keyOf('h0').print },
      del_depth: depth,
      del_max_depth: 4,
      authorization_details: [{ type: 'agent_delegation', scopes: ['pay.*'] }],
      ...own,
    },
  }));
  return seal({ domain: DOMAIN, format: 'agent-delegation', hops });
}
const parentOf = (chain) => ({ ...chain, hops: chain.hops.slice(0, -1) });
const signed = (record) => ledgerEntry(DOMAIN.issuer, record, signerFor(DOMAIN, record));
const PLANNER = {
  principal: { agentId: 'planner', skill: 'billing', user: 'alice', tier: 'B' },
  actionClass: 'payments',
};
const step = (type, from, to, offset, more) =>
  signed({ ...grantRecord(type, PLANNER, from, to, (NOON + offset) * SECOND), ...more });

describe('adding a broken path never changes a decision', () => {
  const BREAKS = {
    'flawed in a hop': (d, { world, input, now }) => present(d, d.pick(...world.faulty), input.call, now).path,
    'sound, but not for this call or state': (d, { world, input, now }) =>
      present(d, d.pick(...world.sound), input.call, now).path,
    'a twin with a bad proof': (d, { input, now }, chain) => present(d, chain, input.call, now, true).path,
    'a twin out of shape': (d, { input, now }, chain) => misshapen(d, present(d, chain, input.call, now).path),
    'a twin with a forged, expired or oversized hop': (d, { input, now }, chain) => {
      const change = d.pick(
        (hop) => (hop.signer = 'stranger'),
        (hop) => (hop.claims.exp = NOON - 55),
        (hop) => (hop.claims.pad = 'x'.repeat(50_000)),
      );
      return present(d, changed(chain, d.below(chain.hops.length), change), input.call, now).path;
    },
  };
  test.each(Object.keys(BREAKS))('%s', async (kind) => {
    await law({ worlds: 14, cases: 12, least: { allow: 4, hold: 4, refuse: 20 } }, (cases, d, saw) => {
      for (const made of cases.filter(({ input, chains }) => hasRoom(input) && chains.length > 0)) {
        const { input } = made;
        const broken = BREAKS[kind](d, made, d.pick(...made.chains));
        if (judge({ ...input, paths: [broken] }).decision !== 'refuse') continue;
        const at = d.below(input.paths.length + 1);
        const [before, after] = [judge(input), judge({ ...input, paths: input.paths.toSpliced(at, 0, broken) })];
        expect(outcome({ ...after, paths: after.paths.toSpliced(at, 1) })).toEqual(outcome(before));
        saw(before.decision);
      }
    });
  });

  test('except past the path limit, where the whole call is refused', () => {
    const paths = (count) => [plainChain({}), ...Array(count - 1).fill(plainChain({ exp: NOON }))];
    expect([16, 17].map((count) => judgePlain(paths(count)).decision)).toEqual(['allow', 'refuse']);
  });

  test('a path that lacks an input is not known to be broken, and turns only a refusal into unavailable', () => {
    const config = { ...PLAIN, domains: [{ ...PLAIN.domains[0], statusLists: [{ uri: 'https://localhost/status' }] }] };
    const unknown = plainChain({ status: { status_list: { uri: 'https://localhost/status', idx: 0 } } });
    expect(judgePlain([plainChain({ exp: NOON }), unknown], { config }).decision).toBe('unavailable');
    expect(judgePlain([plainChain({}), unknown], { config }).decision).toBe('allow');
  });
});

test('the order of paths never matters', async () => {
  await law(
    { worlds: 40, cases: 8, least: { 'several valid': 30, 'levels differ': 3, 'valid and broken': 60 } },
    (cases, d, saw) => {
      for (const { input, world, now } of cases) {
        const more = d.some(world.sound).map((chain) => present(d, chain, input.call, now).path);
        const paths = [...new Map([...input.paths, ...more].map((path) => [JSON.stringify(path), path])).values()];
        const order = d.shuffle([...paths.keys()]);
        const [before, after] = [paths, order.map((i) => paths[i])].map((paths) => judge({ ...input, paths }));
        expect(served(after)).toEqual(served(before));
        expect(after.paths).toEqual(order.map((i) => before.paths[i]));
        // The same token serves, and so the same budgets are drawn on.
        expect(paths[order[after.path]]?.tokens).toEqual(paths[before.path]?.tokens);
        const valid = before.paths.filter((path) => path.valid);
        saw('several valid', valid.length > 1);
        saw('levels differ', new Set(valid.map(rank)).size > 1);
        saw('valid and broken', valid.length > 0 && valid.length < paths.length);
      }
    },
  );
});

test('adding an unknown entry always breaks its path, and no other', async () => {
  const least = {
    'agent-delegation': 20,
    aat: 20,
    oauth: 20,
    'above the leaf': 20,
    'below the root': 20,
    first: 20,
    last: 20,
  };
  await law({ worlds: 60, cases: 12, least }, (cases, d, saw) => {
    for (const { input, chains, now } of cases.filter(({ input }) => hasRoom(input))) {
      const before = judge(input);
      const chain = d.pick(
        ...chains.filter((chain, i) => before.paths[i].valid && input.paths[i].tokens.length === chain.hops.length),
      );
      if (!chain) continue;
      const at = d.below(chain.hops.length);
      const entries = chain.hops[at].claims.authorization_details ?? [];
      const place = d.below(entries.length + 1);
      const beside = (claims) => {
        const again = changed(chain, at, (hop) => Object.assign(hop.claims, claims));
        const proven = { ...input, paths: [...input.paths, present(d, again, input.call, now).path] };
        return judge(proven);
      };
      // The control: other bytes, signed and linked again in the same way, are valid.
      expect(beside({ authorization_details: entries, note: 'signed again' }).paths.at(-1).valid).toBe(true);
      const after = beside({ authorization_details: entries.toSpliced(place, 0, unknownEntry(d)) });
      expect(after.paths.at(-1)).toMatchObject({ valid: false, reason: { rule: 'process-every-entry', hop: at } });
      expect(outcome({ ...after, paths: after.paths.slice(0, -1) })).toEqual(outcome(before));
      saw(chain.format);
      saw('above the leaf', at < chain.hops.length - 1);
      saw('below the root', at > 0);
      saw(place === 0 ? 'first' : 'last');
    }
  });
});

describe("an evaluator's record never raises a level", () => {
  /** A record of any type. Most continue the history at their time, so that they count and do not just quarantine. */
  function anyRecord(d, { records, sound, skew }, type, { now, input, chains }) {
    const at = d.pick(someTime(d, skew), now, now, now + d.below(skew + 1) * SECOND);
    const agentId = d.pick(...d.pick(...chains).hops).claims.client_id ?? 'payer';
    if (type === 'ceiling') return { recordType: type, ts: timeText(at), agentId, level: d.pick('in-loop', 'on-loop') };
    if (type === 'any incident') return incident(d, sound, at);
    const ceiling = records.find(({ recordType }) => recordType === 'ceiling');
    if (type === 'lift')
      return {
        recordType: type,
        ts: timeText(at),
        agentId: ceiling?.agentId,
        user: ceiling?.user,
        ceiling: sha256(ceiling ? signed(ceiling).record : '', 'hex'),
      };
    const grant = {
      principal: { ...PLANNER.principal, agentId },
      actionClass: input.call.capability.startsWith('pay.') ? 'payments' : 'crm.read',
    };
    const last = records.findLast(
      (r) =>
        r.principal?.agentId === grant.principal.agentId && r.actionClass === grant.actionClass && micros(r.ts) < at,
    );
    const from = d.chance(0.85) ? (last?.toLevel ?? null) : d.pick(null, ...LEVELS);
    const sameOrNext = LEVELS[LEVELS.indexOf(from) + (type === 'promotion' ? 1 : 0)];
    return grantRecord(type, grant, from, d.pick(sameOrNext ?? 'on-loop', 'in-loop', ...LEVELS), at);
  }

  // The one exception, pinned below: a missing record that is put back ends a quarantine.
  const restores = (was) => ['grant_quarantined', 'ledger_unavailable'].includes(was.reason?.code);

  test.each([
    [['demotion', 'lapse'], { lowered: 2, broke: 10, 'on a baseline': 20 }],
    [['ceiling', 'any incident'], { lowered: 2, broke: 10, 'on a baseline': 20 }],
    [['bootstrap', 'promotion', 'restart', 'reattestation', 'tightening', 'lift'], { broke: 10, 'on a baseline': 20 }],
  ])('%j', async (types, least) => {
    await law({ worlds: 36, cases: 8, least }, (cases, d, saw) => {
      const results = cases.map(({ input }) => judge(input));
      // Each record is aimed at a call that runs, or else at any call.
      const running = cases.filter((_, i) => results[i].decision === 'allow');
      for (const target of [d.pick(...running), d.pick(...cases.filter(({ chains }) => chains.length > 0))].filter(
        Boolean,
      )) {
        const {
          world,
          chains: [{ domain }],
        } = target;
        const record = anyRecord(d, world, d.pick(...types), target);
        const entry = ledgerEntry(domain.issuer, record, keyOf(`${domain.name}-evaluator`));
        const ledger = world.ledger.toSpliced(d.below(world.ledger.length + 1), 0, entry);
        cases.forEach(({ input }, i) => {
          judge({ ...input, ledger }).paths.forEach((is, path) => {
            const was = results[i].paths[path];
            if (restores(was) && ['demotion', 'lapse'].includes(record.recordType)) return;
            expect(rank(is)).toBeLessThanOrEqual(rank(was));
            saw('lowered', is.valid && rank(is) < rank(was));
            saw('broke', was.valid && !is.valid);
            saw('on a baseline', was.valid && domain.baseline);
          });
        });
      }
    });
  });

  test.each(['demotion', 'lapse'])(
    'a %s that applies early does not bring forward the grant that it lowers',
    (type) => {
      const config = {
        ...PLAIN,
        clock: { source: 'the test', skewSeconds: 5 },
        domains: [{ ...PLAIN.domains[0], baseline: { payments: 'in-loop' } }],
      };
      const ledger = [step('bootstrap', null, 'out-of-loop', 21), step(type, 'out-of-loop', 'on-loop', 22)];
      expect(judgePlain([plainChain({})], { config, ledger }).level).toBe('in-loop');
    },
  );

  const decisions = (chains, ledger, added) =>
    [ledger, [...ledger, added]].map((ledger) => judgePlain(chains, { ledger }).decision);

  test("except that putting back a missing demotion ends a quarantine, and so lets the issuer's records count", () => {
    const gapped = [step('bootstrap', null, 'on-loop', -900), step('promotion', 'in-loop', 'on-loop', -700)];
    expect(decisions([plainChain({})], gapped, step('demotion', 'on-loop', 'in-loop', -800))).toEqual([
      'refuse',
      'allow',
    ]);
  });

  test('a lapse that is written early does not spare a later child the end of the term', () => {
    const termed = [
      step('bootstrap', null, 'in-loop', -900),
      step('promotion', 'in-loop', 'on-loop', -800, { certifiedUntil: timeText(NOON * SECOND) }),
    ];
    expect(decisions([plainChain({}, {})], termed, step('lapse', 'on-loop', 'in-loop', -400))).toEqual([
      'refuse',
      'refuse',
    ]);
  });

  test('a revocation raises no path, but can leave one principal where two disagreed', () => {
    const chains = [plainChain({}), plainChain({ client_id: 'payer', jti: 'other' })];
    const revocation = signed({ recordType: 'revocation', tokenId: 'other', ts: timeText(NOON * SECOND) });
    expect(decisions(chains, [], revocation)).toEqual(['refuse', 'allow']);
  });
});

describe('a child never permits a call that its parent would not', () => {
  test.each(['agent-delegation', 'aat'])('in %s', async (format) => {
    const least = {
      'the child permits': 200,
      'the child permits less': 10,
      'an altered child permits': 20,
      'a widening is caught': 20,
      ...(format === 'aat' && { 'under nested clauses': 20 }),
    };
    await law({ worlds: 150, cases: 0, least }, (_, d, saw) => {
      const chain = { domain: DOMAIN, format, hops: [] };
      for (const agentId of AGENTS.slice(0, d.pick(2, 2, 3)))
        chain.hops.push(newHop(d, chain, chain.hops.at(-1), agentId));
      const altered = d.chance(0.6);
      if (altered) alterEntry(d, chain.hops.at(-1).claims.authorization_details[0]);
      seal(chain);
      for (const capability of d.times(10, () => d.pick(...TOOLS))) {
        const call = { capability, arguments: argumentsFor(d, capability, d.pick(0, 1, 1, 2)), recipient: RECIPIENT };
        const [child, parent] = judgePlain([chain, parentOf(chain)], { call }).paths;
        expect(rank(child)).toBeLessThanOrEqual(rank(parent));
        saw('the child permits', child.valid);
        saw('the child permits less', parent.valid && child.reason?.code === 'ceiling_exceeded');
        saw('an altered child permits', altered && child.valid);
        saw(
          'under nested clauses',
          child.valid &&
            /"constraints":\[[^\]]*"constraints"/.test(
              JSON.stringify(chain.hops.at(-1).claims.authorization_details[0].tools?.[capability]),
            ),
        );
        saw('a widening is caught', child.reason?.code === 'not_narrower');
        if (child.reason?.code === 'not_narrower') break;
      }
    });
  });

  const both = (chain, options) => [parentOf(chain), chain].map((each) => judgePlain([each], options).decision);

  test('except that in agent-delegation, where the issuer signs it, a child may name another audience', () => {
    expect(both(plainChain({ aud: OTHER_RECIPIENT }, {}))).toEqual(['refuse', 'allow']);
  });

  test.each([
    ['max_lifetime', 'allow'],
    ['max_subtree', 'refuse'],
  ])('under a parent that has used up its %s, a child gets %s', (type, decision) => {
    const budget = {
      authorization_details: [
        { type: 'agent_delegation', scopes: ['pay.*'], constraints: [{ key: 'amount', [type]: 100 }] },
      ],
    };
    expect(both(plainChain(budget, budget), { spent: (token) => (token === 'hop-0' ? 100 : 0) })).toEqual([
      'refuse',
      decision,
    ]);
  });
});

describe('a warm cache and a cold one always agree', () => {
  test.each([
    ['the default', undefined],
    ['room for a hop or two', 12_000],
    ['room for no hop', 600],
  ])('with %s', async (_, cacheBytes) => {
    await law({ worlds: 8, cases: 16, least: { valid: 40, 'broken by state': 15 } }, (cases, d, saw) => {
      const { config, ledger } = cases[0].world;
      const sized = (cacheBytes) =>
        product.createEvaluator({ ledger, config: { ...config, limits: { ...config.limits, cacheBytes } } });
      const ask = (evaluator, { instant, call, paths, request, inputs }) =>
        evaluator.evaluate({ instant, call, paths, request, inputs });
      const [uncached, warm] = [sized(0), sized(cacheBytes)];
      const cold = cases.map(({ input }, i) => [input, ask(i < 2 ? sized(cacheBytes) : uncached, input)]);
      // A hop is kept whole at its second sight, and recalled at its third.
      for (const [input, expected] of d.shuffle([...cold, ...cold, ...cold])) {
        expect(ask(warm, input)).toEqual(expected);
        saw(
          'valid',
          expected.paths.some((path) => path.valid),
        );
        saw(
          'broken by state',
          expected.paths.some(({ reason }) => ['expired', 'revoked', 'derived_grant_ended'].includes(reason?.code)),
        );
      }
    });
  });
});
