// How an operator's command reaches the store, also while a service runs on it.
import { checked } from '../config/input-error.js';
import { parseDuration } from '../encoding/duration.js';
import { type Instant, SECOND } from '../encoding/time.js';
import { instant } from '../evaluator/shapes.js';
import { loadConfig } from '../files/config-file.js';
import type { Log } from '../verifier/api.js';
import { StatefulVerifier } from '../verifier/verifier.js';
import { account } from './account.js';
import { loadPlugins } from './plugins.js';
import { note } from './terminal.js';

export interface StoreOptions {
  config: string;
  plugin?: string[];
}

const warn = (facts: object, message: string): void => note(`warning: ${message}: ${Object.values(facts).join(', ')}`);
const LOG: Log = { info: () => undefined, warn, error: warn };

export async function withVerifier<T>(
  { config, plugin }: StoreOptions,
  use: (verifier: StatefulVerifier) => Promise<T>,
  { create = false } = {},
): Promise<T> {
  const extensions = await loadPlugins(plugin);
  const { engine, folder } = loadConfig(config, extensions);
  const verifier = await StatefulVerifier.attach(engine, { folder, log: LOG, create });
  try {
    return await use(verifier);
  } finally {
    await verifier.close();
  }
}

/** Access to the store is an operator's authority. The log notes which account used it. */
export function operator(): string {
  return `operator:${account()}`;
}

/** An RFC 3339 time, or a duration before now. */
export function timeOption(option: string, text: string | undefined): Instant | undefined {
  if (text === undefined) return undefined;
  const ago = /\D$/.test(text) ? parseDuration(text) : undefined;
  return ago === undefined ? checked(instant, text, [option]) : Date.now() * 1000 - ago * SECOND;
}
