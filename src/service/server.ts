// What every Warranto server has: limits, one way to fail, health, metrics and the approvers' routes.
import type { Socket } from 'node:net';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { InputError } from '../config/input-error.js';
import { StoreError } from '../store/store-error.js';
import type { StatefulVerifier } from '../verifier/verifier.js';
import { addApproverRoutes } from './approver-routes.js';
import { addClientRoutes } from './client-routes.js';
import { send } from './http.js';
import type { Metrics } from './metrics.js';
import { openApi } from './openapi.js';
import { addIncidentRoute } from './incident-route.js';
import { RequestError } from '../wire/request-error.js';

const REQUEST_MS = 30_000;
const MOST_CONNECTIONS = 4096;
const ERRORS: Record<number, string> = { 401: 'unauthorized', 403: 'forbidden', 404: 'not_found', 409: 'conflict' };

export function baseServer(verifier: StatefulVerifier, metrics: Metrics, log: Logger): FastifyInstance {
  const app = Fastify({
    bodyLimit: verifier.policy.limits.requestBytes,
    requestTimeout: REQUEST_MS,
    // Room for a whole path in the Warranto-Paths header.
    http: { maxHeaderSize: verifier.policy.limits.pathBytes + 32 * 1024 },
    routerOptions: { maxParamLength: 1024 },
    // Requests that are already on an open connection are answered, by a verifier that closes after the server.
    return503OnClosing: false,
    frameworkErrors: (_error, _request, reply) =>
      void send(reply, 400, { error: 'bad_request', message: 'the URL is malformed' }),
  });
  app.server.maxConnections = MOST_CONNECTIONS;
  const sockets = new Set<Socket>();
  app.server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  // A browser opens connections ahead of need, and Node does not count those as idle.
  app.addHook('preClose', (done) => {
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
    done();
  });
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));

  app.setNotFoundHandler((_request, reply) =>
    send(reply, 404, { error: 'not_found', message: 'there is no such route' }),
  );
  app.setErrorHandler((error: FastifyError, request, reply) => {
    if (error instanceof InputError)
      return send(reply, 400, { error: 'bad_request', message: error.message.slice(0, 2000) });
    if (error instanceof RequestError)
      return send(reply, error.status, {
        error: ERRORS[error.status] ?? 'bad_request',
        message: error.message,
      });
    if (error.statusCode === 413)
      return send(reply, 413, {
        error: 'too_large',
        message: `the body is larger than ${request.routeOptions.bodyLimit} bytes`,
      });
    if (error.statusCode !== undefined && error.statusCode < 500)
      return send(reply, 400, { error: 'bad_request', message: error.message });
    if (!(error instanceof StoreError))
      log.error({ route: request.routeOptions.url, cause: error.stack }, 'a request failed');
    return send(reply, 503, { decision: 'unavailable' });
  });

  // Only the route's pattern is logged: a URL or a header may hold a credential.
  if (log.isLevelEnabled('debug')) {
    app.addHook('onResponse', ({ method, routeOptions }, { statusCode, elapsedTime }, next) => {
      log.debug(
        { method, route: routeOptions.url, status: statusCode, ms: Math.round(elapsedTime * 10) / 10 },
        'request',
      );
      next();
    });
  }

  // The cause is in the log. Here it would tell anyone the state of the ledger.
  app.get('/healthz', (_request, reply) =>
    verifier.troubles().length === 0 ? send(reply, 200, { ready: true }) : send(reply, 503, { ready: false }),
  );
  app.get('/metrics', async (_request, reply) => reply.type(metrics.registry.contentType).send(await metrics.text()));
  addApproverRoutes(app, verifier, metrics);
  addIncidentRoute(app, verifier);
  return app;
}

/** The decision service. */
export function createService(verifier: StatefulVerifier, metrics: Metrics, log: Logger): FastifyInstance {
  const app = baseServer(verifier, metrics, log);
  app.get('/openapi.json', (_request, reply) => send(reply, 200, openApi));
  void app.register((scope, _options, done) => {
    addClientRoutes(scope, verifier, metrics);
    done();
  });
  return app;
}
