// A server's reply. It is kept as the server wrote it, and read only for what became of the call.
import type { Outcome } from '../../core/rules/consumption.js';
import { isObject, type Json, type JsonObject } from '../../encoding/json.js';
import { JsonError, type JsonText, jsonText } from '../../encoding/json-parser.js';
import { writeJson } from '../../encoding/json-writer.js';
import { DECISION_META } from '../../wire/names.js';
import { CODES } from './protocol.js';

export type Reply =
  { readonly result: JsonText; readonly error?: undefined } | { readonly error: JsonText; readonly result?: undefined };

export function strictObject(text: JsonText | undefined): JsonObject | undefined {
  return text && !(text.parsed instanceof JsonError) && isObject(text.parsed.value) ? text.parsed.value : undefined;
}

/** A server's answer as its clients would read it, even where it is not strict JSON. Never for what is judged. */
export function lenientObject(text: JsonText | undefined): JsonObject | undefined {
  if (!text || !(text.parsed instanceof JsonError)) return strictObject(text);
  try {
    const value = JSON.parse(text.text) as Json;
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function replyOf({ result, error }: { result?: JsonText; error?: JsonText }): Reply | Error {
  const isGiven = (part: JsonText | undefined): part is JsonText => part?.text.startsWith('{') === true;
  if (isGiven(result) && !isGiven(error)) return { result };
  if (isGiven(error) && !isGiven(result)) return { error };
  return new Error('its response is neither a result nor an error');
}

export function outcomeOf({ result, error }: Reply): Outcome {
  if (result) {
    const said = lenientObject(result);
    if (!said) return 'indeterminate';
    return said.isError === true ? 'failed' : 'executed';
  }
  // Any other error may have come after the effect.
  const refusals: unknown[] = [CODES.invalidRequest, CODES.unknownMethod, CODES.invalidParams];
  return refusals.includes(lenientObject(error)?.code) ? 'failed' : 'indeterminate';
}

/** Only the gate may say what was decided. A reply that does not try is passed on as it was written. */
export function unforged(reply: Reply): Reply {
  const said = lenientObject(reply.result ?? reply.error);
  const place = reply.result ? '_meta' : 'data';
  const members = said?.[place];
  if (!isObject(members) || members[DECISION_META] === undefined) return reply;
  const text = jsonText(writeJson({ ...said, [place]: { ...members, [DECISION_META]: undefined } }));
  return reply.result ? { result: text } : { error: text };
}

export function keptText({ result, error }: Reply): string {
  return result ? `{"result":${result.text}}` : `{"error":${error.text}}`;
}
