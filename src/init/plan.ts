// All that `init` decides. The files and the instructions are both made from this.
import { InputError } from '../config/input-error.js';
import type { Principal } from '../core/inputs/principal.js';
import { DEFAULT_LIMITS } from '../core/limits.js';
import { count } from '../display/words.js';
import type { PresentedPath } from '../formats/presented-path.js';
import { generateKey, type KeyPair, type KeyRole } from '../issue/keys.js';
import { mint } from '../issue/mint.js';
import type { Target } from './discover.js';
import type { Draft } from './draft.js';

export const ISSUER = 'https://warranto.invalid';
export const TOKEN_DAYS = 30;

interface Choices extends Target {
  /** Whether a command gets `gate`, and not `wrap`. */
  readonly gate: boolean;
  readonly dir: string;
  readonly user: string;
  readonly port: number;
}

export interface Plan extends Choices, Draft {
  readonly mode: 'wrap' | 'mcp-gate' | 'http-gate';
  /** Where the gate and the console listen. */
  readonly base: string;
  readonly recipient: string;
  readonly principal: Principal;
  readonly scopes: readonly string[];
  readonly keys: Readonly<Record<KeyRole, KeyPair>>;
  /** The agent's. Under `wrap` it is bound to the agent's key, and otherwise it is a bearer token. */
  readonly path: PresentedPath;
}

function modeOf({ openapi, upstream, gate }: Choices): Plan['mode'] {
  if (openapi !== undefined) return 'http-gate';
  return upstream !== undefined || gate ? 'mcp-gate' : 'wrap';
}

export function planFor(choices: Choices, draft: Draft): Plan {
  const { user, port } = choices;
  const mode = modeOf(choices);
  const base = `http://127.0.0.1:${port}`;
  const recipient = mode === 'http-gate' ? base : `${base}/mcp`;
  const keys = {
    issuer: generateKey({ role: 'issuer' }),
    evaluator: generateKey({ role: 'evaluator' }),
    approver: generateKey({ role: 'approver' }),
    agent: generateKey({ role: 'agent' }),
  };
  const principal = { agentId: user === 'agent' ? 'the-agent' : 'agent', skill: 'tools', user, tier: 'default' };
  const scopes = draft.actions.map(({ capability, scope }) => scope ?? capability);
  // Base64 makes three bytes four, and the other claims need room too.
  if ((scopes.join(' ').length * 4) / 3 > DEFAULT_LIMITS.tokenBytes - 2048)
    throw new InputError(
      `one token cannot name ${count(scopes.length, 'action')}; describe only those that the agent needs`,
    );
  const path = mint({
    format: 'oauth',
    key: keys.issuer.privateKey,
    issuer: ISSUER,
    audience: recipient,
    principal,
    scopes,
    holder: mode === 'wrap' ? keys.agent.publicKey : undefined,
    lifetimeSeconds: TOKEN_DAYS * 86_400,
  });
  return { ...choices, ...draft, mode, base, recipient, principal, scopes, keys, path };
}
