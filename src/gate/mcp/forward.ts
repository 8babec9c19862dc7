// Sends the server the request that was rebuilt from a permitted call, and never the one that came.
import { Verbatim } from '../../encoding/json-writer.js';
import type { Log } from '../../verifier/api.js';
import { JUDGED_METHODS } from '../../wire/names.js';
import { Cancellation } from '../cancellation.js';
import type { Permitted, Ran } from '../enforcer.js';
import { NotSent } from '../upstream-http.js';
import { OUTCOME_UNKNOWN } from '../words.js';
import { keptText, outcomeOf, lenientObject, unforged } from './reply.js';
import type { Forwarded } from './results.js';
import type { Supervisor } from './supervisor.js';
import type { Asking } from './upstream.js';

/** A broken connection must not cut a released call short. */
function onPurpose(theirs: Cancellation): Cancellation {
  const ours = new Cancellation();
  theirs.onCancel = (cause) => {
    if (cause !== 'hung up') ours.cancel();
  };
  return ours;
}

export async function forward(
  supervisor: Supervisor,
  log: Log,
  { capability, arguments: values, argumentsText, id }: Permitted,
  theirs: Cancellation,
  onProgress: Asking['onProgress'],
): Promise<Ran<Forwarded>> {
  const [method, params] = JUDGED_METHODS.includes(capability)
    ? [capability, values]
    : ['tools/call', { name: capability, arguments: new Verbatim(argumentsText) }];
  const cancellation = id === undefined ? theirs : onPurpose(theirs);
  try {
    const server = await supervisor
      .server()
      .catch((error: unknown) => Promise.reject(new NotSent((error as Error).message)));
    const reply = unforged(await server.ask(method, params, { onProgress, cancellation, idempotencyKey: id, values }));
    const { resultType = 'complete' } = lenientObject(reply.result) ?? {};
    if (resultType !== 'complete') throw new Error('the server asked for more, which the gate does not pass on');
    return { outcome: outcomeOf(reply), value: reply, kept: () => keptText(reply) };
  } catch (error) {
    log.warn({ capability, id, cause: (error as Error).message }, 'the MCP server gave no answer');
    if (error instanceof NotSent)
      return { outcome: 'failed', value: { words: 'Nothing ran: the MCP server could not be reached.' } };
    return { outcome: 'indeterminate', value: { words: OUTCOME_UNKNOWN } };
  }
}
