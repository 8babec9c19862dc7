// The form in which a record holds a decision's inputs.
import type { CandidateCall } from '../core/approvals/comparison.js';
import type { Budget } from '../core/budgets.js';
import type { HttpRequest, Proof } from '../core/path.js';
import { sha256 } from '../crypto/hash.js';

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

export const INLINE = 1024;

/** Adds it to what is to be stored, and returns what stands for it in the record. */
export function keepContent(content: Content, contents: Content[]): Kept {
  contents.push(content);
  return { sha256: content.sha256 };
}

export function keepText(text: string, contents: Content[]): Kept {
  return text.length <= INLINE ? text : keepContent(contentOf(text), contents);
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
