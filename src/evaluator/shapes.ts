// The shapes of what the evaluating party supplies. A fault in these is theirs, and is an error and no refusal.
import * as z from 'zod';
import { name } from '../config/atoms.js';
import { Decimal, parseDecimal } from '../encoding/decimal.js';
import type { Containment, JsonText } from '../encoding/json-parser.js';
import { type Instant, parseInstant } from '../encoding/time.js';

/** The parts of a document that come from an agent, and whose faults must stay their own. */
export const FROM_THE_AGENT: Containment = { call: { arguments: true }, paths: [true] };

const TIME = 'expected an RFC 3339 time before the year 2255, such as 2027-03-01T12:00:00Z';

export const instant = z
  .custom<string | Date>((given) => typeof given === 'string' || given instanceof Date, {
    error: ({ input }) => (input === undefined ? 'is required: there is no default clock' : TIME),
  })
  .transform((given, context) => {
    const parsed = typeof given === 'string' ? parseInstant(given) : given.getTime() * 1000;
    if (!Number.isSafeInteger(parsed)) context.addIssue(TIME);
    return parsed as Instant;
  });

export const call = z.strictObject({
  capability: z.string(),
  arguments: z.custom<Record<string, unknown> | JsonText>((given) => given !== undefined, 'is required'),
  recipient: z.string(),
  principal: z.strictObject({ agentId: z.string(), skill: z.string(), user: z.string(), tier: z.string() }).optional(),
  domain: z.string().optional(),
});

export const request = z.strictObject({ method: name, url: name });

export const ledgerEntry = z.strictObject({
  domain: z.string(),
  record: z.string({ error: 'expected the exact text of the record, as a string' }),
  envelope: z.unknown().optional(),
  subject: z.string().optional(),
});

const amount = z.union([z.number(), z.string()]).transform((given, context) => {
  const parsed = typeof given === 'number' ? new Decimal(given) : parseDecimal(given);
  if (!parsed?.gte(0)) context.addIssue('expected an amount of zero or more');
  return parsed as Decimal;
});

export const fetchedInputs = z
  .strictObject({
    keySets: z.array(z.strictObject({ domain: name, source: name, asOf: instant, keys: z.array(z.unknown()) })),
    statusLists: z.array(z.strictObject({ uri: name, asOf: instant, token: z.string() })),
    totals: z.array(
      z.strictObject({
        domain: name,
        token: name,
        key: z.string(),
        type: z.enum(['max_lifetime', 'max_subtree']),
        spent: amount,
      }),
    ),
    spentProofs: z.array(z.strictObject({ holder: name, id: name })),
  })
  .partial();

export const evaluation = z.strictObject({
  instant,
  call,
  paths: z.custom((given) => given !== undefined, 'is required'),
  request: request.optional(),
  inputs: fetchedInputs.optional(),
});

/** What was fetched for a decision: status lists, budget totals and spent proofs. */
export type FetchedInputs = z.input<typeof fetchedInputs>;
