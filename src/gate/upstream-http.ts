// Requests to the upstream. Nothing here ever sends one twice.
import http from 'node:http';
import https from 'node:https';
import type { Readable } from 'node:stream';
import type { Cancellation } from './cancellation.js';

/** No byte of the request left this host, so the call certainly did not run. */
export class NotSent extends Error {}

export interface Sending {
  readonly method: string;
  /** After the upstream's own path. */
  readonly target: string;
  readonly headers: http.OutgoingHttpHeaders;
  readonly body: string | undefined;
  readonly cancellation?: Cancellation | undefined;
  readonly timeoutSeconds: number;
  /** On a connection of its own: one that has been idle may close just then, and leave the outcome unknown. */
  readonly fresh: boolean;
}

export class HttpUpstream {
  readonly url: URL;
  private readonly protocol: typeof http | typeof https;
  private readonly agent: http.Agent;

  /** `credentials` are the gate's own headers. */
  constructor(
    url: string,
    private readonly credentials: () => Readonly<Record<string, string>>,
  ) {
    this.url = new URL(url);
    this.protocol = this.url.protocol === 'https:' ? https : http;
    // Shorter than the five seconds after which many servers close an idle connection.
    this.agent = new this.protocol.Agent({ keepAlive: true, timeout: 4000 });
  }

  /** Resolves with the head of the answer. The time limit runs until its body has been read. */
  send({ method, target, headers, body, cancellation, timeoutSeconds, fresh }: Sending): Promise<http.IncomingMessage> {
    const { hostname, port, pathname } = this.url;
    const bytes = body === undefined ? undefined : Buffer.from(body);
    return new Promise((resolve, reject) => {
      const request = this.protocol.request({
        host: hostname.replace(/^\[|\]$/g, ''),
        port,
        method,
        path: target === '' ? pathname : pathname.replace(/\/$/, '') + target,
        headers: {
          'user-agent': 'warranto',
          ...headers,
          ...this.credentials(),
          ...(bytes && { 'content-length': bytes.length }),
        },
        agent: fresh ? false : this.agent,
      });
      let connected = false;
      let answered = false;
      if (cancellation) cancellation.onCancel = () => request.destroy(new Error('the request was given up'));
      const timer = setTimeout(
        () => request.destroy(new Error(`no answer within ${timeoutSeconds} s`)),
        timeoutSeconds * 1000,
      );
      request.on('socket', (socket) => {
        if (socket.connecting)
          socket.once(this.protocol === https ? 'secureConnect' : 'connect', () => (connected = true));
        else connected = true;
      });
      request.on('close', () => {
        clearTimeout(timer);
        // A switch of protocols ends the request with neither an answer nor an error.
        if (!answered) reject(new Error('the connection closed with no answer'));
      });
      request.on('error', (error) => reject(connected ? error : new NotSent(error.message, { cause: error })));
      request.on('response', (response) => {
        answered = true;
        resolve(response);
      });
      request.end(bytes);
    });
  }

  close(): void {
    this.agent.destroy();
  }
}

/** Reads an answer of at most `maxBytes` to its end. By events, since `for await` costs more than a small answer does. */
export function readAnswer(response: Readable, maxBytes: number, onChunk: (chunk: Buffer) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    let size = 0;
    const take = (chunk: Buffer): void => {
      try {
        size += chunk.length;
        if (size > maxBytes) throw new Error(`the answer is larger than ${maxBytes} bytes`);
        onChunk(chunk);
      } catch (error) {
        response.destroy(error as Error);
      }
    };
    const closed = (): void => {
      if (!response.readableEnded) reject(response.errored ?? new Error('the answer was cut short'));
    };
    response.on('data', take).on('end', resolve).on('error', reject).on('close', closed);
    if (response.destroyed) closed();
  });
}

export async function bodyOf(response: Readable, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  await readAnswer(response, maxBytes, (chunk) => chunks.push(chunk));
  return joined(chunks);
}

/** `Buffer.concat` would copy even one chunk. */
export function joined(chunks: readonly Buffer[]): Buffer {
  return chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
}
