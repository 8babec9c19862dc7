// The files in this folder only declare the commands. Each loads its code when it runs, so that start-up stays short.
// For that reason they repeat a few constants, each under the type of its original, so that tsc keeps the two equal.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../../encoding/duration.js';
import type * as lifecycle from '../../service/lifecycle.js';

type Run = (...args: never[]) => void | Promise<void>;

/** Runs the export `name` of a command's module, with the command's arguments and then its options. */
export function lazily<Name extends string>(load: () => Promise<Record<Name, Run>>, name: Name) {
  return async function (this: Command): Promise<void> {
    await (await load())[name](...([...(this.processedArgs as unknown[]), this.opts()] as never[]));
  };
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It is not a whole number.');
  return Number(text);
}

export function duration(text: string): number {
  const seconds = parseDuration(text);
  if (seconds === undefined) throw new InvalidArgumentError('It is not a duration, such as 90s, 15m, 8h or 30d.');
  return seconds;
}

export const CONFIG = ['-c, --config <file>', 'the configuration, in YAML or JSON'] as const;
export const PLUGIN = [
  '--plugin <module>',
  'a module that exports your own `formats` or `entryTypes` (repeatable)',
  repeated,
] as const;
export const FORMAT = ['--format <name>', 'the format of a file of bare tokens'] as const;

function workerCount(text: string): number {
  if (wholeNumber(text) < 1 || wholeNumber(text) > 64) throw new InvalidArgumentError('It is not from 1 to 64.');
  return Number(text);
}

export const WORKERS = ['--workers <count>', 'how many processes share the port (default: 1)', workerCount] as const;
export const JSON_LINES = ['--json', 'print one JSON object a line'] as const;

export const DEFAULT_PORT: typeof lifecycle.DEFAULT_PORT = 8470;

export function port(text: string): number {
  if (wholeNumber(text) > 65_535) throw new InvalidArgumentError('It is not a port.');
  return Number(text);
}

export function configured(command: Command): Command {
  return command.option(...CONFIG, 'warranto.yaml').option(...PLUGIN);
}

export function listening(command: Command): Command {
  return configured(command)
    .option('--port <number>', `the port; 0 takes a free one (default: ${DEFAULT_PORT})`, port)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .addOption(
      new Option('--log-level <level>', 'debug logs each request')
        .choices(['debug', 'info', 'warn', 'error'])
        .default('info'),
    );
}
