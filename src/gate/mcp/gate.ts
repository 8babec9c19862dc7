// The MCP gate, for either transport. It answers what it can itself, and sends on only a call that it has judged.
import { RELEASE_CAPABILITY } from '../../core/approvals/by-id.js';
import { type JsonObject, strayMember } from '../../encoding/json.js';
import { writeJson } from '../../encoding/json-writer.js';
import type { Asked } from '../../wire/asked.js';
import { mcpCall, toolArguments } from '../../wire/mcp-call.js';
import { JUDGED_METHODS, JUDGED_PARAMETERS } from '../../wire/names.js';
import type { Cancellation } from '../cancellation.js';
import type { Credentials, Enforced } from '../enforcer.js';
import type { GateParts } from '../parts.js';
import { forward } from './forward.js';
import { discoverResult, initializeResult, toolsResult } from './listing.js';
import { CODES, invalidParams, isId, type Message, RpcError } from './protocol.js';
import { strictObject } from './reply.js';
import { type Answered, answerFor, asMethodResult, asToolResult, toolError } from './results.js';
import type { Supervisor } from './supervisor.js';
import { declaresTasks, type Judged, taskOrToolResult, taskState } from './tasks.js';
import { isModern, withDefaults } from './versions.js';

/** One request, as its transport presents it. */
export interface Caller {
  credentials(asked: Asked): Credentials;
  notify(text: string): void;
  readonly cancellation: Cancellation;
  /** Its connection has broken, so no answer can reach it. */
  isGone(): boolean;
  /** It can be sent notifications between requests. */
  readonly listens: boolean;
}

/** `enforced` is there for a transport that answers some refusals in its own way. */
export type Handled = Answered & { readonly enforced?: Enforced<unknown> };

/** How a judged request is answered. */
interface Form {
  /** It may wait for an approver. A client that has tasks polls instead. */
  readonly waits: boolean;
  render(judged: Judged): Answered | Promise<Answered>;
}

const TOOL: Form = { waits: true, render: ({ answer }) => asToolResult(answer) };
const METHOD: Form = { waits: true, render: ({ answer }) => asMethodResult(answer) };

/** `task` is from the legacy protocol, and is dropped. */
const TOOL_PARAMETERS = ['name', 'arguments', 'task'];

function checkParameters({ method, params }: Message, known: readonly string[] = []): void {
  if (strayMember(params, known) !== undefined) invalidParams(`${method} takes only ${known.join(', ')}`);
}

/** How to tell a caller of progress, if it asked for that. */
function progressFor({ meta: { progressToken } }: Message, caller: Caller): ((params: JsonObject) => void) | undefined {
  if (!isId(progressToken)) return undefined;
  return (params) =>
    caller.notify(
      writeJson({ jsonrpc: '2.0', method: 'notifications/progress', params: { ...params, progressToken } }),
    );
}

/** It climbs towards zero, so that the server's own progress still rises after it. */
const progressAfter = (secondsWaited: number): number => -1 / (secondsWaited + 1);

export class McpGate {
  constructor(
    readonly parts: GateParts,
    readonly supervisor: Supervisor,
  ) {}

  /** @throws RpcError */
  async handle(message: Message, caller: Caller): Promise<Handled> {
    const modern = isModern(message);
    const handled = await this.dispatch(message, caller, modern);
    if (!modern || !handled.result) return handled;
    return { ...handled, result: withDefaults(handled.result, message.method ?? '') };
  }

  private async dispatch(message: Message, caller: Caller, modern: boolean): Promise<Handled> {
    const { method = '', params } = message;
    const { supervisor } = this;
    const { actions } = this.parts.enforcer.verifier.policy;
    if (method === 'tools/call') return this.callTool(message, caller, modern);
    if (JUDGED_METHODS.includes(method) && actions.has(method)) {
      checkParameters(message, JUDGED_PARAMETERS[method]);
      return this.judge(mcpCall(method, params), message, caller, METHOD);
    }
    if (method === 'tools/list') return { result: await toolsResult(await supervisor.server(), actions) };
    if (method === 'ping') return { result: {} };
    if (modern) {
      if (method === 'server/discover') return { result: discoverResult(await supervisor.server(), actions) };
      if (method === 'tasks/get') return this.getTask(message, caller);
      if (method === 'tasks/update') return { result: {} };
      if (method === 'tasks/cancel')
        invalidParams(
          'Nothing was cancelled: only an approver can close a hold. If it is approved, it can still be run.',
        );
    } else if (method === 'initialize') {
      return { result: initializeResult(await supervisor.server(), actions, params, caller.listens) };
    }
    throw new RpcError(CODES.unknownMethod, 'Method not found');
  }

  private callTool(message: Message, caller: Caller, modern: boolean): Handled | Promise<Handled> {
    checkParameters(message, TOOL_PARAMETERS);
    const { params } = message;
    const { name } = params;
    if (typeof name !== 'string' || JUDGED_METHODS.includes(name)) invalidParams('"name" is not the name of a tool');
    if (name === RELEASE_CAPABILITY) {
      const id = strictObject(toolArguments(params))?.id;
      if (typeof id === 'string') return this.judge({ id }, message, caller, TOOL);
      return toolError({
        words: 'Nothing ran: give the id of the hold, as {"id": "…"}.',
        decision: { state: 'refuse' },
      });
    }
    const form = modern && declaresTasks(message) ? this.taskForm(taskOrToolResult) : TOOL;
    return this.judge(mcpCall('tools/call', params), message, caller, form);
  }

  private getTask(message: Message, caller: Caller): Promise<Handled> {
    if (typeof message.params.taskId !== 'string') invalidParams('"taskId" is not a string');
    return this.judge(mcpCall('tasks/get', message.params), message, caller, this.taskForm(taskState));
  }

  private taskForm(render: typeof taskState): Form {
    return { waits: false, render: (judged) => render(this.parts.enforcer.verifier, judged) };
  }

  private async judge(asked: Asked, message: Message, caller: Caller, form: Form): Promise<Handled> {
    const { enforcer, metrics, site, config } = this.parts;
    // First, so that no approval is spent on a server that is known to be gone.
    await this.supervisor.server();
    const link = (id: string): string => site.approvalLink(id);
    const progress = progressFor(message, caller);
    const enforced = await enforcer.enforce(
      asked,
      caller.credentials(asked),
      (call) => forward(this.supervisor, enforcer.verifier.log, call, caller.cancellation, progress),
      {
        seconds: form.waits ? config().wait : undefined,
        isGone: () => caller.cancellation.isCancelled || caller.isGone(),
        renewed: () => caller.credentials(asked),
        onWait: ({ id }, seconds) =>
          progress?.({ progress: progressAfter(seconds), message: `Waiting for approval at ${link(id)}` }),
        onAnswer: metrics.deciding('id' in asked ? 'release' : 'call'),
      },
    );
    const named = 'id' in asked ? asked.id : undefined;
    const id = enforced.decision === 'hold' ? enforced.id : named;
    return { ...(await form.render({ enforced, id, answer: answerFor(enforced, id, link) })), enforced };
  }
}
