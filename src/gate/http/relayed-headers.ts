// The headers of the API's answer, as the caller gets them.
import type { IncomingHttpHeaders } from 'node:http';

// The connection's own, and what concerns the gate's credential and not the caller's.
const NOT_RELAYED =
  /^(?:connection|keep-alive|transfer-encoding|upgrade|trailer|proxy-.*|set-cookie|www-authenticate|warranto-.*)$/;
/** A shared cache obeys these before `Cache-Control`. */
const FOR_SHARED_CACHES = /^(?:surrogate-control|edge-control|.*-cache-control|x-accel-.*)$/;
const FOR_ONE_CALLER = /^(?:no-store|no-cache|must-revalidate|no-transform|immutable|max-age=\d+)$/i;

const LINK = /<([^<>]*)>((?:"[^"]*"|[^,"])*)/g;

/** Where an answer came from, and where it goes. */
export interface Relay {
  readonly api: URL;
  /** What was asked for, under the API's URL. */
  readonly target: string;
  /** The gate's base. */
  readonly ours: string;
}

/** Nothing, for a place on the API's host that the gate does not stand before. */
function moved(reference: string, { api, target, ours }: Relay): string | undefined {
  const prefix = api.pathname.replace(/\/$/, '');
  const asked = api.origin + prefix + target;
  if (!URL.canParse(reference, asked)) return undefined;
  const { host, pathname, search, hash } = new URL(reference, asked);
  if (host !== api.host) return reference;
  return `${pathname}/`.startsWith(`${prefix}/`) ? ours + pathname.slice(prefix.length) + search + hash : undefined;
}

function movedLinks(header: string, relay: Relay): string | undefined {
  const links = [...header.matchAll(LINK)].flatMap(([, reference = '', rest]) => {
    const url = moved(reference, relay);
    return url === undefined ? [] : `<${url}>${rest}`;
  });
  return links.join(', ') || undefined;
}

function relayed(name: string, value: IncomingHttpHeaders[string], relay: Relay): IncomingHttpHeaders[string] {
  if (name === 'location' || name === 'content-location') return moved(String(value), relay);
  if (name === 'link') return movedLinks(String(value), relay);
  return NOT_RELAYED.test(name) || FOR_SHARED_CACHES.test(name) ? undefined : value;
}

export function relayedHeaders(headers: IncomingHttpHeaders, relay: Relay): IncomingHttpHeaders {
  const kept: IncomingHttpHeaders = {};
  for (const name of Object.keys(headers)) {
    const value = relayed(name, headers[name], relay);
    if (value !== undefined) kept[name] = value;
  }
  // A shared cache would give it to callers whom nobody judged.
  const directives = headers['cache-control']?.split(',').map((directive) => directive.trim()) ?? [];
  kept['cache-control'] = ['private', ...directives.filter((directive) => FOR_ONE_CALLER.test(directive))].join(', ');
  return kept;
}
