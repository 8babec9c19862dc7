import { Argument, type Command, Option } from 'commander';
import type * as levels from '../../core/grants/level.js';
import { CONFIG, duration, FORMAT, lazily, PLUGIN, repeated, wholeNumber } from './options.js';

const tokens = (): Promise<typeof import('../commands/tokens.js')> => import('../commands/tokens.js');
const LEVELS: typeof levels.LEVELS = ['in-loop', 'on-loop', 'out-of-loop'];
const OUT = ['-o, --out <file>', 'write to this file, readable by you alone, and not to standard output'] as const;
const AT = ['--at <time>', 'date it at this RFC 3339 time, and not now'] as const;

function authorityOptions(command: Command): Command {
  return command
    .option('--scope <scope>', 'agent-delegation, oauth: a scope (repeatable)', repeated)
    .option('--constraint <yaml>', "agent-delegation, oauth: such as '{key: amount, max: 100}' (repeatable)", repeated)
    .option('--tools <yaml>', 'aat: constraints by tool and argument, or @FILE')
    .option('--delegations <count>', 'how many more times it may be delegated', wholeNumber)
    .option('--claims <yaml>', 'further claims, or @FILE')
    .option('--id <id>', "the token's id (default: random)")
    .option(...AT)
    .option(...OUT);
}

function addRecordCommands(record: Command): void {
  const type = (name: string, role: string, description: string): Command =>
    record
      .command(name)
      .description(`${description} (${role} key)`)
      .requiredOption('--key <file>', `the ${role}'s private key`)
      .option(...CONFIG, 'warranto.yaml')
      .option('--domain <issuer>', 'needed if the configuration has several')
      .option('--ledger <file>', 'continue from this ledger and append to it, and not to standard output')
      .addOption(new Option('--append', "continue from the store's ledger and append to it").conflicts('ledger'))
      .option(...AT)
      .option(...PLUGIN)
      .action(async (options: object) =>
        (await import('../commands/record.js')).record(name as never, options as never),
      );

  const about = (name: string, role: string, description: string): Command =>
    type(name, role, description)
      .requiredOption('--agent <id>', "the principal's agent")
      .requiredOption('--skill <skill>', 'its skill')
      .requiredOption('--user <user>', 'whom it acts for')
      .requiredOption('--tier <tier>', 'its trust tier')
      .requiredOption('--class <class>', 'the action class');
  const grant = (name: string, role: string, description: string): Command =>
    about(name, role, description)
      .option('--evidence <text>', 'what the change rests on')
      .option('--envelope-hash <text>', "GAL's name for the bounds in force");
  const change = (name: string, role: string, description: string): Command =>
    grant(name, role, description).addOption(
      new Option('--from <level>', "the level now (default: the ledger's)").choices(LEVELS),
    );
  const level = (description: string, choices: readonly string[]): Option =>
    new Option('--level <level>', description).choices(choices);
  const incident = (name: string, role: string, description: string): Command =>
    type(name, role, description).option('--reason <text>', 'why');

  grant('bootstrap', 'issuer', 'create a grant').addOption(level('its level', LEVELS).makeOptionMandatory());
  change('promotion', 'issuer', 'raise a grant by one level')
    .requiredOption('--predicate <text>', 'the test that it passed')
    .requiredOption('--proposed-by <who>', 'who proposed it')
    .requiredOption('--ratified-by <who>', 'who else ratified it')
    .option('--until <time>', 'the end of its term, in RFC 3339');
  change('tightening', 'issuer', 'put a grant back to in-loop');
  change('reattestation', 'issuer', 'confirm a grant at its level');
  change('demotion', 'evaluator', 'lower a grant, and end what was delegated from it')
    .addOption(level('its new level', LEVELS.slice(0, 2)).default('in-loop'))
    .requiredOption(
      '--trigger <name>',
      'stale_confidence, corroboration_failure, budget_breach or false_action (repeatable)',
      repeated,
    );
  change('lapse', 'evaluator', "note that a grant's term has ended");
  about('restart', 'issuer', 'give a quarantined grant a new first record')
    .addOption(level('its level', LEVELS).default('in-loop'))
    .requiredOption('--reason <text>', 'why');
  incident('revocation', 'evaluator', 'break every path that holds a token or a key')
    .option('--token-id <id>', "the token's jti")
    .option('--holder-key <thumbprint>', "the key's thumbprint");
  incident('ceiling', 'evaluator', 'lower or stop an agent, a user or both')
    .option('--agent <id>', 'the agent')
    .option('--user <user>', 'the user')
    .option('--class <class>', 'only this action class')
    .addOption(level('the most that is left', ['none', 'in-loop', 'on-loop']).makeOptionMandatory());
  incident('lift', 'issuer', 'end a ceiling')
    .requiredOption('--ceiling <id>', "the ceiling's id, as `record ceiling` and `inspect` print it")
    .option('--agent <id>', "the ceiling's agent")
    .option('--user <user>', "the ceiling's user");
}

export function addIssuingCommands(program: Command): void {
  program.commandsGroup('Issue:');

  program
    .command('keygen')
    .description("make a key pair or a client's token, and print its public half")
    .addArgument(
      new Argument('<role>', 'what it may sign').choices(['issuer', 'evaluator', 'approver', 'agent', 'client']),
    )
    .argument(
      '[file]',
      'the private key or token, mode 0600; a public key goes beside it (default: ROLE.jwk, or client.token)',
    )
    .addOption(new Option('--alg <algorithm>').choices(['Ed25519', 'ES256', 'PS256', 'RS256']).default('Ed25519'))
    .option('--kid <kid>', "the key's id (default: its thumbprint)")
    .action(lazily(() => import('../commands/keygen.js'), 'keygen'));

  authorityOptions(
    program
      .command('mint')
      .description('mint a root token')
      .addArgument(new Argument('<format>').choices(['agent-delegation', 'aat', 'oauth']))
      .requiredOption('--key <file>', "the issuer's private key")
      .requiredOption('--issuer <issuer>', "the domain's issuer")
      .requiredOption('--audience <recipient>', 'the service that it is for (repeatable)', repeated)
      .requiredOption('--agent <id>', "the principal's agent")
      .requiredOption('--user <user>', 'whom it acts for')
      .option('--skill <skill>', 'its skill, unless the domain pins one')
      .option('--tier <tier>', 'its trust tier, unless the domain pins one')
      .option('--holder <file>', "the agent's public key; an oauth token without one is a bearer token")
      .option('--bare', 'give the token alone, as an Authorization header takes it')
      .option('--lifetime <duration>', 'such as 15m (default: 1h)', duration),
  ).action(lazily(tokens, 'mint'));

  authorityOptions(
    program
      .command('delegate')
      .description('add a hop to a path; what is left out is inherited, and widening is refused')
      .argument('<path>', 'the path so far, or - for standard input')
      .requiredOption('--key <file>', "aat: the last holder's private key; agent-delegation: the issuer's")
      .requiredOption('--holder <file>', "the receiving agent's public key")
      .option('--agent <id>', "the receiving agent's name")
      .option('--skill <skill>', 'its skill')
      .option('--audience <recipient>', 'the service that it is for (repeatable)', repeated)
      .option('--lifetime <duration>', "such as 15m (default: the rest of the parent's)", duration)
      .option(
        '--issuer-key <file>',
        'agent-delegation: another issuer key that signed part of the path (repeatable)',
        repeated,
      )
      .option(...FORMAT),
  ).action(lazily(tokens, 'delegate'));

  program
    .command('prove')
    .description("add the holder's proof for one call to a path")
    .argument('<path>', 'the path, or - for standard input')
    .requiredOption('--key <file>', "the last holder's private key")
    .option('--call <file>', 'aat: the call, as {capability, arguments, recipient}')
    .option('--url <url>', 'agent-delegation, oauth: the URL of the request')
    .option('--method <method>', 'its HTTP method', 'POST')
    .option(...FORMAT)
    .option(...AT)
    .option(...OUT)
    .action(lazily(tokens, 'prove'));

  addRecordCommands(program.command('record').description('sign a ledger record under its own role'));
}
