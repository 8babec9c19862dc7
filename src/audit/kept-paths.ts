// What the log keeps of a request's paths. `kept-inputs.ts` has the rules in short.
import { attempt, Fault } from '../core/fault.js';
import { checkProofAge } from '../core/inputs/instant.js';
import type { Link, Path, Proof } from '../core/path.js';
import type { Policy } from '../core/policy.js';
import { sha256 } from '../crypto/hash.js';
import { isObject, type Json } from '../encoding/json.js';
import { JsonText, type Parsed } from '../encoding/json-parser.js';
import type { Instant } from '../encoding/time.js';
import { decodeJws, type Jws } from '../formats/jws.js';
import { checkPresented, type PresentedPath } from '../formats/presented-path.js';
import { type Content, keepContent, keepText, type KeptPath } from './kept.js';
import { namesSecrets } from './url-secrets.js';

type KeptProof = Pick<KeptPath, 'proof' | 'withheld' | 'proven'>;

const INLINE_CHAIN = 8192;
/** All that the paths of one request can add that do not verify, or that their presenter does not prove to hold. */
const UNVERIFIED_BYTES = 6144;
const PROOF_TYPES: readonly (Json | undefined)[] = ['dpop+jwt', 'aat-pop+jwt'];

// Only the digest is remembered, so that a cached link keeps no second copy of its chain alive.
const chainDigests = new WeakMap<Link, string>();

function chainContent({ leaf }: Path, tokens: () => readonly string[]): Content {
  let written: string | undefined;
  const text = (): string => (written ??= JSON.stringify(tokens()));
  return { sha256: chainDigests.getOrInsertComputed(leaf, () => sha256(text(), 'hex')), text };
}

function withoutSignature(token: string): string {
  return token.slice(0, token.lastIndexOf('.') + 1);
}

/** A path that has been read is known to be well formed. */
function proofIn(presented: unknown): string | undefined {
  const path = presented instanceof JsonText ? (presented.parsed as Parsed).value : presented;
  return (path as PresentedPath).proof ?? undefined;
}

function lengthOf({ links }: Path): number {
  return links.reduce((sum, { token }) => sum + token.length, 0);
}

function tokensOf({ links }: Path): string[] {
  return links.map(({ token }) => token);
}

/** Whoever presents it holds it now, and has not merely seen an old request. */
export function isHeld(path: Path | Fault, instant: Instant): boolean {
  if (path instanceof Fault) return false;
  const { proof, leaf } = path;
  if (proof instanceof Fault || instant >= leaf.hop.expiresAt) return false;
  return !proof || !(attempt(() => checkProofAge(proof, instant)) instanceof Fault);
}

/** The paths of one request, which share one allowance. */
export class PathKeeper {
  private room = UNVERIFIED_BYTES;

  constructor(
    private readonly policy: Policy,
    /** The log lacks some of the arguments, and a proof that covers them would give them away. */
    private readonly hidesArguments: boolean,
    private readonly contents: Content[],
  ) {}

  keep(presented: unknown, read: Path | Fault, held: boolean): KeptPath | null {
    if (read instanceof Fault) return this.unverified(presented);
    const proof = proofIn(presented);
    // A proof that failed is charged by itself, if it is kept.
    if (!held && !this.take(lengthOf(read) + (read.proof instanceof Fault ? 0 : (proof?.length ?? 0)))) return null;
    if (read.links.some(({ hop }) => hop.holder === undefined)) return this.bearer(read);
    // Most chains never come again, and a row of their own would cost each a page of the index. It is made if one does.
    const tokens =
      read.isNew && lengthOf(read) <= INLINE_CHAIN
        ? JSON.stringify(tokensOf(read))
        : keepContent(
            chainContent(read, () => tokensOf(read)),
            this.contents,
          );
    const format = read.format.name;
    if (proof === undefined) return { format, tokens, verified: true };
    const kept = read.proof instanceof Fault ? this.failedProof(proof) : this.goodProof(proof, read.proof, format);
    return { format, tokens, verified: true, ...kept };
  }

  private take(size: number): boolean {
    if (size > this.room) return false;
    this.room -= size;
    return true;
  }

  private bearer(read: Path): KeptPath | null {
    const format = read.format.name;
    // In a format of the user's own, we cannot tell which part is the secret.
    if (format !== 'oauth') return null;
    const tokens = keepContent(
      chainContent(read, () => [withoutSignature(read.leaf.token)]),
      this.contents,
    );
    return { format, tokens, withheld: 'signature', verified: true };
  }

  private goodProof(proof: string, proven: Proof | undefined, format: string): KeptProof {
    const isDpop = format === 'oauth' || format === 'agent-delegation';
    // A bearer token's path never comes here, so a DPoP proof that has not failed has been decoded before.
    const hides = isDpop ? namesSecrets(proof, this.policy.limits.jsonDepth) : this.hidesArguments;
    return hides ? { withheld: 'proof', proven } : { proof: keepText(proof, this.contents) };
  }

  private failedProof(proof: string): KeptProof {
    return proof.length <= this.room && this.isHarmless(proof) && this.take(proof.length)
      ? { proof }
      : { withheld: 'proof' };
  }

  /** One that failed may be a token in the wrong place, or an aat proof over other arguments, with their secrets. */
  private isHarmless(proof: string): boolean {
    const { limits, actions } = this.policy;
    const jws = attempt(() => decodeJws(proof, limits.jsonDepth));
    if (jws instanceof Fault || !PROOF_TYPES.includes(jws.header.typ)) return false;
    const mayHide = this.hidesArguments || [...actions.values()].some((action) => action.redact.length > 0);
    if (jws.claims.hta !== undefined && mayHide) return false;
    return !namesSecrets(proof, limits.jsonDepth);
  }

  /** It may be good somewhere else, so only a token that says it is bound to a key keeps its signature. */
  private unverified(presented: unknown): KeptPath | null {
    const { limits } = this.policy;
    const path = attempt(() => checkPresented(presented, limits));
    if (path instanceof Fault) return null;
    const { format, tokens } = path;
    const size = tokens.reduce((sum, token) => sum + token.length, format.length);
    if (size > this.room || !/^[\w.-]{1,24}$/.test(format)) return null;
    const decoded = attempt((): Jws[] => tokens.map((token) => decodeJws(token, limits.jsonDepth)));
    // `hta` marks an aat proof in a token's place, which holds arguments.
    if (decoded instanceof Fault || decoded.some(({ claims }) => claims.hta !== undefined)) return null;
    this.take(size);
    if (decoded.every(({ claims }) => isObject(claims.cnf))) return { format, tokens: JSON.stringify(tokens) };
    return { format, tokens: JSON.stringify(tokens.map(withoutSignature)), withheld: 'signature' };
  }
}
