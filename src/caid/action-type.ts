// A type definition names the fields that an action must carry, and what each may hold.
import * as z from 'zod';
import { DECIMAL_STRING } from '../encoding/decimal.js';
import { isObject, isStrings, type Json, type JsonObject, NumberText, own } from '../encoding/json.js';
import { parseInstant } from '../encoding/time.js';

const PLAIN_TYPES = [
  'string',
  'amount-string',
  'digest',
  'timestamp',
  'integer',
  'boolean',
  'array',
  'object',
] as const;
const DIGEST = /^sha256:[0-9a-f]{64}$/;
const TIMESTAMP = /^\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?Z$/;
const INLINE = 'inline:';

/** Tested part by part, because one pattern with a repeated group overflows on a long enough name. */
export function isTypeName(value: unknown): value is string {
  if (typeof value !== 'string') return false;
  const parts = value.split('.');
  const version = parts.pop() ?? '';
  return /^[1-9]\d*$/.test(version) && parts.length > 0 && parts.every((part) => /^[a-z][a-z0-9-]*$/.test(part));
}

const text = z.string().min(1, 'must not be empty');
const common = {
  name: text.refine((name) => name !== 'action_type', 'cannot be "action_type"'),
  notes: z.string().optional(),
};
const fieldSchema = z.discriminatedUnion('type', [
  z.strictObject({ ...common, type: z.enum(PLAIN_TYPES) }),
  z
    .strictObject({
      ...common,
      type: z.literal('enum'),
      values: z.array(text).min(1, 'must not be empty').optional(),
      values_ref: text.optional().describe('A list written "inline:a|b" is enforced. Any other is only named.'),
    })
    .refine((field) => field.values !== undefined || field.values_ref !== undefined, 'needs "values" or "values_ref"'),
]);

export const actionTypeSchema = z
  .strictObject({
    action_type: z.string().refine(isTypeName, 'must be a versioned name, such as "payment.release.1"'),
    required_fields: z.array(fieldSchema).min(1, 'must not be empty'),
    optional_fields: z.array(fieldSchema).optional(),
    status: z.string().optional(),
    risk_class: z.string().optional(),
    summary: z.string().optional(),
    digest_notes: z.string().optional(),
    references: z.array(z.string()).optional(),
  })
  .refine((type) => {
    const names = [...type.required_fields, ...(type.optional_fields ?? [])].map((field) => field.name);
    return new Set(names).size === names.length;
  }, 'names a field twice');

export type ActionType = z.output<typeof actionTypeSchema>;
type Field = z.output<typeof fieldSchema>;

/** The first definition of that name. One whose fields cannot be read defines nothing. */
export function findType(name: string, definitions: readonly ActionType[]): ActionType | undefined {
  const list: unknown[] = Array.isArray(definitions) ? definitions : [];
  const found = list.find((entry) => isObject(entry) && entry.action_type === name);
  const readable = isObject(found) && isFieldList(found.required_fields) && isFieldList(found.optional_fields ?? []);
  return readable ? (found as ActionType) : undefined;
}

function isFieldList(value: unknown): boolean {
  return Array.isArray(value) && value.every((field) => isObject(field) && typeof field.name === 'string');
}

/** Missing fields first, then wrong ones, each in the definition's order. */
export function fieldFaults(object: JsonObject, type: ActionType): string[] {
  const missing = type.required_fields.filter(({ name }) => own(object, name) === undefined);
  const faults = missing.map(({ name }) => `missing_material_field:${name}`);
  for (const field of [...type.required_fields, ...(type.optional_fields ?? [])]) {
    const value = own(object, field.name);
    if (value === undefined || accepts(field, value)) continue;
    const badAmount = field.type === 'amount-string' && typeof value === 'string';
    faults.push(`${badAmount ? 'invalid_amount' : 'mistyped_field'}:${field.name}`);
  }
  return faults;
}

function accepts(field: Field, value: Json): boolean {
  switch (field.type) {
    case 'string':
      return typeof value === 'string';
    case 'amount-string':
      return typeof value === 'string' && DECIMAL_STRING.test(value);
    case 'digest':
      return typeof value === 'string' && DIGEST.test(value);
    case 'enum':
      return typeof value === 'string' && isListed(value, field.values) && isInline(value, field.values_ref);
    case 'timestamp':
      return typeof value === 'string' && TIMESTAMP.test(value) && parseInstant(value) !== undefined;
    case 'integer':
      // Size and lost digits are left to the rule on numbers.
      return Number.isInteger(value instanceof NumberText ? Number(value.text) : value);
    case 'boolean':
      return typeof value === 'boolean';
    case 'array':
      return Array.isArray(value);
    case 'object':
      return isObject(value);
    default:
      return false;
  }
}

function isListed(value: string, values: unknown): boolean {
  return values === undefined || (isStrings(values) && values.includes(value));
}

/** Nothing is fetched, so a reference to an outside list admits any string. */
function isInline(value: string, reference: unknown): boolean {
  if (typeof reference !== 'string') return reference === undefined;
  if (!reference.startsWith(INLINE)) return true;
  const items = reference.slice(INLINE.length).split('|');
  return value !== '' && items.some((item) => item.trim() === value);
}
