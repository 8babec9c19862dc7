// What `gate` and `wrap` share: the checks of their configuration, and starting and stopping their server.
import { resolve } from 'node:path';
import { type Secret, timeoutProblems } from '../../config/gate.js';
import { InputError } from '../../config/input-error.js';
import { quote } from '../../encoding/text.js';
import type { ConfigFile } from '../../files/config-file.js';
import { locate } from '../../files/yaml.js';
import { type Assembly, assemble, closeGate } from '../../gate/assemble.js';
import { McpGate } from '../../gate/mcp/gate.js';
import { Supervisor } from '../../gate/mcp/supervisor.js';
import type { Connect } from '../../gate/mcp/transports.js';
import { stopSignal } from '../../service/lifecycle.js';
import type { Running, Server, ServerOptions } from './serve.js';
import { readSecret } from '../../files/secret.js';

export type GateOptions = ServerOptions & { upstream?: string; wait?: number };

function secretsOf({ engine: { config } }: ConfigFile): Secret[] {
  const ofWebhooks = config.webhooks
    .flatMap(({ url, secret }) => [url, secret])
    .filter((one) => typeof one === 'object');
  return [...Object.values(config.gate.headers), ...ofWebhooks];
}

/** The server gets our environment, less our secrets and the way into the store. */
export function serverEnvironment(file: ConfigFile): NodeJS.ProcessEnv {
  const ours = file.engine.config.store.startsWith('sqlite:') ? /^WARRANTO_/ : /^(?:WARRANTO_|PG)/;
  const secret = new Set(secretsOf(file).map(({ env }) => env));
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !ours.test(name) && !secret.has(name)));
}

const credentials = new WeakMap<ConfigFile, Record<string, string>>();

/** They are read once, when their configuration is. */
function credentialsOf(file: ConfigFile): Record<string, string> {
  let read = credentials.get(file);
  if (!read) {
    const secrets = Object.entries(file.engine.config.gate.headers);
    read = Object.fromEntries(secrets.map(([name, secret]) => [name, readSecret(secret, file.folder)]));
    credentials.set(file, read);
  }
  return read;
}

export function assembleFor(running: Running, { wait }: GateOptions): Assembly {
  return assemble(running, { credentials: () => credentialsOf(running.inForce()), wait });
}

/** What a reload may not change, since the gate was built for it. */
export function checker(): (file: ConfigFile) => void {
  let first: string | undefined;
  return (file) => {
    const { recipients, gate, actions } = file.engine.config;
    if (recipients.length !== 1)
      throw new InputError(
        `${file.source.name}: a gate stands before one service, so "recipients" needs exactly one entry`,
      );
    const problems = locate(file.source, timeoutProblems(gate, actions));
    if (problems.length > 0) throw new InputError(problems.join('\n'));
    const fixed = JSON.stringify([recipients, gate.upstream, gate.routes === undefined]);
    if ((first ??= fixed) !== fixed)
      throw new InputError('the recipient and the upstream cannot change without a restart');
    credentialsOf(file);
  };
}

/** Every file that the configuration's decisions rest on. */
export function filesOf(config: ConfigFile): string[] {
  const { source, folder, engine, keyFiles } = config;
  const { store, domains } = engine.config;
  const named = [
    ...keyFiles,
    ...secretsOf(config).flatMap(({ file }) => file ?? []),
    ...domains.flatMap(({ keys }) => keys.flatMap(({ spiffeBundle }) => spiffeBundle ?? [])),
    ...(store.startsWith('sqlite:') ? [store.slice('sqlite:'.length)] : []),
  ];
  return [source.name, ...named.map((file) => resolve(folder, file))];
}

/** Resolves once the server has answered. `what` is its command or its URL. */
export async function startMcpGate(assembly: Assembly, connect: Connect, what: string): Promise<McpGate> {
  const supervisor = new Supervisor(connect, () => assembly.config().timeout, assembly.enforcer.verifier.log);
  try {
    const stopped = stopSignal().then((signal) => Promise.reject(new Error(`${signal} came before it answered`)));
    await Promise.race([supervisor.ready(), stopped]);
  } catch (error) {
    await supervisor.close();
    throw new InputError(`the MCP server ${quote(what)} cannot be used: ${(error as Error).message}`);
  }
  return new McpGate(assembly, supervisor);
}

/** The gate as `runServer` takes it. */
export function serverOf(
  assembly: Assembly,
  closeUpstream: () => Promise<void> | void,
  run?: () => Promise<string>,
): Server {
  return {
    app: assembly.app,
    run(url) {
      assembly.site.url = url;
      return run?.();
    },
    stopping: () => void assembly.enforcer.drain(),
    close: () => closeGate(assembly, closeUpstream),
  };
}
