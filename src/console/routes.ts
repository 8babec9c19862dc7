// The console: one page that holds no data, its assets, and what the page may ask.
import { readFileSync } from 'node:fs';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { Fault } from '../core/fault.js';
import { sha256 } from '../crypto/hash.js';
import { writeJson } from '../encoding/json-writer.js';
import { jsonBody, send } from '../service/http.js';
import type { Metrics } from '../service/metrics.js';
import type { StatefulVerifier } from '../verifier/verifier.js';
import { RequestError } from '../wire/request-error.js';
import { access } from './access.js';
import { approving } from './approving.js';
import type { Endpoint } from './endpoint.js';
import { operating } from './operating.js';
import { SESSION_HEADER, Sessions } from './sessions.js';

const api = { ...access, ...approving, ...operating };
export type Api = typeof api;

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join('; '),
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
};

const ASSETS = { 'app.js': 'text/javascript', 'app.css': 'text/css', 'icon.svg': 'image/svg+xml' };

function page({ href, pathname }: URL): string {
  const attribute = (text: string): string =>
    text.replace(/[^\w:/.-]/g, (character) => `&#${character.charCodeAt(0)};`);
  const base = attribute(pathname);
  return `<!doctype html>
<html lang="en" data-console="${attribute(href)}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Warranto</title>
<link rel="icon" href="${base}/assets/icon.svg">
<link rel="stylesheet" href="${base}/assets/app.css">
<script type="module" src="${base}/assets/app.js"></script>
<body><p>The console is at <a href="${attribute(href)}">this address</a>, and needs JavaScript.</p></body>
</html>
`;
}

export function addConsole(server: FastifyInstance, verifier: StatefulVerifier, metrics: Metrics): void {
  const sessions = new Sessions(verifier);
  void server.register((app, _options, done) => {
    app.addHook('onRequest', (_request, reply, next) => {
      reply.headers(HEADERS);
      next();
    });

    const showPage = (_request: unknown, reply: FastifyReply): FastifyReply =>
      reply.type('text/html; charset=utf-8').header('cache-control', 'no-store').send(page(sessions.url));
    app.get('/console', showPage);
    app.get('/console/*', showPage);

    for (const [name, type] of Object.entries(ASSETS)) {
      // The same place from src/ and from dist/.
      const bytes = readFileSync(new URL(`../../dist/web/${name}`, import.meta.url));
      const etag = `"${sha256(bytes.toString())}"`;
      app.get(`/console/assets/${name}`, ({ headers }, reply) => {
        reply.type(`${type}; charset=utf-8`).headers({ etag, 'cache-control': 'no-cache' });
        return headers['if-none-match'] === etag ? reply.code(304).send() : reply.send(bytes);
      });
    }

    for (const [name, endpoint] of Object.entries<Endpoint<never, object>>(api)) {
      app.post(`/console/api/${name}`, { bodyLimit: 64 * 1024 }, async (request, reply) => {
        // Another site can neither claim our origin nor, with no CORS, set a header of ours.
        if (request.headers.origin !== sessions.url.origin || !(SESSION_HEADER in request.headers))
          throw new RequestError(403, `the console takes requests only from ${sessions.url.href}`);
        try {
          return await send(
            reply,
            200,
            writeJson(await endpoint(jsonBody(request) as never, { verifier, sessions, metrics, request, reply })),
          );
        } catch (error) {
          throw error instanceof Fault ? new RequestError(403, error.message) : error;
        }
      });
    }
    done();
  });
}
