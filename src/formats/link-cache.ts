import { LRUCache } from 'lru-cache';
import type { AnyFormat, Link } from '../core/path.js';
import type { Domain } from '../core/policy.js';
import type { Json } from '../encoding/json.js';
import type { Jws } from './jws.js';

/** A link, and the one place in one chain for which it was verified. */
export interface KnownLink extends Link {
  readonly format: AnyFormat;
  readonly domain: Domain;
  /** Of the format and every token down to this one. */
  readonly digest: string;
  /** The parent's digest, and not the parent, which must be free to go when it is evicted. */
  readonly parent: string | undefined;
  /** What verifying the chain down to here cost. */
  readonly comparisons: number;
}

// Upper bounds on what V8 takes, measured on ordinary tokens and on ones made of empty objects.
const BYTES_PER_LINK = 2048;
const BYTES_PER_CHARACTER = 4;
const BYTES_PER_VALUE = 120;
const BYTES_PER_DIGEST = 200;
const BYTES_PER_NAME = 64;

function countValues(value: Json): number {
  if (typeof value !== 'object' || value === null) return 1;
  return Object.values(value).reduce<number>((count, item: Json) => count + countValues(item), 2);
}

function weigh({ token, hop, subjects }: KnownLink): number {
  // These hold the principal, which a small token may have inherited from a large one.
  const names = [subjects.grantPrefix, subjects.grantPrefix, ...subjects.ceilings];
  const { header = null } = (hop as { jws?: Jws }).jws ?? {};
  return (
    BYTES_PER_LINK +
    BYTES_PER_CHARACTER * token.length +
    BYTES_PER_VALUE * (countValues(hop.claims) + countValues(header)) +
    names.reduce((sum, name) => sum + BYTES_PER_NAME + 2 * name.length, 0)
  );
}

/** A token ends in its signature, so its tail tells it apart without hashing the whole. */
function tailOf(token: string): string {
  return token.slice(-24);
}

/**
 * Remembers what follows from token bytes and the configuration, and never a decision. At first sight it keeps only
 * that a hop's signature held, and the whole hop at the second: most tokens of a stream never come again, and keeping
 * those cost more in garbage collection than verifying them did.
 */
export class LinkCache {
  private readonly signed: LRUCache<string, true> | undefined;
  private readonly links: LRUCache<string, KnownLink> | undefined;

  constructor(bytes: number) {
    const forDigests = Math.floor(bytes / 4);
    if (forDigests < BYTES_PER_DIGEST) return;
    this.signed = new LRUCache({ maxSize: forDigests, sizeCalculation: () => BYTES_PER_DIGEST });
    this.links = new LRUCache({ maxSize: bytes - forDigests, sizeCalculation: weigh });
  }

  /** The longest start of this chain that is known whole. */
  recall(format: AnyFormat, tokens: readonly string[]): KnownLink[] {
    const known: KnownLink[] = [];
    for (const token of tokens) {
      const link = this.links?.get(tailOf(token));
      if (link?.token !== token || link.format !== format || link.parent !== known.at(-1)?.digest) break;
      known.push(link);
    }
    return known;
  }

  hasVerified(digest: string): boolean {
    return this.signed?.get(digest) ?? false;
  }

  remember(link: KnownLink, whole: boolean): void {
    this.signed?.set(link.digest, true);
    if (whole) this.links?.set(tailOf(link.token), link);
  }
}
