// A call's arguments must be a JSON object that is within the limits, and that every reader takes the same way.
import { isObject, type JsonObject, NumberText } from '../encoding/json.js';
import { JsonError, JsonText, type Parsed } from '../encoding/json-parser.js';
import { writeJson } from '../encoding/json-writer.js';
import { fail } from './fault.js';
import type { Limits } from './limits.js';

/** A unit is one character of a string, or one other value. The longest is a number with its comma. */
const MOST_BYTES_PER_UNIT = 26;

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
  // Small arguments need not be written out to be measured.
  if (seen.units * MOST_BYTES_PER_UNIT > limits.argumentBytes) {
    const text = writeArguments({ value: root, exact: seen.exact });
    if (Buffer.byteLength(text) > limits.argumentBytes) tooLarge(limits);
  }
  return seen.exact;
}
