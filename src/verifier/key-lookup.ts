// A token under an unknown key is refused only once its provider has been asked. Until then it is unavailable.
import { LRUCache } from 'lru-cache';
import type { KeySet } from '../config/key-sets.js';
import type { Reading } from '../core/decide.js';
import { Fault } from '../core/fault.js';
import { sha256 } from '../crypto/hash.js';
import { type Instant, SECOND } from '../encoding/time.js';
import type { Fetched } from '../sources/fetched.js';

type Paths = Reading['paths'];

/** Whether the keys that we hold are known to be the provider's, as far as one `kid` goes. */
export type Sought = 'current' | 'unsure';

/** An unknown `kid` costs a fetch at most this often, after a first few. */
const LOOKUP_INTERVAL = 5 * SECOND;
const LOOKUP_BURST = 3;

export function unknownKeyOf(path: Paths[number]): Fault['unknownKey'] {
  return path instanceof Fault ? path.unknownKey : undefined;
}

export function unavailableIfUnsure(paths: Paths, sought: readonly Sought[]): Paths {
  const cause = "the token names a key that we do not hold, and its provider's keys could not be fetched just now";
  return paths.map((path, index) =>
    unknownKeyOf(path) && sought[index] !== 'current' ? new Fault('keys_unavailable', cause) : path,
  );
}

/** Fetches one domain's keys again for the sake of a `kid`, but not so often that a stranger can flood its provider. */
export class KeyLookup {
  /** Looked for a moment ago, and not published. */
  private readonly absent = new LRUCache<string, Instant>({ max: 1000 });
  /** Published once. If we no longer hold one of these, its provider has dropped it. */
  private readonly published = new LRUCache<string, true>({ max: 1000 });
  private underWay: { readonly kid: string; readonly done: Promise<Sought> } | undefined;
  private nextTurn = 0;

  constructor(private readonly sets: readonly Fetched<KeySet>[]) {}

  notePublished({ keys }: KeySet): void {
    for (const { kid = '' } of keys) this.published.set(sha256(kid), true);
  }

  async lookFor(name: string, now: Instant): Promise<Sought> {
    const kid = sha256(name);
    // A fetch that began before this token came may have missed a new key, whose `kid` anyone could have guessed.
    const byEarlierFetch = this.published.has(kid) ? 'current' : 'unsure';
    if (now < (this.absent.get(kid) ?? 0)) return byEarlierFetch;
    if (this.underWay?.kid === kid) return (await this.underWay.done) === 'current' ? byEarlierFetch : 'unsure';
    return this.takeTurn(now) ? this.fetchFor(kid, now) : 'unsure';
  }

  private takeTurn(now: Instant): boolean {
    if (now < this.nextTurn - (LOOKUP_BURST - 1) * LOOKUP_INTERVAL) return false;
    this.nextTurn = Math.max(this.nextTurn, now) + LOOKUP_INTERVAL;
    return true;
  }

  private fetchFor(kid: string, now: Instant): Promise<Sought> {
    const done = Promise.all(this.sets.map((set) => set.refreshAnew())).then((fetched): Sought => {
      if (this.underWay?.done === done) this.underWay = undefined;
      if (!fetched.every(Boolean)) return 'unsure';
      this.absent.set(kid, now + LOOKUP_INTERVAL);
      return 'current';
    });
    this.underWay = { kid, done };
    return done;
  }
}
