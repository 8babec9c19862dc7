// One deployment to measure: a domain, a grant, and chains of any length with keys and ids that nobody has seen.
import { delegate, generateKey, mint, prove, signRecord } from '../../dist/issue/index.js';

export const ISSUER = 'https://auth.example.com';
export const RECIPIENT = 'https://tools.example.com';
export const REQUEST = { method: 'POST', url: `${RECIPIENT}/mcp` };
export const PAY = 'payments.transfer';
export const CALL = { capability: PAY, arguments: { amount: 50, to: 'acme', currency: 'EUR' }, recipient: RECIPIENT };
export const PRINCIPAL = { agentId: 'planner', skill: 'billing', user: 'alice', tier: 'B' };

function authority(format, max) {
  if (format !== 'aat') {
    return {
      scopes: [PAY],
      constraints: [
        { key: 'amount', max },
        { key: 'currency', one_of: ['EUR', 'USD'] },
      ],
    };
  }
  const currency = { constraint_type: 'one_of', values: ['EUR', 'USD'] };
  return {
    tools: { [PAY]: { amount: { constraint_type: 'range', max }, currency, '*': { constraint_type: 'wildcard' } } },
  };
}

export function deployment({ algorithm = 'Ed25519', level = 'on-loop', now: fixed } = {}) {
  const issuer = generateKey({ algorithm, kid: 'issuer' });
  const evaluator = generateKey({ kid: 'evaluator' });
  const holderAlgorithm = algorithm === 'Ed25519' ? algorithm : 'ES256';
  // No verifier here remembers a holder's key apart from its token, so a pool stands in for new ones.
  const pool = Array.from({ length: 64 }, () => generateKey({ algorithm: holderAlgorithm }));
  let drawn = 0;
  const nextHolder = () => pool[drawn++ % pool.length];
  const keys = [
    { role: 'issuer', identity: 'platform', jwk: issuer.publicKey },
    { role: 'evaluator', identity: 'risk', jwk: evaluator.publicKey },
  ];

  const extend = ({ path, holder: parent }, now = fixed) => {
    const { format, tokens } = path;
    const holder = nextHolder();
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
    chain(format, hops, { bearer = false, principal = PRINCIPAL, now = fixed } = {}) {
      const holder = bearer ? undefined : nextHolder();
      const root = { format, key: issuer.privateKey, issuer: ISSUER, audience: RECIPIENT, principal, now };
      const delegations = format === 'oauth' ? undefined : 15;
      let chain = {
        holder,
        path: mint({ ...root, holder: holder?.publicKey, delegations, ...authority(format, 1000) }),
      };
      while (chain.path.tokens.length < hops) chain = extend(chain, now);
      return chain;
    },
    proven: ({ path, holder }, call = CALL) =>
      holder ? prove({ path, key: holder.privateKey, call, request: REQUEST, now: fixed }) : path,
  };
}
