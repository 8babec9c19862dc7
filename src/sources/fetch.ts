import type { IncomingMessage } from 'node:http';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { request } from './request.js';

const TIMEOUT_MS = 5000;
const MOST_REDIRECTS = 3;
const REDIRECTS = [301, 302, 303, 307, 308];

async function follow(url: URL, accept: string, signal: AbortSignal, left: number): Promise<IncomingMessage> {
  // Fetches are rare, and a connection that was kept may be closed just as it is used again.
  const headers = { accept, 'accept-encoding': 'gzip', connection: 'close' };
  const response = await request(url, { method: 'GET', headers, signal });
  const { statusCode: status = 0 } = response;
  if (status === 200) return response;
  response.destroy();
  const { location } = response.headers;
  if (!REDIRECTS.includes(status) || location === undefined) throw new Error(`it answered ${status}`);
  const next = new URL(location, url);
  if (next.origin !== url.origin) throw new Error('it redirects to another origin');
  if (left === 0) throw new Error('it redirects too often');
  return follow(next, accept, signal, left - 1);
}

function contentOf(response: IncomingMessage): Readable {
  const isZipped = response.headers['content-encoding']?.toLowerCase() === 'gzip';
  // Its reader gets any error.
  return isZipped ? pipeline(response, createGunzip(), () => undefined) : response;
}

/** One GET, bounded in time and in size after decompression, that stays on its origin. */
export async function fetchText(url: string, accept: string, maxBytes: number, stopped: AbortSignal): Promise<string> {
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const signal = AbortSignal.any([stopped, timeout]);
  try {
    const chunks = [];
    let size = 0;
    for await (const chunk of contentOf(await follow(new URL(url), accept, signal, MOST_REDIRECTS))) {
      if ((size += (chunk as Buffer).length) > maxBytes) throw new Error(`it is larger than ${maxBytes} bytes`);
      chunks.push(chunk);
    }
    // An answer that ends with its connection seems whole when we cut it off.
    signal.throwIfAborted();
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch (error) {
    if (stopped.aborted) throw new Error('the verifier is closing', { cause: error });
    if (timeout.aborted) throw new Error(`it took more than ${TIMEOUT_MS / 1000} s`, { cause: error });
    // Where a name has several addresses, the error has only a code.
    const { message, code } = error as NodeJS.ErrnoException;
    throw new Error(message || code, { cause: error });
  }
}
