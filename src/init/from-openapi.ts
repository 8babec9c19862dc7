// Actions and routes from an OpenAPI description.
import { unescape as unescapeUrl } from 'node:querystring';
import { isName, isObject, type Json, type JsonObject } from '../encoding/json.js';
import { parsePointer, resolve } from '../encoding/pointer.js';
import { quote } from '../encoding/text.js';
import { headerFault, type RefusingRoute, type Route, ROUTE_PATH, routeFault } from '../wire/routes.js';
import { type Draft, type DraftAction, faultOfName, isWritable, scopeFor } from './draft.js';

const METHODS = ['get', 'head', 'post', 'put', 'patch', 'delete'];

const members = (value: Json | undefined): [string, Json][] => (isObject(value) ? Object.entries(value) : []);

/** Only references inside the file are followed. Nothing is fetched. */
function followed(value: Json | undefined, root: JsonObject, left = 16): JsonObject {
  if (!isObject(value)) return {};
  const { $ref: target } = value;
  return typeof target === 'string' && target.startsWith('#/') && left > 0
    ? followed(resolve(root, parsePointer(unescapeUrl(target.slice(1)))), root, left - 1)
    : value;
}

/** Also those that a schema takes from others with `allOf`. */
function propertiesOf(schema: Json | undefined, root: JsonObject, seen = new Set<JsonObject>()): [string, Json][] {
  const found = followed(schema, root);
  if (seen.has(found)) return [];
  seen.add(found);
  const parts = Array.isArray(found.allOf) ? found.allOf : [];
  return [...parts.flatMap((part) => propertiesOf(part, root, seen)), ...members(found.properties)];
}

/** An operation may repeat a parameter of its path. */
function namesIn(place: string, parameters: readonly JsonObject[]): string[] {
  const names = parameters.flatMap(({ in: at, name }) => (at === place && isName(name) ? name : []));
  return [...new Set(place === 'header' ? names.map((name) => name.toLowerCase()) : names)];
}

function fieldsOf(
  path: string,
  parameters: readonly JsonObject[],
  body: Json | undefined,
  root: JsonObject,
): DraftAction['fields'] {
  const pointer = (place: string, name: string): string =>
    `/${place}/${name.replaceAll('~', '~0').replaceAll('/', '~1')}`;
  const inBody = [...new Map(propertiesOf(body, root))].map(([name, schema]) => {
    const { type, format } = followed(schema, root);
    return [
      name,
      { at: pointer('body', name), ...(type === 'string' && format === 'decimal' && { type: 'decimal-string' }) },
    ] as const;
  });
  const inPath = [...path.matchAll(/\{(.+?)\}/g)].map(
    ([, name = '']) => [name, { at: pointer('path', name) }] as const,
  );
  const inQuery = namesIn('query', parameters).map((name) => [name, { at: pointer('query', name) }] as const);
  const all = [...inBody, ...inPath, ...inQuery];
  // A name that lies in two places is left for the operator to pin.
  return all.filter(
    ([name]) =>
      name !== '' && name !== '__proto__' && isWritable(name) && all.filter(([other]) => other === name).length === 1,
  );
}

function refusalOf(verb: string, path: string): RefusingRoute {
  const routePath = path
    .toWellFormed()
    .replace(/[?#].*/s, '')
    .replace(/^\/?/, '/');
  return { method: verb.toUpperCase(), path: routePath, refuse: true };
}

interface Operation {
  readonly action: Omit<DraftAction, 'scope'> & { readonly route: Route };
  /** Why it can have no route, whatever the other routes are. */
  readonly fault: string | undefined;
  /** The parameters that the gate cannot pass on. */
  readonly dropped: readonly string[];
}

function operationOf(verb: string, path: string, item: JsonObject, root: JsonObject): Operation {
  const operation = item[verb] as JsonObject;
  const { operationId, summary = operation.description } = operation;
  const capability = isName(operationId) ? operationId : `${verb}${path}`.replace(/\W+/g, '_').replace(/_$/, '');
  const contents = members(followed(operation.requestBody, root).content).map(
    ([type, media]) => [type.replace(/\s*;.*/s, '').toLowerCase(), media] as const,
  );
  const [contentType, content] = contents.find(([type]) => /^application\/(?:[a-z0-9.-]+\+)?json$/.test(type)) ?? [];
  const parameters = [item.parameters, operation.parameters].flat().map((parameter) => followed(parameter, root));
  const headers = namesIn('header', parameters).filter(
    (name) => /^[a-z0-9-]+$/.test(name) && headerFault(name) === undefined,
  );
  const dropped = parameters.flatMap(({ in: place, name }) => {
    if (!isName(name) || place === 'path' || place === 'query') return [];
    return place === 'header' && headers.includes(name.toLowerCase()) ? [] : name;
  });
  const route = {
    method: verb.toUpperCase(),
    path,
    capability,
    headers: headers.length > 0 ? headers : undefined,
    contentType: contentType === 'application/json' ? undefined : contentType,
  };
  const fault =
    (ROUTE_PATH.test(path) ? undefined : 'a route cannot express its path') ??
    (contents.length > 0 && contentType === undefined ? 'its body is not JSON' : undefined);
  const action = {
    capability,
    about: isName(summary) ? summary : undefined,
    seemsReadOnly: verb === 'get' || verb === 'head',
    fields: fieldsOf(path, parameters, followed(content, root).schema, root),
    route,
  };
  return { action, fault, dropped };
}

export function fromOpenApi(root: JsonObject): Draft {
  const actions: DraftAction[] = [];
  const skipped: string[] = [];
  const routes: Route[] = [];
  const refusals: RefusingRoute[] = [];
  for (const [path, written] of members(root.paths)) {
    const item = followed(written, root);
    if (isName(item.$ref) || (isObject(written) && isName(written.$ref) && members(item).length === 0)) {
      skipped.push(`${path}: its $ref leads to nothing in this file`);
      for (const verb of METHODS) if (!isObject(item[verb])) refusals.push(refusalOf(verb, path));
    }
    for (const verb of Object.keys(item).filter((name) => METHODS.includes(name) && isObject(item[name]))) {
      const { action, dropped, fault: own } = operationOf(verb, path, item, root);
      const { route, capability } = action;
      const fault =
        own ?? faultOfName(capability, new Set(routes.map((other) => other.capability))) ?? routeFault(route, routes);
      if (fault !== undefined) {
        skipped.push(`${route.method} ${path}: ${fault}`);
        refusals.push(refusalOf(verb, path));
        continue;
      }
      routes.push(route);
      actions.push({ ...action, scope: scopeFor(capability) });
      for (const name of dropped)
        skipped.push(`the parameter ${quote(name)} of ${route.method} ${path}: the gate cannot pass it on`);
    }
  }
  return { actions, skipped, refusals };
}
