// A service's replies to one step, against what the step expects.
import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../encoding/json.js';
import { quote } from '../encoding/text.js';
import { type Divergence, shown } from './compare.js';
import type { Reply } from './server.js';
import type { Expect } from './steps.js';

const MEANS: Readonly<Record<Expect['answer'][number], (reply: Reply) => boolean>> = {
  allow: ({ status, body }) => status === 200 && body.decision === 'allow',
  hold: ({ status, body }) => status === 403 && body.decision === 'hold' && typeof body.id === 'string',
  refuse: ({ status, body }) => status === 403 && body.decision === 'refuse',
  closed: ({ status, body }) => status === 409 && typeof body.state === 'string',
  accepted: ({ status }) => status >= 200 && status < 300,
  declined: ({ status }) => status >= 400 && status < 500,
};

export function replyText({ status, text, body }: Reply): string {
  return `${status} ${Object.keys(body).length > 0 ? shown(body) : quote(text)}`;
}

function withoutReference({ text, body: { reference } }: Reply): string {
  return typeof reference === 'string' ? text.replace(reference, '') : text;
}

/** What was expected of a reply and did not come. `refusal` is the scenario's first that must be uniform. */
function unmet(expect: Expect, reply: Reply, refusal: Reply | undefined): string | undefined {
  const { call, state } = reply.body;
  if (!expect.answer.some((answer) => MEANS[answer](reply))) return expect.answer.join(' or ');
  if (expect.arguments && !isDeepStrictEqual(isObject(call) && call.arguments, expect.arguments))
    return `the stored arguments, ${shown(expect.arguments)}`;
  if (expect.state !== undefined && state !== expect.state) return `the state ${expect.state}`;
  if (expect.uniform && refusal && withoutReference(reply) !== withoutReference(refusal))
    return `the bytes of the earlier refusal, but for its reference: ${replyText(refusal)}`;
  const told = expect.conceals?.find((word) => withoutReference(reply).toLowerCase().includes(word));
  return told && `a refusal with no mention of ${quote(told)}`;
}

export function checkReplies(expect: Expect, replies: readonly Reply[], refusal?: Reply): Divergence | undefined {
  const rest = expect.allowed === undefined ? replies : replies.filter((reply) => !MEANS.allow(reply));
  const allowed = replies.length - rest.length;
  if (allowed !== (expect.allowed ?? 0))
    return { expected: `${expect.allowed ?? 0} of ${replies.length} allowed`, got: `${allowed} allowed` };
  for (const reply of rest) {
    const expected = unmet(expect, reply, refusal);
    if (expected !== undefined) return { expected, got: replyText(reply) };
  }
  return undefined;
}
