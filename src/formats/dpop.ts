// RFC 9449. A DPoP proof covers the method and the URL, and so not the call's arguments.
import { fail } from '../core/fault.js';
import type { Hop, Proof, ProofContext } from '../core/path.js';
import { sha256 } from '../crypto/hash.js';
import type { PublicKey } from '../crypto/public-key.js';
import { isObject, type Json, type JsonObject } from '../encoding/json.js';
import { SECOND } from '../encoding/time.js';
import { holderKey, timeClaim } from './claims.js';
import { type Algorithms, isSignedBy, type Jws } from './jws.js';
import { decodeProof, proofId, unbound } from './proof.js';

export interface DpopBound extends Hop {
  readonly jws: Jws;
  /** Kept from the last good proof, since importing a P-256 key costs as much as verifying with it. */
  holderKey: PublicKey | undefined;
  tokenHash: string | undefined;
}

export function withoutQuery(url: Json | undefined): string | undefined {
  if (typeof url !== 'string' || !URL.canParse(url)) return undefined;
  const parsed = new URL(url);
  parsed.search = parsed.hash = '';
  return parsed.href;
}

function sameTarget(htu: Json | undefined, url: string): boolean {
  if (htu === url) return true;
  const target = withoutQuery(url);
  return target !== undefined && target === withoutQuery(htu);
}

function keyOf(leaf: DpopBound, { jwk, alg }: JsonObject): PublicKey {
  // The proof carries its own key, and no thumbprint covers "alg", so here the header may choose an RSA padding.
  const key = holderKey(isObject(jwk) && jwk.kty === 'RSA' ? { alg: alg ?? null, ...jwk } : jwk);
  if (key.thumbprint !== leaf.holder)
    fail('holder_binding_failed', "the proof's key is not the one that holds the token");
  return leaf.holderKey?.algorithm === key.algorithm ? leaf.holderKey : key;
}

export function proveDpop(leaf: DpopBound, { proof, request, limits }: ProofContext, algorithms: Algorithms): Proof {
  const jws = decodeProof(proof, 'dpop+jwt', Math.min(limits.dpopBytes, limits.proofBytes), limits.jsonDepth);
  const { claims } = jws;
  if (!request) unbound('no request was given to check the DPoP proof against');
  if (claims.htm !== request.method) unbound('the proof is for another HTTP method');
  if (!sameTarget(claims.htu, request.url)) unbound('the proof is for another URL');
  if (claims.ath !== (leaf.tokenHash ??= sha256(leaf.jws.token))) unbound('the proof is for another token');
  const id = proofId(claims);
  const issuedAt = timeClaim(claims, 'iat');
  const key = keyOf(leaf, jws.header);
  if (!isSignedBy(jws, key, algorithms)) unbound("the proof's signature does not verify");
  if (key.algorithm !== 'Ed25519') leaf.holderKey = key;
  return { holder: key.thumbprint, id, issuedAt, window: limits.dpopWindowSeconds * SECOND };
}
