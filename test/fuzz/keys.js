// Keys that follow from their names, and signatures that follow from their messages, so that findings replay.
import * as crypto from 'node:crypto';
import { p256 } from '@noble/curves/nist.js';

export const sha256 = (data, encoding) => crypto.createHash('sha256').update(data).digest(encoding);
export const b64 = (data) => Buffer.from(data).toString('base64url');
const integer = (bytes) => BigInt(`0x${bytes.toString('hex')}`);
const bytesOf = (number, length) => Buffer.from(number.toString(16).padStart(length * 2, '0'), 'hex');

export function ed25519(kid) {
  const der = Buffer.concat([Buffer.from('302e020100300506032b657004220420', 'hex'), sha256(kid)]);
  const secret = crypto.createPrivateKey({ key: der, format: 'der', type: 'pkcs8' });
  const key = crypto.createPublicKey(secret);
  return {
    kid,
    alg: 'Ed25519',
    jwk: key.export({ format: 'jwk' }),
    sign: (message) => crypto.sign(null, message, secret),
    verify: (message, signature) => crypto.verify(null, message, key, signature),
  };
}

export function es256(kid) {
  const point = p256.getPublicKey(sha256(kid), false);
  const jwk = { kty: 'EC', crv: 'P-256', x: b64(point.slice(1, 33)), y: b64(point.slice(33)) };
  const key = crypto.createPublicKey({ key: jwk, format: 'jwk' });
  return {
    kid,
    alg: 'ES256',
    jwk,
    sign: (message) => Buffer.from(p256.sign(message, sha256(kid))),
    verify: (message, signature) => crypto.verify('sha256', message, { key, dsaEncoding: 'ieee-p1363' }, signature),
    /** Anyone can turn (r, s) into (r, n - s), which signs the same message. */
    twin: (signature) =>
      Buffer.concat([signature.subarray(0, 32), bytesOf(p256.Point.Fn.ORDER - integer(signature.subarray(32)), 32)]),
  };
}

function prime(name) {
  let candidate = integer(Buffer.from(crypto.hkdfSync('sha256', name, '', '', 128))) | (3n << 1022n) | 1n;
  const hasSmallFactor = () => [3n, 5n, 7n, 11n, 13n, 17n, 19n, 23n].some((factor) => candidate % factor === 0n);
  while (hasSmallFactor() || !crypto.checkPrimeSync(candidate)) candidate += 2n;
  return candidate;
}

const inverse = (a, modulus) => (a === 1n ? 1n : modulus - (modulus * inverse(modulus % a, a) - 1n) / a);

/** RFC 8017's PSS encoding for 2048 bits, with the message's hash as its salt. */
function pss(message) {
  const salt = sha256(message);
  const hash = sha256(Buffer.concat([Buffer.alloc(8), salt, salt]));
  const mask = Buffer.concat([0, 1, 2, 3, 4, 5, 6].map((n) => sha256(Buffer.concat([hash, Buffer.of(0, 0, 0, n)]))));
  const block = Buffer.concat([Buffer.alloc(190), Buffer.of(1), salt]).map((byte, index) => byte ^ mask[index]);
  block[0] &= 0x7f;
  return Buffer.concat([block, hash, Buffer.of(0xbc)]);
}

/** One modulus under both paddings, so that a verifier which confuses them is caught. */
export function rsaPair() {
  const [p, q, e] = [prime('p'), prime('q'), 65537n];
  const d = inverse(e, (p - 1n) * (q - 1n));
  const jwk = { kty: 'RSA', n: b64(bytesOf(p * q, 256)), e: 'AQAB' };
  const parts = Object.entries({ d, p, q, dp: d % (p - 1n), dq: d % (q - 1n), qi: inverse(q, p) });
  const hidden = Object.fromEntries(parts.map(([name, part]) => [name, b64(bytesOf(part, 256))]));
  const key = crypto.createPrivateKey({ key: { ...jwk, ...hidden }, format: 'jwk' });
  const { RSA_NO_PADDING, RSA_PKCS1_PADDING, RSA_PKCS1_PSS_PADDING } = crypto.constants;
  const named = (alg, padding, sign) => ({
    kid: alg,
    alg,
    jwk: { ...jwk, alg },
    sign,
    verify: (message, signature) =>
      signature.length === 256 && crypto.verify('sha256', message, { key, padding, saltLength: 32 }, signature),
  });
  return [
    named('RS256', RSA_PKCS1_PADDING, (message) => crypto.sign('sha256', message, key)),
    named('PS256', RSA_PKCS1_PSS_PADDING, (message) =>
      crypto.privateEncrypt({ key, padding: RSA_NO_PADDING }, pss(message)),
    ),
  ];
}

export function signJws(key, header, payload, alter = (signature) => signature) {
  const input = `${b64(header)}.${b64(payload)}`;
  return `${input}.${b64(alter(key.sign(Buffer.from(input))))}`;
}
