// What the user is to do next.
import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { Route } from '../wire/routes.js';
import { placesOf } from './files.js';
import type { Plan } from './plan.js';
import { MAIN, ownCommand, shell } from './shell.js';

export function nextSteps(plan: Plan): string[] {
  const { mode, command, user, base, port } = plan;
  const { config, approverKey } = placesOf(plan);
  const warranto = ownCommand();
  const isWrap = mode === 'wrap';
  const listen = ['--port', String(port)];
  const server = command.length > 0 ? ['--', ...command] : [];
  return [
    ...(isWrap ? [] : ['Start the gate:', `  ${warranto} ${shell('gate', '--config', config, ...listen, ...server)}`]),
    `Enrol a passkey, to approve in the browser. Its link opens once ${isWrap ? 'your client has started the server' : 'the gate runs'}:`,
    `  ${warranto} ${shell('passkeys', 'enrol', user, '--config', config, ...(isWrap ? listen : []))}`,
    'Or approve a held call here:',
    `  ${warranto} approve ID ${shell('--key', approverKey, '--server', base)}`,
  ];
}

/** A request that matches a route, and if there is one a read. */
export function curlExample(plan: Plan): string {
  const routes = plan.actions.flatMap(({ route }) => route ?? []);
  const reads = routes.filter(({ method }) => method === 'GET');
  const [{ method, path }] = [...reads.filter((route) => !route.path.includes('{')), ...reads, ...routes] as [Route];
  const how = method === 'GET' ? [] : method === 'HEAD' ? ['-I'] : ['-X', method];
  const url = plan.base + path.replace(/\{(.+?)\}/g, (_, name: string) => name.toUpperCase());
  return `curl -H "Authorization: Bearer $(cat ${shell(placesOf(plan).credential)})" ${shell(...how, url)}`;
}

function wrapEntry(plan: Plan): object {
  const { command, port } = plan;
  const { config, credential, agentKey } = placesOf(plan);
  const options = ['--config', config, '--path', credential, '--key', agentKey, '--port', String(port)];
  // A client starts the command from a folder of its own choosing.
  if (command.some((word) => !isAbsolute(word) && existsSync(word))) options.push('--cwd', process.cwd());
  return { command: process.execPath, args: [MAIN, 'wrap', ...options, '--', ...command] };
}

export function mcpClientConfig(plan: Plan): object {
  const { mode, name = 'warranto', recipient: url, path } = plan;
  const entry =
    mode === 'wrap' ? wrapEntry(plan) : { type: 'http', url, headers: { Authorization: `Bearer ${path.tokens[0]}` } };
  return { mcpServers: { [name]: entry } };
}
