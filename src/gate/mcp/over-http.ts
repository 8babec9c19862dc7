// Streamable HTTP, for clients of every version. It keeps no session: an id only tells whose cancellation is whose.
import { randomUUID } from 'node:crypto';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { writeJson } from '../../encoding/json-writer.js';
import { send } from '../../service/http.js';
import { isJudged } from '../../wire/mcp-call.js';
import { PATHS_META } from '../../wire/names.js';
import { Cancellation } from '../cancellation.js';
import { checkedType, presentedPaths } from '../incoming.js';
import type { Handled, McpGate } from './gate.js';
import { checkHeaders } from './headers.js';
import { CODES, errorText, type Id, isId, type Message, MODERN, oneLine, readMessage, RpcError } from './protocol.js';

export function addMcpOverHttp(app: FastifyInstance, gate: McpGate): void {
  const endpoint = new Endpoint(gate);
  gate.parts.site.addMetadata(app);
  app.all('/mcp', (request, reply) => endpoint.receive(request, reply));
}

class Endpoint {
  private readonly inFlight = new Map<string, Cancellation>();

  constructor(private readonly gate: McpGate) {}

  async receive(request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
    const { site, enforcer } = this.gate.parts;
    const { origin } = request.headers;
    if (origin !== undefined && origin !== new URL(site.baseFor(request)).origin)
      return send(reply, 403, { error: 'forbidden', message: 'the request comes from another origin' });
    if (request.method !== 'POST')
      return send(reply.header('allow', 'POST'), 405, {
        error: 'method_not_allowed',
        message: 'this endpoint takes only POST',
      });
    checkedType(request.headers, 'application/json');
    let message: Message | undefined;
    try {
      message = readMessage((request.body as Buffer | undefined) ?? Buffer.alloc(0), enforcer.maxValues);
      const { id, method, params } = message;
      if (method === 'notifications/cancelled' && isId(params.requestId))
        this.inFlight.get(keyOf(request, params.requestId) ?? '')?.cancel();
      // No other notification, and no response, is passed on.
      if (id === undefined || method === undefined) return await reply.code(202).send();
      checkHeaders(request.headers, message);
      return await this.serve(request, reply, message);
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
      return send(reply, statusOf(error, claimsModern(request)), errorText(message?.id, error));
    }
  }

  private async serve(request: FastifyRequest, reply: FastifyReply, message: Message): Promise<FastifyReply> {
    const { site, enforcer } = this.gate.parts;
    const { id, method, meta } = message;
    const paths = presentedPaths(request, meta[PATHS_META]);
    if (paths === undefined) return site.challenge(request, reply);
    const known = isJudged(method) || (await enforcer.verifier.recognises(paths, enforcer.recipient));
    if (known === 'unavailable') return send(reply, 503, { decision: known });
    if (!known) return site.challenge(request, reply, { error: 'invalid_token' });

    const { enforced, result, error } = await this.handle(request, reply, message, paths);
    const text = writeJson({ jsonrpc: '2.0', id, result, error });
    if (reply.raw.headersSent) {
      sendEvent(reply, text);
      reply.raw.end();
      return reply;
    }
    if (enforced?.decision === 'unavailable') return send(reply, 503, enforced);
    // MCP clients answer 401 by logging in again, so it is only for a fault that a new token could cure.
    if (enforced?.decision === 'refuse' && (await enforced.isEvident()))
      return site.challenge(request, reply, enforced.refusal);
    return send(method === 'initialize' ? reply.header('mcp-session-id', randomUUID()) : reply, 200, text);
  }

  /** Gives the request to the gate. Until that answers, the client can cancel it. */
  private async handle(
    request: FastifyRequest,
    reply: FastifyReply,
    message: Message,
    paths: unknown,
  ): Promise<Handled> {
    const { raw } = reply;
    const cancellation = new Cancellation();
    const key = keyOf(request, message.id);
    // Only the modern protocol cancels by hanging up.
    if (claimsModern(request)) raw.once('close', () => raw.writableEnded || cancellation.cancel('hung up'));
    if (key !== undefined) this.inFlight.set(key, cancellation);
    try {
      const credentials = { paths, request: { method: 'POST', url: `${this.gate.parts.site.baseFor(request)}/mcp` } };
      return await this.gate.handle(message, {
        credentials: () => credentials,
        notify: (text) => request.headers.accept?.includes('text/event-stream') && sendEvent(reply, text),
        cancellation,
        isGone: () => raw.destroyed,
        listens: false,
      });
    } catch (error) {
      if (!raw.headersSent) throw error;
      return { error: { code: CODES.internal, message: 'The gate failed' } };
    } finally {
      if (key !== undefined && this.inFlight.get(key) === cancellation) this.inFlight.delete(key);
    }
  }
}

/** By its header, since a body that cannot be read says nothing. */
function claimsModern({ headers }: FastifyRequest): boolean {
  return headers['mcp-protocol-version'] === MODERN;
}

function keyOf({ headers }: FastifyRequest, id: Id | undefined): string | undefined {
  const owner = headers['mcp-session-id'] ?? headers.authorization;
  return owner === undefined ? undefined : `${JSON.stringify(id)} ${String(owner)}`;
}

/** The first event turns the answer into a stream. */
function sendEvent(reply: FastifyReply, text: string): void {
  const { raw } = reply;
  if (!raw.headersSent)
    reply.hijack().raw.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-store',
      'x-accel-buffering': 'no',
    });
  if (!raw.writableEnded) raw.write(`event: message\ndata: ${oneLine(text)}\n\n`);
}

function statusOf({ code }: RpcError, modern: boolean): number {
  if (code === CODES.internal) return 503;
  if (code === CODES.unknownMethod) return modern ? 404 : 200;
  return code === CODES.invalidParams && !modern ? 200 : 400;
}
