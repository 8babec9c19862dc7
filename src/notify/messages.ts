// The two bodies that a notice can take. Their members are our own.
import { named } from '../display/limits.js';
import { describeClaim, describePrincipal } from '../display/words.js';
import type { Json } from '../encoding/json.js';
import { writeJson } from '../encoding/json-writer.js';
import { escapeUnits, RIGHT_TO_LEFT, visible } from '../encoding/text.js';
import { formatInstant } from '../encoding/time.js';
import type { Summary } from '../store/instances.js';
import type { Notice } from './notices.js';

export interface News extends Notice {
  /** Absent if the hold has been pruned meanwhile. */
  readonly summary: Summary | undefined;
  readonly url: string | undefined;
  readonly arguments: Json | undefined;
}

const TYPES = {
  hold: 'hold.created',
  disposition: 'hold.disposition',
  expiry: 'hold.expired',
  outcome: 'hold.outcome',
};

const HEADLINES: Readonly<Record<string, string>> = {
  hold: 'A call is waiting for approval.',
  approve: 'A held call was approved.',
  reject: 'A held call was rejected.',
  defer: 'A held call was deferred.',
  'request-changes': 'Changes were requested to a held call.',
  expired: 'A held call expired, and did not run.',
  invited: 'A link to enrol a passkey was made.',
  enrolled: 'A passkey was enrolled.',
  removed: 'A passkey, or a link to enrol one, was removed.',
  executed: 'An approved call ran.',
  failed: 'An approved call failed.',
  indeterminate: 'An approved call may or may not have run. An operator must settle it.',
};

/** Slack takes 3,000 characters in a section, and an escape is up to five. */
const SLACK_LENGTH = 550;

export function standardBody(news: News): string {
  const { event, at, id, reference, decision, by, summary, url, arguments: args } = news;
  if (event === 'passkey')
    return writeJson({ type: `passkey.${decision}`, timestamp: at, data: { identity: id, reference, by } });
  const hold = summary && {
    ...summary,
    heldAt: formatInstant(summary.heldAt),
    expiresAt: formatInstant(summary.expiresAt),
  };
  const said = { disposition: { verb: decision, by }, outcome: { outcome: decision, by }, hold: {}, expiry: {} }[event];
  return writeJson({
    type: TYPES[event],
    timestamp: at,
    data: { id, url, reference, ...said, ...hold, arguments: args },
  });
}

function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

function plainSection(text: string): object {
  const whole = visible(text).replace(RIGHT_TO_LEFT, escapeUnits);
  const cut =
    whole.length > SLACK_LENGTH
      ? `${whole.slice(0, SLACK_LENGTH).toWellFormed()}… (${whole.length - SLACK_LENGTH} more characters are not shown)`
      : whole;
  return { type: 'section', text: { type: 'plain_text', emoji: false, text: escaped(cut) } };
}

/** Only our own words are markup. Whatever someone else wrote is `plain_text`, where it can neither link nor mention. */
export function slackBody({ event, id, decision, by, summary, url, arguments: args }: News): string {
  const where = url === undefined ? ` It is hold ${id}.` : ` <${escaped(url)}|Open the call>`;
  const text = `${HEADLINES[decision] ?? ''}${event === 'passkey' ? '' : where}`;
  const details = [
    event === 'passkey' ? `For: ${named(id)}, by ${named(by ?? '')}` : undefined,
    summary && `Call: ${named(summary.capability)} at ${named(summary.recipient)}`,
    summary && `Agent: ${describePrincipal(summary.principal)}${describeClaim(summary)}`,
    event === 'disposition' && by !== undefined ? `Approver: ${named(by)}` : undefined,
    args === undefined ? undefined : `Arguments: ${writeJson(args)}`,
  ];
  const blocks = [
    { type: 'section', text: { type: 'mrkdwn', verbatim: true, text } },
    ...details.filter((line) => line !== undefined).map(plainSection),
  ];
  return JSON.stringify({ text, blocks, unfurl_links: false, unfurl_media: false });
}
