import { type Command, Option } from 'commander';
import type * as consumption from '../../core/rules/consumption.js';
import { CONFIG, configured, DEFAULT_PORT, duration, JSON_LINES, lazily, PLUGIN, port } from './options.js';

const approver = (): Promise<typeof import('../commands/approver.js')> => import('../commands/approver.js');

const STATES: typeof consumption.STATES = ['pending', 'approved', 'released', 'rejected', 'expired'];
const OUTCOMES: typeof consumption.OUTCOMES = ['executed', 'failed', 'indeterminate'];

const KEY = ['--key <file>', "the approver's private key"] as const;
const SERVER = ['--server <url>', 'the service'] as const;

function addHoldCommands(program: Command): void {
  program.commandsGroup('Approve:');
  program
    .command('holds')
    .description('list the calls on hold, or show one')
    .argument('[id]', 'the hold to show')
    .option(...KEY)
    .option(...SERVER)
    .option(CONFIG[0], 'as an operator, read the store itself')
    .option(...PLUGIN)
    .addOption(new Option('--state <state>', '(default: pending)').choices(STATES))
    .addOption(new Option('--outcome <outcome>', 'releases with this outcome').choices(OUTCOMES))
    .option(...JSON_LINES)
    .action(lazily(approver, 'holds'));

  const verbs: Record<consumption.Verb, string> = {
    approve: 'let a held call be released, once',
    reject: 'close a held call, so that it never runs',
    defer: 'note that you have seen a held call, and leave it open',
    'request-changes': 'tell the agent what to change, and leave the call open',
  };
  for (const [verb, description] of Object.entries(verbs)) {
    program
      .command(verb)
      .description(description)
      .argument('<id>', 'the hold')
      .requiredOption(...KEY)
      .requiredOption(...SERVER)
      .addOption(
        new Option(
          '--note <text>',
          verb === 'request-changes' ? 'what the agent is told' : 'for the audit log',
        ).makeOptionMandatory(verb === 'request-changes'),
      )
      .option('-y, --yes', 'do not ask')
      .action(async (id: string, options: object) => (await approver()).dispose(verb as never, id, options as never));
  }
}

function addPasskeyCommands(group: Command): void {
  const passkeys = (): Promise<typeof import('../commands/passkeys.js')> => import('../commands/passkeys.js');
  const WHO = ['<identity>', 'an approver or an operator, as the configuration names them'] as const;
  configured(group.command('enrol').description('print a one-time link that enrols a passkey'))
    .argument(...WHO)
    .addOption(new Option('--valid-for <duration>', 'how long the link works').argParser(duration).default(3600, '1h'))
    .option('--port <number>', "the server's port, if the configuration has no publicUrl", port, DEFAULT_PORT)
    .action(lazily(passkeys, 'enrol'));
  configured(group.command('list').description('list the passkeys'))
    .option(...JSON_LINES)
    .action(lazily(passkeys, 'list'));
  configured(group.command('remove').description("end someone's passkeys, sessions and open link"))
    .argument(...WHO)
    .option('--id <id>', 'only this passkey')
    .action(lazily(passkeys, 'remove'));
}

export function addApprovingCommands(program: Command): void {
  addHoldCommands(program);
  addPasskeyCommands(program.command('passkeys').description("enrol, list and remove the console's passkeys"));
}
