// Sends the API the request that was rebuilt from a permitted call, and never the one that came.
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { FastifyRequest } from 'fastify';
import type { GateConfig } from '../../config/gate.js';
import type { Outcome } from '../../core/rules/consumption.js';
import { sha256 } from '../../crypto/hash.js';
import type { JsonText } from '../../encoding/json-parser.js';
import { bodyIn, outgoing } from '../../wire/call-to-request.js';
import { RequestError } from '../../wire/request-error.js';
import { routed } from '../../wire/request-to-call.js';
import { openRoutes } from '../../wire/routes.js';
import type { Permitted, Ran } from '../enforcer.js';
import type { GateParts } from '../parts.js';
import { bodyOf, type HttpUpstream, NotSent, type Sending } from '../upstream-http.js';
import { OUTCOME_UNKNOWN } from '../words.js';
import { relayedHeaders } from './relayed-headers.js';

export interface HttpGate extends GateParts {
  readonly upstream: HttpUpstream;
}

export interface Relayed {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: IncomingMessage | Buffer;
}

/** A released call's answer is read whole, so that its outcome is known before anyone hears it. */
const RELEASED_BYTES = 64 << 20;
const SMALL_BYTES = 64 << 10;

function outcomeOf(status: number): Outcome {
  if (status < 300 || status === 303 || status === 304) return 'executed';
  // These redirects ask for the same request elsewhere. Any other may follow the effect, or lead to a login.
  if (status < 400) return [301, 307, 308].includes(status) ? 'failed' : 'indeterminate';
  // A server error may come after the effect, or from a proxy that gave up waiting.
  return status >= 500 || status === 408 ? 'indeterminate' : 'failed';
}

function badGateway(outcome: Outcome, message: string): Ran<Relayed> {
  const body = Buffer.from(JSON.stringify({ error: 'bad_gateway', outcome, message }));
  return { outcome, value: { status: 502, headers: { 'content-type': 'application/json' }, body } };
}

/** `sent` is the caller's body, which only a call that was not held uses. */
export async function forward(
  { upstream, config, enforcer, site }: HttpGate,
  call: Permitted,
  request: FastifyRequest,
  sent: JsonText | undefined,
): Promise<Ran<Relayed>> {
  const { capability, id } = call;
  try {
    const sending = requestFor(call, config(), request.headers, sent);
    const response = await upstream.send(sending);
    const headers = relayedHeaders(response.headers, {
      api: upstream.url,
      target: sending.target,
      ours: site.baseFor(request),
    });
    return await relay(response, headers, id !== undefined);
  } catch (error) {
    const facts = { capability, id, cause: (error as Error).message };
    if (error instanceof RequestError) {
      enforcer.verifier.log.warn(facts, 'the route has changed since the hold');
      return badGateway('failed', 'Nothing ran: the route has changed since the hold.');
    }
    enforcer.verifier.log.warn(facts, 'the upstream gave no answer');
    return error instanceof NotSent
      ? badGateway('failed', 'Nothing ran: the API could not be reached.')
      : badGateway('indeterminate', OUTCOME_UNKNOWN);
  }
}

/** @throws RequestError if the routes no longer lead to this call */
function requestFor(
  call: Permitted,
  { routes = [], timeout }: GateConfig,
  theirs: IncomingHttpHeaders,
  sent: JsonText | undefined,
): Sending {
  const isRelease = call.id !== undefined;
  const route = openRoutes(routes).find(({ capability }) => capability === call.capability);
  if (!route) throw new RequestError(404, 'the call has no route');
  const { target, headers, body } = outgoing(
    route,
    call.arguments,
    isRelease ? bodyIn(call.argumentsText) : sent?.text,
  );
  // Since the hold, the table may have come to refuse this request, or to give it to another capability.
  if (isRelease && routed(routes, route.method, target).route !== route)
    throw new RequestError(404, 'the call has another route');
  return {
    method: route.method,
    target,
    headers: { ...unjudgedHeaders(call, theirs), ...headers },
    body,
    timeoutSeconds: timeout,
    fresh: isRelease,
  };
}

function unjudgedHeaders({ id, domain, principal }: Permitted, theirs: IncomingHttpHeaders): Record<string, string> {
  if (id !== undefined) return { 'idempotency-key': id };
  const { accept, 'idempotency-key': own } = theirs;
  const headers: Record<string, string> = {};
  if (accept !== undefined) headers.accept = accept;
  // A caller's own key is kept apart from every other caller's, since all share the gate's credential.
  if (own !== undefined) headers['idempotency-key'] = sha256(JSON.stringify([domain, principal, own]), 'hex');
  return headers;
}

async function relay(
  response: IncomingMessage,
  headers: IncomingHttpHeaders,
  isRelease: boolean,
): Promise<Ran<Relayed>> {
  const status = response.statusCode as number;
  if (status < 200 || status > 599) {
    response.destroy();
    throw new Error(`${status} is no final HTTP status`);
  }
  // Passed on, it would send the caller to log in again.
  if (status === 401) {
    response.resume();
    return badGateway('failed', "Nothing ran: the API refused the gate's own credential.");
  }
  const outcome = outcomeOf(status);
  const isSmall = Number(headers['content-length']) <= SMALL_BYTES;
  if (!isRelease && !isSmall) return { outcome, value: { status, headers, body: response } };
  const body = await bodyOf(response, RELEASED_BYTES);
  const kept = (): string => JSON.stringify({ status, headers, body: body.toString('base64') });
  return { outcome, value: { status, headers, body }, kept };
}
