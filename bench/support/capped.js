// Judges one input in a new process with a small heap. Each gives the decision, and the milliseconds that it took.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bodyOf, caseOf, world } from './extremes.js';
import { connection, post } from './load.js';
import { AS_CLIENT, scratch, site, warranto } from './service.js';

export const HEAP_MB = 256;
const CAP = `--max-old-space-size=${HEAP_MB}`;

export function byCommand(input) {
  const file = join(scratch(), 'case.json');
  writeFileSync(file, caseOf(input));
  const start = performance.now();
  const { stdout, stderr } = spawnSync(process.execPath, [CAP, 'dist/cli/main.js', 'evaluate', '--json', file], {
    encoding: 'utf8',
    maxBuffer: 64 << 20,
  });
  if (!stdout) throw new Error(stderr.slice(0, 2000));
  return { ms: performance.now() - start, decision: JSON.parse(stdout).decision };
}

export async function byService(input) {
  const service = await warranto('serve', { ...(await site(world)), node: [CAP] });
  const send = await connection(service.port);
  const { ms, answer } = await send(post('/v1/calls', bodyOf(input), AS_CLIENT));
  send.close();
  await service.stop();
  return { ms, decision: /"decision":"(\w+)"/.exec(answer)?.[1] };
}
