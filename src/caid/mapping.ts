// Projects a source in another format onto an action type, under a pinned profile, and compares two projections.
import { canonicalJson } from '../encoding/json-writer.js';
import { isObject, type Json, type JsonObject } from '../encoding/json.js';
import { child, parsePointer } from '../encoding/pointer.js';
import type { ActionType } from './action-type.js';
import { isCanonicalizable, jsonDigest, textDigest } from './canonical.js';
import { computeCaid, SUITE } from './identifier.js';
import { isProfile, profileFaults, profileHash, type MappingRule } from './profile.js';

export { type MappingProfile, profileFaults, profileHash } from './profile.js';

export interface MappingInput {
  /** The signed payload itself. */
  readonly source: unknown;
  readonly profile: unknown;
  /** The source's format. Like `nativeVerified`, it comes from trusted code, never from the artifact. */
  readonly descriptor: unknown;
  readonly pin: string | undefined;
  readonly nativeVerified: boolean;
  readonly definitions: readonly ActionType[];
  readonly suite?: string;
}

export type Mapped =
  | {
      readonly ok: true;
      readonly action: JsonObject;
      readonly caid: string;
      readonly digest: string;
      readonly suite: string;
      readonly profileHash: string;
      readonly sourceDigest: string;
    }
  | { readonly ok: false; readonly reasons: string[] };

export interface Comparison {
  readonly verdict: 'EQUIVALENT_UNDER_PROFILE' | 'NOT_EQUIVALENT' | 'INDETERMINATE';
  readonly reasons: string[];
}

/** Each gives undefined for a value that it refuses. */
const TRANSFORMS: Record<MappingRule['transform'], (value: Json) => Json | undefined> = {
  copy: (value) => JSON.parse(canonicalJson(value)) as Json,
  'sha256-utf8': (value) => (typeof value === 'string' ? textDigest(value) : undefined),
  'sha256-jcs': jsonDigest,
  'sha256-hex-to-digest': (value) =>
    typeof value === 'string' && /^[0-9a-f]{64}$/.test(value) ? `sha256:${value}` : undefined,
};

export function mapAction(input: MappingInput): Mapped {
  const { source, profile, definitions, suite = SUITE } = input;
  const reasons = [...new Set(profileFaults(profile, definitions).concat(unmetPreconditions(input)))];
  if (reasons.length > 0 || !isProfile(profile) || !isObject(source)) return { ok: false, reasons };

  const action: JsonObject = { action_type: profile.target_action_type };
  for (const rule of profile.rules) {
    const extracted = extract(source, rule);
    if ('fault' in extracted) reasons.push(`${extracted.fault}:${rule.source_path}`);
    else action[rule.target_field] = extracted.value;
  }
  if (reasons.length > 0) return { ok: false, reasons };

  const computed = computeCaid(action, suite, definitions);
  if ('refusals' in computed) return { ok: false, reasons: prefixed('mapped_action', computed.refusals) };
  return { ok: true, action, ...computed, suite, profileHash: jsonDigest(profile), sourceDigest: jsonDigest(source) };
}

/** Judged even when the profile is invalid, so nothing here relies on its shape. */
function unmetPreconditions({ source, profile, descriptor, pin, nativeVerified }: MappingInput): string[] {
  const declared = isObject(profile) ? profile : {};
  const format = declared.source_format;
  const comparable = isCanonicalizable(descriptor) && isCanonicalizable(format);
  const reasons: string[] = [];
  if ((nativeVerified as unknown) !== true) reasons.push('native_verification_required');
  if (pin === undefined || pin !== profileHash(profile)) reasons.push('mapping_profile_unpinned');
  if (!comparable || canonicalJson(descriptor) !== canonicalJson(format)) reasons.push('source_format_mismatch');
  if (!isObject(source)) reasons.push('source_not_object');
  if (!isObject(source) || !isCanonicalizable(source)) reasons.push('source_not_canonicalizable');
  if (declared.loss_policy === 'declared-source-semantic-loss') reasons.push('declared_source_semantic_loss');
  return reasons;
}

function extract(source: JsonObject, rule: MappingRule): { value: Json } | { fault: string } {
  let found: Json | undefined = source;
  for (const step of parsePointer(rule.source_path)) {
    if (Array.isArray(found) && !/^(?:0|[1-9]\d*)$/.test(step)) return { fault: 'invalid_source_path' };
    found = child(found, step);
    if (found === undefined) return { fault: 'missing_source_field' };
  }
  const value = TRANSFORMS[rule.transform](found);
  return value === undefined ? { fault: 'source_value_type_mismatch' } : { value };
}

/** Takes two results of `mapAction`. Only `EQUIVALENT_UNDER_PROFILE` is a match. */
export function compareMapped(left: Mapped, right: Mapped): Comparison {
  if (!left.ok || !right.ok) {
    const reasons = prefixed('left', left.ok ? [] : left.reasons);
    return { verdict: 'INDETERMINATE', reasons: reasons.concat(prefixed('right', right.ok ? [] : right.reasons)) };
  }
  if (left.action.action_type !== right.action.action_type) {
    return { verdict: 'INDETERMINATE', reasons: ['target_action_type_mismatch'] };
  }
  return left.caid === right.caid
    ? { verdict: 'EQUIVALENT_UNDER_PROFILE', reasons: [] }
    : { verdict: 'NOT_EQUIVALENT', reasons: ['material_projection_mismatch'] };
}

function prefixed(prefix: string, reasons: readonly string[]): string[] {
  return reasons.map((reason) => `${prefix}:${reason}`);
}
