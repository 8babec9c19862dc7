import { Argument, type Command } from 'commander';
import { configured, JSON_LINES, lazily, wholeNumber } from './options.js';

const audit = (): Promise<typeof import('../commands/audit.js')> => import('../commands/audit.js');
const explaining = (): Promise<typeof import('../commands/explain.js')> => import('../commands/explain.js');
const ledger = (): Promise<typeof import('../commands/ledger.js')> => import('../commands/ledger.js');
const repair = (): Promise<typeof import('../commands/repair.js')> => import('../commands/repair.js');
const admin = (): Promise<typeof import('../commands/store-admin.js')> => import('../commands/store-admin.js');

const DRY_RUN = ['--dry-run', 'only say how many'] as const;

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

function addStoreCommands(group: Command): void {
  configured(group.command('migrate').description("make the store, or bring it to this release's format")).action(
    lazily(admin, 'migrate'),
  );
  configured(group.command('move').description('move a SQLite store into an empty PostgreSQL database'))
    .requiredOption('--to <url>', 'postgres://…; give its password in PGPASSWORD')
    .action(lazily(admin, 'move'));
  configured(group.command('backup').description('copy a SQLite store, also while a service runs'))
    .argument('<file>', 'a new file')
    .action(lazily(admin, 'backup'));
  configured(group.command('restored').description('make a restored store safe to serve from')).action(
    lazily(admin, 'restored'),
  );
}

export function addOperatingCommands(program: Command): void {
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
  configured(program.command('lapse').description('write the lapse records that are due (evaluator key)'))
    .requiredOption('--key <file>', "the evaluator's private key")
    .option(...DRY_RUN)
    .action(lazily(repair, 'lapse'));
  configured(program.command('resign').description("sign an old key's records again under a new key"))
    .requiredOption('--key <file>', 'the new private key, which the configuration lists')
    .requiredOption('--from <kid>', 'the old key, of the same role')
    .option(
      '--appended-before <time>',
      'only records that the store accepted before this; required for a withdrawn key',
    )
    .option(...DRY_RUN)
    .action(lazily(repair, 'resign'));
  configured(program.command('discard').description('set aside a failing record that makes its domain unavailable'))
    .argument('<row>', 'its row, as `grants` prints it', wholeNumber)
    .requiredOption('--reason <text>', 'why')
    .action(lazily(repair, 'discard'));
  addStoreCommands(program.command('store').description('migrate, move, back up and restore the store'));
}
