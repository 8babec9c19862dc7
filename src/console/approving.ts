// The inbox, one held call, and a disposition.
import * as z from 'zod';
import { assertionShape } from '../approvers/signatures.js';
import { STATES } from '../core/rules/consumption.js';
import { sha256 } from '../crypto/hash.js';
import { RequestError } from '../wire/request-error.js';
import { forPeople } from './endpoint.js';
import { cursor, PAGE } from './paging.js';

/** Someone else's hold and an unknown id get the same answer. */
function noSuchHold(): never {
  throw new RequestError(404, 'there is no such hold that you may decide');
}

export const approving = {
  inbox: forPeople(z.strictObject({ state: z.enum(STATES), after: cursor }), async (query, { verifier }, person) => ({
    ...(await verifier.holds(
      { ...query, limit: PAGE, newestFirst: true },
      person.entries.length > 0 || !person.isOperator ? person : undefined,
    )),
    now: verifier.now(),
  })),

  /** A page that watches a call names the digest that it holds, and is spared the text. */
  hold: forPeople(
    z.strictObject({ id: z.string(), has: z.string().optional() }),
    async ({ id, has }, { verifier }, person) => {
      const { frozen, ...hold } = (await verifier.approvals.view(id, person)) ?? noSuchHold();
      const { material = 'all', fields } = verifier.policy.actions.get(hold.capability) ?? {};
      return {
        ...hold,
        frozen: has === sha256(frozen, 'hex') ? undefined : frozen,
        // As a retry is compared today.
        material:
          material === 'all' ? material : material.map((name) => ({ name, at: fields?.get(name)?.at ?? [name] })),
        now: verifier.now(),
      };
    },
  ),

  dispose: forPeople(assertionShape, async (assertion, { verifier, metrics }, person) => {
    const { verb, result } = await verifier.approvals.disposeByPasskey(assertion, person);
    if (!result.recorded) {
      const { code, message } = result.reason;
      if (code === 'unknown_instance' || code === 'not_entitled') noSuchHold();
      throw new RequestError(409, message);
    }
    metrics.disposed(verb);
    return { state: result.state, reference: result.reference };
  }),
};
