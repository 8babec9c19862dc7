// A program's own arguments, copied at once, since it may change them while the decision waits.
import { InputError } from '../config/input-error.js';
import { isObject, type Json, type JsonObject, NumberText } from '../encoding/json.js';
import { JsonText, jsonText, MAX_JSON_DEPTH } from '../encoding/json-parser.js';
import { writeJson } from '../encoding/json-writer.js';
import { quote } from '../encoding/text.js';
import { writtenArguments } from '../wire/asked.js';

/** One walk, which makes the value that parsing its JSON would give. */
class Copier {
  depth = 0;
  /** It met what only the parser can rule on: a number's own digits, or a lone surrogate. */
  needsParser = false;
  /** The way to the value in hand, for an error. */
  private readonly trail: (string | number)[] = [];

  copy(value: unknown, depth: number): Json {
    if (typeof value === 'string') {
      this.needsParser ||= !value.isWellFormed();
      return value;
    }
    // Adding zero turns -0 into the 0 that is written for it.
    if (typeof value === 'number') return Number.isFinite(value) ? value + 0 : this.notJson(String(value), depth);
    if (value === null || typeof value === 'boolean') return value;
    if (typeof value !== 'object') return this.notJson(value === undefined ? 'undefined' : `a ${typeof value}`, depth);
    if (value instanceof NumberText) {
      this.needsParser = true;
      return value;
    }
    if (depth > MAX_JSON_DEPTH) this.notJson('circular, or nested too deep', depth);
    this.depth = Math.max(this.depth, depth + 1);
    if (Array.isArray(value)) return this.array(value, depth);
    if (isObject(value)) return this.object(value, depth);
    const kind = Object.getPrototypeOf(value) as { constructor?: { name: string } };
    return this.notJson(`an instance of ${kind.constructor?.name ?? 'a class'}`, depth);
  }

  private array(items: readonly unknown[], depth: number): Json[] {
    const copy: Json[] = [];
    for (const item of items) {
      this.trail[depth] = copy.length;
      copy.push(this.copy(item, depth + 1));
    }
    return copy;
  }

  private object(members: Readonly<Record<string, unknown>>, depth: number): JsonObject {
    const copy: JsonObject = {};
    for (const name of Object.keys(members)) {
      const member = members[name];
      if (member === undefined) continue;
      this.trail[depth] = name;
      this.needsParser ||= !name.isWellFormed();
      const value = this.copy(member, depth + 1);
      // Assigning to this name would set the prototype.
      if (name === '__proto__')
        Object.defineProperty(copy, name, { value, enumerable: true, writable: true, configurable: true });
      else copy[name] = value;
    }
    return copy;
  }

  private notJson(what: string, depth: number): never {
    const steps = this.trail.slice(0, depth).map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`));
    throw new InputError(`${quote(`arguments${steps.join('')}`)} is not JSON: it is ${what}`);
  }
}

/**
 * Undefined members are dropped. Limits are left to the verifier, so that their refusal is in the audit log.
 * @throws InputError for anything else that JSON cannot hold, which is the program's mistake
 */
export function copyArguments(given: unknown): JsonText {
  if (given instanceof JsonText) return jsonText(given.text);
  const copier = new Copier();
  const value = copier.copy(given, 0);
  if (copier.needsParser) return jsonText(writeJson(value));
  return writtenArguments(JSON.stringify(value), { value, exact: true, depth: copier.depth });
}
