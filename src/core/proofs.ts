// A holder's proof is good for one decision.
import type { Reading } from './decide.js';
import { Fault } from './fault.js';
import type { Proof } from './path.js';

/** A proof is known by its holder's key and its id, never by its bytes: an ES256 signature can be rewritten. */
export function proofKey({ holder, id }: Pick<Proof, 'holder' | 'id'>): string {
  return JSON.stringify([holder, id]);
}

/** Every presented proof that verifies, on a valid path or not. Otherwise a call with two paths would run twice. */
export function proofsToSpend({ paths }: Reading): Proof[] {
  const proofs = [];
  for (const path of paths) {
    if (path instanceof Fault || !path.proof || path.proof instanceof Fault) continue;
    // One that is dated past its token's end can never be used, and would be kept until that date.
    if (path.proof.issuedAt - path.proof.window < path.leaf.hop.expiresAt) proofs.push(path.proof);
  }
  return proofs;
}
