import http from 'node:http';
import https from 'node:https';

export interface Outgoing {
  readonly method: 'GET' | 'POST';
  readonly headers: http.OutgoingHttpHeaders;
  readonly body?: string;
  /** It also ends the reading of the answer. */
  readonly signal: AbortSignal;
}

/**
 * Follows no redirect. It is not `fetch`, which takes HTTP/2 where it can, and goes on using a connection that has
 * died: here a request that times out takes its connection with it.
 */
export function request(url: URL, { method, headers, body, signal }: Outgoing): Promise<http.IncomingMessage> {
  const { promise, resolve, reject } = Promise.withResolvers<http.IncomingMessage>();
  (url.protocol === 'https:' ? https : http)
    .request(url, { method, headers: { 'user-agent': 'warranto', ...headers }, signal }, resolve)
    .on('error', reject)
    // A switch of protocols ends it with neither an answer nor an error.
    .on('close', () => reject(new Error('the connection closed with no answer')))
    .end(body);
  return promise;
}
