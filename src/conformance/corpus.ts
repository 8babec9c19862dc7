// The corpus that ships in the package. docs/conformance-kit.md describes its files.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { checked, InputError } from '../config/input-error.js';

const FOLDER = fileURLToPath(new URL('../../conformance/', import.meta.url));

/** Each is at the place of its exit code. */
export const DECISIONS = ['allow', 'refuse', 'unusable', 'hold', 'unavailable'] as const;

const text = z.string().min(1);
export const principal = z.strictObject({ agentId: text, skill: text, user: text, tier: text });

const statement = z.strictObject({
  id: text,
  rule: text,
  section: text,
  level: z.enum(['MUST', 'MUST NOT', 'SHOULD', 'stated']),
  locator: text,
  paraphrase: text,
  untestable: text.optional(),
});

const expected = z.strictObject({
  decision: z.array(z.enum(DECISIONS)).min(1),
  level: text.optional(),
  principal: principal.optional(),
  paths: z.array(z.boolean()).optional(),
});

const listed = {
  id: text,
  file: text,
  rule: text,
  statement: text,
  basis: z.enum(['draft', 'warranto']),
  formats: z.array(text),
  reason: text,
};

const entry = z.discriminatedUnion('kind', [
  z.strictObject({ ...listed, kind: z.literal('case'), expected, twin: text.optional() }),
  z.strictObject({ ...listed, kind: z.literal('scenario') }),
]);

const index = z.strictObject({
  version: z.literal(1),
  seed: text,
  draft: text,
  notice: text,
  service: z.strictObject({ config: text, secrets: text }),
  statements: z.array(statement),
  cases: z.array(entry),
});

export type Corpus = z.output<typeof index>;
export type Entry = z.output<typeof entry>;
export type Expected = z.output<typeof expected>;

export function corpusFile(name: string): string {
  return join(FOLDER, name);
}

export function readCorpusFile<T>(name: string, schema: z.ZodType<T>): T {
  try {
    return checked(schema, JSON.parse(readFileSync(corpusFile(name), 'utf8')));
  } catch (error) {
    throw new InputError(`the corpus is damaged: ${corpusFile(name)}: ${(error as Error).message}`);
  }
}

export function loadCorpus(): Corpus {
  return readCorpusFile('index.json', index);
}

/** In the draft's order. */
export function rulesOf({ statements }: Corpus): string[] {
  return [...new Set(statements.map(({ rule }) => rule))];
}
