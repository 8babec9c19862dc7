import { InputError } from '../../config/input-error.js';
import { warningsFor } from '../../config/warnings.js';
import { count } from '../../display/words.js';
import { loadConfig } from '../../files/config-file.js';
import { locate } from '../../files/yaml.js';
import { loadPlugins } from '../plugins.js';
import { note, print } from '../terminal.js';

export async function check(
  file: string | undefined,
  options: { config?: string; strict?: boolean; fetch?: boolean; plugin?: string[] },
): Promise<void> {
  if (file !== undefined && options.config !== undefined) throw new InputError('name the configuration once');
  const { source, engine, folder } = loadConfig(
    file ?? options.config ?? 'warranto.yaml',
    await loadPlugins(options.plugin),
  );
  if (options.fetch) await (await import('../fetch-inputs.js')).fetchInputs(engine, folder, Date.now() * 1000);
  const { domains, actions } = engine.policy;
  const warnings = locate(source, warningsFor(engine.policy));
  note(...warnings.map((warning) => `warning: ${warning}`));
  if (options.strict && warnings.length > 0)
    throw new InputError(`${source.name}: ${count(warnings.length, 'warning')}, and --strict is set`);
  const counts = [count(domains.size, 'domain'), count(actions.size, 'action'), count(warnings.length, 'warning')];
  print([[['green', '✓'], ` ${source.name} is valid: ${counts.join(', ')}`]]);
}
