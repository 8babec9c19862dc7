import { InputError } from '../config/input-error.js';
import { eachHop, fail } from '../core/fault.js';
import type { RoleKey } from '../core/inputs/keys.js';
import { thumbprintUri } from '../core/inputs/principal.js';
import { DEFAULT_LIMITS, Work } from '../core/limits.js';
import type { Hop } from '../core/path.js';
import type { Domain } from '../core/policy.js';
import { checkEvaluable } from '../core/rules/process-every-entry.js';
import { sha256 } from '../crypto/hash.js';
import type { JsonObject } from '../encoding/json.js';
import { quote } from '../encoding/text.js';
import { SECOND } from '../encoding/time.js';
import { identityOf, parseConstraint } from '../formats/agent-delegation/constraints.js';
import type { PresentedPath } from '../formats/presented-path.js';
import { importPublicHalf, type Jwk, type Signer, signerFor } from './keys.js';
import {
  checkFits,
  checkHolderIsNot,
  commonClaims,
  decodePath,
  formatNamed,
  issuing,
  secondsAt,
  signJws,
  type TokenOptions,
} from './signing.js';

/** What is left out is inherited. A constraint replaces the parent's of the same key and type, and keeps the others. */
export interface DelegateOptions extends TokenOptions {
  readonly path: PresentedPath;
  /** The public key of the agent that receives it. */
  readonly holder: Jwk;
  /** An aat hop without one is named after its key. */
  readonly agentId?: string | undefined;
  readonly skill?: string | undefined;
  readonly audience?: string | readonly string[] | undefined;
  /** agent-delegation: the domain's other issuer keys, if they signed any of the path. */
  readonly issuerKeys?: readonly Jwk[] | undefined;
}

function aatClaims(parent: Hop, depth: number, signer: Signer, { tools, delegations }: DelegateOptions): object {
  if (signer.publicKey.thumbprint !== parent.holder)
    throw new InputError("the key is not the one that holds the path's last token");
  const entry = parent.entries[0]?.json;
  return {
    iss: thumbprintUri(signer.publicKey.thumbprint),
    del_max_depth: delegations === undefined ? parent.depthLimit : depth + delegations,
    authorization_details: [{ ...entry, tools: tools ?? entry?.tools }],
  };
}

function delegationClaims(parent: Hop, { scopes, constraints = [], delegations, agentId }: DelegateOptions): object {
  if (agentId === undefined) throw new InputError('an agent-delegation hop needs the name of its agent');
  if (delegations !== undefined) throw new InputError('only the root of an agent-delegation path limits its length');
  const entry = parent.entries[0]?.json as JsonObject;
  const identity = (constraint: JsonObject): string => identityOf(parseConstraint(constraint));
  const replaced = new Set(constraints.map(identity));
  const kept = ((entry.constraints ?? []) as JsonObject[]).filter((constraint) => !replaced.has(identity(constraint)));
  // An issuer-signed hop inherits nothing, so it repeats the claims that a domain may read its principal from.
  return {
    ...parent.claims,
    nbf: undefined,
    del_max_depth: undefined,
    authorization_details: [{ ...entry, scopes: scopes ?? entry.scopes, constraints: [...kept, ...constraints] }],
  };
}

/** Runs the verifier's own rules on hops `from` onwards. A holder has no issuer key, so an aat root is taken on trust. */
function verify(name: string, hops: readonly Hop[], from: number, jwks: readonly Jwk[]): void {
  const format = formatNamed(name);
  const keys = jwks.map((jwk): RoleKey => {
    const key = importPublicHalf(jwk);
    return { key, kid: jwk.kid ?? key.thumbprint, role: 'issuer', identity: '', signs: ['tokens'], state: 'active' };
  });
  const domain = { issuer: hops[0]?.issuer, keys } as Pick<Domain, 'issuer' | 'keys'> as Domain;
  const work = new Work(DEFAULT_LIMITS.comparisons);
  eachHop(from, hops.length, (index) => {
    const hop = hops[index] as Hop;
    const parent = hops[index - 1];
    if (name !== 'aat' || parent) format.verify(hop, parent, domain);
    for (const rule of format.links) rule(hop, hops.slice(0, index), work);
    if (parent && hop.expiresAt > parent.expiresAt) fail('expired', 'it outlives its parent');
  });
}

/** Adds a hop to a path, and refuses to widen it. The parent's holder signs an aat hop; an issuer signs any other. */
export function delegate(options: DelegateOptions): PresentedPath {
  const { path, key, lifetimeSeconds, issuerKeys = [] } = options;
  const above = issuing('the path cannot be read', () => decodePath(path));
  const { format, tokens } = path;
  if (format === 'oauth') throw new InputError('an oauth token cannot be delegated');
  const signer = signerFor(key, format === 'aat' ? 'agent' : 'issuer', `an ${format} hop`);
  checkFits(format, options, signer);
  if (format !== 'aat') checkHolderIsNot(signer, options.holder);
  issuing('the path does not verify', () => {
    verify(format, above, 0, [key, ...issuerKeys]);
  });

  const parent = above.at(-1) as Hop;
  const parentToken = tokens.at(-1) as string;
  const iat = Math.max(secondsAt(options.now), (parent.issuedAt ?? 0) / SECOND);
  const exp = lifetimeSeconds === undefined ? parent.expiresAt / SECOND : iat + lifetimeSeconds;
  if (exp <= iat)
    throw new InputError(lifetimeSeconds === undefined ? 'the path has expired' : 'the lifetime must be positive');

  return issuing('refusing to delegate', () => {
    const claims = {
      ...(format === 'aat' ? aatClaims(parent, above.length, signer, options) : delegationClaims(parent, options)),
      ...commonClaims(format, options.holder, options),
      ...(options.audience !== undefined && { aud: options.audience }),
      ...(options.skill !== undefined && { skill: options.skill }),
      client_id: options.agentId,
      del_depth: above.length,
      par_hash: sha256(parentToken.slice(0, parentToken.lastIndexOf('.'))),
      iat,
      exp,
      ...options.claims,
    };
    const header = format === 'aat' ? { typ: 'aat+jwt' } : { typ: 'at+jwt', kid: signer.kid };
    const extended = { format, tokens: [...tokens, signJws(signer, header, claims)] };
    const hops = decodePath(extended);
    verify(format, hops, above.length, [key]);
    checkEvaluable(hops);
    checkPrincipal(hops[0] as Hop, hops.at(-1) as Hop);
    if (format === 'aat') checkAudience(above, hops.at(-1) as Hop);
    return extended;
  });
}

/** Every aat token that has an audience must name the recipient. In agent-delegation the issuer may name a new one. */
function checkAudience(above: readonly Hop[], { audience }: Hop): void {
  const added = audience?.find((name) => above.some((hop) => hop.audience?.includes(name) === false));
  if (added !== undefined) fail('not_narrower', `it adds the audience ${quote(added)}`);
}

function checkPrincipal({ claims: root }: Hop, { claims, signedBy }: Hop): void {
  if (claims.client_id !== undefined && claims.client_id === root.sub)
    fail('principal_missing', 'the agent cannot be the user');
  for (const name of signedBy === 'holder' ? ['sub', 'tier'] : []) {
    if (claims[name] !== undefined && claims[name] !== root[name])
      fail('principal_altered', `a holder cannot change "${name}"`);
  }
}
