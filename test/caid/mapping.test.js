import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareMapped, mapAction, profileFaults, profileHash } from '../../src/caid/mapping.js';

const definitions = ['note.1', 'note.2'].map((name) => ({
  action_type: name,
  required_fields: [{ name: 'x', type: 'string' }],
}));
const descriptor = { media_type: 'application/json', schema: 'note', version: '1' };
const rule = (source_path, target_field = 'x', transform = 'copy') => ({ source_path, target_field, transform });
const profileOf = (rules = [rule('/a')], changes = {}) => ({
  '@version': 'CAID-MAPPING-PROFILE-v1',
  profile_id: 'notes',
  source_format: descriptor,
  target_action_type: 'note.1',
  loss_policy: 'no-material-field-loss',
  material_source_paths: rules.map((each) => each.source_path),
  rules,
  ...changes,
});
const map = (source, profile = profileOf(), changes = {}) =>
  mapAction({ source, profile, descriptor, pin: profileHash(profile), nativeVerified: true, definitions, ...changes });
const omitting = (source_path) => ({ omitted_source_fields: [{ source_path, reason: 'has no counterpart' }] });
const lossy = { loss_policy: 'declared-source-semantic-loss' };

test('a projection copies what the rules name, whatever it is called', () => {
  const source = JSON.parse('{"a/~":["hi"],"__proto__":{"__proto__":1},"trace":7}');
  const profile = profileOf([rule('/a~1~0/0'), rule('/__proto__', 'constructor')]);
  const mapped = map(source, profile);
  expect(JSON.stringify(mapped.action)).toBe('{"action_type":"note.1","x":"hi","constructor":{"__proto__":1}}');
  expect(mapped.action.constructor).not.toBe(source.__proto__);
  expect(mapped.profileHash).toBe(profileHash(profile));
});

test.each([
  ['a stray __proto__', profileOf(undefined, { ['__proto__']: 1 })],
  ['a lone surrogate', profileOf(undefined, { profile_id: '\ud800' })],
  ['two rules on one path', profileOf([rule('/a'), rule('/a', 'y')], { material_source_paths: ['/a'] })],
  ['two rules on one target', profileOf([rule('/a'), rule('/b')])],
  ['a rule for action_type', profileOf([rule('/a'), rule('/b', 'action_type')])],
  ['a material path with no rule', profileOf(undefined, { material_source_paths: ['/a', '/b'] })],
  ['a pointer over 2048 bytes', profileOf([rule(`/${'é'.repeat(1024)}`)])],
  ['129 rules', profileOf(Array.from({ length: 129 }, (_, i) => rule(`/${i}`, `x${i || ''}`)))],
  ['an undeclared loss', profileOf(undefined, omitting('/b'))],
  ['a declared loss of nothing', profileOf(undefined, lossy)],
  ['an omitted path that is mapped', profileOf(undefined, { ...lossy, ...omitting('/a') })],
])('a profile with %s is invalid', (_, profile) => {
  expect(profileFaults(profile, definitions)).toEqual(['invalid_mapping_profile']);
});

test('a profile that declares a loss is valid, and never maps', () => {
  const profile = profileOf(undefined, { ...lossy, ...omitting('/b') });
  expect(profileFaults(profile, definitions)).toEqual([]);
  expect(map({ a: 'hi' }, profile).reasons).toEqual(['declared_source_semantic_loss']);
});

test('every unmet precondition is reported, in order', () => {
  expect(map([], { weight: 0.5 }, { nativeVerified: 'true' }).reasons).toEqual([
    'invalid_mapping_profile',
    'native_verification_required',
    'mapping_profile_unpinned',
    'source_format_mismatch',
    'source_not_object',
    'source_not_canonicalizable',
  ]);
});

test.each([
  [{ a: ['hi'] }, rule('/a/00'), 'invalid_source_path:/a/00'],
  [{ a: ['hi'] }, rule('/a/1'), 'missing_source_field:/a/1'],
  [{}, rule('/constructor'), 'missing_source_field:/constructor'],
  [{ a: 1 }, rule('/a', 'x', 'sha256-utf8'), 'source_value_type_mismatch:/a'],
  [{ a: 'F'.repeat(64) }, rule('/a', 'x', 'sha256-hex-to-digest'), 'source_value_type_mismatch:/a'],
  [{ a: null }, rule('/a'), 'mapped_action:mistyped_field:x'],
  [{ a: 'hi', unmapped: 0.5 }, rule('/a'), 'source_not_canonicalizable'],
])('%j under %j gives %s', (source, only, reason) => {
  expect(map(source, profileOf([only]))).toEqual({ ok: false, reasons: [reason] });
});

test('projections compare only when both exist and share a type', () => {
  const left = map({ a: 'hi' });
  const otherType = map({ a: 'hi' }, profileOf(undefined, { target_action_type: 'note.2' }));
  expect(compareMapped(left, map({ a: 'hi', b: 1 })).verdict).toBe('EQUIVALENT_UNDER_PROFILE');
  expect(compareMapped(left, map({ a: 'ho' })).verdict).toBe('NOT_EQUIVALENT');
  expect(compareMapped(left, otherType).reasons).toEqual(['target_action_type_mismatch']);
  expect(compareMapped(map({}), map({}))).toEqual({
    verdict: 'INDETERMINATE',
    reasons: ['left:missing_source_field:/a', 'right:missing_source_field:/a'],
  });
});

test('no JSON makes it throw', async () => {
  const deep = JSON.parse('['.repeat(100_000) + ']'.repeat(100_000));
  expect(map({ deep }, { source_format: deep }, { descriptor: deep }).ok).toBe(false);
  await fc.assert(
    fc.property(fc.jsonValue(), fc.constantFrom(...Object.keys(profileOf())), (value, member) => {
      map({ a: value });
      map({ a: 'hi' }, profileOf(undefined, { [member]: value }));
      expect(map(value, value, { descriptor: value, definitions: value }).ok).toBe(false);
    }),
  );
});
