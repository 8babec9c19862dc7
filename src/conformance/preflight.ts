// A service that is down, or set up otherwise, is one error and not a divergence in every scenario.
import { randomUUID } from 'node:crypto';
import { InputError } from '../config/input-error.js';
import { NoReply, type Server } from './server.js';

export async function checkReachable(server: Server): Promise<void> {
  const { status } = await server.send('/healthz').catch((error: unknown) => {
    throw error instanceof NoReply ? new InputError(`${server.base} cannot be reached: ${error.message}`) : error;
  });
  if (status !== 200) throw new InputError(`${server.base} is not ready: /healthz answered ${status}`);
}

async function missing(server: Server): Promise<string | undefined> {
  const { cast } = server;
  const call = { capability: 'crm.read', arguments: {}, recipient: cast.recipient };
  const principal = { agentId: 'planner', skill: 'billing', user: randomUUID(), tier: 'B' };
  const entries = [{ type: 'agent_delegation', scopes: [call.capability], constraints: [] }];
  const tools = [{ type: 'attenuating_agent_token', tools: { [call.capability]: {} } }];
  // A service need not read every format, so any one that it allows will do.
  const paths = (['oauth', 'agent-delegation', 'aat'] as const).map((format) => {
    const hop = { principal, holder: 'planner', entries: format === 'aat' ? tools : entries, expiresIn: 600 };
    const chain = cast.mint({ format, hops: [hop] });
    return { format, tokens: chain.tokens, proof: cast.prove(chain, call) };
  });
  for (const path of paths) {
    const { status } = await server.post('/v1/calls', { call, paths: [path], request: cast.secrets.request }, 'first');
    if (status === 401) return "it does not know the corpus's client";
    if (status !== 200) continue;
    return (await server.read('/v1/holds?limit=1')).status === 401
      ? "it does not know the corpus's approver"
      : undefined;
  }
  return "it allows no plain call under the corpus's issuer, which a clock that differs from this host's can also cause";
}

export async function preflight(server: Server): Promise<void> {
  await checkReachable(server);
  const cause = await missing(server).catch((error: unknown) => {
    if (error instanceof NoReply) throw new InputError(`${server.base} cannot be used: ${error.message}`);
    throw error;
  });
  if (cause === undefined) return;
  throw new InputError([
    { at: [], message: `${server.base} is not set up for the scenarios: ${cause}` },
    { at: [], message: 'start it with the configuration that `warranto conformance --print-config` prints' },
  ]);
}
