// Encodings and signatures for the model. Nothing here decides, and only pure functions of text are remembered.
import { createHash, createPublicKey, verify } from 'node:crypto';
import { inflateSync } from 'node:zlib';
import sodium from 'sodium-native';

export const SECOND = 1e6;
export const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
export const isName = (value) => typeof value === 'string' && value !== '';
export const isScalar = (value) => typeof value !== 'object' || value === null;
export const own = (object, name) => (object && Object.hasOwn(object, name) ? object[name] : undefined);
export const hasOnly = (object, names) => isObject(object) && Object.keys(object).every((name) => names.includes(name));
export const distinct = (list) => new Set(list).size === list.length;
export const sha256 = (text, encoding = 'base64url') => createHash('sha256').update(text).digest(encoding);

function remembered(compute) {
  const known = new Map();
  return (text) => {
    if (!known.has(text)) {
      if (known.size > 2000) known.clear();
      known.set(text, compute(text));
    }
    return known.get(text);
  };
}

export function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** RFC 8785. */
export function canonical(value) {
  if (isScalar(value)) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  const names = Object.keys(value).filter((name) => value[name] !== undefined);
  return `{${names.sort().map((name) => `${JSON.stringify(name)}:${canonical(value[name])}`)}}`;
}

const hashOfKey = remembered(sha256);
export const thumbprint = ({ crv, e, kty, n, x, y }) => hashOfKey(JSON.stringify({ crv, e, kty, n, x, y }));
export const thumbprintUri = (print) => `urn:ietf:params:oauth:jwk-thumbprint:sha-256:${print}`;

/** The algorithm of a public key, or nothing for a key that is private or unusable. */
export function algorithmOf(jwk) {
  if (!isObject(jwk) || 'd' in jwk) return undefined;
  if (jwk.kty === 'OKP' && jwk.crv === 'Ed25519' && jwk.x?.length === 43) return 'Ed25519';
  if (jwk.kty === 'EC' && jwk.crv === 'P-256' && jwk.x?.length === 43 && jwk.y?.length === 43) return 'ES256';
  return jwk.kty === 'RSA' ? (jwk.alg ?? 'RS256') : undefined;
}

const imported = remembered((text) => createPublicKey({ key: JSON.parse(text), format: 'jwk' }));
function verifies(jwk, message, signature) {
  if (jwk.kty === 'OKP') {
    const key = Buffer.from(jwk.x, 'base64url');
    return signature.length === 64 && sodium.crypto_sign_verify_detached(signature, message, key);
  }
  const padding = jwk.alg === 'PS256' ? { padding: 6, saltLength: 32 } : {};
  return verify(
    'sha256',
    message,
    { key: imported(JSON.stringify(jwk)), dsaEncoding: 'ieee-p1363', ...padding },
    signature,
  );
}

function signedBy(message, signature) {
  const answers = {};
  return (jwk) => (answers[jwk.x ?? jwk.n] ??= verifies(jwk, Buffer.from(message), signature));
}

/** A compact JWS with no critical extension, or nothing. */
export const readJws = remembered((text) => {
  if (typeof text !== 'string' || !/^[\w-]+\.[\w-]+\.[\w-]+$/.test(text)) return undefined;
  const [head, body, signature] = text.split('.').map((part) => Buffer.from(part, 'base64url'));
  const [header, claims] = [parse(head), parse(body)];
  if (!isObject(header) || !isObject(claims) || 'crit' in header) return undefined;
  const input = text.slice(0, text.lastIndexOf('.'));
  let isCanonical, inputHash, textHash;
  return {
    header,
    claims,
    signedBy: signedBy(input, signature),
    inputHash: () => (inputHash ??= sha256(input)),
    textHash: () => (textHash ??= sha256(text)),
    isCanonical: () => (isCanonical ??= canonical(header) === `${head}` && canonical(claims) === `${body}`),
  };
});

const readStatement = remembered((text) => {
  const { record, envelope } = JSON.parse(text);
  const body = Buffer.from(envelope?.payload ?? '', 'base64').toString();
  const statement = parse(body);
  const [signature] = envelope?.signatures ?? [];
  const bound =
    envelope?.payloadType === 'application/vnd.in-toto+json' &&
    statement?.subject?.[0]?.digest?.sha256 === sha256(record, 'hex') &&
    signature?.keyid === statement.predicate.signer.key_id;
  if (!bound) return { record: parse(record), signedAs: statement?.predicate?.record, signedBy: () => false };
  const message = `DSSEv1 28 ${envelope.payloadType} ${Buffer.byteLength(body)} ${body}`;
  const check = signedBy(message, Buffer.from(signature.sig, 'base64'));
  return { record: parse(record), digest: sha256(record, 'hex'), kid: signature.keyid, signedBy: check };
});

const entryTexts = new WeakMap();
/** A ledger entry's record, and who signed exactly that text. Entries are never changed in place. */
export function readEntry(entry) {
  if (!entryTexts.has(entry)) entryTexts.set(entry, JSON.stringify(entry));
  return readStatement(entryTexts.get(entry));
}

/** An RFC 3339 time in microseconds, or NaN. */
export const micros = remembered((text) => {
  const [, whole, fraction = '', zone] =
    /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,6}))?(Z|[+-]\d\d:\d\d)$/.exec(text) ?? [];
  return Date.parse(whole + zone) * 1000 + Number(fraction.padEnd(6, '0'));
});

/** A number or decimal string as a whole count of 10^-40. */
export const exact = remembered((number) => {
  const [, whole, fraction = '', power = 0] = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/.exec(number);
  return BigInt(whole + fraction) * 10n ** BigInt(40 + Number(power) - fraction.length);
});

/** The steps of a JSON pointer, or a plain name as one step. */
export const steps = (name) =>
  name.startsWith('/')
    ? name
        .split('/')
        .slice(1)
        .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
    : [name];
export const follow = (value, path) => path.reduce((at, step) => (isScalar(at) ? undefined : own(at, step)), value);

const inflated = remembered((lst) => inflateSync(Buffer.from(lst, 'base64url')));
/** One entry of a Token Status List, or nothing past its end. */
export function statusAt({ bits, lst }, index) {
  const byte = inflated(lst)[Math.floor((index * bits) / 8)];
  return byte === undefined ? undefined : (byte >> ((index * bits) % 8)) & (2 ** bits - 1);
}
