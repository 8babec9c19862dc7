// In an incident the evaluator's key is enough: a responder needs no client's token and no access to the store.
import type { FastifyInstance, FastifyReply } from 'fastify';
import { checked } from '../config/input-error.js';
import type { Appended } from '../verifier/api.js';
import { entryShape } from '../verifier/shapes.js';
import type { StatefulVerifier } from '../verifier/verifier.js';
import { jsonBody, send, unauthorized } from './http.js';

const incidentShape = entryShape.partial({ domain: true });

export function sendAppended(reply: FastifyReply, result: Appended): FastifyReply {
  if (result.appended) return send(reply, 201, { reference: result.references[0] });
  const { reason, reference } = result;
  return send(reply, reason.code === 'record_conflict' ? 409 : 422, {
    error: reason.code,
    message: reason.message,
    reference,
  });
}

export function addIncidentRoute(app: FastifyInstance, verifier: StatefulVerifier): void {
  app.post('/v1/incidents', { bodyLimit: 32 * 1024 }, async (request, reply) => {
    const { record, envelope, domain: meant } = checked(incidentShape, jsonBody(request));
    const result = await verifier.ledger.respond(record, envelope, meant);
    if (result === 'unsigned')
      return unauthorized(
        reply,
        'Record',
        'this is no revocation, ceiling or lift that an active key of the right role has signed',
      );
    if (result === 'known')
      return send(reply, 409, { error: 'record_conflict', message: 'the ledger holds this record already' });
    return sendAppended(reply, result);
  });
}
