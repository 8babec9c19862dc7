import * as z from 'zod';
import { name } from '../config/atoms.js';
import { OUTCOMES, STATES } from '../core/rules/consumption.js';
import { evaluatorOptions } from '../evaluator/evaluator.js';
import { call, evaluation, ledgerEntry } from '../evaluator/shapes.js';
import { NOTE_LENGTH } from '../formats/approver-token.js';

export const optionsShape = evaluatorOptions.extend({
  ledger: z.undefined('a verifier keeps its ledger in its store; use `append`').optional(),
  folder: z.string().optional(),
  clock: z.custom((given) => typeof given === 'function', 'expected a function').optional(),
  log: z.custom((given) => typeof given === 'object' && given !== null, 'expected an object').optional(),
});

export const submitShape = evaluation.pick({ call: true, paths: true, request: true });
export const releaseShape = submitShape.extend({ call: call.extend({ representation: name.optional() }).optional() });
export const outcomeShape = z.strictObject({ outcome: z.enum(OUTCOMES) });
export const settlementShape = z.strictObject({
  outcome: z.enum(['executed', 'failed']),
  by: name,
  note: z.string().max(NOTE_LENGTH).optional(),
});
/** The store, and not whoever offers a record, notes what it is about. */
export const entryShape = ledgerEntry.omit({ subject: true });

export const holdQueryShape = z.strictObject({
  state: z.enum(STATES).optional(),
  outcome: z.enum(OUTCOMES).optional(),
  after: z.string().optional(),
  newestFirst: z.boolean().optional(),
  limit: z.coerce.number().int().min(1).max(500).optional(),
});
