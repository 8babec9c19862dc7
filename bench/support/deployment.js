// One deployment to measure: a domain, a grant, and chains of any length with keys and ids that nobody has seen.
import { delegate, generateKey, mint, prove, signRecord } from '../../dist/issue/index.js';

export const ISSUER = 'https://auth.example.com';
export const RECIPIENT = 'https://tools.example.com';
export const REQUEST = { method: 'POST', url: `${RECIPIENT}/mcp` };
export const PAY = 'payments.transfer';
export const CALL = { capability: PAY, arguments: { amount: 50, to: 'acme', currency: 'EUR' }, recipient: RECIPIENT };
export const PRINCIPAL = { agentId: 'planner', skill: 'billing', user: 'alice', tier: 'B' };

function authority(format, max, more = []) {
  if (format !== 'aat') {
    return {
      scopes: [PAY],
      constraints: [{ key: 'amount', max }, { key: 'currency', one_of: ['EUR', 'USD'] }, ...more],
    };
  }
  const currency = { constraint_type: 'one_of', values: ['EUR', 'USD'] };
  return {
    tools: { [PAY]: { amount: { constraint_type: 'range', max }, currency, '*': { constraint_type: 'wildcard' } } },
  };
}

export function deployment({ algorithm = 'Ed25519', kid = 'issuer', level = 'on-loop', now: fixed } = {}) {
  const issuer = generateKey({ algorithm, kid });
  const evaluator = generateKey({ kid: 'evaluator' });
  // No verifier here remembers a holder's key apart from its token, so a pool stands in for new ones. RSA keys are slow to make.
  const pool = Array.from({ length: issuer.publicKey.kty === 'RSA' ? 3 : 64 }, () => generateKey({ algorithm }));
  let drawn = 0;
  const nextHolder = () => pool[drawn++ % pool.length];
  const keys = [
    { role: 'issuer', identity: 'platform', jwk: issuer.publicKey },
    { role: 'evaluator', identity: 'risk', jwk: evaluator.publicKey },
  ];

  const extend = ({ path, holder: parent }, now = fixed, holder = nextHolder()) => {
    const { format, tokens } = path;
    const key = (format === 'aat' ? parent : issuer).privateKey;
    const child = { path, key, holder: holder.publicKey, agentId: `agent-${tokens.length}`, audience: RECIPIENT, now };
    return { holder, path: delegate({ ...child, ...authority(format, 1000 - 10 * tokens.length) }) };
  };

  const grant = (principal) =>
    signRecord({
      domain: ISSUER,
      key: issuer.privateKey,
      record: { recordType: 'bootstrap', principal, actionClass: PAY, toLevel: level, ts: '2020-01-01T00:00:00Z' },
    });

  return {
    issuer,
    evaluator,
    extend,
    config: {
      recipients: [RECIPIENT],
      clock: { source: 'the benchmark', skewSeconds: 5 },
      domains: [{ issuer: ISSUER, formats: ['agent-delegation', 'aat', 'oauth'], keys, bearer: true }],
      actions: { [PAY]: { material: 'all', unattended: [{ key: 'amount', max: 100 }] } },
    },
    grant,
    ledger: [grant(PRINCIPAL)],
    /** `last` is the last holder's key pair. `constraints` are added to the usual ones, and `more` goes to `mint`. */
    chain(format, hops, { bearer = false, principal = PRINCIPAL, now = fixed, last, constraints, ...more } = {}) {
      const holderAt = (hop) => (hop === hops && last) || nextHolder();
      const holder = bearer ? undefined : holderAt(1);
      const root = { format, key: issuer.privateKey, issuer: ISSUER, audience: RECIPIENT, principal, now };
      const delegations = format === 'oauth' ? undefined : 15;
      let chain = {
        holder,
        path: mint({
          ...root,
          holder: holder?.publicKey,
          delegations,
          ...authority(format, 1000, constraints),
          ...more,
        }),
      };
      for (let hop = 2; hop <= hops; hop++) chain = extend(chain, now, holderAt(hop));
      return chain;
    },
    proven: ({ path, holder }, call = CALL, now = fixed) =>
      holder ? prove({ path, key: holder.privateKey, call, request: REQUEST, now }) : path,
  };
}
