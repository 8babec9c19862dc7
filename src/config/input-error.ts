import type * as z from 'zod';
import { NumberText } from '../encoding/json.js';
import { quote, visible } from '../encoding/text.js';

export type Location = readonly PropertyKey[];

export interface Problem {
  readonly at: Location;
  readonly message: string;
}

export function describeProblem({ at, message }: Problem): string {
  const steps = at.map((step) => {
    if (typeof step !== 'string') return `[${String(step)}]`;
    return /^[A-Za-z_]\w*$/.test(step) ? `.${step}` : `[${quote(step)}]`;
  });
  return `${steps.join('').replace(/^\./, '')}${at.length > 0 ? ': ' : ''}${visible(message)}`;
}

/** The operator's own input is unusable: a configuration, a case or an option. Nothing in `paths` causes one. */
export class InputError extends Error {
  override readonly name = 'InputError';
  readonly problems: readonly Problem[];

  constructor(problems: string | readonly Problem[]) {
    const list = typeof problems === 'string' ? [{ at: [], message: problems }] : problems;
    super(list.map(describeProblem).join('\n'));
    this.problems = list;
  }
}

function problemsOf(issue: z.core.$ZodIssue, at: Location): Problem[] {
  const here = [...at, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({ at: [...here, key], message: 'is not a known member' }));
  }
  if (issue.code === 'invalid_union') {
    // Where only one alternative is even of the right kind, its complaints are the useful ones.
    const fitting = issue.errors.filter((issues) =>
      issues.every(({ path, code }) => path.length > 0 || code === 'custom' || code === 'unrecognized_keys'),
    );
    if (fitting.length === 1) return fitting.flat().flatMap((inner) => problemsOf(inner, here));
  }
  if (issue.code === 'invalid_key') return issue.issues.flatMap((inner) => problemsOf(inner, here));
  return [{ at: here, message: issue.message.replace(/^Invalid (?:input|option): /, '') }];
}

function plainMessage({ code, input }: z.core.$ZodRawIssue): string | undefined {
  if (input === undefined && code !== 'custom') return 'is required';
  return input instanceof NumberText ? `${input.text.slice(0, 40)} has more digits than a double holds` : undefined;
}

/** Parses, or throws an `InputError` that lists every problem. */
export function checked<T>(schema: z.ZodType<T>, input: unknown, at: Location = []): T {
  const first = schema.safeParse(input);
  if (first.success) return first.data;
  // Asked for again with our wording, which would slow every good input down.
  const { issues } = schema.safeParse(input, { error: plainMessage }).error ?? first.error;
  throw new InputError(issues.flatMap((issue) => problemsOf(issue, at)));
}
