// The deployment that the scenarios run against, and its secrets, which are public.
import { config, PAY, READ, REQUEST } from './build.js';
import { key, seeded, sha256 } from './keys.js';

/** Only its amount and payee are material. */
export const INVOICE = 'payments.invoice';
/** Its holds last a second. */
export const BRIEF = 'payments.brief';

const KEYS = ['issuer', 'evaluator', 'approver', 'other-approver', 'planner', 'payer', 'courier', 'stranger'];
const clients = Object.fromEntries(
  ['first', 'second'].map((name) => [name, `public-${seeded(`client ${name}`, 16).toString('hex')}`]),
);

export const serviceConfig = config({
  clock: { source: "the host's clock", skewSeconds: 5 },
  domain: { baseline: { [PAY]: 'in-loop', [INVOICE]: 'in-loop', [BRIEF]: 'in-loop', [READ]: 'on-loop' } },
  actions: {
    [PAY]: { material: 'all' },
    [INVOICE]: { material: ['amount', 'to'] },
    [BRIEF]: { material: 'all', holdFor: '1s' },
    [READ]: { material: 'all' },
  },
  store: 'sqlite:./conformance.db',
  approvers: [
    { identity: 'approver', jwk: key('approver').jwk, users: 'any' },
    { identity: 'other-approver', jwk: key('other-approver').jwk, users: ['nobody'] },
  ],
  clients: Object.entries(clients).map(([identity, token]) => ({ identity, tokenSha256: sha256(token, 'hex') })),
});

export const serviceSecrets = {
  keys: Object.fromEntries(KEYS.map((name) => [name, { ...key(name).jwk, d: key(name).d }])),
  clients,
  request: REQUEST,
};
