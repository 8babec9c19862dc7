import { type Command, Option } from 'commander';
import { CONFIG, duration, FORMAT, lazily, PLUGIN, repeated, wholeNumber } from './options.js';

export function addJudgingCommands(program: Command): void {
  program.commandsGroup('Judge:');

  program
    .command('evaluate')
    .description('judge one call offline, and draw its paths')
    .argument('[case]', 'a case file, or - for standard input; each option supplies or replaces one of its members')
    .option('--json', 'print the result as one JSON object')
    .option(...CONFIG)
    .option('--ledger <file>', 'ledger entries, one a line')
    .option('--call <file>', 'the call: {capability, arguments, recipient}')
    .option('--path <file>', 'a path, as `prove` prints it (repeatable)', repeated)
    .option(...FORMAT)
    .option('--instant <time>', 'an RFC 3339 time, or "now"')
    .option('--fetch', "fetch the configuration's key sets and status lists, and take them as true at the instant")
    .option('--url <url>', 'the URL that a DPoP proof is checked against')
    .option('--method <method>', 'its HTTP method (default: POST)')
    .option(...PLUGIN)
    .addHelpText('after', '\nExit codes: 0 allow, 1 refuse, 2 unusable input, 3 hold, 4 unavailable.')
    .action(lazily(() => import('../commands/evaluate.js'), 'evaluate'));

  program
    .command('inspect')
    .description('decode a chain or a record, and say what was not checked')
    .argument('<file>', 'a path, bare tokens, ledger entries or a case; - for standard input')
    .option(CONFIG[0], 'also verify signatures, links and narrowing under this configuration')
    .option(...FORMAT)
    .option('--json', 'print every header and claim')
    .option(...PLUGIN)
    .addHelpText('after', '\nExit codes: 0 the checks that were made passed, 1 one failed, 2 unusable input.')
    .action(lazily(() => import('../commands/inspect.js'), 'inspect'));

  program
    .command('check')
    .description('validate a configuration')
    .argument('[file]', 'YAML or JSON (default: warranto.yaml)')
    .option(CONFIG[0], 'the same, as the other commands take it')
    .option('--fetch', 'also try each key source and status list')
    .option('--strict', 'fail on warnings too')
    .option(...PLUGIN)
    .action(lazily(() => import('../commands/check.js'), 'check'));

  program
    .command('conformance')
    .description('run the conformance corpus against any verifier')
    .option('--command <command>', 'a shell command that speaks the `evaluate --json` contract; {} is the case file')
    .option('--server <url>', 'a service that runs with the configuration of --print-config, for the multi-step cases')
    .addOption(new Option('--only <basis>', "the draft's cases, or Warranto's own").choices(['draft', 'warranto']))
    .option('--rule <rule>', 'only this rule (repeatable)', repeated)
    .option('--format <name>', 'only cases that need no other token format (repeatable)', repeated)
    .option('--case <id>', 'only this case, or those in this folder (repeatable)', repeated)
    .option('--jobs <count>', 'how many cases run at once (default: one a core, up to 8)', wholeNumber)
    .option('--timeout <duration>', 'for each run of the command, and each request', duration, 30)
    .option('--json <file>', 'write the results as JSON; - for standard output')
    .option('--junit <file>', 'write them as JUnit XML; - for standard output')
    .option('--list', 'list the selected cases, and run none')
    .option('--print-config', 'print the configuration that --server expects; its keys are public')
    .addHelpText('after', '\nExit codes: 0 no case diverged, 1 one did, 2 the run could not be made.')
    .action(lazily(() => import('../commands/conformance.js'), 'conformance'));
}
