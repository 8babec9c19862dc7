// The evaluation function. It is synchronous and pure: the same inputs give the same decision anywhere.
//
// Read this file first, then path.ts and fault.ts for the vocabulary, and then these beside the draft's sections:
//
//   Evaluation Inputs
//     The Frozen Call                inputs/call.ts, approvals/frozen-call.ts, approvals/comparison.ts, authority.ts
//     The Evaluation Instant         inputs/instant.ts
//     The On-Behalf-Of Principal     inputs/principal.ts
//     Issuer and Evaluator Keys      inputs/keys.ts
//   Evaluation Rules
//     Process Every Entry or Refuse  rules/process-every-entry.ts
//     Fail Closed Per Path           rules/fail-closed-per-path.ts, and grants/path-level.ts for derived grants
//     Consumption                    rules/consumption.ts, approvals/release.ts
//     Role-Separated Keys            rules/role-separated-keys.ts
//   Security Considerations
//     Refusals                       `refusal`, below
//
// The other files serve those, and can wait: grants/ has GAL's ledger, approvals/ who may approve and for how long,
// and constraints/, budgets.ts, status.ts and proofs.ts what the token formats ask for.
//
// A call goes through `readPaths`, `examine` and `decide`, in that order. Only the last reads stored state.
import type { Instant } from '../encoding/time.js';
import type { Debit } from './budgets.js';
import { attempt, fail, Fault, type FaultClass } from './fault.js';
import type { Call } from './inputs/call.js';
import type { Path } from './path.js';
import type { Policy } from './policy.js';
import {
  choosePath,
  type ExaminedPath,
  examinePath,
  type Inputs,
  judgePath,
  type ValidPath,
} from './rules/fail-closed-per-path.js';
import type { State } from './state.js';

/** The call and its paths, each verified or with its own fault. */
export interface Reading<Read = Call, Verified = Path> {
  readonly call: Read | Fault;
  readonly paths: readonly (Verified | Fault)[];
}

/** All that can be known before stored state is fetched. When the call itself is at fault, no path is valid. */
export interface Examination {
  readonly inputs: Inputs | Fault;
  readonly examined: readonly (ExaminedPath | Fault)[];
}

/** One for each presented path, in order. */
type Verdicts = readonly (ValidPath | Fault)[];

/** A path confers authority for the call, which either runs or waits for a human. */
export interface Authorized<Answer = 'allow' | 'hold'> {
  readonly decision: Answer;
  /** The path that serves. */
  readonly used: ValidPath;
  readonly call: Call;
  readonly debits: readonly Debit[];
  readonly verdicts: Verdicts;
}

/** It is `unavailable` where a missing input might have changed the answer. */
export interface Refusal {
  readonly decision: 'refuse' | 'unavailable';
  readonly fault: Fault;
  /** All that the caller may be told. */
  readonly class: FaultClass;
  readonly verdicts: Verdicts;
}

export type Decision = Authorized | Refusal;

export function isRefusal(made: Authorized<string> | Refusal): made is Refusal {
  return !('used' in made);
}

/** The costly part, which depends on neither the instant nor stored state. `readPath` is how formats reach the core. */
export function readPaths<Read, Verified>(
  policy: Policy,
  checkedCall: () => Read,
  presented: unknown,
  readPath: (presented: unknown, call: Read) => Verified,
): Reading<Read, Verified> {
  const list: unknown[] = Array.isArray(presented) ? presented : [];
  const call = attempt(() => {
    if (list !== presented) fail('malformed', '"paths" is not a list');
    if (list.length > policy.limits.paths) fail('limit_exceeded', `more than ${policy.limits.paths} paths`);
    return checkedCall();
  });
  return {
    call,
    paths: [...list].map((path) => (call instanceof Fault ? call : attempt(() => readPath(path, call)))),
  };
}

export function examine({ call, paths }: Reading, instant: Instant, policy: Policy): Examination {
  if (call instanceof Fault)
    return {
      inputs: call,
      examined: paths.map((path) => (path instanceof Fault ? path : call)),
    };
  const inputs = { call, instant, policy };
  return { inputs, examined: paths.map((path) => examinePath(path, inputs)) };
}

export function decide({ inputs, examined }: Examination, state: State): Decision {
  if (inputs instanceof Fault) return refusalOfCall(inputs, examined);
  const verdicts = examined.map((path) => judgePath(path, inputs, state));
  const used = choosePath(verdicts);
  if (used instanceof Fault) return refusal(used, verdicts);

  const { call } = inputs;
  if (used.level === 'in-loop' || call.unmet !== undefined)
    return { decision: 'hold', used, call, debits: [], verdicts };
  return { decision: 'allow', used, call, debits: used.debits, verdicts };
}

/** A refusal is `evident` only if every path's fault is, so that it never tells which path or grant failed. */
export function refusal(fault: Fault, verdicts: Verdicts): Refusal {
  const classes = verdicts.map((verdict) => (verdict instanceof Fault ? verdict.class : 'concealed'));
  const mayBeValid = fault.code === 'no_valid_path' && classes.includes('transient');
  if (mayBeValid || fault.class === 'transient') return unavailable(fault, verdicts);
  const evident = classes.every((kind) => kind === 'evident');
  return { decision: 'refuse', fault, class: evident ? 'evident' : 'concealed', verdicts };
}

/** A path that lacks an input still makes it `unavailable`, or the answer would tell a stranger which holds exist. */
function refusalOfCall(fault: Fault, paths: readonly (ExaminedPath | Fault)[]): Refusal {
  const verdicts = paths.map((path) => (path instanceof Fault ? path : fault));
  if (verdicts.some((verdict) => verdict.class === 'transient')) return unavailable(fault, verdicts);
  return { decision: 'refuse', fault, class: fault.class, verdicts };
}

function unavailable(fault: Fault, verdicts: Verdicts): Refusal {
  return { decision: 'unavailable', fault, class: 'transient', verdicts };
}
