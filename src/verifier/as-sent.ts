import { checkArguments, writeArguments } from '../core/arguments.js';
import { attempt, Fault } from '../core/fault.js';
import type { PresentedCall } from '../core/inputs/call.js';
import type { Policy } from '../core/policy.js';
import { JsonText, jsonText } from '../encoding/json-parser.js';

/** A program could change its own object while the decision waits, so the arguments are turned into text at once. */
export function asSent<Call extends PresentedCall>(call: Call, { limits }: Policy): Call {
  if (call.arguments instanceof JsonText) return call;
  const read = attempt(() => checkArguments(call.arguments, limits));
  return read instanceof Fault ? call : { ...call, arguments: jsonText(writeArguments(read)) };
}
