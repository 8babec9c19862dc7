// For an MCP client: the `fetch` that presents the paths, and a tool call that waits out its hold.
import { RELEASE_CAPABILITY } from '../core/approvals/by-id.js';
import { isObject, type Json } from '../encoding/json.js';
import { MAX_JSON_DEPTH, parseJson } from '../encoding/json-parser.js';
import { writeJson } from '../encoding/json-writer.js';
import { resolve } from '../encoding/pointer.js';
import { isJudged, mcpCall } from '../wire/mcp-call.js';
import { DECISION_META, PATHS_META } from '../wire/names.js';
import type { Presenter } from './presenter.js';
import { Lost, type Patience, waitOut } from './wait.js';

export interface ToolCall {
  name: string;
  arguments?: Record<string, unknown>;
}

/** A client of either official SDK. */
export interface McpClient<Result> {
  callTool(params: ToolCall, ...rest: never[]): Promise<Result>;
}

export async function mcpFetch(
  presenter: Presenter,
  send: typeof fetch,
  ...[input, init]: Parameters<typeof fetch>
): Promise<Response> {
  const message =
    typeof init?.body === 'string' && /^\s*\{/.test(init.body)
      ? parseJson(init.body, MAX_JSON_DEPTH, { params: { arguments: true } }).value
      : undefined;
  if (!isObject(message) || message.id === undefined || message.method === undefined) return send(input, init);
  const params = isObject(message.params) ? message.params : {};
  const url = input instanceof Request ? input.url : String(input);
  const { method } = message;
  const paths = isJudged(method)
    ? await presenter.withProofs({ method: 'POST', url }, () => mcpCall(method, params))
    : await presenter.withoutProofs(url);
  const meta = { ...(isObject(params._meta) && params._meta), [PATHS_META]: paths };
  return send(input, {
    ...init,
    redirect: 'manual',
    body: writeJson({ ...message, params: { ...params, _meta: meta } }),
  });
}

export async function callTool<Result>(
  patience: Patience,
  client: McpClient<Result>,
  params: ToolCall,
  rest: unknown[],
): Promise<Result> {
  const call = (what: ToolCall): Promise<Result> => client.callTool(what, ...(rest as never[]));
  const first = await call(params);
  if (!isPending(first)) return first;

  const id = decided(first, 'id') as string;
  const message = resolve(first as Json, ['content', '0', 'text']) as string;
  const release = async (): Promise<Result | Lost | undefined> => {
    try {
      const result = await call({ name: RELEASE_CAPABILITY, arguments: { id } });
      return decided(result, 'state') === 'unavailable' ? undefined : result;
    } catch (error) {
      if (isTransient(error)) return new Lost(error);
      throw error;
    }
  };
  const { signal } = (rest.at(-1) ?? {}) as { signal?: AbortSignal };
  return waitOut(first, { id, message }, { release, isPending, signal }, patience);
}

/** A member of what the gate says that it decided. */
function decided(result: unknown, name: string): Json | undefined {
  return resolve(result as Json, ['_meta', DECISION_META, name]);
}

function isPending(result: unknown): boolean {
  const state = decided(result, 'state');
  if (state === 'hold') return decided(result, 'requestedChanges') === undefined;
  return state === 'released' && decided(result, 'outcome') === undefined;
}

/** The network failed, or the gate said 503, in the words of either SDK. */
function isTransient(error: unknown): boolean {
  const { code, status, data } = error as { code?: unknown; status?: unknown; data?: { status?: unknown } };
  return error instanceof TypeError || [code, status, data?.status].includes(503);
}
