// The draft's three questions about a key: where it comes from, whose it is, and what it is trusted for.
import type { Approver } from '../core/approvals/approvers.js';
import { type NamedKey, type RoleKey, separationBreaches } from '../core/inputs/keys.js';
import type { Domain, KeySource } from '../core/policy.js';
import { importTrustedKey, KeyError } from '../crypto/public-key.js';
import { fromSeconds } from '../encoding/time.js';
import { isFetchable } from '../encoding/url.js';
import type { Location, Problem } from './input-error.js';
import type { KeySet } from './key-sets.js';
import type { CheckedConfig, DomainConfig } from './schema.js';

type KeyConfig = DomainConfig['keys'][number];

const FETCHED = ['jwksUrl', 'discovery', 'spiffeBundle'] as const;
const MAX_AGE_SECONDS = 3600;
const REFRESH_SECONDS = 300;

export class KeyCompiler {
  /** The configured keys, which no holder may have. A withdrawn key is still among them. */
  readonly reserved = new Set<string>();
  private readonly locations = new Map<RoleKey, Location>();

  constructor(private readonly problems: Problem[]) {}

  ofDomain(
    { issuer, keys: written }: DomainConfig,
    keySets: readonly KeySet[],
    at: Location,
  ): Pick<Domain, 'keys' | 'keySources'> {
    const keys: RoleKey[] = [];
    const keySources: KeySource[] = [];
    for (const [index, entry] of written.entries()) {
      const here = [...at, index];
      const source = this.sourceOf(entry, issuer, here);
      if (entry.role === 'evaluator' && entry.signs?.includes('tokens'))
        this.fault([...here, 'signs'], 'an evaluator signs no tokens');
      if (!source) keys.push(...this.inlineKeys(entry, here));
      else if (keySources.some(({ name }) => name === source.name)) this.fault(here, 'this source is listed twice');
      else {
        const set = keySets.find((one) => one.domain === issuer && one.source === source.name);
        keySources.push({ ...source, supplied: set !== undefined });
        if (set) keys.push(...this.publishedKeys(entry, set, here));
      }
    }
    // Whatever is said of a key in the configuration holds for its published copy, which is how one is withdrawn.
    const barred = new Set(keys.filter(({ state }) => state !== 'active').map(({ key }) => key.thumbprint));
    for (const key of keys) {
      if (!key.fetched && key.state === 'active' && barred.has(key.key.thumbprint))
        this.fault(this.locations.get(key) ?? at, 'this key is also listed as retired or withdrawn');
    }
    return { keys: keys.filter(({ fetched, key }) => !fetched || !barred.has(key.thumbprint)), keySources };
  }

  checkSeparation(domains: readonly Domain[]): void {
    for (const { key, message } of separationBreaches(domains)) this.fault(this.locations.get(key) ?? [], message);
  }

  approvers(written: CheckedConfig['approvers'], domains: readonly string[]): Approver[] {
    const [only = ''] = domains.length === 1 ? domains : [];
    const owners = new Map<string, string>();
    const evaluators = new Set(
      [...this.locations.keys()].flatMap(({ role, key }) => (role === 'evaluator' ? key.thumbprint : [])),
    );
    return written.flatMap((entry, index): Approver | Approver[] => {
      const { identity, domain = only, users, classes, userId, state } = entry;
      const at = ['approvers', index];
      if (!domains.includes(domain)) this.fault([...at, 'domain'], 'must name one of the domains');
      const hasKey = (entry.jwk ?? entry.file ?? entry.kid ?? entry.alg) !== undefined;
      if (!hasKey && entry.passkeys === false) this.fault(at, 'has neither a key nor passkeys');
      const entitlement = {
        passkeys: entry.passkeys ?? !hasKey,
        identity,
        userId,
        state,
        domain,
        users: users === 'any' ? users : new Set(users),
        classes: classes && new Set(classes),
      };
      if (!hasKey) return { ...entitlement, key: undefined };
      return this.inline(entry, at).map(({ key }) => {
        if ((owners.get(key.thumbprint) ?? identity) !== identity)
          this.fault([...at, 'jwk'], "is another approver's key");
        if (evaluators.has(key.thumbprint))
          this.fault([...at, 'jwk'], 'is an evaluator key, which may only lower authority');
        owners.set(key.thumbprint, identity);
        return { ...entitlement, key };
      });
    });
  }

  named(jwk: { kid?: string | undefined }, at: Location): NamedKey[] {
    const keys = this.imported(jwk, at);
    for (const { key } of keys) this.reserved.add(key.thumbprint);
    return keys;
  }

  private inlineKeys(entry: KeyConfig, at: Location): RoleKey[] {
    const { role, identity, state, signs = role === 'issuer' ? ['tokens', 'records'] : ['records'] } = entry;
    return this.inline(entry, at).map((key) => this.located({ ...key, role, identity, state, signs }, at));
  }

  private publishedKeys({ role, identity, state }: KeyConfig, set: KeySet, at: Location): RoleKey[] {
    return set.keys
      .flatMap((jwk) => this.imported({ ...jwk, use: 'sig' }, at))
      .map((key) => this.located({ ...key, role, identity, state, signs: ['tokens'], fetched: true }, at));
  }

  private imported(jwk: { kid?: string | undefined; use?: string }, at: Location): NamedKey[] {
    try {
      const key = importTrustedKey(jwk);
      return [{ kid: jwk.kid ?? key.thumbprint, key }];
    } catch (error) {
      if (!(error instanceof KeyError)) throw error;
      return this.fault(at, `is not a usable public key: ${error.message}`);
    }
  }

  private inline({ jwk, file, kid, alg }: Pick<KeyConfig, 'jwk' | 'file' | 'kid' | 'alg'>, at: Location): NamedKey[] {
    if (file !== undefined)
      return this.fault(
        [...at, 'file'],
        jwk ? 'cannot stand beside "jwk"' : 'is not read by an evaluator, which does no I/O; give the key as "jwk"',
      );
    if ((kid ?? alg) !== undefined) return this.fault(at, '"kid" and "alg" go with a PEM file; a JWK holds its own');
    return jwk ? this.named(jwk, [...at, 'jwk']) : this.fault([...at, 'jwk'], 'is required');
  }

  private sourceOf(entry: KeyConfig, issuer: string, at: Location): Omit<KeySource, 'supplied'> | undefined {
    const [kind, ...others] = FETCHED.filter((member) => entry[member] !== undefined);
    const { role, signs, state, maxAgeSeconds, refreshSeconds } = entry;
    if (!kind) {
      if ((maxAgeSeconds ?? refreshSeconds) !== undefined) this.fault(at, 'only a key set that is fetched has an age');
      return undefined;
    }
    if (others.length > 0 || (entry.jwk ?? entry.file ?? entry.kid ?? entry.alg) !== undefined)
      this.fault(at, 'names more than one source');
    if (role !== 'issuer' || signs?.includes('records'))
      this.fault([...at, kind], 'a published key signs tokens only; give a key for records as "jwk" or "file"');
    if (state !== 'active') this.fault([...at, 'state'], 'is said of one key; list that key beside the source');
    const given = entry[kind];
    const name = given === true ? `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration` : (given as string);
    if (given === true && !isFetchable(name)) this.fault([...at, kind], 'needs an issuer that is an https URL');
    const maxAge = fromSeconds(maxAgeSeconds ?? MAX_AGE_SECONDS);
    return { kind, name, maxAge, refresh: fromSeconds(refreshSeconds ?? REFRESH_SECONDS) };
  }

  private located(key: RoleKey, at: Location): RoleKey {
    this.locations.set(key, at);
    return key;
  }

  private fault(at: Location, message: string): [] {
    this.problems.push({ at, message });
    return [];
  }
}
