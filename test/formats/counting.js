// A registered format of bearer tokens, which counts the work that it is asked for.
import { decodeJws, fromSeconds, tokenKeys, verifyJws } from '../../src/index.js';
import { reused } from '../support/scenes.js';
import { call, config, tokens } from '../support/world.js';

/** A token that may stand anywhere in a chain. Each of the two link rules spends its claim `cost`. */
export const ticket = (claims, header) => tokens('oauth', [{ claims: { cnf: undefined, ...claims }, header }])[0];

/** Returns a function that presents a chain to one evaluator. Permitting the call spends `cost`. */
export function counting({ limits, domain } = {}) {
  let counts;
  const spend = (hop, _above, work) => work.spend(hop.claims.cost ?? 0);
  const format = {
    decode(token) {
      counts.decoded++;
      const jws = decodeJws(token, 8);
      const { claims } = jws;
      const lists = { entries: [], scopes: [], actors: claims.actors?.split(' ') ?? [] };
      const { iss: issuer, holder, exp } = claims;
      return { issuer, holder, signedBy: 'issuer', claims, expiresAt: fromSeconds(exp), ...lists, jws };
    },
    verify(hop, _parent, trusted) {
      counts.verified++;
      verifyJws(hop.jws, tokenKeys(trusted), ['Ed25519']);
    },
    links: [spend, spend],
    prove: () => undefined,
    addresses: () => true,
    permit: (_hops, made, work) => (work.spend(made.arguments.cost), [[]]),
  };
  const names = ['ticket', 'voucher'];
  const judging = reused({
    formats: names.map((name) => ({ ...format, name })),
    config: config({ limits, domain: { formats: names, bearer: true, ...domain } }),
  });
  return (chain, { format: name = 'ticket', cost = 0 } = {}) => {
    counts = { decoded: 0, verified: 0 };
    const [{ reason = 'valid' }] = judging({ format: name, tokens: chain }, { call: call({ cost }) }).paths;
    return { reason, ...counts };
  };
}

/** A valid path, for which so many tokens were decoded, and so many signatures checked. */
export const took = (decoded, verified) => ({ reason: 'valid', decoded, verified });
