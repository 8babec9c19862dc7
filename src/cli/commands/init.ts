import { existsSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import * as z from 'zod';
import { upstreamUrl } from '../../config/gate.js';
import { checked, InputError } from '../../config/input-error.js';
import { DEFAULT_LIMITS } from '../../core/limits.js';
import { sha256 } from '../../crypto/hash.js';
import { count } from '../../display/words.js';
import { isObject } from '../../encoding/json.js';
import { exposure } from '../../files/exposure.js';
import { readSecret } from '../../files/secret.js';
import { fileError, readSource } from '../../files/source.js';
import { parseYamlSource } from '../../files/yaml.js';
import { httpTransport, stdioTransport } from '../../gate/mcp/transports.js';
import { Connection } from '../../gate/mcp/upstream.js';
import { HttpUpstream } from '../../gate/upstream-http.js';
import { type Draft, fromOpenApi, fromTools } from '../../init/draft.js';
import { configText } from '../../init/template.js';
import { generateKey, type KeyPair } from '../../issue/keys.js';
import { mint } from '../../issue/mint.js';
import type { Route } from '../../wire/routes.js';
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

const ISSUER = 'https://warranto.invalid';
const DAYS = 30;
/** Below those that systems give to outgoing connections. */
const PORTS = { first: 20_000, count: 10_000, tries: 100 };
const MAIN = realpathSync(process.argv[1] as string);

async function draftFor(
  command: readonly string[],
  { upstream, openapi, upstreamToken: file }: Options,
): Promise<Draft & { name?: string }> {
  const headers = file === undefined ? {} : { authorization: readSecret({ file, prefix: 'Bearer ' }, '.') };
  if (openapi !== undefined) {
    const description = parseYamlSource(readSource(openapi), { exactNumbers: false });
    if (!isObject(description) || description.openapi === undefined)
      throw new InputError(`${openapi}: it is not an OpenAPI 3 description`);
    return fromOpenApi(description);
  }
  const [timeout, ignore] = [(): number => 120, (): undefined => undefined];
  const connect =
    upstream === undefined
      ? stdioTransport(command, process.env)
      : httpTransport(new HttpUpstream(upstream, () => headers as Record<string, string>), timeout);
  let connection;
  try {
    connection = await Connection.open(connect, timeout, ignore, ignore);
    const { info } = connection.facts;
    const words = isObject(info) && typeof info.name === 'string' ? info.name.match(/[A-Za-z0-9]+/g) : null;
    // Clients put it before each tool's name, where there is little room.
    return { ...fromTools(await connection.tools()), ...(words && { name: words.join('-').slice(0, 32) }) };
  } catch (error) {
    throw new InputError(`the MCP server's tools cannot be listed: ${(error as Error).message}`);
  } finally {
    await connection?.close();
  }
}

const shell = (...words: string[]): string =>
  words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');

/** This program, as the user's shell will find it. `npx` puts it on the PATH for one command only. */
function ownCommand(): string {
  const found = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => !folder.endsWith(join('node_modules', '.bin')))
    .map((folder) => join(folder, 'warranto'))
    .find(existsSync);
  return found !== undefined && realpathSync(found) === MAIN ? 'warranto' : shell(process.execPath, MAIN);
}

/** A request that matches a route, and if there is one a read. */
function curlFor(routes: readonly Route[], base: string, tokenFile: string): string {
  const reads = routes.filter(({ method }) => method === 'GET');
  const [{ method, path }] = [...reads.filter((route) => !route.path.includes('{')), ...reads, ...routes] as [Route];
  const how = method === 'GET' ? [] : method === 'HEAD' ? ['-I'] : ['-X', method];
  const url = base + path.replace(/\{(.+?)\}/g, (_, name: string) => name.toUpperCase());
  return `curl -H "Authorization: Bearer $(cat ${shell(tokenFile)})" ${shell(...how, url)}`;
}

/** It follows from the folder, since another folder's server may not be running now. */
async function portFor(dir: string): Promise<number> {
  const start = Number.parseInt(sha256(dir, 'hex').slice(0, 8), 16);
  for (let tried = 0; tried < PORTS.tries; tried++) {
    const port = PORTS.first + ((start + tried) % PORTS.count);
    const isFree = await new Promise<boolean>((settle) => {
      const server = createServer().once('error', () => settle(false));
      server.listen(port, '127.0.0.1', () => server.close(() => settle(true)));
    });
    if (isFree) return port;
  }
  throw new InputError('no free port was found; give one with --port');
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

  const draft = await draftFor(command, options);
  if (draft.actions.length === 0)
    throw new InputError(
      `there is nothing to declare${draft.skipped.length > 0 ? `: ${draft.skipped.join('; ')}` : ''}`,
    );
  const isWrap = upstream === undefined && !options.gate;
  const port = givenPort ?? (await portFor(dir));
  const base = `http://127.0.0.1:${port}`;
  const recipient = openapi === undefined ? `${base}/mcp` : base;
  const [issuer, evaluator, approver, agent] = (['issuer', 'evaluator', 'approver', 'agent'] as const).map((role) =>
    generateKey({ role }),
  ) as [KeyPair, KeyPair, KeyPair, KeyPair];
  const principal = { agentId: user === 'agent' ? 'the-agent' : 'agent', skill: 'tools', user, tier: 'default' };
  const scopes = draft.actions.map(({ capability, scope }) => scope ?? capability);
  // Base64 makes three bytes four, and the other claims need room too.
  if ((scopes.join(' ').length * 4) / 3 > DEFAULT_LIMITS.tokenBytes - 2048)
    throw new InputError(
      `one token cannot name ${count(scopes.length, 'action')}; describe only those that the agent needs`,
    );
  const path = mint({
    format: 'oauth',
    key: issuer.privateKey,
    issuer: ISSUER,
    audience: recipient,
    principal,
    scopes,
    holder: isWrap ? agent.publicKey : undefined,
    lifetimeSeconds: DAYS * 86_400,
  });

  const put = (name: string, content: string | object, mode = 0o600): string => {
    const file = join(dir, name);
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      writeFileSync(file, typeof content === 'string' ? content : `${JSON.stringify(content)}\n`, {
        mode,
        flag: 'wx',
        flush: true,
      });
    } catch (error) {
      throw fileError(file, error);
    }
    return file;
  };
  put('.gitignore', '/keys/\n/agent/\n*.db\n*.db-*\n*.token\n');
  for (const [role, { privateKey, publicKey }] of Object.entries({ issuer, evaluator, approver })) {
    put(`keys/${role}.jwk`, privateKey);
    put(`verifier/${role}.pub.jwk`, publicKey);
  }
  const tokenFile = upstreamToken === undefined ? undefined : resolve(upstreamToken);
  const config = put(
    'verifier/warranto.yaml',
    // A second `wrap` of one folder takes another port, and its links must follow it.
    configText({
      ...draft,
      recipient,
      publicUrl: isWrap ? undefined : base,
      issuer: ISSUER,
      user,
      bearer: !isWrap,
      upstream,
      tokenFile,
    }),
  );
  const credential = isWrap ? put('agent/path.json', path) : put('agent/bearer.token', `${path.tokens[0]}\n`);
  const key = isWrap ? put('agent/agent.jwk', agent.privateKey) : '';
  const renew = [
    '--issuer',
    ISSUER,
    '--audience',
    recipient,
    '--agent',
    principal.agentId,
    '--skill',
    principal.skill,
    '--user',
    user,
    '--tier',
    principal.tier,
    '--lifetime',
    `${DAYS}d`,
  ];
  const granted = scopes.flatMap((scope) => ['--scope', scope]);
  const output = isWrap ? shell('--holder', key, '--out', credential) : `--bare ${shell('--out', credential)}`;
  // The key is found beside the script, since the operator is told to move that folder.
  const minting = `${shell(process.execPath, MAIN)} mint oauth --key "$(dirname -- "$0")/issuer.jwk"`;
  put(
    'keys/renew.sh',
    `#!/bin/sh\n# Gives the agent a new token, for ${DAYS} days. Add a --scope for each action that you add.\nexec ${minting} ${shell(...renew, ...granted)} ${output}\n`,
    0o700,
  );

  const warranto = ownCommand();
  const listen = ['--port', String(port)];
  note(
    [
      ['green', '✓'],
      ` Wrote ${dir}, with ${count(draft.actions.length, 'action')}. Each is held for your approval until you say otherwise.`,
    ],
    '  verifier/  the configuration, public keys and, later, the store',
    `  agent/     the agent's credential, good for ${DAYS} days; keys/renew.sh makes the next`,
    "  keys/      the issuer's, the evaluator's and your own private key; move them to where no agent can read",
    ...draft.skipped.map((why) => `warning: left out ${why}`),
    '',
    ...(isWrap
      ? []
      : [
          'Start the gate:',
          `  ${warranto} ${shell('gate', '--config', config, ...listen, ...(command.length > 0 ? ['--', ...command] : []))}`,
        ]),
    `Enrol a passkey, to approve in the browser. Its link opens once ${isWrap ? 'your client has started the server' : 'the gate runs'}:`,
    `  ${warranto} ${shell('passkeys', 'enrol', user, '--config', config, ...(isWrap ? listen : []))}`,
    'Or approve a held call here:',
    `  ${warranto} approve ID ${shell('--key', join(dir, 'keys/approver.jwk'), '--server', base)}`,
    '',
    openapi === undefined ? "For your MCP client's configuration:" : 'Call the API through the gate:',
  );
  if (openapi !== undefined)
    return print([
      curlFor(
        draft.actions.flatMap(({ route }) => route ?? []),
        base,
        credential,
      ),
    ]);
  // A client starts the command from a folder of its own choosing.
  const folder = command.some((word) => !isAbsolute(word) && existsSync(word)) ? ['--cwd', process.cwd()] : [];
  const server = isWrap
    ? {
        command: process.execPath,
        args: [
          MAIN,
          'wrap',
          '--config',
          config,
          '--path',
          credential,
          '--key',
          key,
          ...listen,
          ...folder,
          '--',
          ...command,
        ],
      }
    : { type: 'http', url: recipient, headers: { Authorization: `Bearer ${path.tokens[0]}` } };
  printJson({ mcpServers: { [draft.name ?? 'warranto']: server } });
}
