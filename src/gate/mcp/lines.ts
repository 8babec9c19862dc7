import type { Readable } from 'node:stream';
import { joined } from '../upstream-http.js';

/** Calls `onLine` with each line's bytes, and with nothing for a line of more than `maxBytes`, which is never held. */
export function readLines(stream: Readable, maxBytes: number, onLine: (line: Buffer | undefined) => void): void {
  let parts: Buffer[] = [];
  let size = 0;
  const add = (part: Buffer): void => {
    if ((size += part.length) <= maxBytes) parts.push(part);
    else parts = [];
  };
  stream.on('data', (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf(0x0a); end >= 0; end = chunk.indexOf(0x0a, start)) {
      add(chunk.subarray(start, end));
      const line = size > maxBytes ? undefined : joined(parts);
      parts = [];
      size = 0;
      start = end + 1;
      if (line === undefined || line.length > 1) onLine(line);
    }
    if (start < chunk.length) add(chunk.subarray(start));
  });
}
