// `gate` and `wrap`.
import { resolve } from 'node:path';
import { proven } from '../../client/credentials.js';
import { type GateConfig, type Secret, timeoutProblems, upstreamUrl } from '../../config/gate.js';
import { checked, InputError } from '../../config/input-error.js';
import { releaseCall } from '../../core/approvals/by-id.js';
import { quote } from '../../encoding/text.js';
import type { ConfigFile } from '../../files/config-file.js';
import { exposure } from '../../files/exposure.js';
import { readKey } from '../../files/key-file.js';
import { parsePath } from '../../files/path-file.js';
import { readSecret } from '../../files/secret.js';
import { readSource } from '../../files/source.js';
import { locate } from '../../files/yaml.js';
import { type Asked, type Authority, Enforcer } from '../../gate/enforcer.js';
import { addHttpGate } from '../../gate/http/gate.js';
import { McpGate } from '../../gate/mcp/gate.js';
import { addMcpOverHttp } from '../../gate/mcp/over-http.js';
import { serveStdio } from '../../gate/mcp/over-stdio.js';
import { Supervisor } from '../../gate/mcp/supervisor.js';
import { type Connect, httpTransport, stdioTransport } from '../../gate/mcp/transports.js';
import { Site } from '../../gate/site.js';
import { HttpUpstream } from '../../gate/upstream-http.js';
import { stopSignal } from '../../service/lifecycle.js';
import { baseServer } from '../../service/server.js';
import { runServer, type Running, type Server, type ServerOptions } from './serve.js';
import { isWorker } from '../../service/workers.js';

type GateOptions = ServerOptions & { upstream?: string; wait?: number };

const GRACE_MS = 10_000;

function credentialsOf({ headers }: GateConfig, folder: string): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, secret]) => [name, readSecret(secret, folder)]));
}

function secretsOf({ engine: { config } }: ConfigFile): Secret[] {
  const ofWebhooks = config.webhooks
    .flatMap(({ url, secret }) => [url, secret])
    .filter((one) => typeof one === 'object');
  return [...Object.values(config.gate.headers), ...ofWebhooks];
}

/** The server gets our environment, less our secrets and the way into the store. */
function serverEnvironment(file: ConfigFile): NodeJS.ProcessEnv {
  const ours = file.engine.config.store.startsWith('sqlite:') ? /^WARRANTO_/ : /^(?:WARRANTO_|PG)/;
  const secret = new Set(secretsOf(file).map(({ env }) => env));
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !ours.test(name) && !secret.has(name)));
}

/** What a reload may not change, since the gate was built for it. */
function checker(): (file: ConfigFile) => void {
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
    credentialsOf(file.engine.config.gate, file.folder);
  };
}

class Parts {
  readonly app;
  readonly site;
  readonly enforcer;
  private read: { reloads: number; headers: Record<string, string> } | undefined;

  constructor(
    readonly running: Running,
    private readonly options: GateOptions,
  ) {
    const { verifier, metrics, log, file } = running;
    const recipient = file.engine.config.recipients[0] as string;
    this.app = baseServer(verifier, metrics, log);
    this.site = new Site(verifier, recipient);
    this.enforcer = new Enforcer(verifier, recipient, () => ({
      identity: 'gate',
      capabilities: this.config().routes?.flatMap((route) => (route.refuse ? [] : route.capability)),
    }));
  }

  readonly config = (): GateConfig => {
    const { gate } = this.running.verifier.config;
    return this.options.wait === undefined ? gate : { ...gate, wait: this.options.wait };
  };

  /** Its credentials are read again at each reload. */
  upstream(url: string): HttpUpstream {
    return new HttpUpstream(url, () => {
      const { reloads, config } = this.running.verifier;
      if (this.read?.reloads !== reloads)
        this.read = { reloads, headers: credentialsOf(config.gate, this.running.file.folder) };
      return this.read.headers;
    });
  }

  async mcp(connect: Connect, what: string): Promise<{ gate: McpGate; supervisor: Supervisor }> {
    const { log, metrics } = this.running;
    const supervisor = new Supervisor(connect, () => this.config().timeout, log);
    try {
      const stopped = stopSignal().then((signal) => Promise.reject(new Error(`${signal} came before it answered`)));
      await Promise.race([supervisor.ready(), stopped]);
    } catch (error) {
      await supervisor.close();
      throw new InputError(`the MCP server ${quote(what)} cannot be used: ${(error as Error).message}`);
    }
    const gate = new McpGate({
      enforcer: this.enforcer,
      supervisor,
      metrics,
      link: (id) => this.site.approvalLink(id),
      waitSeconds: () => this.config().wait,
    });
    return { gate, supervisor };
  }

  /** A release that is under way may finish. One that does not is cut off, and recorded as indeterminate. */
  server(closeUpstream: () => Promise<void> | void, run?: () => Promise<string>): Server {
    return {
      app: this.app,
      run: (url) => ((this.site.url = url), run?.()),
      stopping: () => void this.enforcer.drain(),
      close: async () => {
        const patience = setTimeout(() => void closeUpstream(), GRACE_MS);
        await this.enforcer.drain();
        clearTimeout(patience);
        await closeUpstream();
      },
    };
  }
}

/** Every file that the configuration's decisions rest on. */
function filesOf(config: ConfigFile): string[] {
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

export function gate(command: string[], options: GateOptions): Promise<void> {
  return runServer(options, checker(), async (running) => {
    const { file, log, metrics } = running;
    const parts = new Parts(running, options);
    const { app, site, enforcer, config } = parts;
    const url = checked(upstreamUrl.optional(), options.upstream, ['--upstream']) ?? config().upstream;
    if ((url === undefined) === (command.length === 0))
      throw new InputError('name what stands behind the gate, once: a command after --, or an upstream');
    if (config().routes) {
      if (url === undefined)
        throw new InputError('"gate.routes" makes an HTTP gate, which needs an upstream and no command');
      const upstream = parts.upstream(url);
      addHttpGate(app, { enforcer, site, upstream, metrics, config });
      return parts.server(() => upstream.close());
    }
    if (isWorker) throw new InputError('--workers is for an HTTP gate: an MCP gate keeps one session with its server');
    const exposed = exposure(command, filesOf(file));
    if (exposed !== undefined) log.warn({}, exposed);
    const connect =
      url === undefined
        ? stdioTransport(command, serverEnvironment(file))
        : httpTransport(parts.upstream(url), () => config().timeout);
    const mcp = await parts.mcp(connect, url ?? command.join(' '));
    addMcpOverHttp(app, mcp.gate, site, enforcer);
    return parts.server(() => mcp.supervisor.close());
  });
}

export function wrap(
  command: string[],
  options: GateOptions & { path: string[]; key?: string; format?: string; cwd?: string },
): Promise<void> {
  if (options.cwd !== undefined) process.chdir(options.cwd);
  const key = options.key === undefined ? undefined : readKey(options.key);
  const paths = (): ReturnType<typeof parsePath>[] =>
    options.path.map((file) => parsePath(readSource(file), options.format));
  const common = checker();
  const check = (file: ConfigFile): void => {
    common(file);
    const exposed = exposure(command, [
      ...filesOf(file),
      ...options.path,
      ...(options.plugin ?? []),
      ...(options.key === undefined ? [] : [options.key]),
    ]);
    if (exposed !== undefined) throw new InputError(`refusing to start: ${exposed}`);
  };

  return runServer({ ...options, sharesPort: true }, check, async (running) => {
    const { file, log, verifier } = running;
    const parts = new Parts(running, options);
    const { recipient } = parts.site;
    const request = { method: 'POST', url: URL.canParse(recipient) ? recipient : 'stdio:warranto' };
    // A wrong key, or an expired path, is better found now than at each call.
    proven(paths(), key, releaseCall('', recipient), request);
    if ((await verifier.recognises(paths(), recipient)) !== true)
      log.warn(
        {},
        "the agent's path is expired or not trusted, so every call will be refused; `warranto inspect --config` says more",
      );
    const authority = (asked: Asked): Authority => {
      try {
        return {
          request,
          paths: proven(
            paths(),
            key,
            'id' in asked ? releaseCall(asked.id, recipient) : { ...asked, recipient },
            request,
          ),
        };
      } catch (error) {
        log.warn({ cause: (error as Error).message }, 'no proof could be made');
        return { request, paths: [] };
      }
    };
    const mcp = await parts.mcp(stdioTransport(command, serverEnvironment(file)), command.join(' '));
    const maxBytes = file.engine.policy.limits.requestBytes;
    const served = (): Promise<string> =>
      serveStdio(process.stdin, process.stdout, { ...mcp, authority, maxBytes, log }).then(() => 'the client has gone');
    return parts.server(() => (process.stdin.destroy(), mcp.supervisor.close()), served);
  });
}
