// An HTTP gate's table of routes, and what may stand in it.
import { quote } from '../encoding/text.js';
import { meet, narrows, templateOf } from './template.js';

export interface Route {
  readonly method: string;
  /** Such as `/orders/{order}/refunds`. */
  readonly path: string;
  readonly capability: string;
  /** Headers that are part of the call, in lower case. No others of the caller's reach the API, but for `Accept`. */
  readonly headers?: readonly string[] | undefined;
  /** By default, `application/json`. */
  readonly contentType?: string | undefined;
  readonly refuse?: false | undefined;
}

/** An operation that must not pass for another. A parameter may be part of a segment, as in `/orders/{id}:cancel`. */
export interface RefusingRoute {
  readonly method: string;
  readonly path: string;
  readonly refuse: true;
}

export type RouteTable = readonly (Route | RefusingRoute)[];

export const openRoutes = (routes: RouteTable): Route[] => routes.filter((route): route is Route => !route.refuse);

export const ROUTE_PATH = /^(?:\/|(?:\/(?:\{[\w.-]+\}|(?!\.\.?(?:\/|$))[\w.~:@!$&'()+,=-]+))+\/?)$/;
/** With these, some frameworks run another method or path than the one that was judged. */
export const METHOD_HEADERS: readonly string[] = ['x-http-method-override', 'x-http-method', 'x-method-override'];
/** Some load balancers add these to every request, so they are dropped and not refused. */
const PATH_HEADERS = ['x-original-url', 'x-rewrite-url'];
const OWN_HEADERS =
  /^(?:authorization|proxy-.*|dpop|cookie|host|connection|upgrade|expect|te|trailer|transfer-encoding|content-.*|idempotency-key|warranto-.*)$/;

/** All that lies under these is the gate's. */
const OWN_TREES = ['/console', '/v1/holds', '/.well-known/oauth-protected-resource'];
/** What the gate answers itself, before it looks at any route. */
const OWN_PATHS = [
  '/healthz',
  '/metrics',
  '/v1/incidents',
  ...OWN_TREES,
  '/v1/holds/{id}',
  '/v1/holds/{id}/release',
  '/v1/holds/{id}/dispositions',
  '/console/holds/{id}',
];

export function ownTree(path: string): string | undefined {
  return OWN_TREES.find((tree) => `${path}/`.startsWith(`${tree}/`));
}

/** Why a header cannot be part of a call. */
export function headerFault(name: string): string | undefined {
  if ([...METHOD_HEADERS, ...PATH_HEADERS].includes(name)) return 'can make the API run another method or path';
  return OWN_HEADERS.test(name) ? 'is set by the gate' : undefined;
}

/** Why a route cannot stand in a table after `others`. */
export function routeFault(route: Route, others: readonly Route[]): string | undefined {
  const mine = templateOf(route.path);
  const taken = ownTree(route.path) ?? OWN_PATHS.find((path) => meet(mine, templateOf(path)));
  if (taken !== undefined)
    return `the gate itself serves ${taken}, so a request for this route might never reach the API`;
  const parameters = mine.flatMap(({ parameter }) => parameter ?? []);
  if (new Set(parameters).size < parameters.length) return 'it names a parameter twice';
  for (const other of others) {
    if (other.capability === route.capability)
      return 'another route has this capability, and a stored call must lead to one request';
    const theirs = templateOf(other.path);
    if (other.method === route.method && meet(mine, theirs) && narrows(mine, theirs) === narrows(theirs, mine))
      return `a request could match both this and ${quote(other.path)}`;
  }
  return undefined;
}
