// The routes of enforcement points. Only `allow` is ever 2xx, since many proxies let any 2xx through.
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { checked, InputError } from '../config/input-error.js';
import { isObject } from '../encoding/json.js';
import { Verbatim, writeJson } from '../encoding/json-writer.js';
import type { Presentation } from '../evaluator/engine.js';
import { FROM_THE_AGENT } from '../evaluator/shapes.js';
import { type Answer, notAllowed, type ReleaseAnswer } from '../verifier/answers.js';
import type { Client } from '../verifier/api.js';
import { entryShape, outcomeShape } from '../verifier/shapes.js';
import type { StatefulVerifier } from '../verifier/verifier.js';
import { credential, jsonBody, send, unauthorized } from './http.js';
import type { Metrics } from './metrics.js';
import { JsonText } from '../encoding/json-parser.js';
import { sendAppended } from './incident-route.js';
import { valuesFor } from '../core/limits.js';

const STATUS = { allow: 200, hold: 403, refuse: 403, closed: 409, unavailable: 503 } as const;
const SMALL = { bodyLimit: 256 * 1024 };

type ById = { Params: { id: string } };

/** The verifier checks the rest of its shape. */
function presentation(request: FastifyRequest, { policy }: StatefulVerifier): Presentation {
  const body = jsonBody(request, FROM_THE_AGENT, valuesFor(policy.limits));
  if (!isObject(body)) throw new InputError('the body is not a JSON object');
  if (!Array.isArray(body.paths)) throw new InputError('paths: expected a list');
  const sent: unknown = isObject(body.call) && body.call.arguments;
  if (sent instanceof JsonText && !sent.text.startsWith('{'))
    throw new InputError('call.arguments: expected an object');
  return body as unknown as Presentation;
}

function answerWith(reply: FastifyReply, answer: Answer | ReleaseAnswer): FastifyReply {
  if (!('call' in answer)) return send(reply, STATUS[answer.decision], answer);
  const { argumentsText, ...call } = answer.call;
  const asSent = new Verbatim(argumentsText);
  return send(reply, 200, writeJson({ ...answer, call: { ...call, arguments: asSent } }));
}

export function addClientRoutes(app: FastifyInstance, verifier: StatefulVerifier, metrics: Metrics): void {
  const clientOf = (request: FastifyRequest): Client => request.getDecorator<Client>('client');
  app.decorateRequest('client', null);
  // Before the body is read, so that a stranger cannot make us hold one.
  app.addHook('onRequest', (request, reply, next) => {
    const token = credential(request, 'Bearer');
    const client = token === undefined ? undefined : verifier.clientWith(token);
    if (!client) return void unauthorized(reply, 'Bearer', 'this route needs the token of a configured client');
    request.setDecorator('client', client);
    next();
  });

  app.post('/v1/calls', async (request, reply) => {
    const decided = metrics.deciding('call');
    // The verifier would say the same, but only after the body had been parsed.
    if (verifier.isOverloaded) return answerWith(reply, decided({ decision: 'unavailable' }));
    return answerWith(reply, decided(await verifier.submit(presentation(request, verifier), clientOf(request))));
  });

  app.post<ById>('/v1/holds/:id/release', async (request, reply) => {
    const decided = metrics.deciding('release');
    return answerWith(
      reply,
      decided(await verifier.release(request.params.id, presentation(request, verifier), clientOf(request))),
    );
  });

  app.post<ById>('/v1/holds/:id/outcome', SMALL, async (request, reply) => {
    const { outcome } = checked(outcomeShape, jsonBody(request));
    const result = await verifier.report(request.params.id, outcome, clientOf(request));
    if (result.recorded) return send(reply, 200, result);
    const { reason, reference = '' } = result;
    if (reason.code === 'wrong_state')
      return send(reply, 409, { error: 'conflict', message: reason.message, reference });
    return send(reply, 403, notAllowed('refuse', reference));
  });

  app.post('/v1/records', SMALL, async (request, reply) => {
    return sendAppended(reply, await verifier.append([checked(entryShape, jsonBody(request))], clientOf(request)));
  });
}
