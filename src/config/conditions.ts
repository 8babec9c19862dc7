// An action's `unattended` conditions, from how they are written to how the core holds them.
import * as z from 'zod';
import { parseBound } from '../core/constraints/bounds.js';
import type { Condition, Test } from '../core/constraints/unattended.js';
import { attempt, Fault } from '../core/fault.js';
import type { JsonObject, Scalar } from '../encoding/json.js';
import type { Location, Problem } from './input-error.js';

export interface ConditionConfig {
  key?: string | undefined;
  max?: number | undefined;
  min?: number | undefined;
  one_of?: Scalar[] | undefined;
  not_one_of?: Scalar[] | undefined;
  prefix?: string | undefined;
  rank?: string | undefined;
  order?: string[] | undefined;
  pathUnder?: string | undefined;
  each?: ConditionConfig | ConditionConfig[] | undefined;
  anyOf?: (ConditionConfig | ConditionConfig[])[] | undefined;
}

const scalars = z.array(z.union([z.string(), z.number(), z.boolean(), z.null()]));
const oneOrAll = z.lazy(() =>
  z.union([conditionSchema, z.array(conditionSchema).min(1)], 'expected a condition or a list of them'),
);

export const conditionSchema: z.ZodType<ConditionConfig, ConditionConfig> = z
  .strictObject({
    key: z.string().min(1),
    max: z.number(),
    min: z.number(),
    one_of: scalars,
    not_one_of: scalars,
    prefix: z.string(),
    rank: z.string(),
    order: z.array(z.string()),
    pathUnder: z.string().regex(/^(?!.*\/\.\.?(?:\/|$))\/[^\\]*$/, 'is not an absolute path without "." or ".."'),
    each: oneOrAll,
    anyOf: z.array(oneOrAll).min(1),
  })
  .partial();

/** `keyed` says that a condition above has named the field already. */
export function compileConditions(
  written: ConditionConfig | ConditionConfig[],
  at: Location,
  problems: Problem[],
  keyed = false,
): Condition[] {
  if (Array.isArray(written))
    return written.flatMap((one, index) => compileConditions(one, [...at, index], problems, keyed));
  const { key, order, ...tests } = written;
  const [type, ...others] = Object.keys(tests).filter(
    (member) => written[member as keyof ConditionConfig] !== undefined,
  );
  const faulty = (message: string): [] => {
    problems.push({ at, message });
    return [];
  };
  if (type === undefined || others.length > 0) return faulty('needs exactly one test; write a range as two conditions');
  if (order !== undefined && type !== 'rank') return faulty('"order" goes with "rank"');
  if (key === undefined && !keyed && type !== 'anyOf') return faulty('needs a "key"');

  const below = (inner: ConditionConfig | ConditionConfig[], ...steps: Location): Condition[] =>
    compileConditions(inner, [...at, ...steps], problems, keyed || key !== undefined);
  const test = attempt((): Test | undefined => {
    const { pathUnder, each, anyOf } = written;
    if (pathUnder !== undefined) return { type: 'pathUnder', folder: pathUnder.replace(/\/*$/, '/') };
    if (each) return { type: 'each', conditions: below(each, 'each') };
    if (anyOf) return { type: 'anyOf', alternatives: anyOf.map((inner, index) => below(inner, 'anyOf', index)) };
    return parseBound(type, written as JsonObject);
  });
  return test instanceof Fault || !test ? faulty(test?.message ?? 'is not a known test') : [{ key, test }];
}
