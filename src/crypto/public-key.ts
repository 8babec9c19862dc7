import { constants, createPublicKey, type KeyObject, type SigningOptions, verify } from 'node:crypto';
import { createRequire } from 'node:module';
import type Sodium from 'sodium-native';
import { decodeBase64 } from '../encoding/base64.js';
import { isObject, type JsonObject } from '../encoding/json.js';
import { sha256 } from './hash.js';

// An import would have Node scan its source for exports first, which takes longer than loading it.
const sodium = createRequire(import.meta.url)('sodium-native') as typeof Sodium;

export const ALGORITHMS = ['Ed25519', 'ES256', 'RS256', 'PS256'] as const;
export type Algorithm = (typeof ALGORITHMS)[number];

export interface PublicKey {
  /** The key decides the algorithm; a token's header can only agree with it. */
  readonly algorithm: Algorithm;
  /** RFC 7638. Each key has one accepted spelling, so equal thumbprints mean equal key material. */
  readonly thumbprint: string;
  /** The required members only, in canonical order. */
  readonly jwk: Readonly<Record<string, string>>;
  verify(message: Buffer, signature: Buffer): boolean;
}

export class KeyError extends Error {}

export const SIGNING_OPTIONS: Readonly<Record<Algorithm, SigningOptions>> = {
  Ed25519: {},
  ES256: { dsaEncoding: 'ieee-p1363' },
  RS256: { padding: constants.RSA_PKCS1_PADDING },
  PS256: { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: constants.RSA_PSS_SALTLEN_DIGEST },
};

export const PRIVATE_MEMBERS: readonly string[] = ['d', 'p', 'q', 'dp', 'dq', 'qi', 'oth', 'k'];

/** libsodium, because it is twice as fast as `node:crypto` and refuses small-order keys. */
class Ed25519Key implements PublicKey {
  readonly algorithm = 'Ed25519';
  readonly thumbprint: string;

  constructor(readonly jwk: { crv: string; kty: string; x: string }) {
    this.thumbprint = sha256(JSON.stringify(jwk));
  }

  verify(message: Buffer, signature: Buffer): boolean {
    // Decoded each time: a kept Buffer would pin its whole pool for as long as the key is cached.
    const key = Buffer.from(this.jwk.x, 'base64url');
    return signature.length === 64 && sodium.crypto_sign_verify_detached(signature, message, key);
  }
}

class OpenSslKey implements PublicKey {
  readonly thumbprint: string;
  // Imported at first use, so that a token nobody signed cannot make us pay for it.
  private key: KeyObject | undefined;

  constructor(
    readonly algorithm: Algorithm,
    readonly jwk: Record<string, string>,
  ) {
    this.thumbprint = sha256(JSON.stringify(jwk));
  }

  verify(message: Buffer, signature: Buffer): boolean {
    try {
      this.key ??= createPublicKey({ key: this.jwk, format: 'jwk' });
      // OpenSSL takes a PSS signature whose leading zero has been cut, which would give one token two spellings.
      if (this.jwk.n && signature.length !== Buffer.byteLength(this.jwk.n, 'base64url')) return false;
      return verify('sha256', message, { key: this.key, ...SIGNING_OPTIONS[this.algorithm] }, signature);
    } catch {
      return false;
    }
  }
}

function coordinate(jwk: JsonObject, name: string): string {
  const text = jwk[name];
  if (typeof text === 'string' && decodeBase64(text, 'base64url')?.length === 32) return text;
  throw new KeyError(`"${name}" is not 32 bytes in base64url`);
}

function oddInteger(jwk: JsonObject, name: string, minBits: number, maxBits: number): string {
  const text = jwk[name];
  const bytes = typeof text === 'string' ? decodeBase64(text, 'base64url') : undefined;
  const bits = bytes?.[0] ? bytes.length * 8 - (Math.clz32(bytes[0]) - 24) : 0;
  if (bits >= minBits && bits <= maxBits && (bytes?.at(-1) ?? 0) % 2 === 1) return text as string;
  throw new KeyError(`"${name}" is not an odd integer of ${minBits} to ${maxBits} bits in minimal base64url`);
}

function keyOf(jwk: JsonObject): PublicKey {
  const { kty, crv } = jwk;
  if (kty === 'OKP' && crv === 'Ed25519') return new Ed25519Key({ crv, kty, x: coordinate(jwk, 'x') });
  if (kty === 'EC' && crv === 'P-256') {
    return new OpenSslKey('ES256', { crv, kty, x: coordinate(jwk, 'x'), y: coordinate(jwk, 'y') });
  }
  if (kty !== 'RSA') throw new KeyError('it is not an Ed25519, P-256 or RSA key');
  const members = { e: oddInteger(jwk, 'e', 2, 32), kty, n: oddInteger(jwk, 'n', 2048, 8192) };
  return new OpenSslKey(jwk.alg === 'PS256' ? 'PS256' : 'RS256', members);
}

/** @throws KeyError */
export function importPublicKey(jwk: unknown): PublicKey {
  if (!isObject(jwk)) throw new KeyError('it is not a JWK object');
  const secret = PRIVATE_MEMBERS.find((name) => Object.hasOwn(jwk, name));
  if (secret) throw new KeyError(`it holds private key material ("${secret}")`);
  const key = keyOf(jwk);
  if (jwk.alg !== undefined && !namesAlgorithm(jwk.alg, key.algorithm)) {
    throw new KeyError('its "alg" is not one that we accept for this type of key');
  }
  if (jwk.use !== undefined && jwk.use !== 'sig') throw new KeyError('its "use" is not "sig"');
  return key;
}

export function namesAlgorithm(name: unknown, algorithm: Algorithm): boolean {
  return name === algorithm || (name === 'EdDSA' && algorithm === 'Ed25519');
}

/** For configured keys, which must fail at start-up. A presented key that is off its curve just verifies nothing. */
export function importTrustedKey(jwk: unknown): PublicKey {
  const key = importPublicKey(jwk);
  try {
    createPublicKey({ key: key.jwk, format: 'jwk' });
  } catch {
    throw new KeyError('it is not a valid public key');
  }
  if (key instanceof Ed25519Key && !sodium.crypto_core_ed25519_is_valid_point(Buffer.from(key.jwk.x, 'base64url'))) {
    throw new KeyError('it is not a usable point on its curve');
  }
  return key;
}
