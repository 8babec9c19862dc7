import cluster from 'node:cluster';
import { setFlagsFromString } from 'node:v8';
import type { FastifyInstance } from 'fastify';
import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import { InputError } from '../config/input-error.js';

const GRACE_MS = 10_000;

/** JSON lines on standard error, which leaves standard output to a protocol. */
export function createLog(level: string): Logger {
  const stream = destination({ fd: 2, sync: true });
  // A full disk must not take the service down with its log.
  stream.on('error', () => undefined);
  return pino(
    {
      level,
      base: cluster.isWorker ? { worker: process.pid } : undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    stream,
  );
}

/** On a large host V8 lets garbage grow to several times what is alive. It reads this flag at each collection. */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=30');
}

export function stopSignal(): Promise<string> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, resolve);
  });
}

export const DEFAULT_PORT = 8470;

/** With `sharesPort`, another of its kind may have the port already, and then any will do. */
export async function listen(
  app: FastifyInstance,
  { host, port, sharesPort }: { host: string; port?: number; sharesPort?: boolean },
  log: Logger,
): Promise<string> {
  try {
    const url = await app.listen({ host, port: port ?? DEFAULT_PORT });
    log.info({ url }, 'listening');
    return url;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'EADDRINUSE' && sharesPort) {
      if (port !== undefined) log.warn({ port }, 'the port is in use, so another is taken');
      return listen(app, { host, port: 0 }, log);
    }
    throw new InputError(
      `cannot listen on ${host}:${port ?? DEFAULT_PORT}: ${code === 'EADDRINUSE' ? 'the port is in use' : message}`,
    );
  }
}

/** Answers what is under way, and then gives up on connections that linger. */
export async function shutDown(app: FastifyInstance): Promise<void> {
  const idle = setInterval(() => app.server.closeIdleConnections(), 50);
  const deadline = setTimeout(() => app.server.closeAllConnections(), GRACE_MS);
  await app.close();
  clearInterval(idle);
  clearTimeout(deadline);
}
