// The evaluation function. It is synchronous and pure: the same inputs give the same decision anywhere.
import type { Debit } from './budgets.js';
import { attempt, fail, Fault, type FaultClass } from './fault.js';
import type { Call } from './inputs/call.js';
import type { Instant } from './inputs/instant.js';
import type { Path } from './path.js';
import type { Policy } from './policy.js';
import {
  type Candidate,
  choosePath,
  examinePath,
  type Inputs,
  judgePath,
  type ValidPath,
} from './rules/fail-closed-per-path.js';
import type { State } from './state.js';

export interface Reading<Read = Call, Verified = Path> {
  readonly call: Read | Fault;
  readonly paths: readonly (Verified | Fault)[];
}

/** All that can be known before stored state is fetched. When the call itself is at fault, no path is valid. */
export interface Examination {
  readonly inputs: Inputs | Fault;
  readonly candidates: readonly (Candidate | Fault)[];
}

export type Decision = { readonly verdicts: readonly (ValidPath | Fault)[] } & (
  | {
      readonly decision: 'allow' | 'hold';
      readonly used: ValidPath;
      readonly call: Call;
      readonly debits: readonly Debit[];
    }
  | { readonly decision: 'refuse' | 'unavailable'; readonly fault: Fault; readonly class: FaultClass }
);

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
    paths: Array.from(list, (path) => (call instanceof Fault ? call : attempt(() => readPath(path, call)))),
  };
}

export function examine({ call, paths }: Reading, instant: Instant, policy: Policy): Examination {
  if (call instanceof Fault)
    return {
      inputs: call,
      candidates: paths.map((path) => (path instanceof Fault ? path : call)),
    };
  const inputs = { call, instant, policy };
  return { inputs, candidates: paths.map((path) => examinePath(path, inputs)) };
}

export function decide({ inputs, candidates }: Examination, state: State): Decision {
  if (inputs instanceof Fault) {
    const verdicts = candidates as readonly Fault[];
    if (verdicts.some((verdict) => verdict.class === 'transient'))
      return { decision: 'unavailable', fault: inputs, class: 'transient', verdicts };
    return { decision: 'refuse', fault: inputs, class: inputs.class, verdicts };
  }
  const verdicts = candidates.map((candidate) => judgePath(candidate, inputs, state));
  const used = choosePath(verdicts);
  if (used instanceof Fault) return refusal(used, verdicts);

  const { call } = inputs;
  if (used.level === 'in-loop' || call.unmet !== undefined)
    return { decision: 'hold', used, call, debits: [], verdicts };
  return { decision: 'allow', used, call, debits: used.debits, verdicts };
}

export function refusal(fault: Fault, verdicts: readonly (ValidPath | Fault)[]): Decision {
  const classes = verdicts.map((verdict) => (verdict instanceof Fault ? verdict.class : 'concealed'));
  if (fault.code === 'no_valid_path' && classes.includes('transient')) {
    return { decision: 'unavailable', fault, class: 'transient', verdicts };
  }
  const evident = classes.every((kind) => kind === 'evident');
  return { decision: 'refuse', fault, class: evident ? 'evident' : 'concealed', verdicts };
}
