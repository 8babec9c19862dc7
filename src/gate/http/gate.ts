// A gate in front of a REST API. It sends on the request that it rebuilt from the call, and never the one that came.
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { GateConfig } from '../../config/gate.js';
import type { Outcome } from '../../core/rules/consumption.js';
import { sha256 } from '../../crypto/hash.js';
import type { JsonText } from '../../encoding/json-parser.js';
import { send } from '../../service/http.js';
import type { Metrics } from '../../service/metrics.js';
import { DECISION_HEADER, HOLD_HEADER, OUTCOME_HEADER, releasePath } from '../../wire/names.js';
import { bodyIn, openRoutes, outgoing, RequestError, routed } from '../../wire/routes.js';
import type { Asked, Enforced, Enforcer, Permitted, Ran } from '../enforcer.js';
import { presentedPaths, type Site } from '../site.js';
import { bodyOf, type HttpUpstream, NotSent } from '../upstream-http.js';
import { closedWords, heldWords, OUTCOME_UNKNOWN } from '../words.js';
import { checkHeaders, readContent } from './read-request.js';
import { relayedHeaders } from './relayed-headers.js';

export interface HttpGate {
  readonly enforcer: Enforcer;
  readonly site: Site;
  readonly upstream: HttpUpstream;
  readonly metrics: Metrics;
  readonly config: () => GateConfig;
}

interface Relayed {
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

async function forward(
  { upstream, config, enforcer, site }: HttpGate,
  call: Permitted,
  request: FastifyRequest,
  sent: JsonText | undefined,
): Promise<Ran<Relayed>> {
  const { routes = [], timeout } = config();
  const { id, domain, principal } = call;
  const { accept, 'idempotency-key': own } = request.headers;
  // A caller's own key is kept apart from every other caller's, since all share the gate's credential.
  const key = id ?? (own === undefined ? undefined : sha256(JSON.stringify([domain, principal, own]), 'hex'));
  try {
    const route = openRoutes(routes).find(({ capability }) => capability === call.capability);
    if (!route) throw new RequestError(404, 'the call has no route');
    const { target, headers, body } = outgoing(
      route,
      call.arguments,
      id === undefined ? sent?.text : bodyIn(call.argumentsText),
    );
    // Since the hold, the table may have come to refuse this request, or to give it to another capability.
    if (id !== undefined && routed(routes, route.method, target).route !== route)
      throw new RequestError(404, 'the call has another route');
    const all = {
      ...(id === undefined && accept !== undefined && { accept }),
      ...headers,
      ...(key !== undefined && { 'idempotency-key': key }),
    };
    const response = await upstream.send({
      method: route.method,
      target,
      headers: all,
      body,
      signal: undefined,
      timeoutSeconds: timeout,
      fresh: id !== undefined,
    });
    const status = response.statusCode as number;
    if (status < 200 || status > 599) {
      response.destroy();
      throw new Error(`${status} is no final HTTP status`);
    }
    // Passed on, it would send the caller to log in again.
    if (status === 401)
      return (response.resume(), badGateway('failed', "Nothing ran: the API refused the gate's own credential."));
    const kept = relayedHeaders(response.headers, upstream.url, target, site.baseFor(request));
    if (id === undefined && !(Number(kept['content-length']) <= SMALL_BYTES))
      return { outcome: outcomeOf(status), value: { status, headers: kept, body: response } };
    const bytes = await bodyOf(response, RELEASED_BYTES);
    const stored = (): string => JSON.stringify({ status, headers: kept, body: bytes.toString('base64') });
    return { outcome: outcomeOf(status), value: { status, headers: kept, body: bytes }, kept: stored };
  } catch (error) {
    enforcer.verifier.log.warn(
      { capability: call.capability, id, cause: (error as Error).message },
      'the upstream gave no answer',
    );
    if (error instanceof RequestError)
      return badGateway('failed', 'Nothing ran: the route has changed since the hold.');
    return error instanceof NotSent
      ? badGateway('failed', 'Nothing ran: the API could not be reached.')
      : badGateway('indeterminate', OUTCOME_UNKNOWN);
  }
}

/** Only the API's own answer is ever 2xx. */
function answer(
  { site }: HttpGate,
  request: FastifyRequest,
  reply: FastifyReply,
  enforced: Enforced<Relayed>,
): FastifyReply {
  reply.header(DECISION_HEADER, enforced.decision === 'ran' ? 'allow' : enforced.decision);
  switch (enforced.decision) {
    case 'ran': {
      const { id, outcome, value } = enforced;
      return reply
        .code(value.status)
        .headers(value.headers)
        .headers(id === undefined ? {} : { [HOLD_HEADER]: id, [OUTCOME_HEADER]: outcome })
        .send(value.body);
    }
    case 'hold': {
      const [approvalUrl, releaseUrl] = [
        site.approvalLink(enforced.id),
        site.baseFor(request) + releasePath(enforced.id),
      ];
      return send(reply, 403, {
        ...enforced,
        approvalUrl,
        releaseUrl,
        message: heldWords(enforced, approvalUrl, 'send the same request again, or POST to releaseUrl'),
      });
    }
    case 'closed': {
      const { result, ...closed } = enforced;
      return send(reply, 409, {
        ...closed,
        message: closedWords(enforced),
        response: result === undefined ? undefined : (JSON.parse(result) as unknown),
      });
    }
    case 'refuse':
      return site.challenge(request, reply, {
        decision: 'refuse',
        error: enforced.error,
        reference: enforced.reference,
      });
    case 'unavailable':
      return send(reply, 503, enforced);
  }
}

export function addHttpGate(app: FastifyInstance, gate: HttpGate): void {
  const { enforcer, site, metrics, config } = gate;
  const enforce = async (
    request: FastifyRequest,
    reply: FastifyReply,
    asked: Asked,
    inBody: unknown,
    body?: JsonText,
  ): Promise<FastifyReply> => {
    const paths = presentedPaths(request, inBody);
    if (paths === undefined) return site.challenge(request, reply);
    const decided = metrics.deciding('id' in asked ? 'release' : 'call');
    const authority = {
      paths,
      request: { method: request.method, url: site.baseFor(request) + request.url.replace(/\?.*/s, '') },
    };
    const { wait: seconds } = config();
    const enforced = await enforcer.enforce(asked, authority, (call) => forward(gate, call, request, body), {
      seconds,
      isGone: () => reply.raw.destroyed,
      decided,
    });
    return answer(gate, request, reply, enforced);
  };

  site.addMetadata(app);
  app.post<{ Params: { id: string } }>('/v1/holds/:id/release', (request, reply) =>
    enforce(request, reply, { id: request.params.id }, readContent(request, enforcer.maxValues).paths),
  );
  app.all('/*', (request, reply) => {
    const found = routed(config().routes ?? [], request.method, request.url);
    checkHeaders(request, found.route);
    const { body, paths } = readContent(request, enforcer.maxValues, found.route.contentType);
    const args = found.arguments(body, (name) => request.headers[name] as string | undefined);
    return enforce(request, reply, { capability: found.route.capability, arguments: args }, paths, body);
  });
}
