// Puts a gate together around a verifier that is running.
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import type { GateConfig } from '../config/gate.js';
import type { Metrics } from '../service/metrics.js';
import { baseServer } from '../service/server.js';
import type { StatefulVerifier } from '../verifier/verifier.js';
import { openRoutes } from '../wire/routes.js';
import { Enforcer } from './enforcer.js';
import { addHttpGate } from './http/gate.js';
import type { GateParts } from './parts.js';
import { Site } from './site.js';
import { HttpUpstream } from './upstream-http.js';

export interface GateSettings {
  /** The gate's own headers. They have been read already, so that no approval is spent on a secret that is missing. */
  readonly credentials: () => Readonly<Record<string, string>>;
  /** In place of `gate.wait`. */
  readonly wait?: number | undefined;
}

export interface Assembly extends GateParts {
  readonly app: FastifyInstance;
  /** The way to a server, with the gate's own credentials. */
  upstreamAt(url: string): HttpUpstream;
}

const GRACE_MS = 10_000;

/** Works `make` out when it is first asked for, and again after each reload. */
function perReload<T>(verifier: StatefulVerifier, make: (config: GateConfig) => T): () => T {
  let made: { reloads: number; value: T } | undefined;
  return () => {
    const { reloads } = verifier;
    if (made?.reloads !== reloads) made = { reloads, value: make(verifier.config.gate) };
    return made.value;
  };
}

/** All but the gate's own routes. The configuration has one recipient. */
export function assemble(
  { verifier, metrics, log }: { verifier: StatefulVerifier; metrics: Metrics; log: Logger },
  { credentials, wait }: GateSettings,
): Assembly {
  const recipient = verifier.config.recipients[0] as string;
  const client = perReload(verifier, ({ routes }) => ({
    identity: 'gate',
    capabilities: routes && openRoutes(routes).map(({ capability }) => capability),
  }));
  return {
    app: baseServer(verifier, metrics, log),
    site: new Site(verifier, recipient),
    enforcer: new Enforcer(verifier, recipient, client),
    metrics,
    config: perReload(verifier, (gate) => (wait === undefined ? gate : { ...gate, wait })),
    upstreamAt: (url) => new HttpUpstream(url, credentials),
  };
}

/** Makes it an HTTP gate, before the API at `url`. */
export function standBeforeApi(assembly: Assembly, url: string): HttpUpstream {
  const upstream = assembly.upstreamAt(url);
  addHttpGate(assembly.app, { ...assembly, upstream });
  return upstream;
}

/** A release that is under way may finish. One that does not is cut off, and recorded as indeterminate. */
export async function closeGate({ enforcer }: GateParts, closeUpstream: () => Promise<void> | void): Promise<void> {
  const patience = setTimeout(() => void closeUpstream(), GRACE_MS);
  await enforcer.drain();
  clearTimeout(patience);
  await closeUpstream();
}
