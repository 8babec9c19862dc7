// MCP's protocol versions, as far as a gate needs them. The official SDK parses with `JSON.parse`, which rounds numbers
// and hides repeated keys, so a gate that must judge raw bytes reads the messages itself.
import { isUtf8 } from 'node:buffer';
import { isObject, type Json, type JsonObject } from '../../encoding/json.js';
import { type Containment, JsonError, readJson } from '../../encoding/json-parser.js';
import { PATHS_META } from '../../wire/names.js';

export const MODERN = '2026-07-28';
/** Newest first. These begin with `initialize`. */
export const LEGACY: readonly [string, ...string[]] = ['2025-11-25', '2025-06-18', '2025-03-26'];

export const VERSION_META = 'io.modelcontextprotocol/protocolVersion';
export const CAPABILITIES_META = 'io.modelcontextprotocol/clientCapabilities';
export const CLIENT_META = 'io.modelcontextprotocol/clientInfo';
export const SERVER_META = 'io.modelcontextprotocol/serverInfo';
export const TASKS = 'io.modelcontextprotocol/tasks';

export const CODES = {
  parse: -32700,
  invalidRequest: -32600,
  unknownMethod: -32601,
  invalidParams: -32602,
  internal: -32603,
  headerMismatch: -32020,
  unsupportedVersion: -32022,
  /** Ours, for a method other than `tools/call` that did not run. */
  notRun: 4030,
} as const;

export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: object,
  ) {
    super(message);
  }
}

export function invalidParams(message: string): never {
  throw new RpcError(CODES.invalidParams, message);
}

export type Id = string | number;

export interface Message {
  /** Absent in a notification. */
  readonly id: Id | undefined;
  /** Absent in a response. */
  readonly method: string | undefined;
  /** Without `_meta`. Its `arguments`, if any, are a `JsonText`. */
  readonly params: JsonObject;
  readonly meta: JsonObject;
}

const FROM_THE_CLIENT: Containment = { params: { arguments: true, _meta: { [PATHS_META]: [true] } } };

export function isId(id: Json | undefined): id is Id {
  return typeof id === 'string' || Number.isSafeInteger(id);
}

/** @throws RpcError */
export function readMessage(bytes: Buffer, maxValues: number): Message {
  if (!isUtf8(bytes)) throw new RpcError(CODES.parse, 'The message is not UTF-8');
  const { parsed } = readJson(bytes.toString(), FROM_THE_CLIENT, maxValues);
  if (parsed instanceof JsonError) throw new RpcError(CODES.parse, `The message is not strict JSON: ${parsed.message}`);
  const { jsonrpc, id, method, params = {} } = isObject(parsed.value) ? parsed.value : ({} as JsonObject);
  if (
    jsonrpc !== '2.0' ||
    !(id === undefined || isId(id)) ||
    !(method === undefined || typeof method === 'string') ||
    !isObject(params)
  ) {
    throw new RpcError(CODES.invalidRequest, 'This is not one JSON-RPC 2.0 message');
  }
  const { _meta: meta = {}, ...rest } = params;
  if (!isObject(meta)) throw new RpcError(CODES.invalidRequest, '"_meta" is not an object');
  return { id, method, params: rest, meta };
}

/** JSON allows a line break only as white space, and both transports end a message at one. */
export function oneLine(json: string): string {
  return json.includes('\n') || json.includes('\r') ? json.replace(/[\r\n]/g, ' ') : json;
}

export function errorText(id: Id | undefined, { code, message, data }: RpcError): string {
  return JSON.stringify({ jsonrpc: '2.0', id: id ?? null, error: { code, message, data } });
}
