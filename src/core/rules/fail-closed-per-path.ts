// "The verifier MUST evaluate each path independently along its whole length. One fully valid path suffices for
// authority. A broken path MUST NOT neutralize a valid one, and a valid path MUST NOT excuse a broken one."
import { quote } from '../../encoding/text.js';
import { authorityDigest } from '../authority.js';
import { affordable, type Debit, requireTotals, type Ways } from '../budgets.js';
import { attempt, fail, Fault } from '../fault.js';
import { type Level, rankOf } from '../grants/level.js';
import { pathLevel } from '../grants/path-level.js';
import type { Call } from '../inputs/call.js';
import { checkLifetimes, checkProofAge } from '../inputs/instant.js';
import { endsIn, samePrincipal } from '../inputs/principal.js';
import { Work } from '../limits.js';
import type { Hop, Path, Proof } from '../path.js';
import type { Policy } from '../policy.js';
import type { State } from '../state.js';
import { checkStatus, requireStatusLists } from '../status.js';
import type { Instant } from '../../encoding/time.js';
import { checkEvaluable } from './process-every-entry.js';

export interface Inputs {
  readonly call: Call;
  readonly instant: Instant;
  readonly policy: Policy;
}

/** A path that its own tokens allow this call on. Only stored state can still break it. */
export interface ExaminedPath {
  readonly path: Path;
  readonly proof: Proof | undefined;
  readonly ways: Ways;
}

export interface ValidPath {
  readonly path: Path;
  readonly level: Level;
  readonly debits: readonly Debit[];
}

/** The part of examining a path that needs no call: it can be evaluated, holds now, and was made for `recipient`. */
export function examineTokens(
  { format, domain, links, proof }: Path,
  recipient: string,
  instant: Instant,
  policy: Policy,
): { hops: Hop[]; proof: Proof | undefined } {
  const hops = links.map((link) => link.hop);
  checkEvaluable(hops);
  checkLifetimes(hops, instant, policy.skew);
  if (proof instanceof Fault) throw proof;
  if (proof) checkProofAge(proof, instant);
  const names = [recipient, ...(domain.audiences.get(recipient) ?? [])];
  if (!format.addresses(hops, names, proof)) {
    fail('audience_mismatch', `the path was not made for ${quote(recipient)}`);
  }
  return { hops, proof };
}

/** Judges what needs no stored state. Each path has its own catch and its own count of work. */
export function examinePath(path: Path | Fault, { call, instant, policy }: Inputs): ExaminedPath | Fault {
  if (path instanceof Fault) return path;
  return attempt(() => {
    const { format, domain, leaf } = path;
    const { hops, proof } = examineTokens(path, call.recipient, instant, policy);
    if (call.principal && !samePrincipal(call.principal, leaf.principal)) {
      fail('principal_mismatch', 'the path ends in another principal than the call names');
    }
    if (call.domain !== undefined && call.domain !== domain.issuer) {
      fail('principal_mismatch', 'the path is from another domain than the call names');
    }
    const work = new Work(policy.limits.comparisons);
    work.spend(path.comparisons);
    return { path, proof, ways: format.permit(hops, call, work) };
  });
}

/** Judges an examined path against stored state. */
export function judgePath(examined: ExaminedPath | Fault, inputs: Inputs, state: State): ValidPath | Fault {
  if (examined instanceof Fault) return examined;
  return attempt(() => {
    const { path, proof, ways } = examined;
    const ledger = state.ledger(path.domain.issuer);
    // What is missing is settled first, or the choice between "unavailable" and "refuse" would reveal the grants.
    const statuses = path.links.map(({ hop }) => hop.status);
    const lists = requireStatusLists(statuses, path.domain.statusLists, inputs.instant, state);
    requireTotals(path, ways, state);
    if (ledger.fault !== undefined) fail('ledger_unavailable', `the domain's ledger is unusable: ${ledger.fault}`);

    if (proof && state.isSpent(proof)) fail('proof_spent', 'the proof has been used before');
    checkStatus(statuses, lists);
    const level = pathLevel(path, inputs.call.action.class, ledger, inputs.instant, inputs.policy.skew);
    return { path, level, debits: affordable(path, ways, state) };
  });
}

/** Picks the path that serves, so that the order of presentation never matters. */
export function choosePath(verdicts: readonly (ValidPath | Fault)[]): ValidPath | Fault {
  const valid = verdicts.filter((verdict): verdict is ValidPath => !(verdict instanceof Fault));
  const [first] = valid;
  if (!first) return new Fault('no_valid_path', verdicts.length ? 'no path is fully valid' : 'no path was presented');
  if (valid.length === 1) return first;

  const owner = { domain: first.path.domain.issuer, principal: first.path.leaf.principal };
  if (!valid.every(({ path }) => endsIn(path, owner))) {
    return new Fault(
      'principals_disagree',
      'the valid paths end in different principals, and the call does not choose',
    );
  }
  return valid.reduce((best, next) => (outranks(next, best) ? next : best));
}

function outranks(a: ValidPath, b: ValidPath): boolean {
  if (a.level !== b.level) return rankOf(a.level) > rankOf(b.level);
  const digestA = authorityDigest(a.path);
  const digestB = authorityDigest(b.path);
  // Equal authority can still mean different tokens, and so different budgets.
  return digestA === digestB ? a.path.leaf.token < b.path.leaf.token : digestA < digestB;
}
