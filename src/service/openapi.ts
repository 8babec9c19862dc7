import { OUTCOMES, STATES, VERBS } from '../core/rules/consumption.js';

const text = { type: 'string' };
const time = { type: 'string', format: 'date-time' };
const ref = (name: string): object => ({ $ref: `#/components/schemas/${name}` });
const list = (items: object): object => ({ type: 'array', items });
const described = (description: string, schema: object = text): object => ({ ...schema, description });

/** A name that ends in `?` is optional. */
function object(members: Record<string, object>, closed = true): object {
  const properties = Object.fromEntries(
    Object.entries(members).map(([name, schema]) => [name.replace('?', ''), schema]),
  );
  const required = Object.keys(members).filter((name) => !name.endsWith('?'));
  return { type: 'object', properties, required, ...(closed && { additionalProperties: false }) };
}

const call = {
  capability: text,
  arguments: { type: 'object' },
  recipient: text,
  'principal?': ref('Principal'),
  'domain?': text,
};
const authority = {
  paths: described('A path that is malformed is only a broken path.', list(ref('Path'))),
  'request?': described(
    "The agent's own request, which a DPoP proof is checked against.",
    object({ method: text, url: text }),
  ),
};
const allow = { decision: { const: 'allow' }, reference: text, domain: text, principal: ref('Principal') };
const standing = { state: { enum: STATES }, 'outcome?': { enum: OUTCOMES } };
const summary = {
  id: text,
  ...standing,
  capability: text,
  class: text,
  recipient: text,
  domain: text,
  principal: ref('Principal'),
  'claimedUnder?': described("The root's agent, where part of the principal is only a holder's claim."),
  heldAt: time,
  expiresAt: time,
};

const schemas = {
  Principal: object({ agentId: text, skill: text, user: text, tier: text }),
  Path: object({ format: text, tokens: described('Root first.', list(text)), 'proof?': text }),
  Submission: object({ call: object(call), ...authority }),
  Release: object({
    'call?': described('A candidate, which must match the frozen call.', object({ ...call, 'representation?': text })),
    ...authority,
  }),
  LedgerEntry: object({ domain: text, record: described("The record's exact text."), envelope: { type: 'object' } }),
  Allow: object(allow, false),
  Released: object({ ...allow, id: text, call: described('The stored call. Run this, once.', object(call)) }, false),
  Hold: object(
    { decision: { const: 'hold' }, id: text, reference: text, expiresAt: time, 'requestedChanges?': text },
    false,
  ),
  Refusal: object({ decision: { const: 'refuse' }, error: { const: 'invalid_token' }, reference: text }),
  Closed: object(
    {
      decision: { const: 'closed' },
      ...standing,
      'result?': described('What a gate kept of the answer.'),
      reference: text,
    },
    false,
  ),
  Unavailable: object({ decision: { const: 'unavailable' }, 'reference?': text }),
  Recorded: object({ recorded: { const: true }, ...standing, reference: text }, false),
  HoldSummary: object(summary, false),
  HoldDetail: object(
    {
      ...summary,
      frozen: described('The exact text of the frozen call, whose SHA-256 a disposition signs.'),
      touched: described('Its authority has been lowered, so it can only be rejected or expire.', { type: 'boolean' }),
      dispositions: list(object({ verb: { enum: VERBS }, by: text, at: time, 'note?': text }, false)),
      lapsed: described('Its approval no longer verifies, so it takes another.', { type: 'boolean' }),
      earlier: list(ref('HoldSummary')),
      moreEarlier: { type: 'boolean' },
    },
    false,
  ),
  Error: object({ error: text, message: text, 'reference?': text }),
};

const json = (schema: object): object => ({ content: { 'application/json': { schema } } });
const answer = (description: string, schema = ref('Error')): object => ({ description, ...json(schema) });
const notAllowed = answer('Held or refused. Nothing may run.', { oneOf: [ref('Hold'), ref('Refusal')] });
const notFound = answer('There is no such hold that this approver may decide.');
const byId = [{ name: 'id', in: 'path', required: true, schema: text }];

function operation(
  operationId: string,
  about: string,
  scheme: string | undefined,
  body: object | undefined,
  responses: object,
): object {
  return {
    operationId,
    summary: about,
    security: scheme ? [{ [scheme]: [] }] : [],
    ...(body && { requestBody: { required: true, ...json(body) } }),
    responses: {
      ...responses,
      400: answer('The request is malformed, and changed nothing.'),
      401: answer('The credential is missing or refused.'),
      ...(body && { 413: answer('The body is too large.') }),
      503: {
        ...answer('An input could not be had, or the store could not commit.', ref('Unavailable')),
        headers: { 'Retry-After': { schema: { type: 'integer' } } },
      },
    },
  };
}

export const openApi = {
  openapi: '3.1.0',
  info: { title: 'Warranto', version: '1', license: { name: 'Apache-2.0', identifier: 'Apache-2.0' } },
  paths: {
    '/v1/calls': {
      post: operation('submit', 'Decide a call', 'client', ref('Submission'), {
        200: answer('The call may run.', ref('Allow')),
        403: notAllowed,
      }),
    },
    '/v1/holds/{id}/release': {
      parameters: byId,
      post: operation('release', 'Consume an approval', 'client', ref('Release'), {
        200: answer('Given once for each instance.', ref('Released')),
        403: notAllowed,
        409: answer('The instance is closed.', ref('Closed')),
      }),
    },
    '/v1/holds/{id}/outcome': {
      parameters: byId,
      post: operation(
        'report',
        'Say what became of a released call',
        'client',
        object({ outcome: { enum: OUTCOMES } }),
        {
          200: answer('Recorded.', ref('Recorded')),
          403: answer('This client did not release it.', ref('Refusal')),
          409: answer('It has another outcome already.'),
        },
      ),
    },
    '/v1/records': {
      post: operation('append', 'Append a ledger record', 'client', ref('LedgerEntry'), {
        201: answer('Appended.', object({ reference: text })),
        409: answer("It does not continue from its subject's newest record."),
        422: answer('It does not verify, or is dated in the future.'),
      }),
    },
    '/v1/incidents': {
      post: operation(
        'respond',
        'Append a revocation, ceiling or lift; its signature is its authority',
        undefined,
        { ...object({ record: text, envelope: { type: 'object' }, domain: text }), required: ['record', 'envelope'] },
        {
          201: answer('Appended.', object({ reference: text })),
          409: answer("It does not continue from its subject's newest record."),
          422: answer('It is dated in the future.'),
        },
      ),
    },
    '/v1/holds': {
      parameters: Object.entries({
        state: { enum: STATES, default: 'pending' },
        outcome: { enum: OUTCOMES },
        after: text,
        limit: { type: 'integer', minimum: 1, maximum: 500 },
      }).map(([name, schema]) => ({ name, in: 'query', schema })),
      get: operation('listHolds', 'List the holds that an approver may decide', 'approver', undefined, {
        200: answer(
          'One page, oldest first.',
          object({ holds: list(ref('HoldSummary')), 'next?': described('Pass it as `after`.') }),
        ),
      }),
    },
    '/v1/holds/{id}': {
      parameters: byId,
      get: operation('showHold', 'Read a frozen call', 'approver', undefined, {
        200: answer('The hold.', ref('HoldDetail')),
        404: notFound,
      }),
    },
    '/v1/holds/{id}/dispositions': {
      parameters: byId,
      post: operation(
        'dispose',
        'Approve, reject, defer or request changes',
        undefined,
        object({ disposition: described("An approver's JWS.") }),
        {
          200: answer('Recorded.', ref('Recorded')),
          404: notFound,
          409: answer('It cannot be recorded now.'),
        },
      ),
    },
    '/healthz': {
      get: {
        operationId: 'health',
        summary: 'Readiness',
        security: [],
        responses: {
          200: answer('Ready.', object({ ready: { const: true } })),
          503: answer('Not ready. The log says why.', object({ ready: { const: false } })),
        },
      },
    },
    '/metrics': {
      get: {
        operationId: 'metrics',
        summary: 'Metrics',
        security: [],
        responses: { 200: { description: "Prometheus's text format." } },
      },
    },
  },
  components: {
    schemas,
    securitySchemes: {
      client: { type: 'http', scheme: 'bearer', description: "An enforcement point's token." },
      approver: {
        type: 'apiKey',
        in: 'header',
        name: 'Authorization',
        description: '`Approver`, and a JWS that is good for this one read.',
      },
    },
  },
};
