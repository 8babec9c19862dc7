// What only operators read: the log, the grants, and the releases that wait to be settled.
import * as z from 'zod';
import { causesOf } from '../audit/search.js';
import { instant } from '../evaluator/shapes.js';
import { type Instant, parseInstant } from '../encoding/time.js';
import { RequestError } from '../wire/request-error.js';
import { forOperators } from './endpoint.js';
import { cursor, PAGE } from './paging.js';

const text = z.string().optional();
const logQuery = z.strictObject({
  user: text,
  agent: text,
  decision: text,
  instance: text,
  reference: text,
  since: instant.optional(),
  until: instant.optional(),
  before: z.int().optional(),
});

export const operating = {
  records: forOperators(logQuery, async ({ before, ...query }, { verifier }) => {
    const records = [];
    for await (const page of verifier.audit.search(query, PAGE, before)) {
      for (const record of page) {
        const { seq, reference, at, kind, decision, capability, principal, by } = record;
        records.push({ seq, reference, at, kind, decision, capability, principal, by, causes: causesOf(record) });
      }
    }
    return { records, next: records.length === PAGE ? records.at(-1)?.seq : undefined };
  }),

  record: forOperators(z.strictObject({ reference: z.string() }), async ({ reference }, { verifier }) => {
    const record = await verifier.audit.record(reference);
    if (!record) throw new RequestError(404, 'the log has no such record');
    const { kind, decision, capability, reason, instance, path } = record;
    return {
      at: parseInstant(record.at) as Instant,
      kind,
      decision,
      capability,
      reason,
      instance,
      served: path,
      ...(await verifier.audit.explain(record)),
    };
  }),

  grants: forOperators(z.strictObject({ agent: text, after: cursor }), async ({ agent, after }, { verifier }) => {
    const first = await verifier.ledger.grants({ agent, page: { after, size: PAGE } }).next();
    const { grants, next } = first.done ? { grants: [], next: undefined } : first.value;
    const incidents = after === undefined ? await verifier.ledger.incidents({ agent }) : [];
    return { grants, incidents: incidents.filter(({ type }) => type !== 'revocation'), next, now: verifier.now() };
  }),

  unsettled: forOperators(z.strictObject({ after: cursor }), async ({ after }, { verifier }) => ({
    ...(await verifier.holds({ outcome: 'indeterminate', after, limit: PAGE, newestFirst: true })),
    now: verifier.now(),
  })),
};
