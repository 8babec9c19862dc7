import { hash } from 'node:crypto';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { actionTypeSchema } from '../../src/caid/action-type.js';
import { computeCaid } from '../../src/caid/identifier.js';
import { parseCaid, verifyCaid } from '../support/caid.js';
import { NumberText } from '../../src/encoding/json.js';

const define = (field) => ({ action_type: 'note.1', required_fields: [{ name: 'x', ...field }] });
const types = [define({ type: 'string' })];
const note = (members) => ({ action_type: 'note.1', x: 'a', ...members });
const compute = (object, definitions = types) => computeCaid(object, 'jcs-sha256', definitions);
const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));

test('the digest covers every member, in canonical order', () => {
  const object = note(JSON.parse('{"__proto__":1,"9":-0,"10":1e3}'));
  const bytes = '{"10":1000,"9":0,"__proto__":1,"action_type":"note.1","x":"a"}';
  const caid = `caid:1:note.1:jcs-sha256:${hash('sha256', bytes, 'base64url')}`;
  expect(compute(object)).toEqual({ caid, digest: `sha256:${hash('sha256', bytes)}` });
  expect(verifyCaid(object, caid, types)).toEqual({ valid: true, reasons: [] });
  expect(verifyCaid(note(), caid, types)).toEqual({ valid: false, reasons: ['digest_mismatch'] });
});

test.each(['__proto__', 'constructor'])('%s is a field like any other', (name) => {
  const definitions = [define({ name, type: 'object' })];
  expect(compute(note(), definitions).refusals).toEqual([`missing_material_field:${name}`]);
  expect(compute(note({ [name]: {} }), definitions).caid).toBeDefined();
});

test.each([
  [{ type: 'enum', values_ref: 'inline: red | dark blue' }, ['red', 'dark blue'], [' red', 'blue', '', 1]],
  [{ type: 'enum', values: ['a', 'b'], values_ref: 'inline:b|c' }, ['b'], ['a', 'c']],
  [{ type: 'enum', values_ref: 'an outside list' }, ['anything'], [null]],
  [{ type: 'enum', values: 'abc' }, [], ['a']],
  [
    { type: 'timestamp' },
    ['2000-02-29T23:59:59.123Z', '0004-02-29T00:00:00Z'],
    ['1900-02-29T00:00:00Z', '2026-13-01T00:00:00Z', '2026-01-00T00:00:00Z', '2026-01-01T24:00:00Z'],
  ],
  [{ type: 'constructor' }, [], ['a']],
])('a field of %j', (field, good, bad) => {
  for (const x of good) expect(compute(note({ x }), [define(field)]).refusals).toBeUndefined();
  for (const x of bad) expect(compute(note({ x }), [define(field)]).refusals).toEqual(['mistyped_field:x']);
});

test('an integer that a double would change is unsupported, not mistyped', () => {
  const object = note({ x: new NumberText('9007199254740993') });
  expect(compute(object, [define({ type: 'integer' })]).refusals).toEqual(['unsupported_number']);
});

test.each([
  ['a lone surrogate', '\ud800'],
  ['a lone surrogate in a name', { '\ud800': 1 }],
  ['undefined', undefined],
  ['a bigint', 1n],
  ['a date', new Date(0)],
  ['one level too many', nested(512)],
  ['very deep nesting', nested(100_000)],
])('%s has no identifier', (_, y) => {
  expect(compute(note({ y })).refusals).toEqual(['unsupported_value']);
  expect(verifyCaid(note({ y }), compute(note()).caid, types).reasons).toEqual(['invalid_object']);
});

test('the deepest, and very wide or long, inputs are answered', () => {
  expect(compute(note({ y: nested(511), z: Array(500_000).fill(0) })).caid).toBeDefined();
  expect(compute({ action_type: `${'a.'.repeat(5_000_000)}1` }).refusals).toEqual(['unknown_action_type']);
});

test('only a registered suite and the one spelling of a digest parse', () => {
  const caid = (suite, last) => `caid:1:note.1:${suite}:${'A'.repeat(42)}${last}`;
  expect(verifyCaid(note(), caid('cbor-sha256', 'A'), types).reasons).toEqual(['unknown_suite']);
  expect(parseCaid(caid('jcs-sha512', 'A')).ok).toBe(false);
  for (const last of ['B', 'A:', 'A\n']) expect(parseCaid(caid('jcs-sha256', last)).ok).toBe(false);
});

test.each([
  define({ type: 'strnig' }),
  define({ type: 'enum' }),
  define({ type: 'string', values: ['a'] }),
  define({ type: 'enum', values: ['a'], value: 'a' }),
  define({ type: 'string', ['__proto__']: 1 }),
  define({ type: 'string', name: 'action_type' }),
  { ...types[0], action_type: 'note' },
  { ...types[0], optional_field: [] },
  { ...types[0], optional_fields: types[0].required_fields },
])('the schema refuses %j', (definition) => expect(actionTypeSchema.safeParse(definition).success).toBe(false));

test('no JSON makes it throw', async () => {
  await fc.assert(
    fc.property(fc.jsonValue(), fc.jsonValue(), (a, b) => {
      const broken = [b, [b], [{ action_type: 'note.1', required_fields: b }], [define({ type: b })]];
      for (const definitions of broken) compute(note({ x: a }), definitions);
      computeCaid(a, b, types);
      expect(verifyCaid(a, b, types).valid).toBe(false);
    }),
  );
});
