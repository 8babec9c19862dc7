// JSON-RPC with a server: requests and their replies, time limits, cancellation and progress.
import { isObject, type Json, type JsonObject } from '../../encoding/json.js';
import { JsonError, readJson } from '../../encoding/json-parser.js';
import { writeJson } from '../../encoding/json-writer.js';
import { Cancellation } from '../cancellation.js';
import { NotSent } from '../upstream-http.js';
import { CODES, errorText, isId, RpcError } from './protocol.js';
import { type Reply, replyOf } from './reply.js';
import type { Exchange, Transport } from './transports.js';

export interface RpcRequest extends Pick<Exchange, 'headers' | 'fresh'> {
  readonly method: string;
  readonly params: object;
  readonly meta: object | undefined;
  readonly onProgress: ((params: JsonObject) => void) | undefined;
  readonly cancellation: Cancellation | undefined;
  /** Whether to send a notification if it is given up. */
  readonly notifiesCancel: boolean;
}

interface Pending {
  readonly onProgress: RpcRequest['onProgress'];
  settle(outcome: Reply | Error): void;
}

export abstract class RpcPeer {
  isOpen = true;
  /** Forgotten when an exchange fails, so that the server is asked for a sign of life before the next decision. */
  lastHeard = -Infinity;
  protected transport!: Transport;
  private onIdle: (() => void) | undefined;
  private readonly pending = new Map<Json | undefined, Pending>();
  private serial = 0;

  protected constructor(
    private readonly timeoutSeconds: () => number,
    private readonly onNotice: (method: string) => void,
  ) {}

  /** Takes no more calls, and closes once those under way have their answers, or at `closing`. */
  async retire(closing: AbortSignal): Promise<void> {
    this.isOpen = false;
    if (this.pending.size === 0) return this.close();
    if (this.onIdle) return;
    const close = (): void => {
      closing.removeEventListener('abort', close);
      void this.close();
    };
    closing.addEventListener('abort', (this.onIdle = close));
  }

  async close(): Promise<void> {
    this.end('the gate is closing');
    await this.transport.close();
  }

  /** What every message has, over HTTP. */
  protected abstract sessionHeaders(): Record<string, string>;

  protected request(request: RpcRequest): Promise<Reply> {
    const { method, params, onProgress, cancellation, headers, fresh } = request;
    if (!this.isOpen || cancellation?.isCancelled)
      return Promise.reject(new NotSent('the call was given up before it was sent'));
    const id = ++this.serial;
    const meta = onProgress ? { ...request.meta, progressToken: id } : request.meta;
    const text = writeJson({ jsonrpc: '2.0', id, method, params: meta ? { ...params, _meta: meta } : params });
    const exchange = new Cancellation();

    return new Promise((resolve, reject) => {
      const settle = (outcome: Reply | Error): void => {
        if (!this.pending.delete(id)) return;
        clearTimeout(timer);
        if (cancellation) cancellation.onCancel = undefined;
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
        if (this.pending.size === 0) this.onIdle?.();
      };
      const giveUp = (reason: string): void => {
        settle(new Error(reason));
        if (request.notifiesCancel) this.tell({ method: 'notifications/cancelled', params: { requestId: id, reason } });
        exchange.cancel();
      };
      const failed = (error: Error): void => {
        if (this.pending.has(id)) this.lastHeard = -Infinity;
        settle(error);
      };
      const sent = (): void => {
        if (this.transport.answersInExchange && this.pending.has(id))
          failed(new Error('the server ended its answer without a response'));
      };
      const seconds = this.timeoutSeconds();
      const timer = setTimeout(() => giveUp(`no answer within ${seconds} s`), seconds * 1000);
      if (cancellation) cancellation.onCancel = () => giveUp('the caller cancelled it');
      this.pending.set(id, { onProgress, settle });
      this.transport.send(text, { headers, fresh, cancellation: exchange }).then(sent, failed);
    });
  }

  /** Sends a message that gets no reply. */
  protected post(text: string): Promise<void> {
    return this.transport.send(text, { headers: () => this.sessionHeaders(), fresh: false });
  }

  protected receive(text: string): void {
    const { parsed } = readJson(text, { result: true, error: true });
    // Some servers print a banner before they speak.
    if (parsed instanceof JsonError || !isObject(parsed.value)) return;
    this.lastHeard = performance.now();
    const { id, method, params } = parsed.value;
    if (typeof method !== 'string') {
      this.pending.get(id)?.settle(replyOf(parsed.value));
    } else if (isId(id)) {
      this.tell(
        method === 'ping'
          ? { id, result: {} }
          : errorText(id, new RpcError(CODES.unknownMethod, 'The gate offers no client features')),
      );
    } else if (method === 'notifications/progress' && isObject(params))
      this.pending.get(params.progressToken)?.onProgress?.(params);
    else this.onNotice(method);
  }

  protected end(cause: string): void {
    this.isOpen = false;
    for (const pending of this.pending.values()) pending.settle(new Error(cause));
  }

  private tell(message: object | string): void {
    const text = typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', ...message });
    this.post(text).catch(() => undefined);
  }
}
