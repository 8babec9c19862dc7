// The gate as the server's one client. It declares no capabilities, so no caller can set the server's roots, or be
// asked anything by it, and no caller's token or `_meta` ever reaches it.
import { isObject, type Json, type JsonObject } from '../../encoding/json.js';
import { resolve } from '../../encoding/pointer.js';
import { IDEMPOTENCY_META } from '../../wire/names.js';
import type { Cancellation } from '../cancellation.js';
import { NotSent } from '../upstream-http.js';
import { type Mirror, mirrored, repeatingHeaders } from './headers.js';
import { CAPABILITIES_META, CLIENT_META, LEGACY, MODERN, SERVER_META, VERSION_META } from './protocol.js';
import { type Reply, lenientObject } from './reply.js';
import { RpcPeer } from './rpc.js';
import type { Connect } from './transports.js';

export interface Asking {
  readonly onProgress?: ((params: JsonObject) => void) | undefined;
  readonly cancellation?: Cancellation | undefined;
  readonly idempotencyKey?: string | undefined;
  /** The arguments of a tool call, parsed, for the headers that repeat some of them. */
  readonly values?: JsonObject | undefined;
}

export interface ServerFacts {
  readonly info: Json;
  readonly instructions: Json | undefined;
  readonly capabilities: JsonObject;
}

const CLIENT = { name: 'warranto', version: '1' };
const MODERN_META = { [VERSION_META]: MODERN, [CAPABILITIES_META]: {}, [CLIENT_META]: CLIENT };
const MOST_PAGES = 100;

/** One life of a server: from its start, or the start of a session, to its end. */
export class Connection extends RpcPeer {
  facts!: ServerFacts;
  /** Only a ping can say whether the session still stands. */
  isDoubted = false;
  private version: string | undefined;
  private readonly mirrors = new Map<Json | undefined, Mirror[]>();

  static async open(
    connect: Connect,
    timeoutSeconds: () => number,
    onNotice: (method: string) => void,
    onClose: (cause: string) => void,
    closing?: AbortSignal,
  ): Promise<Connection> {
    const connection = new Connection(timeoutSeconds, onNotice);
    const closed = (cause: string): void => {
      if (connection.isOpen) onClose(cause);
      connection.end(cause);
    };
    connection.transport = await connect({
      message: (text) => connection.receive(text),
      closed,
      doubted: () => (connection.isDoubted = true),
    });
    const giveUp = (): void => connection.end('the gate is closing');
    closing?.addEventListener('abort', giveUp);
    try {
      if (closing?.aborted) giveUp();
      await connection.greet();
      return connection;
    } catch (error) {
      await connection.close();
      throw error;
    } finally {
      closing?.removeEventListener('abort', giveUp);
    }
  }

  /** Rejects with `NotSent` only where the server certainly did not get it. */
  ask(method: string, params: object, asking: Asking = {}): Promise<Reply> {
    const { onProgress, cancellation, idempotencyKey } = asking;
    const isModern = this.version === MODERN;
    const meta = isModern ? MODERN_META : undefined;
    return this.request({
      method,
      params,
      meta: idempotencyKey === undefined ? meta : { ...meta, [IDEMPOTENCY_META]: idempotencyKey },
      headers: () => this.headers(method, params as JsonObject, asking),
      fresh: idempotencyKey !== undefined,
      onProgress,
      cancellation,
      // Over HTTP the modern protocol cancels by closing the stream.
      notifiesCancel: !(isModern && this.transport.answersInExchange),
    });
  }

  /** Every tool, from every page. */
  async tools(): Promise<JsonObject[]> {
    const tools: JsonObject[] = [];
    let cursor: Json | undefined;
    for (let pages = 0; pages < MOST_PAGES; pages++) {
      const page = lenientObject((await this.ask('tools/list', { cursor })).result);
      if (!page || !Array.isArray(page.tools)) throw new Error('the server lists no tools');
      tools.push(...page.tools.filter(isObject));
      cursor = page.nextCursor;
      if (!cursor) break;
    }
    for (const { name, inputSchema } of tools) this.mirrors.set(name, [...mirrored(inputSchema)]);
    return tools;
  }

  /** Whether the server still knows us. */
  async ping(): Promise<boolean> {
    if (!this.transport.answersInExchange) return this.isOpen;
    this.isDoubted = false;
    return this.ask(this.version === MODERN ? 'server/discover' : 'ping', {}).then(
      ({ result }) => result !== undefined || !this.isDoubted,
      () => false,
    );
  }

  protected sessionHeaders(): Record<string, string> {
    return this.version === undefined ? {} : { 'mcp-protocol-version': this.version };
  }

  private headers(method: string, params: JsonObject, { values = {}, idempotencyKey }: Asking): Record<string, string> {
    const headers = this.sessionHeaders();
    if (idempotencyKey !== undefined) headers['idempotency-key'] = idempotencyKey;
    if (this.version !== MODERN) return headers;
    const mirrors = method === 'tools/call' ? this.mirrors.get(params.name) : undefined;
    return { ...headers, ...repeatingHeaders(method, params, mirrors ?? [], values) };
  }

  /** What a legacy server says of itself. A modern one gives nothing. */
  private async initialize(): Promise<JsonObject | undefined> {
    try {
      const { result } = await this.ask('initialize', {
        protocolVersion: LEGACY[0],
        capabilities: {},
        clientInfo: CLIENT,
      });
      return lenientObject(result);
    } catch (error) {
      if (error instanceof NotSent || !this.isOpen) throw error;
      return undefined;
    }
  }

  private async greet(): Promise<void> {
    const older = await this.initialize();
    this.version = typeof older?.protocolVersion === 'string' ? older.protocolVersion : MODERN;
    if (older) await this.post('{"jsonrpc":"2.0","method":"notifications/initialized"}');
    const said = older ?? lenientObject((await this.ask('server/discover', {})).result);
    if (!said) throw new Error('it answers neither initialize nor server/discover');
    const { serverInfo = resolve(said, ['_meta', SERVER_META]) ?? CLIENT, instructions, capabilities } = said;
    this.facts = { info: serverInfo, instructions, capabilities: isObject(capabilities) ? capabilities : {} };
    if (!older && this.transport.answersInExchange && this.facts.capabilities.tools) await this.tools();
  }
}
