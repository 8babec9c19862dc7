// The agent's side of a gate: it attaches paths and fresh proofs, waits out a hold, and never retries a refusal.
import type { PresentedPath } from '../formats/presented-path.js';
import type { Jwk } from '../issue/keys.js';
import type { RouteTable } from '../wire/routes.js';
import { gateFetch } from './http.js';
import { callTool, type McpClient, mcpFetch, type ToolCall } from './mcp.js';
import { Presenter } from './presenter.js';
import type { HeldCall } from './wait.js';

export interface AgentOptions {
  /** Asked before every request, so return refreshed tokens from here. */
  readonly paths: readonly PresentedPath[] | (() => readonly PresentedPath[] | Promise<readonly PresentedPath[]>);
  /** The private key that holds them. Bearer tokens need none. */
  readonly key?: Jwk | undefined;
  /** The gate's recipient. Only aat needs it. */
  readonly recipient?: string | undefined;
  /** An HTTP gate's routes. Only aat needs them, since its proof covers the call. */
  readonly routes?: RouteTable | undefined;
  /** The gate's `publicUrl`. Paths go only to its origin: without it, to the first origin that is asked. */
  readonly publicUrl?: string | undefined;
  /** How long to wait out a hold before returning it. By default, an hour. */
  readonly waitSeconds?: number | undefined;
  /** The first pause between two looks at a hold. It grows to ten times that. By default, one second. */
  readonly pollSeconds?: number | undefined;
  readonly onHold?: ((hold: HeldCall) => void) | undefined;
  readonly fetch?: typeof fetch | undefined;
}

export interface Agent {
  /** `fetch` for an HTTP gate. Past the wait it returns the gate's last answer, and throws if that was lost. */
  readonly fetch: typeof fetch;
  /** The `fetch` to give an MCP client's Streamable HTTP transport. */
  readonly mcpFetch: typeof fetch;
  /** Calls a tool, and waits out a hold. `rest` goes to the client's own `callTool`. */
  callTool<Result>(client: McpClient<Result>, params: ToolCall, ...rest: unknown[]): Promise<Result>;
}

export function createAgent(options: AgentOptions): Agent {
  const { routes, waitSeconds = 3600, pollSeconds = 1, onHold, fetch: send = fetch } = options;
  const presenter = new Presenter(options);
  const patience = { waitSeconds, pollSeconds, onHold };
  return {
    fetch: (input, init) => gateFetch({ presenter, patience, routes, send }, input, init),
    mcpFetch: (input, init) => mcpFetch(presenter, send, input, init),
    callTool: (client, params, ...rest) => callTool(patience, client, params, rest),
  };
}
