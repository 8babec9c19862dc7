import { isUtf8 } from 'node:buffer';
import type { FastifyRequest } from 'fastify';
import { isObject, strayMember } from '../../encoding/json.js';
import { JsonError, type JsonText, readJson } from '../../encoding/json-parser.js';
import { ENVELOPE_TYPE } from '../../wire/names.js';
import { RequestError } from '../../wire/request-error.js';
import { METHOD_HEADERS, type Route } from '../../wire/routes.js';
import { checkedType } from '../incoming.js';

/** Dropping one of these would turn a careful write into a blind one, or run another request than the caller meant. */
const CONDITIONS = ['if-match', 'if-none-match', 'if-unmodified-since', ...METHOD_HEADERS];

export interface Content {
  readonly body: JsonText | undefined;
  readonly paths: unknown;
}

export function checkHeaders({ headers, method }: FastifyRequest, route: Route): void {
  const isRead = method === 'GET' || method === 'HEAD';
  const dropped = CONDITIONS.find(
    (name) => name in headers && !route.headers?.includes(name) && !(isRead && name === 'if-none-match'),
  );
  if (dropped !== undefined) throw new RequestError(400, `the header ${dropped} is not part of this route`);
}

/** A body is read as strict JSON in UTF-8, or not at all. */
export function readContent(
  { headers, body: read }: FastifyRequest,
  maxValues: number,
  contentType = 'application/json',
): Content {
  const bytes = read as Buffer | undefined;
  if (!bytes?.length) {
    if (!bytes && (Number(headers['content-length'] ?? 0) > 0 || headers['transfer-encoding']))
      throw new RequestError(400, 'this method takes no body');
    return { body: undefined, paths: undefined };
  }
  const type = checkedType(headers, contentType, ENVELOPE_TYPE);
  if (!isUtf8(bytes)) throw new RequestError(400, 'the body is not UTF-8');
  if (type !== ENVELOPE_TYPE) return { body: readJson(bytes.toString(), undefined, maxValues), paths: undefined };

  const { parsed } = readJson(bytes.toString(), { paths: [true], body: true }, maxValues);
  if (parsed instanceof JsonError) throw new RequestError(400, `the body is not strict JSON: ${parsed.message}`);
  if (!isObject(parsed.value) || strayMember(parsed.value, ['paths', 'body']) !== undefined)
    throw new RequestError(400, 'an envelope has "paths" and "body", and nothing else');
  return parsed.value as unknown as Content;
}
