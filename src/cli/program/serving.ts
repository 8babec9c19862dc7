import { Argument, type Command, InvalidArgumentError, Option } from 'commander';
import { CONFIG, duration, lazily, PLUGIN, wholeNumber, WORKERS } from './options.js';

const approver = (): Promise<typeof import('../commands/approver.js')> => import('../commands/approver.js');
const audit = (): Promise<typeof import('../commands/audit.js')> => import('../commands/audit.js');
const explaining = (): Promise<typeof import('../commands/explain.js')> => import('../commands/explain.js');
const ledger = (): Promise<typeof import('../commands/ledger.js')> => import('../commands/ledger.js');

const KEY = ['--key <file>', "the approver's private key"] as const;
const SERVER = ['--server <url>', 'the service'] as const;
const JSON_LINES = ['--json', 'print one JSON object a line'] as const;

function port(text: string): number {
  if (wholeNumber(text) > 65_535) throw new InvalidArgumentError('It is not a port.');
  return Number(text);
}

export function configured(command: Command): Command {
  return command.option(...CONFIG, 'warranto.yaml').option(...PLUGIN);
}

export function listening(command: Command): Command {
  return configured(command)
    .option('--port <number>', 'the port; 0 takes a free one (default: 8470)', port)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .addOption(
      new Option('--log-level <level>', 'debug logs each request')
        .choices(['debug', 'info', 'warn', 'error'])
        .default('info'),
    );
}

function addApproverCommands(program: Command): void {
  program.commandsGroup('Approve:');
  program
    .command('holds')
    .description('list the calls on hold, or show one')
    .argument('[id]', 'the hold to show')
    .option(...KEY)
    .option(...SERVER)
    .option(CONFIG[0], 'as an operator, read the store itself')
    .option(...PLUGIN)
    .addOption(
      new Option('--state <state>', '(default: pending)').choices([
        'pending',
        'approved',
        'released',
        'rejected',
        'expired',
      ]),
    )
    .addOption(
      new Option('--outcome <outcome>', 'releases with this outcome').choices(['executed', 'failed', 'indeterminate']),
    )
    .option(...JSON_LINES)
    .action(lazily(approver, 'holds'));

  const verbs = {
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
    .option('--port <number>', "the server's port, if the configuration has no publicUrl", port, 8470)
    .action(lazily(passkeys, 'enrol'));
  configured(group.command('list').description('list the passkeys'))
    .option(...JSON_LINES)
    .action(lazily(passkeys, 'list'));
  configured(group.command('remove').description("end someone's passkeys, sessions and open link"))
    .argument(...WHO)
    .option('--id <id>', 'only this passkey')
    .action(lazily(passkeys, 'remove'));
}

function addAuditCommands(group: Command): void {
  const filtered = (command: Command): Command =>
    configured(command)
      .option('--user <user>', 'on behalf of this user')
      .option('--agent <id>', 'by this agent, or under its root token')
      .option('--decision <decision>', 'such as allow, hold, refuse, approve or expired')
      .option('--instance <id>', 'about this hold')
      .option('--since <time>', 'from this RFC 3339 time, or this long ago, such as 2h')
      .option('--until <time>', 'before this time');

  filtered(group.command('search').description('find records, newest first'))
    .option('--limit <count>', 'at most this many', wholeNumber, 50)
    .option(...JSON_LINES)
    .action(lazily(audit, 'search'));
  filtered(group.command('export').description('print records with their hashes, one a line, oldest first'))
    .option('--inputs', 'also print each input that they refer to, once')
    .action(lazily(audit, 'exportLog'));
  configured(group.command('verify').description('check that the log is whole, and print its head'))
    .option('--head <head>', 'a head that this printed earlier, so that a cut or rewritten tail shows')
    .option('--json', 'print the result as one JSON object')
    .addHelpText('after', '\nExit codes: 0 whole, 1 damaged, 2 empty or unreadable.')
    .action(lazily(audit, 'verify'));
  configured(group.command('prune').description('delete old records, and what only they needed'))
    .requiredOption('--before <time>', 'an RFC 3339 time, or this long ago, such as 400d')
    .option('--force', 'prune even if the log does not verify')
    .action(lazily(audit, 'pruneLog'));
}

export function addServingCommands(program: Command): void {
  listening(program.command('serve').description('run the decision service'))
    .option(...WORKERS)
    .action(lazily(() => import('../commands/serve.js'), 'serve'));

  addApproverCommands(program);
  addPasskeyCommands(program.command('passkeys').description("enrol, list and remove the console's passkeys"));

  program.commandsGroup('Operate:');
  configured(program.command('explain').description('say why a decision was made'))
    .argument('<reference>', "a decision's reference, or a hold's id")
    .option(...JSON_LINES)
    .action(lazily(explaining, 'explain'));
  configured(program.command('replay').description('make a decision again from its recorded inputs'))
    .argument('<reference>')
    .option('--export', 'print the inputs as a case for `evaluate`')
    .addHelpText('after', '\nExit codes: 0 reproduced, 1 not reproduced, 2 unusable input.')
    .action(lazily(explaining, 'replay'));
  addAuditCommands(program.command('audit').description('search, verify, export and prune the audit log'));
  configured(program.command('settle').description('say what became of a release whose outcome is indeterminate'))
    .argument('<id>', 'the hold')
    .addArgument(new Argument('<outcome>').choices(['executed', 'failed']))
    .option('--note <text>', 'how you know')
    .action(lazily(() => import('../commands/settle.js'), 'settle'));
  configured(program.command('grants').description('list grants, ceilings and revocations as they stand'))
    .option('--agent <id>', "only this agent's")
    .option('--user <user>', "only this user's")
    .option('--class <class>', 'only this action class')
    .option(...JSON_LINES)
    .action(lazily(ledger, 'grants'));
  configured(program.command('append').description("append signed records to the store's ledger, all or none"))
    .argument('<file>', 'ledger entries, one a line, or - for standard input')
    .action(lazily(ledger, 'append'));
}
