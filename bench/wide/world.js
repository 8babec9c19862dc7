// The deployment of every row: all features on, and an issuer key of each algorithm.
import { deployment, PRINCIPAL } from '../support/deployment.js';
import { STOPPED, withFeatures } from '../support/features.js';

export const world = withFeatures(deployment());
export const stopped = { ...PRINCIPAL, user: STOPPED };

const others = ['ES256', 'PS256', 'RS256'].map((algorithm) => [algorithm, deployment({ algorithm, kid: algorithm })]);
/** For each algorithm, a deployment whose issuer and holders use it. */
export const signers = Object.fromEntries([['Ed25519', world], ...others]);

world.ledger.push(world.grant(stopped));
for (const [, { issuer }] of others)
  world.config.domains[0].keys.push({ role: 'issuer', identity: 'platform', signs: ['tokens'], jwk: issuer.publicKey });

/** What the floor is told. */
export const trust = {
  issuers: [...Object.values(signers).map(({ issuer }) => issuer.publicKey), world.provider.publicKey],
  approver: world.approver.publicKey,
  stopped: STOPPED,
};
