// Which route a request's path belongs to.
import { unescape as unescapeUrl } from 'node:querystring';
import { fold } from '../core/constraints/fields.js';
import { RequestError } from './request-error.js';
import { ownTree, type RefusingRoute, type Route, type RouteTable } from './routes.js';
import { isParameter, takes, type Template, templateOf } from './template.js';

/** Whether some values of its parameters make `pattern` this segment. No regular expression, so nothing backtracks. */
function covers(pattern: string, segment: string): boolean {
  const [first = '', ...pieces] = pattern.split(/\{[^{}]*\}/).map((piece) => fold(unescapeUrl(piece)));
  const [text, last] = [fold(segment), pieces.pop()];
  if (last === undefined) return text === first;
  let at = first.length;
  for (const piece of pieces) {
    if (!text.includes(piece, at)) return false;
    at = text.indexOf(piece, at) + piece.length;
  }
  return text.startsWith(first) && text.slice(at).endsWith(last);
}

/** A refusal gives way only to a route that is plainly narrower. Many servers ignore a last slash, so this does. */
function overrules({ path }: RefusingRoute, template: Template, segments: readonly string[]): boolean {
  const patterns = templateOf(path).filter(({ text }) => text !== '');
  const given = segments.filter(Boolean);
  if (patterns.length !== given.length || !patterns.every(({ text }, index) => covers(text, given[index] as string)))
    return false;
  const isWider = patterns.some(({ text }, index) => text.includes('{') && !isParameter(template[index]));
  const isNarrower = patterns.some(({ text }, index) => !/^\{[^{}]*\}$/.test(text) && isParameter(template[index]));
  return isNarrower || !isWider;
}

const literalsIn = ({ path }: Route): number => templateOf(path).filter((segment) => !isParameter(segment)).length;

/** Of the routes that take these segments in any case, the one with the most literals. */
function narrowest(routes: RouteTable, method: string, segments: readonly string[]): Route | undefined {
  const folded = segments.map(fold);
  let best: Route | undefined;
  for (const route of routes) {
    if (route.refuse || route.method !== method) continue;
    const template = templateOf(route.path);
    const fits =
      template.length === folded.length && template.every((segment, index) => takes(segment, folded[index] as string));
    if (fits && (!best || literalsIn(route) > literalsIn(best))) best = route;
  }
  return best;
}

function noRoute(): never {
  throw new RequestError(404, 'no route matches');
}

/** @throws RequestError */
export function matchRoute(routes: RouteTable, method: string, segments: readonly string[]): Route {
  if (ownTree(`/${segments.join('/')}`) !== undefined) noRoute();
  const route = narrowest(routes, method, segments) ?? noRoute();
  const template = templateOf(route.path);
  if (!template.every((segment, index) => isParameter(segment) || segment.text === segments[index])) noRoute();
  if (routes.some((other) => other.refuse && other.method === method && overrules(other, template, segments)))
    noRoute();
  return route;
}
