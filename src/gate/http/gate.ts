// A gate in front of a REST API: it reads a request as a call, enforces, forwards, and answers.
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { send } from '../../service/http.js';
import type { Asked } from '../../wire/asked.js';
import { DECISION_HEADER, HOLD_HEADER, OUTCOME_HEADER, releasePath } from '../../wire/names.js';
import { httpCall, routed } from '../../wire/request-to-call.js';
import type { Enforced } from '../enforcer.js';
import { presentedPaths } from '../incoming.js';
import { closedWords, heldWords } from '../words.js';
import { forward, type HttpGate, type Relayed } from './forward.js';
import { checkHeaders, type Content, readContent } from './read-request.js';

export function addHttpGate(app: FastifyInstance, gate: HttpGate): void {
  const { enforcer, site, config } = gate;
  site.addMetadata(app);
  app.post<{ Params: { id: string } }>('/v1/holds/:id/release', (request, reply) =>
    serve(gate, request, reply, { id: request.params.id }, readContent(request, enforcer.maxValues)),
  );
  app.all('/*', (request, reply) => {
    const found = routed(config().routes ?? [], request.method, request.url);
    checkHeaders(request, found.route);
    const content = readContent(request, enforcer.maxValues, found.route.contentType);
    const call = httpCall(found, content.body, (name) => request.headers[name] as string | undefined);
    return serve(gate, request, reply, call, content);
  });
}

async function serve(
  gate: HttpGate,
  request: FastifyRequest,
  reply: FastifyReply,
  asked: Asked,
  content: Content,
): Promise<FastifyReply> {
  const { enforcer, site, metrics, config } = gate;
  const paths = presentedPaths(request, content.paths);
  if (paths === undefined) return site.challenge(request, reply);
  const url = site.baseFor(request) + request.url.replace(/\?.*/s, '');
  const enforced = await enforcer.enforce(
    asked,
    { paths, request: { method: request.method, url } },
    (call) => forward(gate, call, request, content.body),
    {
      seconds: config().wait,
      isGone: () => reply.raw.destroyed,
      onAnswer: metrics.deciding('id' in asked ? 'release' : 'call'),
    },
  );
  return answer(gate, request, reply, enforced);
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
      const approvalUrl = site.approvalLink(enforced.id);
      const releaseUrl = site.baseFor(request) + releasePath(enforced.id);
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
      return site.challenge(request, reply, enforced.refusal);
    case 'unavailable':
      return send(reply, 503, enforced);
  }
}
