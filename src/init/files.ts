// The folder that `init` writes.
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createFile } from '../files/create.js';
import { onFile } from '../files/source.js';
import { ISSUER, type Plan, TOKEN_DAYS } from './plan.js';
import { MAIN, shell } from './shell.js';
import { configText } from './template.js';

/** The files that commands have to name. */
export function placesOf({ dir, mode }: Plan): Record<'config' | 'credential' | 'agentKey' | 'approverKey', string> {
  return {
    config: join(dir, 'verifier/warranto.yaml'),
    credential: join(dir, mode === 'wrap' ? 'agent/path.json' : 'agent/bearer.token'),
    agentKey: join(dir, 'agent/agent.jwk'),
    approverKey: join(dir, 'keys/approver.jwk'),
  };
}

function renewScript(plan: Plan): string {
  const { recipient: audience, principal, scopes, mode } = plan;
  const { agentId: agent, skill, user, tier } = principal;
  const { credential, agentKey } = placesOf(plan);
  const claims = { issuer: ISSUER, audience, agent, skill, user, tier, lifetime: `${TOKEN_DAYS}d` };
  const options = shell(
    ...Object.entries(claims).flatMap(([name, value]) => [`--${name}`, value]),
    ...scopes.flatMap((scope) => ['--scope', scope]),
    ...(mode === 'wrap' ? ['--holder', agentKey] : ['--bare']),
    ...['--out', credential],
  );
  // The key is found beside the script, since the operator is told to move that folder.
  return `#!/bin/sh
# Gives the agent a new token, for ${TOKEN_DAYS} days. Add a --scope for each action that you add.
exec ${shell(process.execPath, MAIN)} mint oauth --key "$(dirname -- "$0")/issuer.jwk" ${options}
`;
}

function put(file: string, content: string | object, mode?: number): void {
  onFile(file, () => mkdirSync(dirname(file), { recursive: true, mode: 0o700 }));
  createFile(file, typeof content === 'string' ? content : `${JSON.stringify(content)}\n`, mode);
}

export function writeFiles(plan: Plan): void {
  const { dir, mode, keys, path } = plan;
  const { config, credential, agentKey } = placesOf(plan);
  put(join(dir, '.gitignore'), '/keys/\n/agent/\n*.db\n*.db-*\n*.token\n');
  for (const role of ['issuer', 'evaluator', 'approver'] as const) {
    put(join(dir, `keys/${role}.jwk`), keys[role].privateKey);
    put(join(dir, `verifier/${role}.pub.jwk`), keys[role].publicKey);
  }
  put(config, configText(plan));
  put(credential, mode === 'wrap' ? path : `${path.tokens[0]}\n`);
  if (mode === 'wrap') put(agentKey, keys.agent.privateKey);
  put(join(dir, 'keys/renew.sh'), renewScript(plan), 0o700);
}
