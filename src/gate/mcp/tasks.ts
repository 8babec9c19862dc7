// A hold as a task, for a modern client that declares tasks. The task's id is the hold's.
import { resolve } from '../../encoding/pointer.js';
import { formatInstant } from '../../encoding/time.js';
import type { StatefulVerifier } from '../../verifier/verifier.js';
import { DECISION_META } from '../../wire/names.js';
import type { Enforced } from '../enforcer.js';
import { NOT_AVAILABLE } from '../words.js';
import { CAPABILITIES_META, CODES, type Message, RpcError, TASKS } from './protocol.js';
import { type Answered, asMethodResult, asToolResult, type NotAnswered } from './results.js';

/** What became of a judged request, before it is put in the form of its method. */
export interface Judged {
  readonly enforced: Enforced<unknown>;
  /** The hold that it was told of, or that it named. */
  readonly id: string | undefined;
  readonly answer: Answered | NotAnswered;
}

const POLL_MS = 2000;

export function declaresTasks({ meta }: Message): boolean {
  return resolve(meta, [CAPABILITIES_META, 'extensions', TASKS]) !== undefined;
}

/** The answer to `tools/call`: a task while the call waits, and otherwise the tool's result. */
export async function taskOrToolResult(
  verifier: StatefulVerifier,
  { enforced, id, answer }: Judged,
): Promise<Answered> {
  if (id === undefined || !isWorking(enforced)) return asToolResult(answer);
  const meta = { [DECISION_META]: { state: 'hold', id } };
  return { result: { ...(await task(verifier, id)), ...working(answer), resultType: 'task', _meta: meta } };
}

/** The answer to `tasks/get`. One who is refused learns nothing of the task. */
export async function taskState(verifier: StatefulVerifier, { enforced, id, answer }: Judged): Promise<Answered> {
  if (id === undefined || enforced.decision === 'refuse' || enforced.decision === 'unavailable')
    return asMethodResult(answer);
  return { result: { ...(await task(verifier, id)), ...(isWorking(enforced) ? working(answer) : ended(answer)) } };
}

function isWorking(enforced: Enforced<unknown>): boolean {
  if (enforced.decision === 'hold') return enforced.requestedChanges === undefined;
  return enforced.decision === 'closed' && enforced.state === 'released' && !enforced.outcome;
}

function working(answer: Judged['answer']): object {
  return { status: 'working', statusMessage: 'words' in answer ? answer.words : undefined };
}

function ended(answer: Judged['answer']): object {
  const answered = asToolResult(answer);
  return { status: answered.result ? 'completed' : 'failed', ...answered };
}

async function task(verifier: StatefulVerifier, id: string): Promise<object> {
  const summary = await verifier.approvals.summary(id);
  if (!summary) throw new RpcError(CODES.internal, NOT_AVAILABLE);
  const ttlMs = Math.ceil((summary.expiresAt - summary.heldAt) / 1000);
  return {
    taskId: id,
    createdAt: formatInstant(summary.heldAt),
    lastUpdatedAt: formatInstant(verifier.now()),
    ttlMs,
    pollIntervalMs: POLL_MS,
  };
}
