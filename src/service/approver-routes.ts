// The routes of approvers. A disposition carries its own signature, and each read carries one for its URL.
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import * as z from 'zod';
import { checked } from '../config/input-error.js';
import type { Signed } from '../core/approvals/approvers.js';
import { Fault } from '../core/fault.js';
import type { HoldQuery } from '../verifier/api.js';
import type { StatefulVerifier } from '../verifier/verifier.js';
import { credential, jsonBody, send, unauthorized } from './http.js';
import type { Metrics } from './metrics.js';

const dispositionBody = z.strictObject({ disposition: z.string() });

type ById = { Params: { id: string } };

/** Someone else's hold and an unknown id get the same answer. */
function notFound(reply: FastifyReply): FastifyReply {
  return send(reply, 404, { error: 'not_found', message: 'there is no such hold that you may decide' });
}

export function addApproverRoutes(app: FastifyInstance, verifier: StatefulVerifier, metrics: Metrics): void {
  const reader = (request: FastifyRequest): Promise<Signed | Fault> =>
    verifier.approvals.authenticateRead(credential(request, 'Approver'), request.url);
  const refused = (reply: FastifyReply, { message }: { message: string }): FastifyReply =>
    unauthorized(reply, 'Approver', `the approver's signature is refused: ${message}`);

  app.get('/v1/holds', async (request, reply) => {
    const approver = await reader(request);
    if (approver instanceof Fault) return refused(reply, approver);
    return send(reply, 200, await verifier.holds({ state: 'pending', ...(request.query as HoldQuery) }, approver));
  });

  app.get<ById>('/v1/holds/:id', async (request, reply) => {
    const approver = await reader(request);
    if (approver instanceof Fault) return refused(reply, approver);
    const hold = await verifier.hold(request.params.id, approver);
    return hold ? send(reply, 200, hold) : notFound(reply);
  });

  app.post<ById>('/v1/holds/:id/dispositions', { bodyLimit: 64 * 1024 }, async (request, reply) => {
    const { disposition: signed } = checked(dispositionBody, jsonBody(request));
    const disposed = await verifier.approvals.dispose(signed, request.params.id);
    if (disposed instanceof Fault)
      return disposed.code === 'unknown_instance' ? notFound(reply) : refused(reply, disposed);
    const { verb, result } = disposed;
    if (result.recorded) {
      metrics.disposed(verb);
      return send(reply, 200, result);
    }
    const { reason, reference } = result;
    if (reason.code === 'unknown_instance' || reason.code === 'not_entitled') return notFound(reply);
    return send(reply, 409, { error: reason.code, message: reason.message, reference });
  });
}
