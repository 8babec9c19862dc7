// The MCP gate, for either transport. It answers what it can itself, and sends on only a call that it has judged.
import { RELEASE_CAPABILITY } from '../../core/approvals/by-id.js';
import { formatInstant } from '../../core/inputs/instant.js';
import { isObject, type JsonObject, strayMember } from '../../encoding/json.js';
import { JsonText, jsonText } from '../../encoding/json-parser.js';
import { Verbatim, writeJson } from '../../encoding/json-writer.js';
import { resolve } from '../../encoding/pointer.js';
import type { Metrics } from '../../service/metrics.js';
import { DECISION_META, JUDGED_METHODS } from '../../wire/names.js';
import type { Asked, Authority, Enforced, Enforcer, Permitted, Ran } from '../enforcer.js';
import { NotSent } from '../upstream-http.js';
import { NOT_AVAILABLE, OUTCOME_UNKNOWN } from '../words.js';
import {
  CAPABILITIES_META,
  CODES,
  isId,
  LEGACY,
  type Message,
  MODERN,
  RpcError,
  SERVER_META,
  TASKS,
  VERSION_META,
} from './protocol.js';
import {
  type Answered,
  keptText,
  outcomeOf,
  RELEASE_TOOL,
  type Said,
  settled,
  toolError,
  unforged,
} from './results.js';
import type { Supervisor } from './supervisor.js';
import { type Connection, saidIn, valueOf } from './upstream.js';

/** One request, as its transport presents it. */
export interface Caller {
  authority(asked: Asked): Authority;
  notify(text: string): void;
  /** The client has cancelled the request, perhaps with the reason `HUNG_UP`. */
  readonly signal: AbortSignal;
  /** Its connection has broken, so no answer can reach it. */
  isGone(): boolean;
  /** It can be sent notifications between requests. */
  readonly listens: boolean;
}

/** `enforced` is there for a transport that answers some refusals in its own way. */
export type Handled = Answered & { readonly enforced?: Enforced<unknown> };

export interface McpGateParts {
  readonly enforcer: Enforcer;
  readonly supervisor: Supervisor;
  readonly metrics: Metrics;
  readonly link: (id: string) => string;
  readonly waitSeconds: () => number | undefined;
}

/** A cancellation that may be only a broken connection, which must not cut a released call short. */
export const HUNG_UP = Symbol('hung up');

/** The parameters that we understand. Any other could mean something to the server that nobody judged. */
const PARAMETERS: Readonly<Record<string, readonly string[]>> = {
  // `task` is the older generation's, and is dropped.
  'tools/call': ['name', 'arguments', 'task'],
  'resources/list': ['cursor'],
  'resources/templates/list': ['cursor'],
  'resources/read': ['uri'],
  'prompts/list': ['cursor'],
  'prompts/get': ['name', 'arguments'],
  'completion/complete': ['ref', 'argument', 'context'],
};

const POLL_MS = 2000;
const LIST = { ttlMs: 0, cacheScope: 'private' };

function invalid(message: string): never {
  throw new RpcError(CODES.invalidParams, message);
}

function understood({ method = '', params }: Message): JsonObject {
  const known = PARAMETERS[method] ?? [];
  return strayMember(params, known) === undefined ? params : invalid(`${method} takes only ${known.join(', ')}`);
}

export function isModern({ meta }: Message): boolean {
  const version = meta[VERSION_META];
  if (version === undefined) return false;
  if (version !== MODERN)
    throw new RpcError(CODES.unsupportedVersion, 'Unsupported protocol version', {
      supported: [MODERN, ...LEGACY],
      requested: version,
    });
  return isObject(meta[CAPABILITIES_META]) || invalid(`"_meta" lacks ${CAPABILITIES_META}`);
}

/** Whether a request is judged, and so needs no other check of who sends it. */
export function isJudged({ method = '' }: Message): boolean {
  return method === 'tools/call' || method === 'tasks/get' || JUDGED_METHODS.includes(method);
}

export class McpGate {
  constructor(private readonly parts: McpGateParts) {}

  /** @throws RpcError */
  async handle(message: Message, caller: Caller): Promise<Handled> {
    const modern = isModern(message);
    const handled = await this.dispatch(message, caller, modern);
    const { result } = handled;
    if (!modern || !result) return handled;
    const whole = { resultType: 'complete', ...(message.method?.match(/list$|read$|discover$/) && LIST) };
    if (!(result instanceof JsonText)) return { ...handled, result: { ...whole, ...result } };
    // Added to the text, so that a large result is not written out again.
    const missing = writeJson(
      Object.fromEntries(Object.entries(whole).filter(([name]) => !(name in (saidIn(result) ?? {})))),
    );
    return missing === '{}' || !result.text.startsWith('{')
      ? handled
      : {
          ...handled,
          result: new Verbatim(
            `${missing.slice(0, -1)}${/^\{\s*\}/.test(result.text) ? '' : ','}${result.text.slice(1)}`,
          ),
        };
  }

  private async dispatch(message: Message, caller: Caller, modern: boolean): Promise<Handled> {
    const { method = '', params } = message;
    if (method === 'ping' || (modern && method === 'tasks/update')) return { result: {} };
    if (method === 'tasks/cancel' && modern)
      invalid('Nothing was cancelled: only an approver can close a hold. If it is approved, it can still be run.');
    if (method === 'tools/call') return this.callTool(message, caller, modern);
    if (method === 'tasks/get' && modern)
      return this.judge(
        { id: typeof params.taskId === 'string' ? params.taskId : invalid('"taskId" is not a string') },
        message,
        caller,
        'task',
      );
    if (JUDGED_METHODS.includes(method) && this.declares(method))
      return this.judge(
        { capability: method, arguments: jsonText(writeJson(understood(message))) },
        message,
        caller,
        'method',
      );
    if (method === 'tools/list') return { result: { tools: await this.tools() } };
    if (method === 'initialize' && !modern) {
      const { info, ...facts } = await this.facts(caller);
      return {
        result: {
          protocolVersion: LEGACY.find((known) => known === params.protocolVersion) ?? LEGACY[0],
          serverInfo: info,
          ...facts,
        },
      };
    }
    if (method !== 'server/discover' || !modern) throw new RpcError(CODES.unknownMethod, 'Method not found');
    const { info, capabilities, instructions } = await this.facts({ listens: false });
    return {
      result: {
        supportedVersions: [MODERN],
        capabilities: { ...capabilities, extensions: { [TASKS]: {} } },
        instructions,
        _meta: { [SERVER_META]: info },
      },
    };
  }

  private declares(capability: string): boolean {
    return this.parts.enforcer.verifier.policy.actions.has(capability);
  }

  private async server(): Promise<Connection> {
    try {
      return await this.parts.supervisor.ready();
    } catch (error) {
      this.parts.enforcer.verifier.log.error({ cause: (error as Error).message }, 'the MCP server cannot be reached');
      throw new RpcError(CODES.internal, 'Nothing ran: the MCP server is unavailable. Try again shortly.');
    }
  }

  private async facts({
    listens,
  }: Pick<Caller, 'listens'>): Promise<{ info: unknown; instructions: unknown; capabilities: object }> {
    const { info, instructions, capabilities: theirs } = (await this.server()).facts;
    const offered = (name: string, prefix: string): object | undefined =>
      theirs[name] && JUDGED_METHODS.some((method) => method.startsWith(prefix) && this.declares(method))
        ? {}
        : undefined;
    const capabilities = {
      tools: { listChanged: listens },
      resources: offered('resources', 'resources/'),
      prompts: offered('prompts', 'prompts/'),
      completions: offered('completions', 'completion/'),
    };
    return { info, instructions, capabilities };
  }

  private async tools(): Promise<object[]> {
    const server = await this.server();
    const listed = server.facts.capabilities.tools ? await server.tools() : [];
    const declared = listed.filter(
      ({ name }) => typeof name === 'string' && this.declares(name) && !JUDGED_METHODS.includes(name),
    );
    // The server's own tasks are not offered through the gate.
    return [...declared.map((tool) => ({ ...tool, execution: undefined })), RELEASE_TOOL];
  }

  private callTool(message: Message, caller: Caller, modern: boolean): Promise<Handled> {
    const { name, arguments: given = jsonText('{}') } = understood(message);
    const args = given as unknown as JsonText;
    if (typeof name !== 'string' || JUDGED_METHODS.includes(name)) invalid('"name" is not the name of a tool');
    const hasTasks = modern && resolve(message.meta, [CAPABILITIES_META, 'extensions', TASKS]) !== undefined;
    if (name !== RELEASE_CAPABILITY)
      return this.judge({ capability: name, arguments: args }, message, caller, hasTasks ? 'tool-or-task' : 'tool');
    const { id } = valueOf(args) ?? {};
    if (typeof id === 'string') return this.judge({ id }, message, caller, 'tool');
    return Promise.resolve({
      result: toolError({
        words: 'Nothing ran: give the id of the hold, as {"id": "…"}.',
        decision: { state: 'refuse' },
      }),
    });
  }

  private async judge(
    asked: Asked,
    { meta }: Message,
    caller: Caller,
    form: 'tool' | 'tool-or-task' | 'task' | 'method',
  ): Promise<Handled> {
    const { enforcer, metrics, link, waitSeconds } = this.parts;
    await this.server();
    const { progressToken } = meta;
    const progress = isId(progressToken)
      ? (params: JsonObject): void =>
          caller.notify(
            writeJson({ jsonrpc: '2.0', method: 'notifications/progress', params: { ...params, progressToken } }),
          )
      : undefined;
    const enforced = await enforcer.enforce(
      asked,
      caller.authority(asked),
      (call) => this.forward(call, caller, progress),
      {
        seconds: form === 'tool' || form === 'method' ? waitSeconds() : undefined,
        isGone: () => caller.signal.aborted || caller.isGone(),
        renewed: () => caller.authority(asked),
        // It climbs towards zero, so that the server's own progress still rises after it.
        onWait: ({ id }, polls) =>
          progress?.({ progress: -1 / (polls + 1), message: `Waiting for approval at ${link(id)}` }),
        decided: metrics.deciding('id' in asked ? 'release' : 'call'),
      },
    );

    const id = enforced.decision === 'hold' ? enforced.id : 'id' in asked ? asked.id : undefined;
    const said = settled(enforced, id, link);
    const answered = 'words' in said ? { result: toolError(said) } : said;
    const isWorking =
      enforced.decision === 'hold'
        ? enforced.requestedChanges === undefined
        : enforced.decision === 'closed' && enforced.state === 'released' && !enforced.outcome;
    const isKnown = enforced.decision !== 'refuse' && enforced.decision !== 'unavailable';
    if (id !== undefined && ((form === 'task' && isKnown) || (form === 'tool-or-task' && isWorking))) {
      const status = isWorking
        ? { status: 'working', statusMessage: 'words' in said ? said.words : undefined }
        : { status: answered.result ? 'completed' : 'failed', ...answered };
      const extra = form === 'task' ? {} : { resultType: 'task', _meta: { [DECISION_META]: { state: 'hold', id } } };
      return { result: { ...(await this.task(id)), ...status, ...extra }, enforced };
    }
    if (!('words' in said) || form === 'tool' || form === 'tool-or-task') return { ...answered, enforced };
    return { error: { code: CODES.notRun, message: said.words, data: { [DECISION_META]: said.decision } }, enforced };
  }

  private async task(id: string): Promise<object> {
    const { verifier } = this.parts.enforcer;
    const summary = await verifier.approvals.summary(id);
    if (!summary) throw new RpcError(CODES.internal, NOT_AVAILABLE);
    const ttlMs = Math.ceil((summary.expiresAt - summary.heldAt) / 1000);
    return {
      taskId: id,
      createdAt: formatInstant(summary.heldAt),
      lastUpdatedAt: formatInstant(verifier.now()),
      ttlMs,
      pollIntervalMs: POLL_MS,
    };
  }

  private async forward(
    { capability, arguments: values, argumentsText, id }: Permitted,
    caller: Caller,
    onProgress: ((params: JsonObject) => void) | undefined,
  ): Promise<Ran<Said>> {
    const [method, params] = JUDGED_METHODS.includes(capability)
      ? [capability, values]
      : ['tools/call', { name: capability, arguments: new Verbatim(argumentsText) }];
    const signal = id === undefined ? caller.signal : onPurpose(caller);
    try {
      const server = await this.server().catch((error: unknown) =>
        Promise.reject(new NotSent((error as Error).message)),
      );
      const reply = unforged(await server.ask(method, params, { onProgress, signal, idempotencyKey: id, values }));
      const { resultType = 'complete' } = saidIn(reply.result) ?? {};
      if (resultType !== 'complete') throw new Error('the server asked for more, which the gate does not pass on');
      return { outcome: outcomeOf(reply), value: reply, kept: () => keptText(reply) };
    } catch (error) {
      this.parts.enforcer.verifier.log.warn(
        { capability, id, cause: (error as Error).message },
        'the MCP server gave no answer',
      );
      if (error instanceof NotSent)
        return { outcome: 'failed', value: { words: 'Nothing ran: the MCP server could not be reached.' } };
      return { outcome: 'indeterminate', value: { words: OUTCOME_UNKNOWN } };
    }
  }
}

function onPurpose(caller: Caller): AbortSignal {
  const control = new AbortController();
  caller.signal.addEventListener('abort', () => caller.signal.reason === HUNG_UP || control.abort());
  return control.signal;
}
