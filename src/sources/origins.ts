// Where key sets and status lists come from: only ever a place that the configuration names.
import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { type KeySet, signingKeys } from '../config/key-sets.js';
import type { KeySource, Policy, StatusSource } from '../core/policy.js';
import type { StatusList } from '../core/status.js';
import { isObject, type Json } from '../encoding/json.js';
import { parseJson } from '../encoding/json-parser.js';
import { quote } from '../encoding/text.js';
import type { Instant } from '../encoding/time.js';
import { isFetchable, isLoopback, isThisHost } from '../encoding/url.js';
import { fetchedAt, verifyStatusList } from '../formats/status-list.js';
import { fetchText } from './fetch.js';

const DOCUMENT_BYTES = 1 << 20;

async function fetchJson(url: string, stopped: AbortSignal): Promise<Json> {
  return parseJson(await fetchText(url, 'application/json, application/jwk-set+json', DOCUMENT_BYTES, stopped)).value;
}

async function readBundle(file: string): Promise<Json> {
  // `end` is inclusive, so one byte more is read than may be there.
  const bytes = await buffer(createReadStream(file, { end: DOCUMENT_BYTES }));
  if (bytes.length > DOCUMENT_BYTES) throw new Error(`it is larger than ${DOCUMENT_BYTES} bytes`);
  return parseJson(new TextDecoder('utf-8', { fatal: true }).decode(bytes)).value;
}

async function discover(url: string, issuer: string, stopped: AbortSignal): Promise<string> {
  const metadata = await fetchJson(url, stopped);
  if (!isObject(metadata) || metadata.issuer !== issuer) throw new Error(`its "issuer" is not ${quote(issuer)}`);
  const { jwks_uri: found } = metadata;
  // A provider elsewhere must not point us at a service of this host.
  if (typeof found === 'string' && isFetchable(found) && (isLoopback(new URL(url)) || !isThisHost(new URL(found))))
    return found;
  throw new Error('its "jwks_uri" is not an https URL');
}

export async function loadKeySet(
  { kind, name }: KeySource,
  domain: string,
  folder: string,
  stopped: AbortSignal,
): Promise<KeySet> {
  const published =
    kind === 'spiffeBundle'
      ? await readBundle(resolve(folder, name))
      : await fetchJson(kind === 'discovery' ? await discover(name, domain, stopped) : name, stopped);
  return { domain, source: name, keys: signingKeys(published, kind, domain) };
}

export async function loadStatusList(
  source: StatusSource,
  { limits, skew }: Policy,
  now: () => Instant,
  stopped: AbortSignal,
): Promise<{ token: string; list: StatusList; asOf: Instant }> {
  if (!isFetchable(source.uri)) throw new Error('it is not an https URL, or http on loopback');
  const began = now();
  const token = (await fetchText(source.uri, 'application/statuslist+jwt', 2 * limits.statusListBytes, stopped)).trim();
  const signed = verifyStatusList(token, source, limits);
  // A list may be signed while it is being asked for, and is then true as of that time.
  const asOf = Math.max(began, Math.min(signed.notBefore, now()));
  return { token, list: fetchedAt(signed, asOf, skew), asOf };
}
