// What the log keeps of a decision's inputs, so that it can be replayed. Three things bound it: no live bearer token is
// kept, no redacted field, and next to nothing from someone who proved to hold no token.
import type { CandidateCall } from '../core/approvals/comparison.js';
import type { Budget } from '../core/budgets.js';
import type { Reading } from '../core/decide.js';
import { attempt, Fault } from '../core/fault.js';
import { checkArguments } from '../core/inputs/call.js';
import type { Instant } from '../core/inputs/instant.js';
import type { HttpRequest, Link, Path, Proof } from '../core/path.js';
import type { Policy } from '../core/policy.js';
import { sha256 } from '../crypto/hash.js';
import { isObject, type Json } from '../encoding/json.js';
import { JsonText } from '../encoding/json-parser.js';
import { writeJson } from '../encoding/json-writer.js';
import { decodeJws } from '../formats/jws.js';
import { checkPresented } from '../formats/presented-path.js';
import { redact } from './redaction.js';
import { RELEASE_CAPABILITY } from '../core/approvals/by-id.js';

/** Short text stands in the record. The rest is stored once, under its digest. */
export type Kept = string | { readonly sha256: string };

export interface KeptPath {
  readonly format: string;
  /** The list, as JSON. A chain is one input, since a row for each token would treble the writes of a new one. */
  readonly tokens: Kept;
  readonly proof?: Kept | undefined;
  /** `signature`: it could be a bearer token. `proof`: that may hold a secret, or could be anything. */
  readonly withheld?: 'signature' | 'proof' | undefined;
  /** Its signatures verified. */
  readonly verified?: true | undefined;
  /** What a withheld proof established. */
  readonly proven?: Proof | undefined;
}

export interface KeptCall extends Omit<CandidateCall, 'arguments'> {
  readonly arguments?: Kept | undefined;
  readonly withheld?: 'arguments' | 'fields' | undefined;
}

export interface KeptPresentation {
  /** On a release, the candidate. */
  readonly call?: KeptCall | undefined;
  /** A path that was not kept is null. */
  readonly paths: readonly (KeptPath | null)[];
  readonly request?: HttpRequest | undefined;
}

export interface KeptInputs extends KeptPresentation {
  /** The ledger's version. */
  readonly ledger: number;
  readonly totals?: readonly (Budget & { readonly domain: string; readonly spent: string })[] | undefined;
  readonly spentProofs?: readonly Pick<Proof, 'holder' | 'id'>[] | undefined;
  readonly statusLists?: readonly { readonly uri: string; readonly asOf: string; readonly token: Kept }[] | undefined;
}

/** Text to store once. It is written out only if a writer finds that it is new. */
export interface Content {
  readonly sha256: string;
  readonly text: () => string;
}

export function contentOf(text: string): Content {
  return { sha256: sha256(text, 'hex'), text: () => text };
}

export interface Presented {
  readonly isRelease?: boolean;
  readonly call?: CandidateCall | undefined;
  readonly paths: unknown;
  readonly request?: HttpRequest | undefined;
}

const INLINE = 1024;
const INLINE_CHAIN = 8192;
const NAME = 256;
const LONG_NAME = 8192;
/** All that the paths of one request can add that do not verify, or that their presenter does not prove to hold. */
const UNVERIFIED_BYTES = 6144;
const PROOF_TYPES: readonly (Json | undefined)[] = ['dpop+jwt', 'aat-pop+jwt'];

// Only the digest is remembered, so that a cached link keeps no second copy of its chain alive.
const chainDigests = new WeakMap<Link, string>();

function chainContent({ leaf }: Path, tokens: () => readonly string[]): Content {
  let written: string | undefined;
  const text = (): string => (written ??= JSON.stringify(tokens()));
  let digest = chainDigests.get(leaf);
  if (digest === undefined) chainDigests.set(leaf, (digest = sha256(text(), 'hex')));
  return { sha256: digest, text };
}

function unsigned(token: string): string {
  return token.slice(0, token.lastIndexOf('.') + 1);
}
/** Starts a URL's query or fragment, or ends its password. Each may hold a token. */
const SECRET_PART = /[?#@]/;
const WITHHELD = 'withheld';

/** Whoever presents it holds it now, and has not merely seen an old request. */
function isHeld(path: Path | Fault, instant: Instant): boolean {
  if (path instanceof Fault || path.proof instanceof Fault || instant >= path.leaf.hop.expiresAt) return false;
  return !path.proof || Math.abs(instant - path.proof.issuedAt) <= path.proof.window;
}

/** A proof that failed for the URL fails for what is kept of it too. */
function withoutSecrets(url: string): string {
  if (!SECRET_PART.test(url)) return url;
  if (!URL.canParse(url)) return WITHHELD;
  const parsed = new URL(url);
  if (parsed.username || parsed.password) parsed.username = WITHHELD;
  parsed.password = parsed.search = parsed.hash = '';
  return parsed.href;
}

/** Whether a DPoP proof names such a URL. Hardly any does, so its claims are parsed only if their text could. */
function namesSecrets(proof: string, depth: number): boolean {
  const claims = Buffer.from(proof.split('.')[1] ?? '', 'base64url').toString('latin1');
  if (!SECRET_PART.test(claims) && !claims.includes('\\')) return false;
  const { htu } = decodeJws(proof, depth).claims;
  return typeof htu === 'string' && SECRET_PART.test(htu) && withoutSecrets(htu) !== htu;
}

export class Keeper {
  readonly contents: Content[] = [];
  private room = UNVERIFIED_BYTES;
  private readonly isStranger: boolean;
  private hidesArguments = false;

  constructor(
    private readonly reading: Reading,
    private readonly policy: Policy,
    private readonly instant: Instant,
  ) {
    this.isStranger = !reading.paths.some((path) => isHeld(path, instant));
  }

  keep({ call, paths, request, isRelease = false }: Presented): KeptPresentation {
    const { call: checked, paths: read } = this.reading;
    const keptCall = call && this.call(call, isRelease);
    // A release's proof may cover the stored call, and whoever gives an unknown id could be sending anything.
    if (!call) this.hidesArguments = checked instanceof Fault || checked.action.redact.length > 0;
    const kept = (index: number): KeptPath | null =>
      read[index] === checked ? null : this.path((paths as unknown[])[index], read[index] as Path | Fault);
    return {
      call: keptCall,
      paths: read.slice(0, this.policy.limits.paths).map((_, index) => kept(index)),
      request: request && { method: this.name(request.method), url: this.name(withoutSecrets(request.url)) },
    };
  }

  private name(text: string): string {
    return text.slice(0, this.isStranger ? NAME : LONG_NAME);
  }

  private text(text: string): Kept {
    return text.length <= INLINE ? text : this.content(contentOf(text));
  }

  private content(content: Content): Kept {
    this.contents.push(content);
    return { sha256: content.sha256 };
  }

  private call(call: CandidateCall, isRelease: boolean): KeptCall {
    const { capability, recipient, principal, domain, representation } = call;
    const fits = JSON.stringify([principal, domain, representation]).length <= (this.isStranger ? 2 * NAME : LONG_NAME);
    const names = {
      capability: this.name(capability),
      recipient: this.name(recipient),
      ...(fits && { principal, domain, representation }),
    };
    const { call: stored } = this.reading;
    const own = capability === RELEASE_CAPABILITY ? [] : this.policy.actions.get(capability)?.redact;
    // A candidate may carry the frozen call's secrets under any capability.
    const frozen =
      isRelease && capability !== RELEASE_CAPABILITY
        ? stored instanceof Fault
          ? undefined
          : stored.action.redact
        : [];
    const pointers = own && frozen && [...own, ...frozen];
    const limits = this.isStranger ? { ...this.policy.limits, argumentBytes: INLINE } : this.policy.limits;
    // Where the fields to redact cannot be found, any argument may be one of them.
    const findable = pointers && (representation === undefined || pointers.length === 0);
    const read = findable ? attempt(() => checkArguments(call.arguments, limits).value) : undefined;
    this.hidesArguments = true;
    if (!pointers || read === undefined || read instanceof Fault) return { ...names, withheld: 'arguments' };
    const shown = redact(read, pointers);
    if (shown !== read) return { ...names, arguments: this.text(writeJson(shown)), withheld: 'fields' };
    this.hidesArguments = false;
    return {
      ...names,
      arguments: this.text(call.arguments instanceof JsonText ? call.arguments.text : writeJson(read)),
    };
  }

  private path(presented: unknown, read: Path | Fault): KeptPath | null {
    const path = attempt(() => checkPresented(presented, this.policy.limits));
    if (path instanceof Fault) return null;
    const { format, tokens, proof } = path;
    if (read instanceof Fault) return this.unverified(format, tokens);
    if (!isHeld(read, this.instant)) {
      const size = tokens.reduce(
        (sum, token) => sum + token.length,
        read.proof instanceof Fault ? 0 : (proof?.length ?? 0),
      );
      if (size > this.room) return null;
      this.room -= size;
    }
    if (read.links.some(({ hop }) => hop.holder === undefined)) {
      // In a format of the user's own, we cannot tell which part is the secret.
      if (format !== 'oauth') return null;
      return {
        format,
        tokens: this.content(chainContent(read, () => [unsigned(read.leaf.token)])),
        withheld: 'signature',
        verified: true,
      };
    }
    // Most chains never come again, and a row of their own would cost each a page of the index. It is made if one does.
    const isInline = read.isNew && tokens.reduce((sum, token) => sum + token.length, 0) <= INLINE_CHAIN;
    const kept = isInline
      ? JSON.stringify(tokens)
      : this.content(chainContent(read, () => read.links.map((link) => link.token)));
    return { format, tokens: kept, verified: true, ...(proof !== undefined && this.proof(proof, read)) };
  }

  private proof(proof: string, { format, proof: proven }: Path): Pick<KeptPath, 'proof' | 'withheld' | 'proven'> {
    const isDpop = format.name === 'oauth' || format.name === 'agent-delegation';
    const { jsonDepth } = this.policy.limits;
    if (!(proven instanceof Fault)) {
      // A bearer token's path never comes here, so a DPoP proof that has not failed has been decoded before.
      const hides = isDpop ? namesSecrets(proof, jsonDepth) : this.hidesArguments;
      return hides ? { withheld: 'proof', proven } : { proof: this.text(proof) };
    }
    // One that failed may be a token in the wrong place, or an aat proof over other arguments, with their secrets.
    const jws = proof.length <= this.room ? attempt(() => decodeJws(proof, jsonDepth)) : undefined;
    if (!jws || jws instanceof Fault || !PROOF_TYPES.includes(jws.header.typ)) return { withheld: 'proof' };
    const redacts = [...this.policy.actions.values()].some((action) => action.redact.length > 0);
    if ((jws.claims.hta !== undefined && redacts) || namesSecrets(proof, jsonDepth)) return { withheld: 'proof' };
    this.room -= proof.length;
    return { proof };
  }

  /** It may be good somewhere else, so only a token that says it is bound to a key keeps its signature. */
  private unverified(format: string, tokens: readonly string[]): KeptPath | null {
    const size = tokens.reduce((sum, token) => sum + token.length, format.length);
    if (size > this.room || !/^[\w.-]{1,24}$/.test(format)) return null;
    const read = tokens.map((token) => attempt(() => decodeJws(token, this.policy.limits.jsonDepth)));
    if (
      !read.every((jws) => !(jws instanceof Fault)) ||
      read.some((jws) => 'claims' in jws && jws.claims.hta !== undefined)
    )
      return null;
    this.room -= size;
    if (read.every((jws) => 'claims' in jws && isObject(jws.claims.cnf)))
      return { format, tokens: JSON.stringify(tokens) };
    return { format, tokens: JSON.stringify(tokens.map(unsigned)), withheld: 'signature' };
  }
}

/** Every digest that a record's inputs refer to. */
export function digestsIn(inputs: KeptInputs | undefined): string[] {
  const { call, paths = [], statusLists = [] } = inputs ?? {};
  const kept = [
    call?.arguments,
    ...paths.flatMap((path) => (path ? [path.tokens, path.proof] : [])),
    ...statusLists.map(({ token }) => token),
  ];
  return kept.flatMap((one) => (typeof one === 'object' ? one.sha256 : []));
}
