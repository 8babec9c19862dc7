import { randomUUID } from 'node:crypto';
import { InputError } from '../config/input-error.js';
import { checkArguments } from '../core/arguments.js';
import type { PresentedCall } from '../core/inputs/call.js';
import { DEFAULT_LIMITS } from '../core/limits.js';
import type { HttpRequest } from '../core/path.js';
import { sha256 } from '../crypto/hash.js';
import { isObject } from '../encoding/json.js';
import { holderKey, thumbprintClaim } from '../formats/claims.js';
import { withoutQuery } from '../formats/dpop.js';
import { decodeJws, type Jws } from '../formats/jws.js';
import { checkPresented, type PresentedPath } from '../formats/presented-path.js';
import { type Jwk, type Signer, signerFor } from './keys.js';
import { formatNamed, issuing, secondsAt, signJws } from './signing.js';

export interface ProveOptions {
  readonly path: PresentedPath;
  /** The private key that holds the path's last token. */
  readonly key: Jwk;
  /** What an aat proof covers. */
  readonly call?: PresentedCall | undefined;
  /** What a DPoP proof covers. */
  readonly request?: HttpRequest | undefined;
  readonly id?: string | undefined;
  readonly now?: Date | undefined;
}

function aatProof(leaf: Jws, signer: Signer, fresh: object, call: PresentedCall | undefined): string {
  if (!call) throw new InputError('an aat proof needs the call that it is for');
  const { value, exact } = checkArguments(call.arguments, DEFAULT_LIMITS);
  if (!exact) throw new InputError('aat cannot carry a number that a double would change; send it as a string');
  const bound = { aat_id: leaf.claims.jti, aat_hash: sha256(leaf.signingInput), aat_aud: call.recipient };
  return signJws(signer, { typ: 'aat-pop+jwt' }, { ...fresh, ...bound, aat_tool: call.capability, hta: value });
}

function dpopProof(leaf: Jws, signer: Signer, fresh: object, request: HttpRequest | undefined): string {
  const htu = withoutQuery(request?.url);
  if (!request || htu === undefined)
    throw new InputError('a DPoP proof needs the method and the absolute URL of the request');
  const header = { typ: 'dpop+jwt', jwk: signer.publicKey.jwk };
  return signJws(signer, header, { ...fresh, htm: request.method, htu, ath: sha256(leaf.token) });
}

/** Returns the path with a fresh proof, good for one call. */
export function prove({ path, key, call, request, id = randomUUID(), now }: ProveOptions): PresentedPath {
  const signer = signerFor(key, 'agent', 'a proof');
  return issuing('no proof can be made', () => {
    const { format, tokens } = checkPresented(path, DEFAULT_LIMITS);
    const isAat = formatNamed(format).name === 'aat';
    const leaf = decodeJws(tokens.at(-1) as string, DEFAULT_LIMITS.jsonDepth);
    const { cnf } = leaf.claims;
    if (!isObject(cnf)) throw new InputError('the token is bound to no key, so it takes no proof');
    if ((isAat ? holderKey(cnf.jwk).thumbprint : thumbprintClaim(leaf.claims)) !== signer.publicKey.thumbprint) {
      throw new InputError("the key is not the one that holds the path's last token");
    }
    const fresh = { jti: id, iat: secondsAt(now) };
    return {
      format,
      tokens,
      proof: isAat ? aatProof(leaf, signer, fresh, call) : dpopProof(leaf, signer, fresh, request),
    };
  });
}
