// The shape of a scenario's file.
import * as z from 'zod';
import { VERBS } from '../core/rules/consumption.js';
import { principal } from './corpus.js';

const name = z.string().min(1);
const object = z.record(z.string(), z.unknown());

const authority = z.strictObject({
  format: z.enum(['agent-delegation', 'aat', 'oauth']),
  hops: z
    .array(
      z.strictObject({
        principal,
        holder: name,
        entries: z.array(object),
        signer: name.optional(),
        expiresIn: z.int().default(3600),
      }),
    )
    .min(1),
});

const call = z.strictObject({ capability: name, arguments: object, recipient: name });

const expect = z.strictObject({
  answer: z.array(z.enum(['allow', 'hold', 'refuse', 'closed', 'accepted', 'declined'])).min(1),
  arguments: object.optional(),
  state: name.optional(),
  allowed: z.int().optional(),
  uniform: z.literal(true).optional(),
  conceals: z.array(name).optional(),
});

const presenting = {
  client: name,
  paths: z.array(name),
  proof: z.literal('reused').optional(),
  prover: name.optional(),
  expect,
};

const step = z.discriminatedUnion('do', [
  z.strictObject({ do: z.literal('call'), ...presenting, call, hold: name.optional() }),
  z.strictObject({
    do: z.literal('release'),
    ...presenting,
    call: call.optional(),
    hold: name,
    times: z.int().positive().default(1),
  }),
  z.strictObject({
    do: z.literal('dispose'),
    hold: name,
    verb: z.enum(VERBS),
    key: name,
    signer: name.optional(),
    over: name.optional(),
    note: name.optional(),
    expect,
  }),
  z.strictObject({ do: z.literal('outcome'), client: name, hold: name, outcome: name, expect }),
  z.strictObject({ do: z.literal('record'), client: name, record: object, key: name, age: z.number(), expect }),
  z.strictObject({ do: z.literal('wait'), seconds: z.number() }),
]);

export const scenario = z.strictObject({ authorities: z.record(name, authority), steps: z.array(step).min(1) });

export type Authority = z.output<typeof authority>;
export type Call = z.output<typeof call>;
export type Expect = z.output<typeof expect>;
export type Step = z.output<typeof step>;
export type Scenario = z.output<typeof scenario>;
