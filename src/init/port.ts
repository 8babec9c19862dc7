import { createServer } from 'node:net';
import { InputError } from '../config/input-error.js';
import { sha256 } from '../crypto/hash.js';

/** Below those that systems give to outgoing connections. */
const PORTS = { first: 20_000, count: 10_000, tries: 100 };

/** It follows from the folder, since another folder's server may not be running now. */
export async function portFor(dir: string): Promise<number> {
  const start = Number.parseInt(sha256(dir, 'hex').slice(0, 8), 16);
  for (let tried = 0; tried < PORTS.tries; tried++) {
    const port = PORTS.first + ((start + tried) % PORTS.count);
    const isFree = await new Promise<boolean>((settle) => {
      const server = createServer().once('error', () => settle(false));
      server.listen(port, '127.0.0.1', () => server.close(() => settle(true)));
    });
    if (isFree) return port;
  }
  throw new InputError('no free port was found; give one with --port');
}
