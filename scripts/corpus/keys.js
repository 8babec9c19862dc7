// Keys and signatures that follow from one seed, bit for bit. Anyone can derive them, so they protect nothing.
import {
  checkPrimeSync,
  constants,
  createHash,
  createPrivateKey,
  createPublicKey,
  hkdfSync,
  privateEncrypt,
  sign,
} from 'node:crypto';
import { p256 } from '@noble/curves/nist.js';

export const SEED = 'warranto-conformance-1';

export const sha256 = (data, encoding) => createHash('sha256').update(data).digest(encoding);
export const b64 = (data) => Buffer.from(data).toString('base64url');
export const seeded = (label, length) => Buffer.from(hkdfSync('sha256', SEED, '', sha256(label), length));

/** RFC 8785. A member whose value is `undefined` is left out. */
export function canonical(value) {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  members.sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${members.map(([name, member]) => `${JSON.stringify(name)}:${canonical(member)}`).join()}}`;
}

function ed25519(name) {
  const d = seeded(name, 32);
  const pkcs8 = Buffer.concat([Buffer.from('302e020100300506032b657004220420', 'hex'), d]);
  const secret = createPrivateKey({ key: pkcs8, format: 'der', type: 'pkcs8' });
  const { x } = createPublicKey(secret).export({ format: 'jwk' });
  return { bare: { kty: 'OKP', crv: 'Ed25519', x }, d: b64(d), sign: (bytes) => sign(null, bytes, secret) };
}

function es256(name) {
  const d = seeded(name, 32);
  const point = p256.getPublicKey(d, false);
  const bare = { kty: 'EC', crv: 'P-256', x: b64(point.slice(1, 33)), y: b64(point.slice(33)) };
  return { bare, d: b64(d), sign: (bytes) => Buffer.from(p256.sign(bytes, d)) };
}

const E = 65537n;

function prime(label) {
  let candidate = BigInt(`0x${seeded(label, 128).toString('hex')}`) | (3n << 1022n) | 1n;
  while (candidate % E === 1n || !checkPrimeSync(candidate)) candidate += 2n;
  return candidate;
}

function inverse(value, modulus) {
  let [a, b, x, y] = [value % modulus, modulus, 1n, 0n];
  while (b !== 0n) [a, b, x, y] = [b, a % b, y, x - (a / b) * y];
  return (x + modulus) % modulus;
}

/** EMSA-PSS for 2048 bits and SHA-256 (RFC 8017, 9.1.1), since Node cannot be given the salt. */
function pssEncoded(bytes) {
  const salt = seeded(bytes, 32);
  const digest = sha256(Buffer.concat([Buffer.alloc(8), sha256(bytes), salt]));
  const block = Buffer.concat([Buffer.alloc(190), Buffer.of(1), salt]);
  const mask = Buffer.concat([0, 1, 2, 3, 4, 5, 6].map((n) => sha256(Buffer.concat([digest, Buffer.of(0, 0, 0, n)]))));
  const masked = block.map((byte, index) => byte ^ mask[index]);
  masked[0] &= 0x7f;
  return Buffer.concat([masked, digest, Buffer.of(0xbc)]);
}

function rsa(name, alg) {
  const [p, q] = [prime(`${name} p`), prime(`${name} q`)];
  const d = inverse(E, (p - 1n) * (q - 1n));
  const numbers = { n: p * q, e: E, d, p, q, dp: d % (p - 1n), dq: d % (q - 1n), qi: inverse(q, p) };
  const encode = (hex) => b64(Buffer.from(hex.length % 2 ? `0${hex}` : hex, 'hex'));
  const jwk = Object.fromEntries(Object.entries(numbers).map(([part, n]) => [part, encode(n.toString(16))]));
  const key = createPrivateKey({ key: { kty: 'RSA', ...jwk }, format: 'jwk' });
  const pss = (bytes) => privateEncrypt({ key, padding: constants.RSA_NO_PADDING }, pssEncoded(bytes));
  return {
    bare: { kty: 'RSA', n: jwk.n, e: jwk.e },
    sign: alg === 'PS256' ? pss : (bytes) => sign('sha256', bytes, key),
  };
}

const MAKERS = { Ed25519: ed25519, ES256: es256, RS256: rsa, PS256: rsa };
const made = new Map();

export function key(name, alg = 'Ed25519') {
  const kid = alg === 'Ed25519' ? name : `${name}-${alg}`;
  if (!made.has(kid)) {
    const pair = MAKERS[alg](kid, alg);
    const jwk = { ...pair.bare, kid, ...(pair.bare.kty === 'RSA' && { alg }) };
    made.set(kid, { ...pair, kid, alg, jwk, thumbprint: sha256(canonical(pair.bare), 'base64url') });
  }
  return made.get(kid);
}
