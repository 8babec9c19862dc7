import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { upstreamUrl } from '../../config/gate.js';
import { checked, InputError } from '../../config/input-error.js';
import { count } from '../../display/words.js';
import { exposure } from '../../files/exposure.js';
import { fileError } from '../../files/source.js';
import { discover } from '../../init/discover.js';
import { writeFiles } from '../../init/files.js';
import { curlExample, mcpClientConfig, nextSteps } from '../../init/instructions.js';
import { planFor, TOKEN_DAYS } from '../../init/plan.js';
import { portFor } from '../../init/port.js';
import { account } from '../account.js';
import { note, print, printJson } from '../terminal.js';

interface Options {
  upstream?: string;
  openapi?: string;
  upstreamToken?: string;
  gate?: boolean;
  dir: string;
  user?: string;
  port?: string;
}

function checkUnused(dir: string): void {
  let names;
  try {
    names = existsSync(dir) ? readdirSync(dir) : [];
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ENOTDIR'
      ? new InputError(`${dir}: it is not a folder; choose another with --dir`)
      : fileError(dir, error);
  }
  if (names.length > 0)
    throw new InputError(`${dir}: it is not empty, and nothing is ever overwritten; choose another with --dir`);
}

export async function init(command: string[], options: Options): Promise<void> {
  const { openapi, upstreamToken, user = account() } = options;
  const upstream = checked(upstreamUrl.optional(), options.upstream, ['--upstream']);
  const givenPort = checked(z.coerce.number().int().min(1).max(65_535).optional(), options.port, ['--port']);
  if ((upstream === undefined) === (command.length === 0) || (openapi !== undefined && upstream === undefined)) {
    throw new InputError(
      'give an MCP server as a command after -- or as --upstream, or an API as --openapi and --upstream',
    );
  }
  if (upstreamToken !== undefined && upstream === undefined) throw new InputError('--upstream-token needs --upstream');
  const dir = resolve(options.dir);
  checkUnused(dir);
  const exposed = exposure(command, [join(dir, 'verifier')]);
  if (exposed !== undefined) throw new InputError(`${exposed}; choose another place with --dir`);

  const target = { command, upstream, openapi, upstreamToken };
  const draft = await discover(target);
  if (draft.actions.length === 0)
    throw new InputError(
      `there is nothing to declare${draft.skipped.length > 0 ? `: ${draft.skipped.join('; ')}` : ''}`,
    );
  const port = givenPort ?? (await portFor(dir));
  const plan = planFor({ ...target, gate: options.gate === true, dir, user, port }, draft);
  writeFiles(plan);

  note(
    [
      ['green', '✓'],
      ` Wrote ${dir}, with ${count(draft.actions.length, 'action')}. Each is held for your approval until you say otherwise.`,
    ],
    '  verifier/  the configuration, public keys and, later, the store',
    `  agent/     the agent's credential, good for ${TOKEN_DAYS} days; keys/renew.sh makes the next`,
    "  keys/      the issuer's, the evaluator's and your own private key; move them to where no agent can read",
    ...draft.skipped.map((why) => `warning: left out ${why}`),
    '',
    ...nextSteps(plan),
    '',
    plan.mode === 'http-gate' ? 'Call the API through the gate:' : "For your MCP client's configuration:",
  );
  if (plan.mode === 'http-gate') print([curlExample(plan)]);
  else printJson(mcpClientConfig(plan));
}
