import type { FrozenCall } from '../core/approvals/frozen-call.js';
import { fold } from '../core/constraints/fields.js';
import type { Policy } from '../core/policy.js';
import { isObject, type Json } from '../encoding/json.js';
import { parseJson } from '../encoding/json-parser.js';
import type { Pointer } from '../encoding/pointer.js';

const REDACTED = '[redacted]';

/** Names match in any case, as a tool's might. A step of `*` is every member or item. The value is not changed. */
export function redact(value: Json, pointers: readonly Pointer[]): Json {
  if (pointers.some((pointer) => pointer.length === 0)) return REDACTED;
  if (pointers.length === 0 || !(Array.isArray(value) || isObject(value))) return value;
  const members = Object.entries<Json>(value).map(([name, inner]): [string, Json, boolean] => {
    const below = pointers
      .filter(([step = '']) => step === '*' || fold(step) === fold(name))
      .map((pointer) => pointer.slice(1));
    const kept = redact(inner, below);
    return [name, kept, kept !== inner];
  });
  if (!members.some(([, , changed]) => changed)) return value;
  return Array.isArray(value)
    ? members.map(([, kept]) => kept)
    : Object.fromEntries(members.map(([name, kept]) => [name, kept]));
}

/** Of an action that is no longer declared, any argument may be a secret. */
export function redactionsOf(capability: string, { actions }: Policy): readonly Pointer[] {
  return actions.get(capability)?.redact ?? [[]];
}

export function redactedArguments(frozen: FrozenCall, policy: Policy): Json {
  return redact(parseJson(frozen.arguments).value, redactionsOf(frozen.capability, policy));
}
