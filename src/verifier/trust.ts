// One configuration, with all that it fetches. It hands out the deployment that is true at an instant.
import { type Content, contentOf } from '../audit/kept.js';
import { InputError } from '../config/input-error.js';
import type { KeySet } from '../config/key-sets.js';
import type { Reading } from '../core/decide.js';
import type { KeySource, StatusSource } from '../core/policy.js';
import type { StatusList } from '../core/status.js';
import { quote } from '../encoding/text.js';
import type { Instant } from '../encoding/time.js';
import type { Engine } from '../evaluator/engine.js';
import { Fetched, type Surroundings } from '../sources/fetched.js';
import { loadKeySet, loadStatusList } from '../sources/origins.js';
import type { Log } from './api.js';
import { Deployment } from './deployment.js';
import { KeyLookup, type Sought, unknownKeyOf } from './key-lookup.js';
import { LedgerMirror } from './ledger-mirror.js';

export interface HeldList {
  readonly list: StatusList;
  readonly asOf: Instant;
  readonly token: Content;
}

export interface TrustOptions {
  readonly folder: string;
  readonly log: Log;
  readonly now: () => Instant;
  /** Throws if any replica, at any time, has seen a list that may be newer. */
  readonly checkNewest: (name: string, list: StatusList, held: StatusList | undefined) => Promise<void>;
}

const EMPTY = 'it has no signing key that we can use';

export class Trust {
  readonly ledger: LedgerMirror;
  /** Another configuration has taken its place. */
  superseded = false;
  private readonly lookups = new Map<string, KeyLookup>();
  private readonly lists = new Map<string, Fetched<HeldList>>();
  private readonly keySets: Fetched<KeySet>[] = [];
  private deployment: Deployment;

  constructor(
    private readonly engine: Engine,
    private readonly options: TrustOptions,
  ) {
    const { log, now } = options;
    const report: Surroundings['report'] = (source, cause) =>
      cause === undefined
        ? log.info({ source }, 'a source works again')
        : log.warn({ source, cause }, 'a source failed, and serves until its maximum age');
    for (const { issuer, keySources, statusLists } of engine.policy.domains.values()) {
      const sets = keySources.map((source) => this.keySet(source, issuer, { now, report }));
      this.keySets.push(...sets);
      this.lookups.set(issuer, new KeyLookup(sets));
      for (const source of statusLists.values())
        this.lists.set(listKey(source), this.statusList(source, { now, report }));
    }
    this.ledger = new LedgerMirror(engine.policy, log);
    this.deployment = new Deployment(engine, this);
  }

  get sources(): Fetched<unknown>[] {
    return [...this.keySets, ...this.lists.values()];
  }

  /**
   * A source that cannot be used now is a fault in the configuration. One that `before` had too is only down, which must
   * not keep a key from being withdrawn. @throws InputError
   */
  async start(before?: Trust): Promise<void> {
    // One key set after another, so that each is checked against the keys of those before it.
    for (const set of this.keySets) await set.refresh();
    await Promise.all([...this.lists.values()].map((list) => list.refresh()));
    const problems = this.sources.flatMap((source) => {
      const { name, terms } = source.origin;
      const cause = source.failure ?? (isEmpty(source) ? EMPTY : undefined);
      const known = before?.sources.filter(({ origin }) => origin.name === name) ?? [];
      if (cause === undefined) return [];
      if (known.length === 0) return { at: [], message: `the source ${quote(name)} is unusable: ${cause}` };
      if (source.failure !== undefined) source.resume(known.find(({ origin }) => origin.terms === terms)?.held);
      return [];
    });
    try {
      if (problems.length > 0) throw new InputError(problems);
      // Throws if a key that was kept breaks the separation of roles now.
      this.at(this.options.now());
    } catch (error) {
      this.stop();
      throw error;
    }
  }

  troubles(instant: Instant): string[] {
    return this.sources.flatMap((source) => {
      const name = `the source ${quote(source.origin.name)}`;
      if (!source.usable(instant)) return `${name} is stale: ${source.failure ?? 'it is being fetched'}`;
      return isEmpty(source) ? `${name} is unusable: ${EMPTY}` : [];
    });
  }

  stop(): void {
    this.superseded = true;
    for (const source of this.sources) source.stop();
  }

  at(instant: Instant): Deployment {
    if (this.keySets.length === 0) return this.deployment;
    const usable = this.keySets.map((set) => set.usable(instant)?.value).filter((set) => set !== undefined);
    const { keySets } = this.deployment.engine;
    const same = usable.length === keySets.length && usable.every((set, index) => set === keySets[index]);
    return same ? this.deployment : (this.deployment = new Deployment(this.engine.with(usable), this));
  }

  list(source: StatusSource): HeldList | string {
    const fetched = this.lists.get(listKey(source));
    return fetched?.held?.value ?? fetched?.failure ?? 'it has not been fetched';
  }

  /** Asks the provider of each key that a path names and we do not hold. */
  lookForKeys(paths: Reading['paths']): Promise<Sought[]> {
    return Promise.all(
      paths
        .map(unknownKeyOf)
        .map(async (key) =>
          key ? (this.lookups.get(key.domain ?? '') as KeyLookup).lookFor(key.kid, this.options.now()) : 'current',
        ),
    );
  }

  /** Throws if a set that has just been published breaks the separation of roles, which compiling a policy checks. */
  private checkSeparation(set: KeySet, inPlaceOf: Fetched<KeySet>): void {
    this.engine.with(this.keySets.flatMap((other) => (other === inPlaceOf ? set : (other.held?.value ?? []))));
  }

  private keySet(source: KeySource, domain: string, around: Surroundings): Fetched<KeySet> {
    const fetched: Fetched<KeySet> = new Fetched(
      {
        name: source.name,
        terms: termsOf([domain, source]),
        refresh: source.refresh,
        load: async (asOf, stopped) => {
          const set = await loadKeySet(source, domain, this.options.folder, stopped);
          const held = fetched.held?.value;
          // The same object, so that nothing that was verified under it is forgotten.
          if (held && JSON.stringify(held) === JSON.stringify(set))
            return { value: held, usableUntil: asOf + source.maxAge };
          this.checkSeparation(set, fetched);
          this.lookups.get(domain)?.notePublished(set);
          if (held)
            this.options.log.info(
              { source: source.name, kids: set.keys.map(({ kid }) => kid) },
              'a key set has changed',
            );
          return { value: set, usableUntil: asOf + source.maxAge };
        },
      },
      around,
    );
    return fetched;
  }

  private statusList(source: StatusSource, around: Surroundings): Fetched<HeldList> {
    const load = async (_: Instant, stopped: AbortSignal): Promise<{ value: HeldList; usableUntil: Instant }> => {
      const { token, list, asOf } = await loadStatusList(source, this.engine.policy, this.options.now, stopped);
      const name = listKey(source);
      if (list.usableUntil > asOf) await this.options.checkNewest(name, list, this.lists.get(name)?.held?.value.list);
      return { value: { list, asOf, token: contentOf(token) }, usableUntil: list.usableUntil };
    };
    return new Fetched({ name: source.uri, terms: termsOf(source), refresh: source.maxAge, load }, around);
  }
}

function listKey({ domain, uri }: StatusSource): string {
  return JSON.stringify([domain, uri]);
}

function termsOf(source: object): string {
  return JSON.stringify(source, (_name, value: { thumbprint?: string } | undefined) => value?.thumbprint ?? value);
}

function isEmpty({ held }: Fetched<unknown>): boolean {
  return (held?.value as Partial<KeySet> | undefined)?.keys?.length === 0;
}
