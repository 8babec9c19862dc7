// The deployment under load, and its two kinds of request. DPoP's window is the longer, so the chains use it.
import { CALL, deployment } from '../support/deployment.js';
import { withFeatures } from '../support/features.js';
import { submission } from '../support/service.js';

export const ALLOWED = '"decision":"allow"';
export const world = withFeatures(deployment());

const SHARE = Number(process.env.SHARE ?? 1);
const chain = () => world.chain('agent-delegation', 3);
const usual = chain();

/** The proofs are made last, and dated half a window ahead, so that they are still good when they are sent. */
const request = (one) => submission(world.proven(one, CALL, new Date(Date.now() + 30_000)));
const kind = (name, round, next) => ({
  name,
  requests: (count = round * SHARE) => Array.from({ length: count }, next).map(request),
});

export const KINDS = [kind('New chains', 4000, chain), kind('A seen chain', 10_000, () => usual)];
