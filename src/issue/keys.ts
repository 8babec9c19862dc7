import { createPrivateKey, generateKeyPairSync, type KeyObject, sign } from 'node:crypto';
import { InputError } from '../config/input-error.js';
import {
  type Algorithm,
  importTrustedKey,
  KeyError,
  PRIVATE_MEMBERS,
  type PublicKey,
  SIGNING_OPTIONS,
} from '../crypto/public-key.js';
import { isName, isObject } from '../encoding/json.js';
import { quote } from '../encoding/text.js';

const KEY_ROLES = ['issuer', 'evaluator', 'approver', 'agent'] as const;
export type KeyRole = (typeof KEY_ROLES)[number];

export interface Jwk {
  readonly kty: string;
  readonly kid?: string;
  /** What a private key was made for. Signing anything else with it is refused. */
  readonly warranto_role?: KeyRole;
  readonly [member: string]: unknown;
}

export interface KeyOptions {
  readonly role?: KeyRole | undefined;
  readonly algorithm?: Algorithm | undefined;
  /** By default, the key's thumbprint. */
  readonly kid?: string | undefined;
}

export interface KeyPair {
  readonly privateKey: Jwk;
  readonly publicKey: Jwk;
}

export interface Signer {
  readonly kid: string;
  readonly publicKey: PublicKey;
  sign(message: Buffer): Buffer;
}

function generatePkcs8(algorithm: Algorithm): Buffer {
  // Encoded at once: exporting a freshly generated KeyObject has been known to deadlock Node during garbage collection.
  const publicKeyEncoding = { type: 'spki', format: 'der' } as const;
  const privateKeyEncoding = { type: 'pkcs8', format: 'der' } as const;
  if (algorithm === 'Ed25519')
    return generateKeyPairSync('ed25519', { publicKeyEncoding, privateKeyEncoding }).privateKey;
  if (algorithm === 'ES256')
    return generateKeyPairSync('ec', { namedCurve: 'P-256', publicKeyEncoding, privateKeyEncoding }).privateKey;
  return generateKeyPairSync('rsa', { modulusLength: 2048, publicKeyEncoding, privateKeyEncoding }).privateKey;
}

export function generateKey({ role, algorithm = 'Ed25519', kid }: KeyOptions = {}): KeyPair {
  if (!Object.hasOwn(SIGNING_OPTIONS, algorithm))
    throw new InputError(`${quote(algorithm)} is not an algorithm that we accept`);
  if (role !== undefined && !KEY_ROLES.includes(role))
    throw new InputError(`the role is none of ${KEY_ROLES.join(', ')}`);
  if (kid !== undefined && !isName(kid)) throw new InputError('the kid must not be empty');
  const key = createPrivateKey({ key: generatePkcs8(algorithm), format: 'der', type: 'pkcs8' });
  const jwk = { ...(key.export({ format: 'jwk' }) as Jwk), ...(key.asymmetricKeyType === 'rsa' && { alg: algorithm }) };
  const privateKey = { ...jwk, kid: kid ?? thumbprintOf(jwk), ...(role && { warranto_role: role }) };
  return { privateKey, publicKey: publicKeyOf(privateKey) };
}

export function publicKeyOf(jwk: Jwk): Jwk {
  if (!isObject(jwk)) throw new InputError('the key is not a JWK object');
  const hidden = [...PRIVATE_MEMBERS, 'warranto_role', 'key_ops'];
  return Object.fromEntries(Object.entries(jwk).filter(([name]) => !hidden.includes(name))) as Jwk;
}

/** Takes either half of a pair. */
export function importPublicHalf(jwk: Jwk): PublicKey {
  try {
    return importTrustedKey(publicKeyOf(jwk));
  } catch (error) {
    throw error instanceof KeyError ? new InputError(`the key is unusable: ${error.message}`) : error;
  }
}

export function thumbprintOf(jwk: Jwk): string {
  return importPublicHalf(jwk).thumbprint;
}

function importSigner(jwk: Jwk): Signer {
  const publicKey = importPublicHalf(jwk);
  let key: KeyObject;
  try {
    key = createPrivateKey({ key: jwk, format: 'jwk' });
  } catch {
    throw new InputError(
      jwk.d === undefined ? 'the key is public, and signing needs the private one' : 'the private key is damaged',
    );
  }
  const { algorithm } = publicKey;
  const signer = {
    kid: jwk.kid ?? publicKey.thumbprint,
    publicKey,
    sign: (message: Buffer) =>
      sign(algorithm === 'Ed25519' ? null : 'sha256', message, { key, ...SIGNING_OPTIONS[algorithm] }),
  };
  const probe = Buffer.from('probe');
  if (!publicKey.verify(probe, signer.sign(probe)))
    throw new InputError("the key's private and public parts do not belong together");
  return signer;
}

// An agent signs a proof for every call with one key.
const signers = new WeakMap<Jwk, Signer>();

export function signerFor(jwk: Jwk, role: KeyRole, what: string): Signer {
  const signer = signers.get(jwk) ?? importSigner(jwk);
  signers.set(jwk, signer);
  checkRole(jwk, role, `${what} is signed by`);
  return signer;
}

export function checkRole({ warranto_role: made }: Jwk, role: KeyRole, use: string): void {
  if (made === undefined || made === role) return;
  throw new InputError(`${use} an ${role} key, and this key was made for the role ${quote(made)}`);
}
