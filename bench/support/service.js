import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { openVerifier } from '../../dist/verifier/index.js';
import { CALL, REQUEST } from './deployment.js';
import { post, startServer } from './load.js';

const TOKEN = 'the-benchmark';

const root = mkdtempSync(join(process.env.BENCH_DIR ?? tmpdir(), 'warranto-bench-'));
process.once('exit', () => rmSync(root, { recursive: true, force: true }));
// Otherwise an interrupted run would leave its stores behind.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

export const scratch = () => mkdtempSync(join(root, 'part-'));

/** A configuration file, and where its SQLite store will be. */
export function emptySite(world, more = {}) {
  const folder = scratch();
  const clients = [{ identity: 'bench', tokenSha256: createHash('sha256').update(TOKEN).digest('hex') }];
  const database = join(folder, 'warranto.db');
  const config = { ...world.config, clients, store: `sqlite:${database}`, ...more };
  const file = join(folder, 'warranto.json');
  writeFileSync(file, JSON.stringify(config));
  return { file, config, database };
}

/** A configuration file whose store holds the deployment's ledger. */
export async function site(world, more) {
  const where = emptySite(world, more);
  const verifier = await openVerifier({ config: where.config });
  await verifier.append(world.ledger);
  await verifier.close();
  return where;
}

export function commandLine(
  verb,
  { file, node: options = process.env.BENCH_NODE_OPTIONS?.split(' ') ?? [] },
  port,
  ...rest
) {
  const node = [process.execPath, ...options, resolve('dist/cli/main.js')];
  return [...node, verb, '--config', file, '--port', String(port), '--log-level', 'warn', ...rest];
}

export const warranto = (verb, where, ...rest) =>
  startServer((port) => commandLine(verb, where, port, ...rest), '/healthz');

/** Writes `value` as JSON to a new private file, and gives its name. */
export function saved(value) {
  const file = join(scratch(), 'saved.json');
  writeFileSync(file, JSON.stringify(value), { mode: 0o600 });
  return file;
}

export const AS_CLIENT = { authorization: `Bearer ${TOKEN}` };

/** `paths` is one path, or a list. */
export const submission = (paths, call = CALL) =>
  post('/v1/calls', { call, paths: [paths].flat(), request: REQUEST }, AS_CLIENT);
