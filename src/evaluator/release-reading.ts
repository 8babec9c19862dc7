import { type CandidateCall, compareCalls } from '../core/approvals/comparison.js';
import type { FrozenCall } from '../core/approvals/frozen-call.js';
import { storedCall } from '../core/approvals/release.js';
import { checkArguments } from '../core/arguments.js';
import { type Reading, readPaths } from '../core/decide.js';
import { attempt, Fault } from '../core/fault.js';
import { checkCall } from '../core/inputs/call.js';
import { endsIn, type Owner } from '../core/inputs/principal.js';
import type { Chain, ProofContext } from '../core/path.js';
import type { Admit, Engine, Presentation } from './engine.js';
import { namesInstance, unknownInstance } from '../core/approvals/by-id.js';

export interface ReleaseRequest extends Omit<Presentation, 'call'> {
  /** If given, it must match the frozen call, and it is what an aat proof covers. */
  readonly call?: CandidateCall | undefined;
}

export interface ReleaseReading extends Reading {
  readonly mismatch: Fault | undefined;
}

/**
 * Why these paths have no business with an instance, if that is so. Its frozen call may be large, so it is read only
 * for its own principal: for anyone else, an id that exists must take as long as one that does not.
 */
export function strangerTo({ policy, reader }: Engine, paths: unknown, owner: Owner | undefined): Fault | undefined {
  const chains = readPaths(
    policy,
    () => undefined,
    paths,
    (path) => reader.chain(path),
  );
  const verified = chains.paths.filter((chain): chain is Chain => !(chain instanceof Fault));
  if (!owner) return unknownInstance();
  if (verified.length === 0) return new Fault('no_valid_path', 'no path is fully valid');
  return verified.some((chain) => endsIn(chain, owner))
    ? undefined
    : new Fault('principal_mismatch', "the instance is someone else's");
}

/** Paths are judged against the stored call. A proof covers the candidate, or else the stored call. */
export function readRelease(
  { policy, reader }: Engine,
  frozen: FrozenCall | Fault,
  { call: candidate, paths, request }: ReleaseRequest,
  admit?: Admit,
): ReleaseReading {
  const stored = attempt(() => {
    if (frozen instanceof Fault) throw frozen;
    admit?.(frozen);
    return checkCall(storedCall(frozen), policy);
  });
  const proven = (): ProofContext['call'] => {
    if (candidate) return { ...candidate, arguments: checkArguments(candidate.arguments, policy.limits).value };
    return stored instanceof Fault ? { capability: '', arguments: {}, recipient: '' } : stored;
  };
  // Read whether or not the id exists, or time and "unavailable" would tell a stranger which do.
  const reading = readPaths(policy, proven, paths, (path, call) => reader.read(path, call, request));
  if (reading.call instanceof Fault) return { call: reading.call, paths: reading.paths, mismatch: undefined };
  const compared =
    candidate && !(stored instanceof Fault) && !namesInstance(candidate, frozen as FrozenCall)
      ? attempt(() => compareCalls(stored, candidate, policy))
      : undefined;
  return { call: stored, paths: reading.paths, mismatch: compared instanceof Fault ? compared : undefined };
}
