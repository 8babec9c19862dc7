// The draft's first input: the call, exactly as presented.
import { isObject, type JsonObject, NumberText } from '../../encoding/json.js';
import { JsonError, JsonText, type Parsed } from '../../encoding/json-parser.js';
import { writeJson } from '../../encoding/json-writer.js';
import { quote } from '../../encoding/text.js';
import { Fields } from '../constraints/fields.js';
import { unmetCondition } from '../constraints/unattended.js';
import { fail } from '../fault.js';
import type { Limits } from '../limits.js';
import type { Action, Policy } from '../policy.js';
import type { Principal } from './principal.js';

export interface PresentedCall {
  readonly capability: string;
  /** An object, or better its text from `jsonText`, which keeps digits and shows repeated keys. */
  readonly arguments: Readonly<Record<string, unknown>> | JsonText;
  readonly recipient: string;
  /** Only paths that end in exactly this principal count. */
  readonly principal?: Principal | undefined;
  /** Only paths from this domain count. */
  readonly domain?: string | undefined;
}

/** A call to a declared action, whose arguments mean one thing to every reader. */
export interface Call extends PresentedCall {
  readonly arguments: JsonObject;
  /** The arguments as they were sent, if they came as text. */
  readonly text: string | undefined;
  readonly action: Action;
  readonly fields: Fields;
  /** Every number in the arguments survives a trip through a double. */
  readonly exact: boolean;
  /** The first of the action's `unattended` conditions that the call does not meet. */
  readonly unmet: string | undefined;
}

export function checkCall(presented: PresentedCall, policy: Policy): Call {
  const { capability, recipient, principal, domain } = presented;
  if (!policy.recipients.has(recipient)) invalid(`this verifier does not decide for ${quote(recipient)}`);
  const action = policy.actions.get(capability) ?? invalid(`the capability ${quote(capability)} is not declared`);
  const { value, exact } = checkArguments(presented.arguments, policy.limits);
  const fields = new Fields(value, action.fields);
  // Reading a field is what refuses a key that differs from it only in case.
  if (action.material !== 'all') for (const name of action.material) fields.read(name);
  const unmet = unmetCondition(action.unattended, fields);
  const text = presented.arguments instanceof JsonText ? presented.arguments.text : undefined;
  return { capability, arguments: value, text, recipient, principal, domain, action, fields, exact, unmet };
}

function invalid(message: string): never {
  return fail('call_invalid', message);
}

function tooLarge(limits: Limits): never {
  return invalid(`the arguments are larger than ${limits.argumentBytes} bytes`);
}

export function checkArguments(given: unknown, limits: Limits): { value: JsonObject; exact: boolean } {
  const { value, exact } =
    given instanceof JsonText ? checkText(given, limits) : { value: given, exact: checkValue(given, limits) };
  return isObject(value) ? { value, exact } : invalid('the arguments are not a JSON object');
}

/** Checked arguments as text. The native writer is several times faster, and serves unless a number needs its digits. */
export function writeArguments({ value, exact }: { value: unknown; exact: boolean }): string {
  return exact ? JSON.stringify(value) : writeJson(value);
}

function checkText(given: JsonText, limits: Limits): Parsed {
  if (given.text.length > limits.argumentBytes || Buffer.byteLength(given.text) > limits.argumentBytes)
    tooLarge(limits);
  const { parsed } = given;
  if (parsed instanceof JsonError) invalid(`the arguments cannot be read: ${parsed.message}`);
  if (parsed.depth > limits.jsonDepth) invalid(`the arguments are nested more than ${limits.jsonDepth} deep`);
  return parsed;
}

/** Holds a program's own object to the rules that the parser applies to text. Returns whether its numbers are exact. */
function checkValue(root: unknown, limits: Limits): boolean {
  const seen = { exact: true, units: 0 };
  const visit = (value: unknown, depth: number): void => {
    seen.units += typeof value === 'string' ? value.length + 2 : 1;
    if (seen.units > limits.argumentBytes) tooLarge(limits);
    if (typeof value === 'string') {
      if (!value.isWellFormed()) invalid('the arguments hold a lone surrogate');
    } else if (Array.isArray(value) || isObject(value)) {
      if (depth >= limits.jsonDepth) invalid(`the arguments are nested more than ${limits.jsonDepth} deep`);
      if (Array.isArray(value)) for (const item of value) visit(item, depth + 1);
      else {
        for (const name of Object.keys(value)) {
          visit(name, depth);
          visit(value[name], depth + 1);
        }
      }
    } else if (value instanceof NumberText) {
      seen.exact = false;
      seen.units += value.text.length - 1;
    } else if (value !== null && typeof value !== 'boolean' && !Number.isFinite(value)) {
      invalid(`the arguments hold a value that is not JSON (${typeof value === 'number' ? value : typeof value})`);
    }
  };
  visit(root, 0);
  // No unit takes more than 26 bytes (a number and its comma), so small arguments need not be written out.
  if (seen.units * 26 > limits.argumentBytes) {
    const text = writeArguments({ value: root, exact: seen.exact });
    if (Buffer.byteLength(text) > limits.argumentBytes) tooLarge(limits);
  }
  return seen.exact;
}
