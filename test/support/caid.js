// The product only computes identifiers. The published vectors also parse and verify them, which this does with the
// product's rules on names, fields and canonical bytes.
import { fieldFaults, findType, isTypeName } from '../../src/caid/action-type.js';
import { isCanonicalizable } from '../../src/caid/canonical.js';
import { SUITE } from '../../src/caid/identifier.js';
import { sha256 } from '../../src/crypto/hash.js';
import { isObject, own } from '../../src/encoding/json.js';
import { canonicalJson } from '../../src/encoding/json-writer.js';

const REGISTERED_SUITES = [SUITE, 'cbor-sha256'];
// The last character has two spare bits, which must be zero so that a digest has one spelling.
const DIGEST = /^[\w-]{42}[AEIMQUYcgkosw048]$/;

export function parseCaid(text) {
  const [prefix, version, type, suite = '', digest = '', extra] = typeof text === 'string' ? text.split(':', 6) : [];
  const framed = prefix === 'caid' && version === '1' && extra === undefined;
  return framed && isTypeName(type) && REGISTERED_SUITES.includes(suite) && DIGEST.test(digest)
    ? { ok: true, caid: { version, action_type: type, suite, digest } }
    : { ok: false, refusals: ['malformed_caid'] };
}

export function verifyCaid(object, caid, definitions) {
  const parsed = parseCaid(caid);
  if (!parsed.ok) return { valid: false, reasons: parsed.refusals };
  if (!isObject(object)) return { valid: false, reasons: ['invalid_object'] };
  const reasons = [];
  const name = own(object, 'action_type');
  // The hash has no domain tag, so only this check ties the identifier's type to the content.
  if (name !== parsed.caid.action_type) reasons.push('action_type_mismatch');
  const hashable = isCanonicalizable(object);
  if (parsed.caid.suite !== SUITE) reasons.push('unknown_suite');
  else if (hashable && sha256(canonicalJson(object)) !== parsed.caid.digest) reasons.push('digest_mismatch');
  const type = isTypeName(name) && findType(name, definitions);
  if (!hashable || !type || fieldFaults(object, type).length > 0) reasons.push('invalid_object');
  return { valid: reasons.length === 0, reasons };
}
