// The service under test, over HTTP.
import { serverBase } from '../client/server-base.js';
import type { JsonObject } from '../encoding/json.js';
import { type Cast, lookUp } from './cast.js';
import { objectIn } from './command.js';

const BODY_BYTES = 1024 * 1024;

export interface Reply {
  readonly status: number;
  readonly text: string;
  readonly body: JsonObject;
}

/** A request that got no whole answer. */
export class NoReply extends Error {}

export class Server {
  readonly base: string;

  constructor(
    url: string,
    readonly cast: Cast,
    private readonly seconds: number,
    /** Ends the run, and with it each request. */
    readonly stop: AbortSignal = new AbortController().signal,
  ) {
    this.base = serverBase(url);
  }

  post(path: string, body: object, client?: string): Promise<Reply> {
    const token = client && lookUp(this.cast.secrets.clients, client);
    const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
    return this.send(path, { method: 'POST', headers, body: JSON.stringify(body) });
  }

  /** As the approver. */
  read(path: string): Promise<Reply> {
    return this.send(path, { headers: { authorization: `Approver ${this.cast.read(this.base + path)}` } });
  }

  async send(path: string, request?: RequestInit): Promise<Reply> {
    const late = AbortSignal.timeout(this.seconds * 1000);
    const signal = AbortSignal.any([late, this.stop]);
    try {
      const { status, body } = await fetch(this.base + path, { ...request, redirect: 'manual', signal });
      const chunks: Uint8Array[] = [];
      let size = 0;
      for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
        if ((size += chunk.length) > BODY_BYTES) throw new Error('more than 1 MiB came');
        chunks.push(chunk);
      }
      const text = new TextDecoder().decode(Buffer.concat(chunks));
      return { status, text, body: objectIn(text) ?? {} };
    } catch (error) {
      this.stop.throwIfAborted();
      const { cause, message } = error as Error & { cause?: Error };
      throw new NoReply(
        late.aborted ? `no answer within ${this.seconds} s` : `no answer: ${cause?.message || message}`,
      );
    }
  }
}
