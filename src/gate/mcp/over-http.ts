// Streamable HTTP, for clients of both generations. It keeps no session: an id only tells whose cancellation is whose.
import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { writeJson } from '../../encoding/json-writer.js';
import { send } from '../../service/http.js';
import { PATHS_META } from '../../wire/names.js';
import { RequestError } from '../../wire/routes.js';
import type { Enforcer } from '../enforcer.js';
import { presentedPaths, type Site } from '../site.js';
import { type Handled, HUNG_UP, isJudged, isModern, type McpGate } from './gate.js';
import {
  CODES,
  errorText,
  headerValue,
  isId,
  LEGACY,
  type Message,
  MODERN,
  nameIn,
  oneLine,
  readMessage,
  RpcError,
} from './protocol.js';

function read({ headers, body }: FastifyRequest, maxValues: number): Message {
  if (
    !/^application\/json\s*(?:;\s*charset="?utf-8"?\s*)?$/i.test(headers['content-type'] ?? '') ||
    (headers['content-encoding'] ?? 'identity') !== 'identity'
  ) {
    throw new RequestError(415, 'the body must be application/json, in UTF-8 and not compressed');
  }
  const bytes = (body as Buffer | undefined) ?? Buffer.alloc(0);
  if (!isUtf8(bytes)) throw new RpcError(CODES.parse, 'The message is not UTF-8');
  return readMessage(bytes.toString(), maxValues);
}

/** Something in front of us may have routed or logged by these, so they must say what the body says. */
function checkHeaders({ headers }: FastifyRequest, message: Message, modern: boolean): void {
  const { 'mcp-protocol-version': version, 'mcp-method': method, 'mcp-name': name } = headers;
  if (!modern && version !== undefined && !LEGACY.includes(version as string) && message.method !== 'initialize') {
    if (version === MODERN) throw new RpcError(CODES.invalidParams, '"_meta" lacks the protocol version');
    throw new RpcError(CODES.unsupportedVersion, 'Unsupported protocol version', {
      supported: [MODERN, ...LEGACY],
      requested: version,
    });
  }
  const named = nameIn(message.params);
  const differs = (sent: unknown, said: string | undefined, required: boolean): boolean =>
    sent === undefined ? required : sent !== said && sent !== headerValue(said ?? '');
  if (
    (modern && version !== MODERN) ||
    differs(method, message.method, modern) ||
    differs(name, named, modern && named !== undefined)
  ) {
    throw new RpcError(CODES.headerMismatch, 'The MCP headers do not agree with the body');
  }
}

function statusOf({ code }: RpcError, modern: boolean): number {
  if (code === CODES.internal) return 503;
  if (code === CODES.unknownMethod) return modern ? 404 : 200;
  return code === CODES.invalidParams && !modern ? 200 : 400;
}

export function addMcpOverHttp(app: FastifyInstance, gate: McpGate, site: Site, enforcer: Enforcer): void {
  const { verifier, recipient } = enforcer;
  const inFlight = new Map<string, AbortController>();
  const keyOf = ({ headers }: FastifyRequest, id: unknown): string | undefined => {
    const owner = headers['mcp-session-id'] ?? headers.authorization;
    return owner === undefined ? undefined : `${JSON.stringify(id)} ${String(owner)}`;
  };

  async function serve(
    request: FastifyRequest,
    reply: FastifyReply,
    message: Message,
    modern: boolean,
  ): Promise<FastifyReply> {
    const { id, method, meta } = message;
    const paths = presentedPaths(request, meta[PATHS_META]);
    if (paths === undefined) return site.challenge(request, reply);
    const known = isJudged(message) || (await verifier.recognises(paths, recipient));
    if (known === 'unavailable') return send(reply, 503, { decision: known });
    if (!known) return site.challenge(request, reply, { error: 'invalid_token' });

    const control = new AbortController();
    const key = keyOf(request, id);
    const { raw } = reply;
    const event = (text: string): void => {
      if (!raw.headersSent)
        reply.hijack().raw.writeHead(200, {
          'content-type': 'text/event-stream',
          'cache-control': 'no-store',
          'x-accel-buffering': 'no',
        });
      if (!raw.writableEnded) raw.write(`event: message\ndata: ${oneLine(text)}\n\n`);
    };
    // Only the newer generation cancels by hanging up.
    if (modern) raw.once('close', () => raw.writableEnded || control.abort(HUNG_UP));
    if (key !== undefined) inFlight.set(key, control);
    let handled: Handled;
    try {
      const authority = { paths, request: { method: 'POST', url: `${site.baseFor(request)}/mcp` } };
      const streams = request.headers.accept?.includes('text/event-stream');
      handled = await gate.handle(message, {
        authority: () => authority,
        notify: streams ? event : () => undefined,
        signal: control.signal,
        isGone: () => raw.destroyed,
        listens: false,
      });
    } catch (error) {
      if (!raw.headersSent) throw error;
      handled = { error: { code: CODES.internal, message: 'The gate failed' } };
    } finally {
      if (key !== undefined && inFlight.get(key) === control) inFlight.delete(key);
    }

    const { enforced, ...answer } = handled;
    const text = writeJson({ jsonrpc: '2.0', id, ...answer });
    if (raw.headersSent) return (event(text), raw.end(), reply);
    if (enforced?.decision === 'unavailable') return send(reply, 503, enforced);
    if (enforced?.decision === 'refuse') {
      // MCP clients answer 401 by logging in again, so it is only for a fault that a new token could cure.
      const { evident, ...refusal } = enforced;
      if (evident) return site.challenge(request, reply, refusal);
    }
    return send(method === 'initialize' ? reply.header('mcp-session-id', randomUUID()) : reply, 200, text);
  }

  site.addMetadata(app);
  app.all('/mcp', async (request, reply) => {
    const { origin } = request.headers;
    if (origin !== undefined && origin !== new URL(site.baseFor(request)).origin)
      return send(reply, 403, { error: 'forbidden', message: 'the request comes from another origin' });
    if (request.method !== 'POST')
      return send(reply.header('allow', 'POST'), 405, {
        error: 'method_not_allowed',
        message: 'this endpoint takes only POST',
      });
    let message: Message | undefined;
    const modern = request.headers['mcp-protocol-version'] === MODERN;
    try {
      message = read(request, enforcer.maxValues);
      const { id, method, params } = message;
      if (method === 'notifications/cancelled' && isId(params.requestId))
        inFlight.get(keyOf(request, params.requestId) ?? '')?.abort();
      // No other notification, and no response, is passed on.
      if (id === undefined || method === undefined) return await reply.code(202).send();
      checkHeaders(request, message, isModern(message));
      return await serve(request, reply, message, modern);
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
      return send(reply, statusOf(error, modern), errorText(message?.id, error));
    }
  });
}
