// From a configuration of the right shape to a policy, with every fault that the shape cannot show.
import type { RoleKey } from '../core/inputs/keys.js';
import { DEFAULT_SOURCES, type PrincipalSource } from '../core/inputs/principal.js';
import { DEFAULT_LIMITS, type Limits, proofBytesFor } from '../core/limits.js';
import type { Domain, Policy, StatusSource } from '../core/policy.js';
import { parsePointer, type Pointer } from '../encoding/pointer.js';
import { quote } from '../encoding/text.js';
import { fromSeconds } from '../encoding/time.js';
import { compileAction } from './actions.js';
import { InputError, type Location, type Problem } from './input-error.js';
import type { CheckedConfig, DomainConfig } from './schema.js';
import type { KeySet } from './key-sets.js';
import { KeyCompiler } from './keys.js';
import { gateProblems } from './gate.js';

function claimPointer(claim: string): Pointer {
  return claim.startsWith('/') ? parsePointer(claim) : [claim];
}

function sourceOf(written: DomainConfig['principal']['user'], fallback: PrincipalSource): PrincipalSource {
  if (written?.claim !== undefined) return { claim: claimPointer(written.claim) };
  return written?.value === undefined ? fallback : { value: written.value };
}

function compileLimits(written: CheckedConfig['limits']): Limits {
  const given = Object.fromEntries(
    Object.entries<number | undefined>(written).filter(([, value]) => value !== undefined),
  );
  return {
    ...DEFAULT_LIMITS,
    proofBytes: proofBytesFor(written.argumentBytes ?? DEFAULT_LIMITS.argumentBytes),
    ...given,
  };
}

class Compiler {
  readonly problems: Problem[] = [];
  private readonly keys = new KeyCompiler(this.problems);

  constructor(
    private readonly config: CheckedConfig,
    private readonly formats: readonly string[],
    private readonly keySets: readonly KeySet[],
  ) {}

  policy(): Policy {
    const { config } = this;
    const domains = new Map<string, Domain>();
    for (const [index, written] of config.domains.entries()) {
      if (domains.has(written.issuer)) this.fault(['domains', index, 'issuer'], 'another domain has this issuer');
      domains.set(written.issuer, this.domain(written, ['domains', index]));
    }
    this.keys.checkSeparation([...domains.values()]);
    const approvers = this.keys.approvers(config.approvers, [...domains.keys()]);
    this.clients();
    this.problems.push(...gateProblems(config.gate, config.actions));
    return {
      recipients: new Set(config.recipients),
      skew: fromSeconds(config.clock.skewSeconds),
      domains,
      actions: new Map(
        Object.entries(config.actions).map(([name, action]) => [name, compileAction(name, action, this.problems)]),
      ),
      reservedKeys: this.keys.reserved,
      approvers,
      limits: compileLimits(config.limits),
    };
  }

  private domain(written: DomainConfig, at: Location): Domain {
    const { issuer, formats, principal, confers, audiences } = written;
    for (const [index, format] of formats.entries()) {
      if (this.formats.includes(format)) continue;
      this.fault([...at, 'formats', index], `${quote(format)} is none of ${this.formats.join(', ')}`);
    }
    if (principal.user?.value !== undefined) {
      this.fault([...at, 'principal', 'user'], 'cannot be a constant: each token must convey whom it acts for');
    }
    if (!confers && this.config.domains.length > 1) {
      this.fault([...at, 'confers'], 'is required with several domains: say what you take from each');
    }
    for (const recipient of Object.keys(audiences)) {
      if (!this.config.recipients.includes(recipient))
        this.fault([...at, 'audiences', recipient], 'is not in "recipients"');
    }
    const { keys, keySources } = this.keys.ofDomain(written, this.keySets, [...at, 'keys']);
    return {
      issuer,
      formats: new Set(formats),
      keys,
      keySources,
      principal: {
        agentId: sourceOf(principal.agentId, DEFAULT_SOURCES.agentId),
        skill: sourceOf(principal.skill, DEFAULT_SOURCES.skill),
        user: sourceOf(principal.user, DEFAULT_SOURCES.user),
        tier: sourceOf(principal.tier, DEFAULT_SOURCES.tier),
      },
      confers: confers && new Map(Object.entries(confers)),
      baseline: new Map(Object.entries(written.baseline)),
      bearer: written.bearer,
      scopeClaim: claimPointer(written.scopeClaim),
      audiences: new Map(Object.entries(audiences)),
      statusLists: this.statusLists(written, keys, [...at, 'statusLists']),
    };
  }

  private statusLists(
    { statusLists, issuer }: DomainConfig,
    roleKeys: readonly RoleKey[],
    at: Location,
  ): Map<string, StatusSource> {
    const sources = new Map<string, StatusSource>();
    for (const [index, list] of statusLists.entries()) {
      if (sources.has(list.uri)) this.fault([...at, index, 'uri'], 'is listed twice');
      const keys =
        list.keys?.flatMap((jwk, place) => this.keys.named(jwk, [...at, index, 'keys', place])) ??
        roleKeys.filter(({ role, state }) => role === 'evaluator' && state === 'active');
      if (!list.keys && keys.length === 0)
        this.fault([...at, index], 'needs "keys", since the domain has no evaluator key');
      sources.set(list.uri, {
        domain: issuer,
        uri: list.uri,
        issuer: list.issuer ?? issuer,
        keys,
        maxAge: fromSeconds(list.maxAgeSeconds),
      });
    }
    return sources;
  }

  private clients(): void {
    const { clients, recipients: known } = this.config;
    for (const [index, { tokenSha256, recipients }] of clients.entries()) {
      const at = ['clients', index];
      const hash = tokenSha256.toLowerCase();
      if (clients.findIndex((other) => other.tokenSha256.toLowerCase() === hash) < index)
        this.fault([...at, 'tokenSha256'], 'is listed twice');
      if (!recipients && known.length > 1) this.fault([...at, 'recipients'], 'is required with several recipients');
      for (const [place, recipient] of (recipients ?? []).entries()) {
        if (!known.includes(recipient)) this.fault([...at, 'recipients', place], 'is not in "recipients"');
      }
    }
  }

  private fault(at: Location, message: string): void {
    this.problems.push({ at, message });
  }
}

/** @throws InputError */
export function compilePolicy(
  config: CheckedConfig,
  formats: readonly string[],
  keySets: readonly KeySet[] = [],
): Policy {
  const compiler = new Compiler(config, formats, keySets);
  const policy = compiler.policy();
  if (compiler.problems.length > 0) throw new InputError(compiler.problems);
  return policy;
}
