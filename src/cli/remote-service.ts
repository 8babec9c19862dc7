// A running service, as the commands of approvers and responders reach it.
import { serverBase } from '../client/server-base.js';
import { InputError } from '../config/input-error.js';
import { Declined } from './declined.js';

const TIMEOUT_MS = 30_000;

export class RemoteService {
  private readonly base: string;

  constructor(server: string) {
    this.base = serverBase(server);
  }

  /** With `body` it is a POST. `authorize` makes the credential for a URL. */
  async ask<T>(path: string, { body, authorize }: { body?: object; authorize?: (url: string) => string }): Promise<T> {
    const url = new URL(this.base + path).href;
    const headers = {
      ...(body && { 'content-type': 'application/json' }),
      ...(authorize && { authorization: authorize(url) }),
    };
    const response = await this.send(url, { headers, ...(body && { method: 'POST', body: JSON.stringify(body) }) });
    const answer = (await response.json().catch(() => undefined)) as (T & { message?: string }) | undefined;
    if (response.ok && answer) return answer;
    throw new Declined(
      answer?.message ??
        (response.status === 503
          ? 'the service is unavailable; try again'
          : `${this.base} answered ${response.status}`),
    );
  }

  /** This host's time, unless the service's differs: a record from the future is refused, and an incident cannot wait. */
  async time(): Promise<Date> {
    const { headers } = await this.send(`${this.base}/healthz`, { method: 'HEAD' });
    const theirs = Date.parse(headers.get('date') ?? '');
    const ahead = Date.now() - theirs;
    return new Date(ahead < 0 || ahead > 2000 ? theirs : Date.now());
  }

  private send(url: string, request: RequestInit): Promise<Response> {
    return fetch(url, { ...request, redirect: 'error', signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(
      (error: unknown) => {
        const { cause, message } = error as Error & { cause?: Error };
        throw new InputError(`${this.base} did not answer: ${cause?.message || message}`);
      },
    );
  }
}
