import { InputError } from '../config/input-error.js';
import { quote } from '../encoding/text.js';
import { type Corpus, type Entry, rulesOf } from './corpus.js';

export interface Selection {
  readonly only?: string;
  readonly rule?: readonly string[];
  /** The formats that the verifier reads. A case that needs any other is left out. */
  readonly format?: readonly string[];
  /** Ids, or the folders that hold them. */
  readonly case?: readonly string[];
}

function within(id: string, name: string): boolean {
  return id === name || id.startsWith(name.endsWith('/') ? name : `${name}/`);
}

/** A name that matches nothing is an error, or a misspelling would pass for a clean run. */
function known(option: string, given: readonly string[] = [], names: readonly string[]): void {
  const stray = given.find((name) => !names.includes(name));
  if (stray !== undefined) throw new InputError(`--${option}: ${quote(stray)} is none of ${names.join(', ')}`);
}

export function select(corpus: Corpus, { only, rule, format, case: ids }: Selection): Entry[] {
  known('rule', rule, rulesOf(corpus));
  known('format', format, [...new Set(corpus.cases.flatMap(({ formats }) => formats))]);
  const stray = ids?.find((name) => !corpus.cases.some(({ id }) => within(id, name)));
  if (stray !== undefined) throw new InputError(`--case: there is no case ${quote(stray)}; --list shows them`);
  const chosen = corpus.cases.filter(
    (entry) =>
      (only === undefined || entry.basis === only) &&
      (!rule || rule.includes(entry.rule)) &&
      (!format || entry.formats.every((name) => format.includes(name))) &&
      (!ids || ids.some((name) => within(entry.id, name))),
  );
  if (chosen.length === 0) throw new InputError('these options together select no case');
  return chosen;
}
