// How the page asks the server.
import { useEffect, useState } from 'preact/hooks';
import type { Api } from '../console/routes.js';
import type * as sessions from '../console/sessions.js';
import { JsonError, readJson } from '../encoding/json-parser.js';

export type Input<Name extends keyof Api> = Parameters<Api[Name]>[0];
export type Output<Name extends keyof Api> = Awaited<ReturnType<Api[Name]>>;

export const HOME = new URL(document.documentElement.dataset.console as string);
export const SIGNED_OUT = 'warranto-signed-out';
/** How often a live page asks again. */
export const LIVE_MS = 2000;
const SESSION_HEADER: typeof sessions.SESSION_HEADER = 'warranto-session';
const SESSION = `session ${HOME.pathname}`;

export class Refused extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function keepSession({ token }: { token: string }): void {
  localStorage.setItem(SESSION, token);
}

/** A refused token may hold a number that `JSON.parse` would round. */
function exactly(text: string): unknown {
  const { parsed } = readJson(text);
  return parsed instanceof JsonError ? JSON.parse(text) : parsed.value;
}

export async function ask<Name extends keyof Api>(name: Name, input: Input<Name>): Promise<Output<Name>> {
  const headers = { 'content-type': 'application/json', [SESSION_HEADER]: localStorage.getItem(SESSION) ?? 'none' };
  const response = await fetch(`${HOME.pathname}/api/${name}`, {
    method: 'POST',
    headers,
    body: JSON.stringify(input),
  }).catch(() => undefined);
  if (!response || response.status >= 500) throw new Refused(503, 'the server cannot be reached just now');
  const body = exactly(await response.text()) as { message: string };
  if (response.status === 401) dispatchEvent(new Event(SIGNED_OUT));
  if (!response.ok) throw new Refused(response.status, body.message);
  return body as Output<Name>;
}

export interface Asked<T> {
  readonly value?: T | undefined;
  readonly error?: Error | undefined;
}

/** Loads whenever `key` changes, and with `everyMs` keeps loading while the page is in view. */
export function useLoaded<T>(
  key: unknown,
  load: (before: T | undefined) => Promise<T>,
  everyMs?: number,
): Asked<T> & { readonly refresh: () => void } {
  const name = JSON.stringify(key);
  const [state, setState] = useState<Asked<T> & { name?: string }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    let value = state.name === name ? state.value : undefined;
    const over = new AbortController();
    let timer: number | undefined;
    const once = async (): Promise<void> => {
      let error;
      try {
        if (!value || !document.hidden) value = await load(value);
      } catch (thrown) {
        error = thrown as Error;
        // What may no longer be seen leaves the screen. A passing outage only marks it as old.
        if (!(error instanceof Refused && error.status === 503)) value = undefined;
      }
      if (over.signal.aborted) return;
      setState({ name, value, error });
      if (everyMs) timer = window.setTimeout(() => void once(), everyMs);
    };
    void once();
    return () => {
      over.abort();
      clearTimeout(timer);
    };
  }, [name, round]);
  return { ...(state.name === name && state), refresh: () => setRound((count) => count + 1) };
}
