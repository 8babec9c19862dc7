#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { Declined } from './declined.js';
import { addApprovingCommands } from './program/approving.js';
import { addEnforcingCommands } from './program/enforcing.js';
import { addIssuingCommands } from './program/issuing.js';
import { addJudgingCommands } from './program/judging.js';
import { addOperatingCommands } from './program/operating.js';
import { addRespondingCommands } from './program/responding.js';
import { note } from './terminal.js';

// Never 1, which scripts read as a refusal.
const UNUSABLE = 2;

// Commander repeats arguments as they came. The one line break of its own is before a suggestion, at the very end.
const BEFORE_SUGGESTION = /\n(?=\(Did you mean [\w ,-]+\?\)$)/;

const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };
const program = new Command('warranto')
  .description("Decides whether an AI agent's tool call has the authority it claims.")
  .version(version)
  .helpCommand(false)
  .showHelpAfterError('(add --help for usage)')
  .configureOutput({ outputError: (text) => note(...text.trimEnd().split(BEFORE_SUGGESTION)) })
  .exitOverride();
addJudgingCommands(program);
addIssuingCommands(program);
addEnforcingCommands(program);
addApprovingCommands(program);
addOperatingCommands(program);
addRespondingCommands(program);

// A reader that has gone, such as `head`, leaves the exit code to speak.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') process.exitCode = UNUSABLE;
});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) {
    const message = error instanceof Error ? error.message : 'an unexpected fault';
    // Only an InputError has escaped the text that it repeats, so only its line breaks are our own.
    const lines = error instanceof Error && error.name === 'InputError' ? message.split('\n') : [message];
    note(...lines.map((line) => `error: ${line}`));
  }
  if (error instanceof Declined) process.exitCode = 1;
  else process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : UNUSABLE;
}
