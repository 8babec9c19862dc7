// The operator's own files, read as people really save them, with faults reported by file and line.
import { readFileSync, readSync } from 'node:fs';
import stripJsonComments from 'strip-json-comments';
import { InputError } from '../config/input-error.js';
import type { Json } from '../encoding/json.js';
import { type Containment, JsonError, MAX_JSON_DEPTH, parseJson } from '../encoding/json-parser.js';

export interface Source {
  /** What messages call it. */
  readonly name: string;
  readonly text: string;
}

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'no such file or folder',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
  EEXIST: 'it exists already, and is never overwritten',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text; save it as UTF-8',
};

export function fileError(name: string, error: unknown): InputError {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return new InputError(`${name}: ${CAUSES[code] ?? message}`);
}

/** Whatever `use` throws is reported as a fault of that file. */
export function onFile<T>(name: string, use: () => T): T {
  try {
    return use();
  } catch (error) {
    throw fileError(name, error);
  }
}

/** Importing `node:process` makes a pipe non-blocking, and `readFileSync` then fails if its writer is slow. */
function standardInput(): Buffer {
  const chunks = [];
  for (const chunk = Buffer.alloc(1 << 16); ;) {
    try {
      const length = readSync(0, chunk);
      if (length === 0) return Buffer.concat(chunks);
      chunks.push(Buffer.copyBytesFrom(chunk, 0, length));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
}

/** `-` is standard input. */
export function readSource(file: string): Source {
  const name = file === '-' ? 'standard input' : file;
  const text = onFile(name, () =>
    new TextDecoder('utf-8', { fatal: true }).decode(file === '-' ? standardInput() : readFileSync(file)),
  );
  if (text.trimStart().startsWith('```'))
    throw new InputError(`${name}: it is in a Markdown code fence; remove the lines of backticks`);
  // An editor ends a line at a lone CR and our parsers do not, so a comment would swallow the setting after it.
  return { name, text: text.replace(/\r(?!\n)/g, '\n') };
}

export function position({ name, text }: Source, offset: number): string {
  const lines = text.slice(0, offset).split('\n');
  return `${name}:${lines.length}:${(lines.at(-1) as string).length + 1}`;
}

/** Comments and trailing commas become spaces, so that positions stay true. */
export function withoutComments(text: string): string {
  return stripJsonComments(text, { trailingCommas: true });
}

/** A command that failed before a pipe or a redirection leaves nothing, and that is the cause to name. */
export function checkNotEmpty({ name, text }: Source): void {
  if (text.trim() === '') throw new InputError(`${name}: it is empty`);
}

export function parseJsonSource(source: Source, plan?: Containment): Json {
  checkNotEmpty(source);
  try {
    return parseJson(withoutComments(source.text), MAX_JSON_DEPTH, plan).value;
  } catch (error) {
    throw error instanceof JsonError ? new InputError(`${position(source, error.offset)}: ${error.message}`) : error;
  }
}
