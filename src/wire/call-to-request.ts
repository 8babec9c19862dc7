// The HTTP request that a judged call stands for.
import { isObject, type Json, type JsonObject, own } from '../encoding/json.js';
import { type JsonText, MAX_JSON_DEPTH, parseJson } from '../encoding/json-parser.js';
import { RequestError } from './request-error.js';
import type { Route } from './routes.js';
import { readPath } from './target.js';

export interface Outgoing {
  readonly target: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | undefined;
}

function misfit(): never {
  throw new RequestError(400, 'the call does not fit its route');
}

const text = (value: Json | undefined): string => (typeof value === 'string' ? value : misfit());

/** The body of a stored call, exactly as it stands there. */
export function bodyIn(argumentsText: string): string | undefined {
  const { body } = parseJson(argumentsText, MAX_JSON_DEPTH, { body: true }).value as { body?: unknown };
  return (body as JsonText | undefined)?.text;
}

/** @throws RequestError if the route no longer fits the call */
export function outgoing(
  route: Route,
  { path, query = {}, headers = {} }: JsonObject,
  body: string | undefined,
): Outgoing {
  // The route may have changed since the hold, and a part of the call is not what was approved.
  const named = Object.entries(headers as JsonObject);
  if (named.some(([name]) => !route.headers?.includes(name))) misfit();
  if (!isObject(path) || Object.keys(path).some((name) => !route.path.includes(`{${name}}`))) misfit();
  const filled = route.path.replace(/\{(.+?)\}/g, (_, name: string) => encodeURIComponent(text(own(path, name))));
  readPath(filled);
  const pairs = Object.entries(query as JsonObject).map(
    ([name, value]) => `${encodeURIComponent(name)}=${encodeURIComponent(text(value))}`,
  );
  return {
    target: pairs.length > 0 ? `${filled}?${pairs.join('&')}` : filled,
    headers: {
      ...Object.fromEntries(named.map(([name, value]) => [name, text(value)])),
      ...(body !== undefined && { 'content-type': route.contentType ?? 'application/json' }),
    },
    body,
  };
}
