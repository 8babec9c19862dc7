// One thing that the page can ask. Its types reach the page through `Api`, so the two cannot drift apart.
import type { FastifyReply, FastifyRequest } from 'fastify';
import type * as z from 'zod';
import { checked } from '../config/input-error.js';
import type { Metrics } from '../service/metrics.js';
import type { Person } from '../verifier/faces/passkeys.js';
import type { StatefulVerifier } from '../verifier/verifier.js';
import { RequestError } from '../wire/request-error.js';
import type { Sessions } from './sessions.js';

export interface Context {
  readonly verifier: StatefulVerifier;
  readonly sessions: Sessions;
  readonly metrics: Metrics;
  readonly request: FastifyRequest;
  readonly reply: FastifyReply;
}

export type Endpoint<In, Out> = (input: In, context: Context) => Promise<Out>;

export function forAnyone<In, Checked, Out>(
  shape: z.ZodType<Checked, In>,
  answer: (input: Checked, context: Context) => Promise<Out>,
): Endpoint<In, Out> {
  return (input, context) => answer(checked(shape, input), context);
}

export function forPeople<In, Checked, Out>(
  shape: z.ZodType<Checked, In>,
  answer: (input: Checked, context: Context, person: Person) => Out | Promise<Out>,
): Endpoint<In, Out> {
  return async (input, context) => {
    const person = await context.sessions.person(context.request);
    if (!person) throw new RequestError(401, 'sign in with your passkey');
    return answer(checked(shape, input), context, person);
  };
}

export function forOperators<In, Checked, Out>(
  shape: z.ZodType<Checked, In>,
  answer: (input: Checked, context: Context) => Promise<Out>,
): Endpoint<In, Out> {
  return forPeople(shape, (input, context, { isOperator }) => {
    if (!isOperator) throw new RequestError(403, 'this is for operators only');
    return answer(input, context);
  });
}
