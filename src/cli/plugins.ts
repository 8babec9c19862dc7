import { accessSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { InputError } from '../config/input-error.js';
import type { Extensions } from '../evaluator/extensions.js';
import { onFile } from '../files/source.js';

async function load(file: string): Promise<Extensions> {
  onFile(file, () => accessSync(file));
  const module = (await import(pathToFileURL(file).href).catch((error: unknown) => {
    throw new InputError(`${file}: ${error instanceof Error ? error.message : 'it could not be loaded'}`);
  })) as Extensions;
  if (!module.formats && !module.entryTypes)
    throw new InputError(`${file}: it exports neither "formats" nor "entryTypes"`);
  return module;
}

/** Code is loaded only from the command line, never from a configuration or a case. */
export async function loadPlugins(files: readonly string[] = []): Promise<Extensions> {
  const modules = await Promise.all(files.map(load));
  return {
    formats: modules.flatMap(({ formats = [] }) => formats),
    entryTypes: modules.flatMap(({ entryTypes = [] }) => entryTypes),
  };
}
