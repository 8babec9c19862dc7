const TIMEOUT_MS = 5000;
const MOST_REDIRECTS = 3;
const REDIRECTS = [301, 302, 303, 307, 308];

async function follow(url: URL, accept: string, signal: AbortSignal, left: number): Promise<Response> {
  // Fetches are rare, and a connection that was kept may be closed just as it is used again.
  const response = await fetch(url, { headers: { accept, connection: 'close' }, redirect: 'manual', signal });
  if (response.status === 200) return response;
  await response.body?.cancel();
  const location = response.headers.get('location');
  if (!REDIRECTS.includes(response.status) || location === null) throw new Error(`it answered ${response.status}`);
  const next = new URL(location, url);
  if (next.origin !== url.origin) throw new Error('it redirects to another origin');
  if (left === 0) throw new Error('it redirects too often');
  return follow(next, accept, signal, left - 1);
}

/** One GET, bounded in time and in size after decompression, that stays on its origin. */
export async function fetchText(url: string, accept: string, maxBytes: number, stopped: AbortSignal): Promise<string> {
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const { body } = await follow(new URL(url), accept, AbortSignal.any([stopped, timeout]), MOST_REDIRECTS);
    const chunks = [];
    let size = 0;
    for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
      if ((size += chunk.length) > maxBytes) throw new Error(`it is larger than ${maxBytes} bytes`);
      chunks.push(chunk);
    }
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch (error) {
    if (stopped.aborted) throw new Error('the verifier is closing', { cause: error });
    if (timeout.aborted) throw new Error(`it took more than ${TIMEOUT_MS / 1000} s`, { cause: error });
    // "fetch failed" says nothing; its cause does.
    const { cause } = error as { cause?: NodeJS.ErrnoException };
    throw cause ? new Error(cause.message || cause.code, { cause: error }) : error;
  }
}
