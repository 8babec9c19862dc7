// Which protocol version a client speaks, and what the newest adds to every result.
import { isObject, type Json } from '../../encoding/json.js';
import { JsonText } from '../../encoding/json-parser.js';
import { Verbatim, writeJson } from '../../encoding/json-writer.js';
import {
  CAPABILITIES_META,
  CODES,
  invalidParams,
  LEGACY,
  type Message,
  MODERN,
  RpcError,
  VERSION_META,
} from './protocol.js';
import { lenientObject } from './reply.js';

const COMPLETE = { resultType: 'complete' };
/** The methods whose results must say how they may be cached. */
const CACHEABLE = /\/(?:list|read|discover)$/;
const NOT_CACHED = { ...COMPLETE, ttlMs: 0, cacheScope: 'private' };

export function unsupportedVersion(requested: Json): never {
  throw new RpcError(CODES.unsupportedVersion, 'Unsupported protocol version', {
    supported: [MODERN, ...LEGACY],
    requested,
  });
}

/** @throws RpcError */
export function isModern({ meta }: Message): boolean {
  const version = meta[VERSION_META];
  if (version === undefined) return false;
  if (version !== MODERN) unsupportedVersion(version);
  return isObject(meta[CAPABILITIES_META]) || invalidParams(`"_meta" lacks ${CAPABILITIES_META}`);
}

/** A result with the members that a modern client requires, and an older server leaves out. */
export function withDefaults(result: object, method: string): object {
  const defaults = CACHEABLE.test(method) ? NOT_CACHED : COMPLETE;
  if (!(result instanceof JsonText)) return { ...defaults, ...result };
  const given = lenientObject(result) ?? {};
  const missing = Object.entries(defaults).filter(([name]) => !(name in given));
  if (missing.length === 0 || !result.text.startsWith('{')) return result;
  // Added to the text, so that a large result is not written out again.
  const opening = writeJson(Object.fromEntries(missing)).slice(0, -1);
  const comma = /^\{\s*\}/.test(result.text) ? '' : ',';
  return new Verbatim(opening + comma + result.text.slice(1));
}
