// An HTTP request as a call. The gate judges this call, and an agent's aat proof covers it.
import { isObject, type Json, type JsonObject, NumberText, own } from '../encoding/json.js';
import { JsonError, type JsonText } from '../encoding/json-parser.js';
import { writeJson } from '../encoding/json-writer.js';
import { quote } from '../encoding/text.js';
import { type AskedCall, writtenArguments } from './asked.js';
import { RequestError } from './request-error.js';
import { matchRoute } from './route-match.js';
import type { Route, RouteTable } from './routes.js';
import { checkNoOverride, OVERRIDE_FIELD, type Pair, readingOf, readPath, readQuery } from './target.js';
import { templateOf } from './template.js';

export interface Routed {
  readonly route: Route;
  readonly parameters: readonly Pair[];
  readonly query: readonly Pair[];
}

/** `target` is the path and query as they came. @throws RequestError */
export function routed(routes: RouteTable, method: string, target: string): Routed {
  const [, path = '', query = '', fragment] = /^([^?#]*)(?:\?([^#]*))?(#)?/.exec(target) ?? [];
  if (fragment) throw new RequestError(400, 'the URL has a fragment');
  const segments = readPath(path);
  const route = matchRoute(routes, method, segments);
  const parameters = templateOf(route.path).flatMap(({ parameter }, index): Pair[] =>
    parameter === undefined ? [] : [[parameter, segments[index] as string]],
  );
  return { route, parameters, query: readQuery(query) };
}

/** Its arguments are `{path, query, headers, body}`, with the body as it was sent. @throws RequestError */
export function httpCall(
  found: Routed,
  body: JsonText | undefined,
  header: (name: string) => string | undefined,
): AskedCall {
  const { route, parameters, query } = found;
  const parsed = body?.parsed;
  if (parsed instanceof JsonError) throw new RequestError(400, `the body is not strict JSON: ${parsed.message}`);
  const members = isObject(parsed?.value) ? parsed.value : {};
  checkNoOverride(own(members, OVERRIDE_FIELD) !== undefined);
  checkBodyAgrees(members, parameters);
  checkQueryIsApart(found, members);

  const around: JsonObject = { path: Object.fromEntries(parameters), query: Object.fromEntries(query) };
  if (route.headers) {
    const given = route.headers.map((name) => [name, header(name)] as const);
    around.headers = Object.fromEntries(given.filter((pair): pair is Pair => pair[1] !== undefined));
  }
  return {
    capability: route.capability,
    arguments: writtenArguments(writeJson({ ...around, body }), {
      value: parsed ? { ...around, body: parsed.value } : around,
      exact: parsed?.exact ?? true,
      depth: 1 + Math.max(1, parsed?.depth ?? 0),
    }),
  };
}

/** Some frameworks merge the body into the path's parameters, and would act on another thing than was judged. */
function checkBodyAgrees(body: JsonObject, parameters: readonly Pair[]): void {
  if (parameters.length === 0) return;
  const readings = parameters.map(([name, text]) => [readingOf(name).whole, text] as const);
  for (const [name, value] of Object.entries(body)) {
    const { whole } = readingOf(name);
    const said = (): Json => (typeof value === 'number' || value instanceof NumberText ? writeJson(value) : value);
    if (readings.some(([reading, text]) => reading === whole && said() !== text))
      throw new RequestError(400, `the body gives ${quote(name)} another value than the path does`);
  }
}

/** Some frameworks merge all three, and the query would override a value that was judged. */
function checkQueryIsApart({ parameters, query }: Routed, body: JsonObject): void {
  if (query.length === 0) return;
  const names = [...parameters.map(([name]) => name), ...Object.keys(body)];
  const taken = new Set(names.map((name) => readingOf(name).whole));
  if (query.map(([name]) => readingOf(name)).some(({ whole, root }) => taken.has(whole) || taken.has(root)))
    throw new RequestError(400, 'a query key repeats a name of the path or the body');
}
