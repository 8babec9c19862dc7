// Canonical Action Identifiers (draft-schrock-canonical-action-identifier-02). The order of reasons is specified.
import { sha256 } from '../crypto/hash.js';
import { canonicalJson } from '../encoding/json-writer.js';
import { isObject, type JsonObject, own } from '../encoding/json.js';
import { type ActionType, fieldFaults, findType, isTypeName } from './action-type.js';
import { valueFaults } from './canonical.js';

/** The one suite implemented. */
export const SUITE = 'jcs-sha256';

/** Hashes the whole object, undeclared members included. */
export function computeCaid(
  object: unknown,
  suite: unknown,
  definitions: readonly ActionType[],
): { caid: string; digest: string } | { refusals: string[] } {
  if (!isObject(object)) return { refusals: ['invalid_action_type'] };
  const type = typeOf(object, definitions);
  if (typeof type === 'string') return { refusals: [type] };
  const refusals = fieldFaults(object, type).concat(suite === SUITE ? [] : ['unknown_suite'], valueFaults(object));
  if (refusals.length > 0) return { refusals };
  const hex = sha256(canonicalJson(object), 'hex');
  const digest = Buffer.from(hex, 'hex').toString('base64url');
  return { caid: `caid:1:${type.action_type}:${SUITE}:${digest}`, digest: `sha256:${hex}` };
}

/** The definition of the object's own type, or the reason that it has none. */
function typeOf(object: JsonObject, definitions: readonly ActionType[]): ActionType | string {
  const name = own(object, 'action_type');
  return isTypeName(name) ? (findType(name, definitions) ?? 'unknown_action_type') : 'invalid_action_type';
}
