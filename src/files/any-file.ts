// A file of unknown kind: bare tokens, paths, a record, a ledger or a case.
import { InputError } from '../config/input-error.js';
import { Fault } from '../core/fault.js';
import type { LedgerEntry } from '../core/grants/ledger.js';
import { isObject, type Json } from '../encoding/json.js';
import { writeJson } from '../encoding/json-writer.js';
import { peekJws } from '../formats/peek.js';
import type { PresentedPath } from '../formats/presented-path.js';
import { isLineByLine, parseLedger } from './ledger-file.js';
import { bareTokens, isJsonSource, parsePath } from './path-file.js';
import { parseJsonSource, type Source, withoutComments } from './source.js';

/** A record with no envelope is not in any domain. */
export type FoundRecord = Partial<LedgerEntry> & { record: string };
type Found = { path: PresentedPath } | { entry: FoundRecord };

/** For display only. A verifier takes the format from the path, and never guesses it. */
function likelyFormat({ name }: Source, [root = '']: readonly string[]): string {
  const jws = peekJws(root);
  if (jws instanceof Fault) throw new InputError(`${name}: this is no path, token or record: ${jws.message}`);
  if (jws.header.typ === 'aat+jwt') return 'aat';
  return jws.claims.del_depth === undefined ? 'oauth' : 'agent-delegation';
}

function entriesIn(source: Source): Found[] {
  return parseLedger(source).map((entry) => ({ entry }));
}

export function pathsAndRecordsIn(source: Source, format: string | undefined): Found[] {
  const asPath = (from: Source, tokens?: string[]): Found => ({
    path: parsePath(from, format ?? (tokens && likelyFormat(from, tokens))),
  });
  if (!isJsonSource(source)) return [asPath(source, bareTokens(source))];
  const manyLines = isLineByLine(source) && withoutComments(source.text).trim().includes('\n');
  if (manyLines) return entriesIn(source);
  const json = parseJsonSource(source);
  const within = (part: Json | undefined): Source => ({ name: source.name, text: writeJson(part ?? []) });
  const items = [json].flat();
  if (items.every((item) => typeof item === 'string')) return [asPath(source, items)];
  if (items.every((item) => isObject(item) && 'tokens' in item)) return items.map((item) => asPath(within(item)));
  if (isObject(json) && 'ts' in json) return [{ entry: { record: source.text } }];
  if (!isObject(json) || !Array.isArray(json.paths)) return entriesIn(source);
  return [...json.paths.map((path) => asPath(within(path))), ...entriesIn(within(json.ledger))];
}
