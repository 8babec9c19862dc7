// What makes a mapping profile usable, before any source is seen.
import { isName, isObject, strayMember } from '../encoding/json.js';
import { POINTER } from '../encoding/pointer.js';
import { type ActionType, findType } from './action-type.js';
import { isCanonicalizable, jsonDigest } from './canonical.js';

const VERSION = 'CAID-MAPPING-PROFILE-v1';
const LOSS_POLICIES = ['no-material-field-loss', 'declared-source-semantic-loss'] as const;
const TRANSFORMS = ['copy', 'sha256-utf8', 'sha256-jcs', 'sha256-hex-to-digest'] as const;
const MAX_RULES = 128;
const MAX_LABEL = 512;
const MAX_REASON = 2048;
const MAX_POINTER_BYTES = 2048;

export interface MappingRule {
  readonly source_path: string;
  readonly target_field: string;
  readonly transform: (typeof TRANSFORMS)[number];
}

export interface MappingProfile {
  readonly '@version': typeof VERSION;
  readonly profile_id: string;
  readonly source_format: { readonly media_type: string; readonly schema: string; readonly version: string };
  readonly target_action_type: string;
  readonly loss_policy: (typeof LOSS_POLICIES)[number];
  readonly material_source_paths: readonly string[];
  readonly rules: readonly MappingRule[];
  readonly omitted_source_fields?: readonly { readonly source_path: string; readonly reason: string }[];
}

type Check = (value: unknown) => boolean;

function closed(members: Record<string, Check>): Check {
  return (value) =>
    isObject(value) &&
    strayMember(value, Object.keys(members)) === undefined &&
    Object.entries(members).every(([name, check]) => check(value[name]));
}

function listOf(check: Check, least: number, most = Infinity): Check {
  return (value) => Array.isArray(value) && value.length >= least && value.length <= most && value.every(check);
}

function oneOf(values: readonly unknown[]): Check {
  return (value) => values.includes(value);
}

function textUpTo(longest: number): Check {
  return (value) => isName(value) && value.length <= longest;
}

const label = textUpTo(MAX_LABEL);
const pointer: Check = (value) => isName(value) && Buffer.byteLength(value) <= MAX_POINTER_BYTES && POINTER.test(value);
const target: Check = (value) => isName(value) && value !== 'action_type' && /^[a-z][a-z0-9_]*$/.test(value);
const omissions = listOf(closed({ source_path: pointer, reason: textUpTo(MAX_REASON) }), 0);
const shape = closed({
  '@version': oneOf([VERSION]),
  profile_id: label,
  source_format: closed({ media_type: label, schema: label, version: label }),
  target_action_type: label,
  loss_policy: oneOf(LOSS_POLICIES),
  material_source_paths: listOf(pointer, 1),
  rules: listOf(closed({ source_path: pointer, target_field: target, transform: oneOf(TRANSFORMS) }), 1, MAX_RULES),
  omitted_source_fields: (value) => value === undefined || omissions(value),
});

export function isProfile(value: unknown): value is MappingProfile {
  return shape(value) && isCanonicalizable(value);
}

/** The pin of a profile, valid or not. A value with no canonical bytes has none. */
export function profileHash(profile: unknown): string | undefined {
  return isCanonicalizable(profile) ? jsonDigest(profile) : undefined;
}

/** A profile that declares a loss has no fault here, though it never maps. */
export function profileFaults(profile: unknown, definitions: readonly ActionType[]): string[] {
  if (!isProfile(profile)) return ['invalid_mapping_profile'];
  const faults = isConsistent(profile) ? [] : ['invalid_mapping_profile'];
  const type = findType(profile.target_action_type, definitions);
  if (!type) return [...faults, 'unknown_action_type'];
  const targets = new Set(profile.rules.map((rule) => rule.target_field));
  const unmapped = type.required_fields.filter(({ name }) => !targets.has(name));
  return faults.concat(unmapped.map(({ name }) => `unmapped_material_field:${name}`));
}

/** One rule for each material path and each target, and omissions exactly when the policy declares them. */
function isConsistent(profile: MappingProfile): boolean {
  const mapped = profile.rules.map((rule) => rule.source_path);
  const omitted = (profile.omitted_source_fields ?? []).map((field) => field.source_path);
  const material = new Set(profile.material_source_paths);
  return (
    isDistinct(profile.rules.map((rule) => rule.target_field)) &&
    isDistinct(mapped.concat(omitted)) &&
    mapped.length === profile.material_source_paths.length &&
    mapped.every((path) => material.has(path)) &&
    (profile.loss_policy === 'no-material-field-loss') === (omitted.length === 0)
  );
}

function isDistinct(items: readonly string[]): boolean {
  return new Set(items).size === items.length;
}
