// The headers that repeat parts of a message over HTTP, both those that come and those that we send.
import type { IncomingHttpHeaders } from 'node:http';
import { isObject, type Json, type JsonObject } from '../../encoding/json.js';
import { writeJson } from '../../encoding/json-writer.js';
import { type Pointer, resolve } from '../../encoding/pointer.js';
import { CODES, invalidParams, LEGACY, type Message, MODERN, RpcError } from './protocol.js';
import { isModern, unsupportedVersion } from './versions.js';

/** A header, and the argument that it repeats. */
export type Mirror = readonly [header: string, argument: Pointer];

/** How a value that is unsafe in a header is written there. */
function headerValue(text: string): string {
  return /^[!-~](?:[ -~]*[!-~])?$/.test(text) && !text.startsWith('=?base64?')
    ? text
    : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

/** What the `Mcp-Name` header repeats. */
function nameIn({ name, uri, taskId }: JsonObject): string | undefined {
  return [name, uri, taskId].find((value) => typeof value === 'string');
}

/** Something in front of us may have routed or logged by these, so they must say what the body says. */
export function checkHeaders(headers: IncomingHttpHeaders, message: Message): void {
  const modern = isModern(message);
  const { 'mcp-protocol-version': version, 'mcp-method': method, 'mcp-name': name } = headers;
  if (!modern && version !== undefined && !LEGACY.includes(version as string) && message.method !== 'initialize') {
    if (version === MODERN) invalidParams('"_meta" lacks the protocol version');
    unsupportedVersion(version);
  }
  const named = nameIn(message.params);
  const differs = (sent: unknown, said: string | undefined, required: boolean): boolean =>
    sent === undefined ? required : sent !== said && sent !== headerValue(said ?? '');
  if (
    (modern && version !== MODERN) ||
    differs(method, message.method, modern) ||
    differs(name, named, modern && named !== undefined)
  ) {
    throw new RpcError(CODES.headerMismatch, 'The MCP headers do not agree with the body');
  }
}

/** The arguments that a tool's schema wants repeated. */
export function* mirrored(schema: Json | undefined, at: Pointer = []): Generator<Mirror> {
  if (!isObject(schema)) return;
  if (typeof schema['x-mcp-header'] === 'string' && /^[\w-]+$/.test(schema['x-mcp-header']))
    yield [`mcp-param-${schema['x-mcp-header']}`, at];
  for (const [name, inner] of Object.entries(isObject(schema.properties) ? schema.properties : {}))
    yield* mirrored(inner, [...at, name]);
}

/** Built from the call that is sent, never copied from the caller's. `values` are a tool's arguments, parsed. */
export function repeatingHeaders(
  method: string,
  params: JsonObject,
  mirrors: readonly Mirror[],
  values: JsonObject,
): Record<string, string> {
  const headers: Record<string, string> = { 'mcp-method': method };
  const name = nameIn(params);
  if (name !== undefined) headers['mcp-name'] = headerValue(name);
  for (const [header, pointer] of mirrors) {
    const value = resolve(values, pointer) ?? null;
    if (value !== null) headers[header] = headerValue(typeof value === 'string' ? value : writeJson(value));
  }
  return headers;
}
