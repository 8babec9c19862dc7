import { InputError } from '../config/input-error.js';
import { attempt, Fault } from '../core/fault.js';
import type { Principal } from '../core/inputs/principal.js';
import type { JsonText } from '../encoding/json-parser.js';
import { quote } from '../encoding/text.js';
import type { Closed, Hold, Refusal, Unavailable } from '../verifier/answers.js';
import type { Verifier } from '../verifier/api.js';
import { StatefulVerifier } from '../verifier/verifier.js';
import type { Asked } from '../wire/asked.js';
import { copyArguments } from './copy-arguments.js';
import { type Credentials, Enforcer } from './enforcer.js';
import { closedWords, heldWords, NOT_AVAILABLE, refusedWords } from './words.js';

export type { Credentials };

export interface GuardOptions {
  readonly capability: string;
  /** By default, the configuration's only recipient. */
  readonly recipient?: string | undefined;
  /** How long a held call waits for its approver before it throws. */
  readonly waitSeconds?: number | undefined;
}

export interface ToolContext {
  readonly domain: string;
  readonly principal: Principal;
  /** The hold's id, if the call was approved. */
  readonly idempotencyKey: string | undefined;
}

export interface Guarded<Args, Result> {
  /** Runs the tool if the call is allowed, or if the same call has been approved. Otherwise it throws `NotRun`. */
  (args: Args | JsonText, credentials: Credentials): Promise<Result>;
  /** Runs an approved call by its id. Asked again, it gives the JSON of what the tool returned. */
  release(id: string, credentials: Credentials): Promise<Result>;
}

/** The tool was not run this time. The message is safe to show to the agent, and says so in plain words. */
export class NotRun extends Error {
  override readonly name = 'NotRun';

  constructor(readonly answer: Hold | Refusal | Unavailable | Closed) {
    super(wordsFor(answer));
  }
}

function wordsFor(answer: NotRun['answer']): string {
  if (answer.decision === 'hold') return heldWords(answer, undefined, 'make the same call again');
  if (answer.decision === 'closed') return closedWords(answer);
  return answer.decision === 'refuse' ? refusedWords(answer.reference) : NOT_AVAILABLE;
}

/** Wraps a tool function. The tool gets a copy of the arguments that were judged, and on a release the stored ones. */
export function guard<Args extends object, Result>(
  verifier: Verifier,
  { capability, recipient: given, waitSeconds }: GuardOptions,
  tool: (args: Args, context: ToolContext) => Result | Promise<Result>,
): Guarded<Args, Result> {
  if (!(verifier instanceof StatefulVerifier)) throw new InputError('guard takes what openVerifier returned');
  const { recipients, actions } = verifier.policy;
  const [recipient = ''] = given === undefined ? (recipients.size === 1 ? recipients : []) : [given];
  if (!recipients.has(recipient)) throw new InputError('"recipient" must be one of the configuration\'s recipients');
  if (!actions.has(capability)) throw new InputError(`the capability ${quote(capability)} is not declared`);
  const enforcer = new Enforcer(verifier, recipient, () => ({ identity: 'guard', capabilities: [capability] }));

  const ask = async (asked: Asked, { paths, request }: Credentials): Promise<Result> => {
    const answer = await enforcer.enforce(
      asked,
      { paths, request },
      async ({ arguments: args, domain, principal, id }) => {
        const value = await tool(args as Args, { domain, principal, idempotencyKey: id });
        const kept = (): string | undefined => {
          const text = attempt(() => JSON.stringify({ value }));
          return text instanceof Fault ? undefined : text;
        };
        return { outcome: 'executed', value, kept };
      },
      { seconds: waitSeconds },
    );
    if (answer.decision === 'ran') return answer.value;
    if (answer.decision === 'closed' && answer.result !== undefined)
      return (JSON.parse(answer.result) as { value: Result }).value;
    throw new NotRun(answer.decision === 'refuse' ? answer.refusal : answer);
  };

  const call = async (args: Args | JsonText, credentials: Credentials): Promise<Result> =>
    ask({ capability, arguments: copyArguments(args) }, credentials);
  return Object.assign(call, { release: (id: string, credentials: Credentials) => ask({ id }, credentials) });
}
