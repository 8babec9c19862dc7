// A request's path and query. Whatever two servers could read in two ways is refused.
import { fold } from '../core/constraints/fields.js';
import { RequestError } from './request-error.js';
import { segmentsOf } from './template.js';

export type Pair = readonly [name: string, value: string];

export const OVERRIDE_FIELD = '_method';

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new RequestError(400, 'the URL is not percent-encoded UTF-8');
  }
}

export function readPath(path: string): string[] {
  const segments = segmentsOf(path).map(decoded);
  // Each of these is a separator, a step upwards or a second encoding to some server.
  const isAmbiguous = (segment: string, index: number): boolean =>
    /[/\\;%\p{Cc}]|^\.+$|^\s|\s$/u.test(segment.normalize('NFKC')) || (segment === '' && index < segments.length - 1);
  if (!path.startsWith('/') || segments.some(isAmbiguous)) throw new RequestError(400, 'the path is ambiguous');
  return segments;
}

/** A query key as PHP, Rack or qs may read it: to them `a.b` is `a_b`, and `a[]` and `[a]` have the root `a`. */
export function readingOf(name: string): { whole: string; root: string } {
  const plain = fold(name)
    .replace(/\0.*/s, '')
    .replace(/^[ [\]]+/, '')
    .replace(/[ .]/g, '_');
  return { whole: plain.includes(']') ? plain : plain.replaceAll('[', '_'), root: plain.replace(/[[\]].*/s, '') };
}

export function checkNoOverride(found: boolean): void {
  if (found) throw new RequestError(400, `${OVERRIDE_FIELD} can make the API run another method`);
}

export function readQuery(query: string): Pair[] {
  if (query === '') return [];
  if (query.includes(';')) throw new RequestError(400, 'the query has a semicolon, which some servers split on');
  const pairs = query
    .split('&')
    .filter(Boolean)
    .map((pair): Pair => {
      const [name = '', ...value] = pair.replaceAll('+', ' ').split('=');
      return [decoded(name), decoded(value.join('='))];
    });
  const readings = pairs.map(([name]) => readingOf(name));
  checkNoOverride(readings.some(({ root }) => root === OVERRIDE_FIELD));
  const names = new Set(readings.map(({ whole }) => whole));
  const repeats = readings.some(({ whole, root }) => root !== whole && names.has(root));
  if (names.size < pairs.length || repeats) throw new RequestError(400, 'the query repeats a key');
  return pairs;
}
