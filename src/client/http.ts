// `fetch`, for an HTTP gate.
import { InputError } from '../config/input-error.js';
import { jsonText, parseJson } from '../encoding/json-parser.js';
import { Verbatim, writeJson } from '../encoding/json-writer.js';
import type { Asked } from '../wire/asked.js';
import {
  DECISION_HEADER,
  ENVELOPE_TYPE,
  HOLD_HEADER,
  OUTCOME_HEADER,
  PATHS_HEADER,
  releasedBy,
} from '../wire/names.js';
import { httpCall, routed } from '../wire/request-to-call.js';
import type { RouteTable } from '../wire/routes.js';
import type { Presenter } from './presenter.js';
import { type HeldCall, Lost, type Patience, waitOut } from './wait.js';

interface HttpAgent {
  readonly presenter: Presenter;
  readonly patience: Patience;
  readonly routes: RouteTable | undefined;
  readonly send: typeof fetch;
}

/** The body of an HTTP gate's answer to a call that is held or closed. */
interface GateBody extends HeldCall {
  readonly releaseUrl: string;
  readonly requestedChanges?: string;
  readonly state?: string;
  readonly outcome?: string;
  readonly response?: { status: number; headers: Record<string, string>; body: string };
}

/** Proxies commonly allow 8 KB in a header. */
const HEADER_BYTES = 7000;

const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

const bodyOf = (response: Response): Promise<GateBody> => response.clone().json() as Promise<GateBody>;

export async function gateFetch(agent: HttpAgent, ...[input, init]: Parameters<typeof fetch>): Promise<Response> {
  const request = new Request(input, init);
  const body = UTF8.decode(await request.arrayBuffer());
  const first = await exchange(agent, request, body, () => askedBy(agent, request, body), init);
  const held = await holdIn(first);
  if (!held) return first;

  const { id, message, releaseUrl } = held;
  const { signal } = request;
  // Only its path is taken: the paths go nowhere but where the call went.
  const url = new URL(request.url).origin + new URL(releaseUrl).pathname;
  const polling = {
    release: () => release(agent, id, new Request(url, { method: 'POST', signal })),
    isPending,
    signal,
  };
  return waitOut(first, { id, message }, polling, agent.patience);
}

/** The request as the gate will read it. */
function askedBy({ presenter: { prefix }, routes }: HttpAgent, request: Request, body: string): Asked {
  const { pathname, search } = new URL(request.url);
  const path = `${pathname}/`.startsWith(`${prefix}/`) ? pathname.slice(prefix.length) || '/' : pathname;
  const id = releasedBy(path);
  if (id !== undefined) return { id };
  if (!routes) throw new InputError('an aat proof for an HTTP gate needs "routes"');
  return httpCall(
    routed(routes, request.method, path + search),
    body === '' ? undefined : jsonText(body),
    (name) => request.headers.get(name) ?? undefined,
  );
}

async function exchange(
  { presenter, send }: HttpAgent,
  request: Request,
  body: string,
  asked: () => Asked,
  init?: RequestInit,
): Promise<Response> {
  const paths = await presenter.withProofs({ method: request.method, url: request.url }, asked);
  const headers = new Headers(request.headers);
  // The envelope changes the length, and `fetch` counts it anyway.
  headers.delete('content-length');
  const inHeader = JSON.stringify(paths);
  const enveloped = inHeader.length > HEADER_BYTES && request.method !== 'GET' && request.method !== 'HEAD';
  if (enveloped && body !== '') parseJson(body);
  if (enveloped) headers.set('content-type', ENVELOPE_TYPE);
  else headers.set(PATHS_HEADER, inHeader);
  const sent = enveloped ? writeJson({ paths, body: body === '' ? undefined : new Verbatim(body) }) : body;
  // A redirect would carry the paths somewhere else.
  return send(request.url, {
    ...init,
    method: request.method,
    headers,
    body: sent || null,
    redirect: 'manual',
    signal: request.signal,
  });
}

/** A hold that is worth waiting for. One whose approver asks for changes is not. */
async function holdIn(response: Response): Promise<GateBody | undefined> {
  if (response.headers.get(DECISION_HEADER) !== 'hold') return undefined;
  const held = await bodyOf(response);
  return held.requestedChanges === undefined ? held : undefined;
}

async function isPending(response: Response): Promise<boolean> {
  if (response.headers.get(DECISION_HEADER) !== 'closed') return (await holdIn(response)) !== undefined;
  const { state, outcome } = await bodyOf(response);
  return state === 'released' && outcome === undefined;
}

async function release(agent: HttpAgent, id: string, request: Request): Promise<Response | Lost | undefined> {
  let response;
  try {
    response = await exchange(agent, request, '', () => ({ id }));
  } catch (error) {
    // `fetch` rejects with a TypeError where the network failed. The gate may be restarting.
    if (error instanceof TypeError) return new Lost(error);
    throw error;
  }
  const decision = response.headers.get(DECISION_HEADER);
  if (decision === 'unavailable' || (!decision && response.status >= 500)) {
    await response.body?.cancel();
    return decision ? undefined : new Lost(`a proxy answered ${response.status}`);
  }
  return decision === 'closed' ? storedResponse(id, response) : response;
}

/** What the API answered when the call was released, if the gate kept it. */
async function storedResponse(id: string, closed: Response): Promise<Response> {
  const { outcome = '', response } = await bodyOf(closed);
  if (!response) return closed;
  return new Response(response.body === '' ? null : Buffer.from(response.body, 'base64'), {
    status: response.status,
    headers: { ...response.headers, [DECISION_HEADER]: 'allow', [HOLD_HEADER]: id, [OUTCOME_HEADER]: outcome },
  });
}
