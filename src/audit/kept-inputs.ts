// What the log keeps of a request, so that its decision can be replayed. Three things bound it: no live bearer token is
// kept, no redacted field, and next to nothing from a stranger, who has proved to hold no token.
//
//   Arguments   whole, or less their redacted fields; none if those cannot be found, or if a stranger's are long
//   Tokens      whole if they are bound to a key; otherwise without their signatures
//   A proof     whole, unless it could hold a redacted field, a URL's secret or a token
//   Any path that its presenter does not hold   only while the request's small allowance lasts
import { RELEASE_CAPABILITY } from '../core/approvals/by-id.js';
import type { CandidateCall } from '../core/approvals/comparison.js';
import { checkArguments } from '../core/arguments.js';
import type { Reading } from '../core/decide.js';
import { attempt, Fault } from '../core/fault.js';
import type { HttpRequest } from '../core/path.js';
import type { Policy } from '../core/policy.js';
import type { JsonObject } from '../encoding/json.js';
import { JsonText } from '../encoding/json-parser.js';
import { writeJson } from '../encoding/json-writer.js';
import type { Pointer } from '../encoding/pointer.js';
import type { Instant } from '../encoding/time.js';
import { type Content, INLINE, keepText, type KeptCall, type KeptPresentation } from './kept.js';
import { isHeld, PathKeeper } from './kept-paths.js';
import { redact } from './redaction.js';
import { withoutSecrets } from './url-secrets.js';

export interface Presented {
  readonly isRelease?: boolean;
  readonly call?: CandidateCall | undefined;
  readonly paths: unknown;
  readonly request?: HttpRequest | undefined;
}

interface Keeping {
  readonly reading: Reading;
  readonly policy: Policy;
  readonly isRelease: boolean;
  readonly isStranger: boolean;
  readonly contents: Content[];
}

const NAME = 256;
const LONG_NAME = 8192;

/** What is too long to stand in the record is added to `contents`. */
export function keepInputs(
  { call, paths, request, isRelease = false }: Presented,
  reading: Reading,
  policy: Policy,
  instant: Instant,
  contents: Content[],
): KeptPresentation {
  const held = reading.paths.map((path) => isHeld(path, instant));
  const isStranger = !held.includes(true);
  const keptCall = call && keepCall(call, { reading, policy, isRelease, isStranger, contents });
  // With no candidate, a proof may cover the stored call, and whoever gives an unknown id could be sending anything.
  const hidesArguments = keptCall
    ? keptCall.withheld !== undefined
    : reading.call instanceof Fault || reading.call.action.redact.length > 0;
  const keeper = new PathKeeper(policy, hidesArguments, contents);
  return {
    call: keptCall,
    // Where the call's fault stands for a path, that was never read.
    paths: reading.paths
      .slice(0, policy.limits.paths)
      .map((path, index) =>
        path === reading.call ? null : keeper.keep((paths as unknown[])[index], path, held[index] === true),
      ),
    request: request && {
      method: keepName(request.method, isStranger),
      url: keepName(withoutSecrets(request.url), isStranger),
    },
  };
}

function keepName(text: string, isStranger: boolean): string {
  return text.slice(0, isStranger ? NAME : LONG_NAME);
}

function keepCall(call: CandidateCall, keeping: Keeping): KeptCall {
  const { capability, recipient, principal, domain, representation } = call;
  const { isStranger } = keeping;
  const fits = JSON.stringify([principal, domain, representation]).length <= (isStranger ? 2 * NAME : LONG_NAME);
  return {
    capability: keepName(capability, isStranger),
    recipient: keepName(recipient, isStranger),
    ...(fits && { principal, domain, representation }),
    ...keepArguments(call, keeping),
  };
}

function keepArguments(call: CandidateCall, keeping: Keeping): Pick<KeptCall, 'arguments' | 'withheld'> {
  const secrets = secretsIn(call, keeping);
  if (secrets === 'anywhere') return { withheld: 'arguments' };
  const read = argumentsOf(call, keeping);
  if (read instanceof Fault) return { withheld: 'arguments' };
  const shown = redact(read, secrets);
  if (shown !== read) return { arguments: keepText(writeJson(shown), keeping.contents), withheld: 'fields' };
  const text = call.arguments instanceof JsonText ? call.arguments.text : writeJson(read);
  return { arguments: keepText(text, keeping.contents) };
}

/** The fields to redact. Where they cannot be found, any argument may be one of them. */
function secretsIn(
  { capability, representation }: CandidateCall,
  { reading, policy, isRelease }: Keeping,
): readonly Pointer[] | 'anywhere' {
  if (capability === RELEASE_CAPABILITY) return [];
  let pointers = policy.actions.get(capability)?.redact;
  if (!pointers) return 'anywhere';
  if (isRelease) {
    // A candidate may carry the frozen call's secrets under any capability.
    if (reading.call instanceof Fault) return 'anywhere';
    pointers = [...pointers, ...reading.call.action.redact];
  }
  return representation !== undefined && pointers.length > 0 ? 'anywhere' : pointers;
}

/** The reading has them already, unless it is of the frozen call or has failed. A stranger's must also be short. */
function argumentsOf(call: CandidateCall, { reading, policy, isRelease, isStranger }: Keeping): JsonObject | Fault {
  if (!isRelease && !isStranger && !(reading.call instanceof Fault)) return reading.call.arguments;
  const limits = isStranger ? { ...policy.limits, argumentBytes: INLINE } : policy.limits;
  return attempt(() => checkArguments(call.arguments, limits).value);
}
