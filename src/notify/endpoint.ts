// One configured webhook, with its secrets read, and one attempt at it.
import type { IncomingMessage } from 'node:http';
import { InputError } from '../config/input-error.js';
import { WEBHOOK_URL, type WebhookConfig } from '../config/webhooks.js';
import { decodeBase64 } from '../encoding/base64.js';
import { isFetchable } from '../encoding/url.js';
import { readSecret } from '../files/secret.js';
import { request } from '../sources/request.js';

export interface Endpoint extends Omit<WebhookConfig, 'url' | 'secret'> {
  readonly url: string;
  readonly secret: string | undefined;
}

/** Neither holds the URL, which may be a secret. */
export interface Failure {
  readonly cause: string;
  /** How long the receiver wants no message at all. */
  readonly quietSeconds?: number | undefined;
  readonly isGone?: boolean;
}

export const TIMEOUT_SECONDS = 15;
/** The answers on which Standard Webhooks asks a sender to slow down. */
const OVERLOADED = [429, 502, 504];
const USUAL_QUIET_SECONDS = 5;
const LONGEST_QUIET_SECONDS = 86_400;

export function endpointsOf(webhooks: readonly WebhookConfig[], folder: string): Endpoint[] {
  return webhooks.map((webhook) => {
    const url = typeof webhook.url === 'string' ? webhook.url : readSecret(webhook.url, folder);
    if (!isFetchable(url)) throw new InputError(`the URL of the webhook ${webhook.name}: ${WEBHOOK_URL}`);
    const secret = webhook.secret && readSecret(webhook.secret, folder);
    const bytes = decodeBase64(secret?.replace(/^whsec_/, '') ?? '', 'base64')?.length ?? 0;
    if (secret !== undefined && (bytes < 24 || bytes > 64))
      throw new InputError(`the secret of the webhook ${webhook.name}: expected whsec_ and 24 to 64 bytes in base64`);
    return { ...webhook, url, secret };
  });
}

/** Retry-After is a number of seconds, or a date. */
function quietSeconds({ statusCode: status = 0, headers }: IncomingMessage, now: Date): number | undefined {
  const wait = headers['retry-after'] ?? '';
  const asked = /^\d+$/.test(wait) ? Number(wait) : (Date.parse(wait) - now.getTime()) / 1000;
  if (asked > 0) return Math.min(asked, LONGEST_QUIET_SECONDS);
  return OVERLOADED.includes(status) ? USUAL_QUIET_SECONDS : undefined;
}

/** A redirect is a failure, since messages go only to the configured URL. */
export async function post(
  { url, secret }: Endpoint,
  id: string,
  body: string,
  now: Date,
  stop: AbortSignal,
): Promise<Failure | undefined> {
  const { Webhook } = await import('standardwebhooks');
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    ...(secret !== undefined && { 'webhook-signature': new Webhook(secret).sign(id, now, body) }),
  };
  const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    const signal = AbortSignal.any([stop, timeout]);
    const response = await request(new URL(url), { method: 'POST', headers, body, signal });
    const { statusCode: status = 0 } = response.resume();
    if (status >= 200 && status < 300) return undefined;
    return { cause: `it answered ${status}`, quietSeconds: quietSeconds(response, now), isGone: status === 410 };
  } catch (error) {
    const { code = 'no code' } = error as NodeJS.ErrnoException;
    return { cause: timeout.aborted ? 'no answer came in time' : `it could not be reached (${code})` };
  }
}
