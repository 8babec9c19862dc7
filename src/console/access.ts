// Enrolling, signing in and signing out.
import type { RegistrationResponseJSON } from '@simplewebauthn/server';
import * as z from 'zod';
import { assertionShape } from '../approvers/signatures.js';
import { creationOptions, verifyCreation } from '../approvers/webauthn.js';
import { sha256 } from '../crypto/hash.js';
import { RequestError } from '../wire/request-error.js';
import { type Context, forAnyone, forPeople } from './endpoint.js';

const nothing = z.strictObject({});
const secret = z.string().max(100);

/** A link is random and works once, so it can be its own challenge. */
const challengeFor = (link: string): string => sha256(`enrol ${link}`);

async function invited(link: string, { verifier }: Context): Promise<string> {
  const identity = await verifier.passkeys.invited(link);
  if (identity === undefined)
    throw new RequestError(404, 'this link has been used, or has expired; ask an operator for another');
  return identity;
}

export const access = {
  nonce: forAnyone(nothing, (_input, { verifier }) => verifier.passkeys.nonce()),

  invitation: forAnyone(z.strictObject({ link: secret }), async ({ link }, context) => {
    const identity = await invited(link, context);
    const existing = await context.verifier.passkeys.of(identity);
    return { identity, options: creationOptions(identity, context.sessions.url.origin, challengeFor(link), existing) };
  }),

  enrol: forAnyone(
    z.strictObject({ link: secret, response: z.custom<RegistrationResponseJSON>() }),
    async ({ link, response }, context) => {
      await invited(link, context);
      const created = await verifyCreation(response, context.sessions.url.origin, challengeFor(link));
      return context.sessions.begin(context.reply, (session) =>
        context.verifier.passkeys.enrol(link, created, session),
      );
    },
  ),

  'sign-in': forAnyone(assertionShape, (assertion, { verifier, sessions, reply }) =>
    sessions.begin(reply, (session) => verifier.passkeys.signIn(assertion, session)),
  ),

  'sign-out': forPeople(nothing, async (_input, { sessions, request, reply }) => {
    await sessions.end(request, reply);
    return {};
  }),

  me: forPeople(nothing, async (_input, { verifier }, { identity, isOperator, entries }) => {
    const own = await verifier.passkeys.of(identity);
    return { identity, isOperator, isApprover: entries.length > 0, passkeys: own.map(({ id }) => id) };
  }),
};
