import type { Command } from 'commander';
import { duration, FORMAT, lazily, listening, repeated, WORKERS } from './options.js';

const gates = (): Promise<typeof import('../commands/gate.js')> => import('../commands/gate.js');
const wrapping = (): Promise<typeof import('../commands/wrap.js')> => import('../commands/wrap.js');

const COMMAND = ['[command...]', 'after --, the command that starts an MCP server on stdio'] as const;
const WAIT = [
  '--wait <duration>',
  'how long a held call waits for its approver before it is answered',
  duration,
] as const;

export function addEnforcingCommands(program: Command): void {
  program.commandsGroup('Enforce:');
  program
    .command('demo')
    .description('watch a real gate allow, hold and refuse, in a few seconds')
    .action(lazily(() => import('../commands/demo.js'), 'demo'));

  program
    .command('init')
    .description("make keys and a safe configuration from a server's own tools")
    .argument(...COMMAND)
    .option('--upstream <url>', "an MCP server's Streamable HTTP endpoint, or with --openapi the base of an API")
    .option('--openapi <file>', "the API's OpenAPI 3 description, in YAML or JSON")
    .option('--upstream-token <file>', 'the bearer token that the upstream needs')
    .option('--gate', 'set up `gate` for the command, and not `wrap`')
    .option('--dir <folder>', 'a new folder for it all', 'warranto')
    .option('--user <user>', "whom the agent acts for, and who approves (default: this account's name)")
    .option('--port <number>', 'where the gate and the console listen (default: a free one, chosen for the folder)')
    .action(lazily(() => import('../commands/init.js'), 'init'));

  listening(program.command('gate').description('stand in front of an MCP server or an HTTP API'))
    .argument(...COMMAND)
    .option('--upstream <url>', "in place of the configuration's gate.upstream")
    .option(...WAIT)
    .option(...WORKERS)
    .action(lazily(gates, 'gate'));

  listening(program.command('wrap').description('stand between a desktop or IDE client and its MCP server, over stdio'))
    .argument('<command...>', COMMAND[1])
    .requiredOption(
      '--path <file>',
      "the agent's path; read again for each call, so it can be refreshed (repeatable)",
      repeated,
    )
    .option('--key <file>', "the agent's private key, unless the path is a bearer token")
    .option('--cwd <folder>', 'start there, as if you had changed to it first')
    .option(...FORMAT)
    .option(...WAIT)
    .action(lazily(wrapping, 'wrap'));

  listening(program.command('serve').description('run the decision service'))
    .option(...WORKERS)
    .action(lazily(() => import('../commands/serve.js'), 'serve'));
}
