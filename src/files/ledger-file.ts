// A ledger on disk: one entry a line, or one JSON list of them.
import { checked, InputError } from '../config/input-error.js';
import type { LedgerEntry } from '../core/grants/ledger.js';
import { JsonError, jsonText } from '../encoding/json-parser.js';
import { ledgerEntry } from '../evaluator/shapes.js';
import { parseJsonSource, type Source, withoutComments } from './source.js';

function entryAt(name: string, json: unknown): LedgerEntry {
  try {
    return checked(ledgerEntry, json);
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${name}: ${error.message.replaceAll('\n', '; ')}`) : error;
  }
}

export function isLineByLine({ text }: Source): boolean {
  const [first] = /\S.*/.exec(withoutComments(text)) ?? [];
  return first === undefined || /^\{.*\}\s*$/.test(first);
}

export function parseLedger(source: Source): LedgerEntry[] {
  if (!isLineByLine(source)) {
    return [parseJsonSource(source)].flat().map((json, index) => entryAt(`${source.name}: entry ${index + 1}`, json));
  }
  return withoutComments(source.text)
    .split(/\r?\n/)
    .flatMap((line, index) => {
      if (line.trim() === '') return [];
      const name = `${source.name}:${index + 1}`;
      const { parsed } = jsonText(line);
      if (parsed instanceof JsonError) throw new InputError(`${name}: ${parsed.message}`);
      return [entryAt(name, parsed.value)];
    });
}
