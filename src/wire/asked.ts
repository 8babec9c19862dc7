// What a gate is asked, in any protocol.
import { releaseCall } from '../core/approvals/by-id.js';
import type { PresentedCall } from '../core/inputs/call.js';
import { JsonText, type Parsed } from '../encoding/json-parser.js';

export interface AskedCall {
  readonly capability: string;
  readonly arguments: JsonText;
}

/** A call to judge, or the id of a hold to release. */
export type Asked = AskedCall | { readonly id: string };

/** What the verifier is given, and what an aat proof covers. */
export function callOf(asked: Asked, recipient: string): PresentedCall {
  if ('id' in asked) return releaseCall(asked.id, recipient);
  return { capability: asked.capability, arguments: asked.arguments, recipient };
}

/** Arguments whose text we have just written from their value, so that a large one need not be parsed again. */
export function writtenArguments(text: string, known: Pick<Parsed, 'value' | 'exact' | 'depth'>): JsonText {
  // Only token formats rule on the other three.
  return new JsonText(text, { ...known, canonical: false, largest: 0, floats: [] });
}
