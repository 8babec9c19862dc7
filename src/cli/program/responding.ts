import { type Command, Option } from 'commander';
import { configured, lazily } from './options.js';

const incidents = (): Promise<typeof import('../commands/incidents.js')> => import('../commands/incidents.js');

export function addRespondingCommands(program: Command): void {
  const incident = (name: string, role: string, description: string): Command =>
    configured(program.command(name).description(`${description} (${role} key)`))
      .requiredOption('--key <file>', `the ${role}'s private key`)
      .option('--server <url>', 'send it to a running service, and need no configuration or store')
      .option('--reason <text>', 'why');
  const aimed = (command: Command): Command =>
    command
      .option('--agent <id>', 'this agent, for all its users unless --user is given')
      .option('--user <user>', "this user, with all the user's agents unless --agent is given");

  program.commandsGroup('Respond to an incident:');
  aimed(incident('stop', 'evaluator', 'stop an agent or a user'))
    .option('--class <class>', 'only this action class')
    .action(lazily(incidents, 'stop'));
  aimed(incident('lower', 'evaluator', 'lower an agent or a user'))
    .option('--class <class>', 'only this action class')
    .addOption(
      new Option('--level <level>', 'the most that is left').choices(['in-loop', 'on-loop']).default('in-loop'),
    )
    .action(lazily(incidents, 'lower'));
  incident('revoke', 'evaluator', 'revoke a token or a key')
    .option('--token <file>', 'a token, or a path whose last token is meant')
    .option('--token-id <id>', "a token's jti")
    .option('--holder <file>', "an agent's key")
    .option('--holder-key <thumbprint>', "an agent key's thumbprint")
    .action(lazily(incidents, 'revoke'));
  aimed(incident('lift', 'issuer', 'end a ceiling'))
    .argument('<id>', "the ceiling's id, as `stop`, `lower` and `grants` print it")
    .action(lazily(incidents, 'lift'));
}
