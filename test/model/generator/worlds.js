// A world is a configuration, a ledger and some chains. Many cases share one, as many calls share a verifier.
import { deflateSync } from 'node:zlib';
import { micros, SECOND } from '../bytes.js';
import { flawed, newChain, NOON, OTHER_RECIPIENT, RECIPIENT, statusUri } from './chains.js';
import { CLASSES, LEVELS, newLedger } from './ledgers.js';
import { dice } from './random.js';
import { jws, keyOf } from './signing.js';

const FORMATS = ['agent-delegation', 'aat', 'oauth'];
export const roleKey = (role, kid, more) => ({
  role,
  identity: `${role}-of-${kid[0]}`,
  jwk: keyOf(kid).named,
  ...more,
});

function newDomain(d, name, several) {
  const issuer = `https://${name}.example.com`;
  const second = `${name}-second${d.chance(0.1) ? '-ec' : ''}`;
  const keys = [
    roleKey('issuer', `${name}-issuer`),
    roleKey('evaluator', `${name}-evaluator`),
    roleKey('issuer', `${name}-old`, { state: d.pick('retired', 'withdrawn') }),
    d.chance(0.15)
      ? { role: 'issuer', identity: 'login', jwksUrl: `https://localhost/${name}/jwks`, maxAgeSeconds: 600 }
      : roleKey('issuer', second, { signs: ['tokens'] }),
  ];
  if (d.chance(0.2)) keys.push(roleKey('issuer', `${name}-records`, { signs: ['records'] }));
  const levels = (...options) => Object.fromEntries(d.some(CLASSES, 0.95).map((name) => [name, d.pick(...options)]));
  const config = {
    issuer,
    formats: d.chance(0.95) ? FORMATS : FORMATS.toSpliced(d.below(3), 1),
    keys,
    ...((several || d.chance(0.3)) && { confers: levels(...LEVELS, 'on-loop', 'out-of-loop', 'out-of-loop') }),
    ...(d.chance(0.6) && { baseline: levels(...LEVELS, 'on-loop', 'out-of-loop') }),
    ...(d.chance(0.4) && { bearer: true }),
    ...(d.chance(0.2) && { scopeClaim: 'scp' }),
    ...(d.chance(0.3) && { audiences: { [RECIPIENT]: ['api://tools'] } }),
    ...(d.chance(0.4) && { statusLists: [{ uri: statusUri({ issuer }), maxAgeSeconds: 300 }] }),
  };
  if (d.chance(0.25))
    config.principal = {
      agentId: { claim: 'azp' },
      user: { claim: '/ext/on~1behalf' },
      ...d.pick({}, { tier: { value: 'B' } }, { skill: { value: 'billing' } }),
    };
  return { ...config, config, name, second, tokenKeys: [`${name}-issuer`, `${name}-issuer`, second] };
}

function newActions(d) {
  const conditions = [
    { key: 'amount', max: d.pick(50, 60, 100) },
    { key: 'amount', min: d.pick(0, 10, 50) },
    { key: 'currency', one_of: ['EUR', 'USD'] },
    { key: 'currency', not_one_of: ['GBP'] },
    { key: 'ref', prefix: 'inv-27-' },
    { key: 'role', rank: 'edit', order: ['view', 'edit', 'admin'] },
    { key: 'tags', each: { anyOf: [{ one_of: ['a'] }, { prefix: 'b' }] } },
    {
      anyOf: [
        { key: 'amount', max: 10 },
        [
          { key: 'amount', max: 60 },
          { key: 'currency', one_of: ['EUR'] },
        ],
      ],
    },
  ];
  const unattended = (list = d.some(conditions, 0.2)) => list.length > 0 && { unattended: list };
  return {
    'pay.send': {
      class: 'payments',
      ...unattended(),
      ...(d.chance(0.2) && { fields: { amount: { type: d.pick('integer', 'number') }, currency: { type: 'string' } } }),
    },
    'pay.refund': {
      class: 'payments',
      scope: 'pay.refund.card',
      fields: { amount: { at: '/body/amount', type: 'decimal-string' } },
      ...unattended(),
    },
    'crm.read': d.chance(0.2) ? { material: ['ref'] } : {},
    'files.delete': {
      class: 'crm.read',
      scope: 'Files.Delete',
      unattended: [{ key: 'paths', each: { pathUnder: '/srv/tmp' } }],
    },
  };
}

const deflated = new Map();
/** Sixteen statuses of two bits each. */
function statusCopy(d, domain, iat) {
  const bytes = Buffer.from(d.times(4, () => d.pick(0, 0, 0, 0, 0, 0, 0b0100, 0b10, 0b11000000)));
  const id = bytes.toString('hex');
  if (!deflated.has(id)) deflated.set(id, deflateSync(bytes).toString('base64url'));
  const claims = {
    sub: statusUri(domain),
    iat,
    status_list: { bits: 2, lst: deflated.get(id) },
    ...d.pick({}, { ttl: 100 }, { ttl: 900, exp: NOON + 900 }, { exp: NOON + 60, iss: domain.issuer }),
    ...(d.chance(0.05) && d.pick({ iss: 'https://c.example.com' }, { sub: 'https://localhost/elsewhere' })),
  };
  const key = keyOf(`${domain.name}-${d.chance(0.95) ? 'evaluator' : 'issuer'}`);
  return { uri: statusUri(domain), claims, token: jws({ typ: 'statuslist+jwt', kid: key.kid }, claims, key) };
}

export function newWorld(seed, number) {
  const d = dice(seed, number, 1);
  const skew = d.pick(0, 5, 5, 30);
  const several = d.chance(0.25);
  const domains = (several ? ['a', 'b'] : ['a']).map((name) => newDomain(d, name, several));
  const config = {
    recipients: [RECIPIENT, OTHER_RECIPIENT],
    clock: { source: 'the generator', skewSeconds: skew },
    domains: domains.map((domain) => domain.config),
    actions: newActions(d),
    approvers: [{ identity: 'dana', jwk: keyOf('approver').named, users: 'any', domain: domains[0].issuer }],
    ...(d.chance(0.15) && { limits: { paths: d.pick(3, 4), tokens: d.pick(3, 4, 4) } }),
  };

  const sound = [];
  while (sound.length < 7) {
    const sibling = d.chance(0.4) ? d.pick(...sound.filter(({ format }) => format !== 'oauth')) : undefined;
    sound.push(
      newChain(d, sibling?.domain ?? d.pick(...domains), sibling?.format ?? d.pick(...FORMATS, 'aat'), sibling),
    );
  }
  const faulty = d.times(6, () => flawed(d, d.pick(...sound)));
  const ledgers = domains.map((domain) => newLedger(d, domain, sound, skew));
  const records = ledgers.flatMap((ledger) => ledger.records);
  const lists = domains
    .filter((domain) => domain.statusLists)
    .flatMap((domain) => [NOON - 100, NOON - d.pick(50, -20)].map((iat) => statusCopy(d, domain, iat)));

  // The instants at which a record or a status list begins or ends.
  const edges = [
    ...records.flatMap(({ ts, certifiedUntil }) => [
      micros(ts),
      micros(ts) - skew * SECOND,
      micros(certifiedUntil),
      micros(certifiedUntil),
    ]),
    ...lists.flatMap(({ claims: { iat, exp } }) => [(iat - skew) * SECOND, (exp ?? iat + 300) * SECOND]),
  ].filter((edge) => edge > (NOON - 50) * SECOND);
  return {
    config,
    ledger: d.shuffle(ledgers.flatMap((ledger) => ledger.entries)),
    domains,
    skew,
    sound,
    faulty,
    records,
    lists,
    edges,
  };
}
