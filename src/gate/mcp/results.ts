// What an MCP client is given for each thing that can become of its call.
import { RELEASE_CAPABILITY } from '../../core/approvals/by-id.js';
import { isObject } from '../../encoding/json.js';
import { readJson } from '../../encoding/json-parser.js';
import { DECISION_META } from '../../wire/names.js';
import type { Enforced } from '../enforcer.js';
import { closedWords, heldWords, NOT_AVAILABLE, refusedWords } from '../words.js';
import { CODES } from './protocol.js';
import { type Reply, strictObject } from './reply.js';

export const RELEASE_TOOL = {
  name: RELEASE_CAPABILITY,
  title: 'Run an approved call',
  description:
    'Runs a call that was held for human approval, exactly as it was approved, and at most once. Give the id of the hold. If it is not approved yet, nothing runs. If it has run already, this returns what it returned.',
  inputSchema: {
    type: 'object',
    properties: { id: { type: 'string', description: 'The id of the hold.' } },
    required: ['id'],
    additionalProperties: false,
  },
  annotations: { idempotentHint: true },
};

/** The server's reply, or our words where none came. */
export type Forwarded = Reply | { readonly words: string; readonly result?: undefined; readonly error?: undefined };

/** A call that gave no reply of the server's. */
export interface NotAnswered {
  readonly words: string;
  readonly decision: object;
}

/** A reply, whose result may have been added to. */
export type Answered =
  { readonly result: object; readonly error?: undefined } | { readonly error: object; readonly result?: undefined };

function marked(reply: Reply, decision: object): Answered {
  const value = strictObject(reply.result);
  if (!value) return reply;
  const meta = { ...(isObject(value._meta) && value._meta), [DECISION_META]: decision };
  return { result: { ...value, _meta: meta } };
}

export function answerFor(
  enforced: Enforced<Forwarded>,
  id: string | undefined,
  link: (id: string) => string,
): Answered | NotAnswered {
  switch (enforced.decision) {
    case 'ran': {
      const { value, outcome } = enforced;
      const decision = { state: enforced.id === undefined ? 'allow' : 'released', id: enforced.id, outcome };
      if ('words' in value) return { words: value.words, decision };
      return enforced.id === undefined ? value : marked(value, decision);
    }
    case 'closed': {
      const decision = { state: enforced.state, id, outcome: enforced.outcome };
      if (enforced.result === undefined) return { words: closedWords(enforced), decision };
      return marked(
        strictObject(readJson(enforced.result, { result: true, error: true })) as unknown as Reply,
        decision,
      );
    }
    case 'hold': {
      const how = `call the tool ${RELEASE_CAPABILITY} with {"id": "${enforced.id}"}, or make exactly the same call again`;
      return {
        words: heldWords(enforced, link(enforced.id), how),
        decision: { state: 'hold', id: enforced.id, requestedChanges: enforced.requestedChanges },
      };
    }
    case 'refuse': {
      const { reference } = enforced.refusal;
      return { words: refusedWords(reference), decision: { state: 'refuse', reference } };
    }
    case 'unavailable':
      return { words: NOT_AVAILABLE, decision: { state: 'unavailable' } };
  }
}

export function toolError({ words, decision }: NotAnswered): Answered {
  return { result: { content: [{ type: 'text', text: words }], isError: true, _meta: { [DECISION_META]: decision } } };
}

export function asToolResult(answer: Answered | NotAnswered): Answered {
  return 'words' in answer ? toolError(answer) : answer;
}

/** Only a tool's result can say that it is an error, so any other method gets a JSON-RPC error. */
export function asMethodResult(answer: Answered | NotAnswered): Answered {
  if (!('words' in answer)) return answer;
  return { error: { code: CODES.notRun, message: answer.words, data: { [DECISION_META]: answer.decision } } };
}
