// Keys, tokens and records for generated cases. Every signature is deterministic, so a case is the same bytes each time.
import { p256 } from '@noble/curves/nist.js';
import sodium from 'sodium-native';
import { canonical, SECOND, sha256, thumbprint } from '../bytes.js';

const base64url = (bytes) => Buffer.from(bytes).toString('base64url');
const keys = new Map();

function ed25519(seed) {
  const [open, secret] = [Buffer.alloc(32), Buffer.alloc(64)];
  sodium.crypto_sign_seed_keypair(open, secret, seed);
  const sign = (text) => {
    const signature = Buffer.allocUnsafe(64);
    sodium.crypto_sign_detached(signature, Buffer.from(text), secret);
    return signature;
  };
  return { alg: 'Ed25519', jwk: { kty: 'OKP', crv: 'Ed25519', x: base64url(open) }, sign };
}

function es256(seed) {
  const point = p256.getPublicKey(seed, false);
  const jwk = { kty: 'EC', crv: 'P-256', x: base64url(point.slice(1, 33)), y: base64url(point.slice(33)) };
  return { alg: 'ES256', jwk, sign: (text) => Buffer.from(p256.sign(Buffer.from(text), seed)) };
}

/** The key of this name, which is also its `kid`. A name that ends in `-ec` is a P-256 key. */
export function keyOf(kid) {
  if (!keys.has(kid)) {
    const key = (kid.endsWith('-ec') ? es256 : ed25519)(sha256(kid, 'buffer'));
    keys.set(kid, { ...key, kid, print: thumbprint(key.jwk), named: { ...key.jwk, kid } });
  }
  return keys.get(kid);
}

export function jws(header, claims, key, write = canonical) {
  const input = `${base64url(canonical({ alg: key.alg, ...header }))}.${base64url(write(claims))}`;
  return `${input}.${base64url(key.sign(input))}`;
}

export const inputHash = (token) => sha256(token.slice(0, token.lastIndexOf('.')));

export function ledgerEntry(domain, fields, key, kid = key.kid) {
  const record = canonical(fields);
  const { recordType, ts, actionClass, proposedBy, ratifiedBy, envelopeHash } = fields;
  const statement = canonical({
    _type: 'https://in-toto.io/Statement/v1',
    predicateType: 'https://safe-agents.dev/promotion-record/v1',
    subject: [{ name: 'promotion-record', digest: { sha256: sha256(record, 'hex') } }],
    predicate: {
      signer: { key_id: kid, zone: 'model' },
      record: { recordType, ts, actionClass, proposedBy, ratifiedBy, envelopeHash },
    },
  });
  const payloadType = 'application/vnd.in-toto+json';
  const sig = key.sign(`DSSEv1 28 ${payloadType} ${Buffer.byteLength(statement)} ${statement}`).toString('base64');
  return {
    domain,
    record,
    envelope: { payloadType, payload: Buffer.from(statement).toString('base64'), signatures: [{ keyid: kid, sig }] },
  };
}

export const timeText = (micros) =>
  `${new Date(Math.floor(micros / SECOND) * 1000).toISOString().slice(0, 19)}.${String(micros % SECOND).padStart(6, '0')}Z`;
