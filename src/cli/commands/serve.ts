import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { InputError } from '../../config/input-error.js';
import { warningsFor } from '../../config/warnings.js';
import { addConsole } from '../../console/routes.js';
import { type ConfigFile, loadConfig } from '../../files/config-file.js';
import { locate } from '../../files/yaml.js';
import { createLog, keepHeapSmall, listen, shutDown, stopSignal } from '../../service/lifecycle.js';
import { Metrics } from '../../service/metrics.js';
import { createService } from '../../service/server.js';
import { isWorker, leave, runWorkers, toldToStop } from '../../service/workers.js';
import { StatefulVerifier } from '../../verifier/verifier.js';
import { consoleUrl, passkeyTrouble } from '../../wire/console-address.js';
import { loadPlugins } from '../plugins.js';
import type { StoreOptions } from '../with-verifier.js';

export type ServerOptions = StoreOptions & {
  host: string;
  port?: number;
  logLevel: string;
  sharesPort?: boolean;
  workers?: number;
};

export interface Running {
  readonly verifier: StatefulVerifier;
  readonly metrics: Metrics;
  readonly log: Logger;
  /** As it was at the start. */
  readonly file: ConfigFile;
  readonly inForce: () => ConfigFile;
}

export interface Server {
  readonly app: FastifyInstance;
  /** Called with the address, once it listens. The server stops when what this returns is done. */
  run?(url: string): Promise<string> | undefined;
  /** Called first when it stops, while its connections are still open. */
  stopping?(): void;
  close?(): Promise<void>;
}

/** What `serve`, `gate` and `wrap` share: start-up, reloading on SIGHUP, and a clean end. `check` refuses a configuration. */
export async function runServer(...given: Parameters<typeof runOne>): Promise<void> {
  const [{ workers = 1 }] = given;
  if (workers > 1 && !isWorker) process.exitCode = await runWorkers(workers);
  else await runOne(...given).finally(leave);
}

async function runOne(
  options: ServerOptions,
  check: (file: ConfigFile) => void,
  build: (running: Running) => Server | Promise<Server>,
): Promise<void> {
  const extensions = await loadPlugins(options.plugin);
  keepHeapSmall();
  const log = createLog(options.logLevel);
  const load = (): ConfigFile => {
    const file = loadConfig(options.config, extensions);
    check(file);
    for (const warning of locate(file.source, warningsFor(file.engine.policy))) log.warn({}, warning);
    return file;
  };
  const file = load();
  let inForce = file;
  const stopped = isWorker ? Promise.race([stopSignal(), toldToStop()]) : stopSignal();
  const verifier = await StatefulVerifier.start(file.engine, { folder: file.folder, log });
  const metrics = new Metrics(verifier);

  const reload = async (): Promise<void> => {
    try {
      const next = load();
      const { engine } = next;
      // The server was built with it.
      const built = file.engine.policy.limits;
      const asked = engine.policy.limits;
      if (asked.requestBytes !== built.requestBytes)
        throw new InputError('"limits.requestBytes" cannot change without a restart');
      if (asked.pathBytes > built.pathBytes) throw new InputError('"limits.pathBytes" cannot grow without a restart');
      await verifier.reloadWith(engine);
      inForce = next;
      metrics.reloaded.set(1);
      log.info({ config: verifier.configDigest }, 'the configuration was reloaded');
    } catch (error) {
      metrics.reloaded.set(0);
      log.error({ cause: (error as Error).message }, 'the configuration was not reloaded, and the old one stays');
    }
  };
  process.on('SIGHUP', () => void reload());

  let server;
  try {
    log.info({ ...file.engine.config.clock }, 'the clock that supplies the evaluation instant');
    server = await build({ verifier, metrics, log, file, inForce: () => inForce });
    addConsole(server.app, verifier, metrics);
    const url = await listen(server.app, options, log);
    verifier.startNotifying(url);
    const base = verifier.baseUrl as string;
    log.info({ console: consoleUrl(base) }, 'the console is served');
    const trouble = passkeyTrouble(base);
    if (trouble !== undefined && file.engine.policy.approvers.some(({ passkeys }) => passkeys)) log.warn({}, trouble);
    log.info({ cause: await Promise.race([stopped, server.run?.(url) ?? stopped]) }, 'stopping');
  } finally {
    server?.stopping?.();
    if (server) await shutDown(server.app);
    await server?.close?.();
    await verifier.close();
  }
}

function needsClients({ engine, source }: ConfigFile): void {
  if (engine.config.clients.length > 0) return;
  throw new InputError(
    `${source.name}: "clients" is empty, so nobody could ask; make one with \`warranto keygen client\``,
  );
}

export function serve(options: ServerOptions): Promise<void> {
  return runServer(options, needsClients, ({ verifier, metrics, log }) => ({
    app: createService(verifier, metrics, log),
  }));
}
