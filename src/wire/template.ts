// A route's path, such as `/orders/{order}/refunds`, in segments.
import { fold } from '../core/constraints/fields.js';

export interface Segment {
  readonly text: string;
  readonly folded: string;
  /** Its name, if the segment is a parameter. */
  readonly parameter: string | undefined;
}

export type Template = readonly Segment[];

export const segmentsOf = (path: string): string[] => path.split('/').slice(1);
export const isParameter = (segment: Segment | undefined): boolean => segment?.parameter !== undefined;

const templates = new Map<string, Template>();

/** It remembers each path, so never give it a request's. */
export function templateOf(path: string): Template {
  let template = templates.get(path);
  if (!template) {
    template = segmentsOf(path).map((text) => ({
      text,
      folded: fold(text),
      parameter: text.startsWith('{') ? text.slice(1, -1) : undefined,
    }));
    templates.set(path, template);
  }
  return template;
}

/** In any case, so that `/orders/EXPORT` is not taken for an order by us and for the export by the API. */
export function takes(segment: Segment, folded: string): boolean {
  return isParameter(segment) ? folded !== '' : segment.folded === folded;
}

/** Whether some request would match both. */
export function meet(mine: Template, theirs: Template): boolean {
  return (
    mine.length === theirs.length &&
    mine.every((segment, index) => {
      const other = theirs[index] as Segment;
      return takes(segment, other.folded) || takes(other, segment.folded);
    })
  );
}

/** Whether `mine` has a literal somewhere that `theirs` has a parameter. */
export function narrows(mine: Template, theirs: Template): boolean {
  return mine.some((segment, index) => !isParameter(segment) && isParameter(theirs[index]));
}
