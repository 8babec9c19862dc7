// From a presented path to a verified one, by the stages that every format shares.
import { attempt, eachHop, fail, Fault } from '../core/fault.js';
import { subjectsOf } from '../core/grants/subjects.js';
import { checkHolder } from '../core/inputs/keys.js';
import { onBehalfOf } from '../core/inputs/principal.js';
import { Work } from '../core/limits.js';
import type { AnyFormat, Chain, Hop, HttpRequest, Path, Proof, ProofContext } from '../core/path.js';
import type { Domain, Policy } from '../core/policy.js';
import type { EntryTypes } from '../core/rules/process-every-entry.js';
import { detached, quote } from '../encoding/text.js';
import { type Instant, SECOND } from '../encoding/time.js';
import { type KnownLink, LinkCache } from './link-cache.js';
import { checkPresented } from './presented-path.js';
import { sha256 } from '../crypto/hash.js';

export class PathReader {
  private readonly cache: LinkCache;

  constructor(
    private readonly policy: Policy,
    private readonly formats: ReadonlyMap<string, AnyFormat>,
    private readonly entryTypes: EntryTypes,
  ) {
    this.cache = new LinkCache(policy.limits.cacheBytes);
  }

  /** A proof is checked even on a path that will break later, because every proof that verifies must be spent. */
  read(presented: unknown, call: ProofContext['call'], request: HttpRequest | undefined): Path {
    const { format: name, tokens, proof } = checkPresented(presented, this.policy.limits);
    const { format, domain, links, leaf, comparisons, isNew } = this.verify(name, tokens);
    const proven = attempt((): Proof | undefined => {
      const made = format.prove(leaf.hop, { proof, call, request, domain, limits: this.policy.limits });
      if (made?.holder !== leaf.hop.holder) fail('holder_binding_failed', "the proof is not by the leaf's holder");
      if (!made) checkBearer(domain);
      return made;
    });
    return {
      format,
      domain,
      links,
      leaf,
      comparisons,
      isNew,
      proof: proven instanceof Fault ? inProof(proven) : proven,
    };
  }

  /** The path as it would be if its holder had just proved itself to `recipient`. It must never decide a call. */
  asIfProven(presented: unknown, recipient: string, instant: Instant): Path {
    const chain = this.chain(presented);
    const { holder } = chain.leaf.hop;
    if (holder === undefined) checkBearer(chain.domain);
    // A chain that names no audience leaves that to its proofs.
    const proof = { holder: holder ?? '', id: '', issuedAt: instant, window: SECOND, audience: recipient };
    return { ...chain, proof };
  }

  /** A path's tokens alone, with no proof. */
  chain(presented: unknown): Chain {
    const { format, tokens } = checkPresented(presented, this.policy.limits);
    return this.verify(format, tokens);
  }

  verify(name: string, tokens: readonly string[]): Chain {
    const format = this.formats.get(name) ?? fail('format_not_accepted', `there is no format ${quote(name)}`);
    const links = this.cache.recall(format, tokens);
    const isNew = links.length < tokens.length && this.extend(links, format, tokens);
    const leaf = links.at(-1) as KnownLink;
    return { format, domain: leaf.domain, links, leaf, comparisons: leaf.comparisons, isNew };
  }

  /**
   * Verifies the tokens below those that are known. Each stage ends for all of them before the next starts. Says
   * whether the leaf had never been seen.
   */
  private extend(links: KnownLink[], format: AnyFormat, presented: readonly string[]): boolean {
    const { limits, domains, reservedKeys } = this.policy;
    const from = links.length;
    const each = (stage: (index: number) => void): void => {
      eachHop(from, presented.length, stage);
    };

    const tokens = [...presented];
    const digests = links.map((link) => link.digest);
    const hops = links.map((link) => link.hop);
    const seen: boolean[] = [];
    each((index) => {
      const token = presented[index] as string;
      if (Buffer.byteLength(token) !== token.length) fail('malformed', 'the token is not ASCII');
      const digest = sha256(`${digests[index - 1] ?? JSON.stringify(format.name)} ${token}`);
      seen[index] = this.cache.hasVerified(digest);
      if (seen[index]) tokens[index] = detached(token);
      digests.push(digest);
      hops.push(format.decode(tokens[index] as string, { index, limits, entryTypes: this.entryTypes, domains }) as Hop);
    });

    const domain = this.domainOf(hops[0] as Hop, format);
    each((index) => {
      const fault = seen[index] || attempt(() => format.verify(hops[index], hops[index - 1], domain));
      if (fault instanceof Fault) throw signatureFault(fault, hops[index] as Hop, domain);
    });

    // A remembered hop is charged what it first cost, so that a warm cache and a cold one agree.
    const work = new Work(limits.comparisons);
    const costs = hops.map(() => 0);
    work.spend(links.at(-1)?.comparisons ?? 0);
    for (const rule of format.links) {
      each((index) => {
        const before = work.spent;
        rule(hops[index], hops.slice(0, index), work);
        costs[index] = (costs[index] as number) + work.spent - before;
      });
    }

    each((index) => {
      const hop = hops[index] as Hop;
      const parent = links[index - 1];
      checkHolder(hop, domain, reservedKeys);
      const { principal, claimed } = onBehalfOf(hop, parent, domain.principal);
      const link = {
        token: tokens[index] as string,
        hop,
        principal,
        claimed,
        subjects: subjectsOf(hop, principal),
        format,
        domain,
        digest: digests[index] as string,
        parent: parent?.digest,
        comparisons: (parent?.comparisons ?? 0) + (costs[index] as number),
      };
      links.push(link);
      this.cache.remember(link, seen[index] as boolean);
    });
    return !seen.at(-1);
  }

  private domainOf({ issuer }: Hop, { name }: AnyFormat): Domain {
    const domain = this.policy.domains.get(issuer);
    if (!domain) fail('signature_invalid', `the issuer ${quote(issuer)} is not a configured domain`, { hop: 0 });
    if (!domain.formats.has(name)) fail('format_not_accepted', `the domain does not accept ${quote(name)}`, { hop: 0 });
    return domain;
  }
}

function checkBearer({ bearer }: Domain): void {
  if (!bearer) fail('holder_binding_failed', 'the domain does not accept bearer tokens');
}

/** A proof is a JWS too, and its faults must not read as the token's. */
function inProof(fault: Fault): Fault {
  const isOwn = fault.code === 'holder_binding_failed' || fault.code === 'limit_exceeded';
  return isOwn ? fault : new Fault('holder_binding_failed', `the proof is unusable: ${fault.message}`);
}

/** A key that we do not know may be in a key set that we could not fetch, or that has changed since. */
function signatureFault(fault: Fault, { signedBy }: Hop, { issuer, keys, keySources }: Domain): Fault {
  const { kid } = fault.unknownKey ?? {};
  const mayBePublished =
    kid !== undefined && signedBy === 'issuer' && keySources.length > 0 && keys.every((key) => key.kid !== kid);
  fault.unknownKey = mayBePublished ? { kid, domain: issuer } : undefined;
  const missing = mayBePublished ? keySources.find(({ supplied }) => !supplied) : undefined;
  return missing ? new Fault('keys_unavailable', `the keys at ${quote(missing.name)} are missing or stale`) : fault;
}
