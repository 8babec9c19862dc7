// `mint`, `delegate` and `prove`.
import { closeSync, existsSync, fchmodSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { checked, InputError } from '../../config/input-error.js';
import { attempt, Fault } from '../../core/fault.js';
import { isObject, type JsonObject } from '../../encoding/json.js';
import { call as callShape, instant } from '../../evaluator/shapes.js';
import { readKey } from '../../files/key-file.js';
import { parsePath } from '../../files/path-file.js';
import { onFile, parseJsonSource, readSource, type Source } from '../../files/source.js';
import { parseYamlSource } from '../../files/yaml.js';
import type { PresentedPath } from '../../formats/presented-path.js';
import * as issue from '../../issue/index.js';
import type { TokenOptions } from '../../issue/signing.js';
import { print, printJson } from '../terminal.js';

interface Options {
  key: string;
  holder?: string;
  scope?: string[];
  constraint?: string[];
  tools?: string;
  delegations?: number;
  lifetime?: number;
  claims?: string;
  id?: string;
  at?: string;
  out?: string;
  bare?: boolean;
  format?: string;
  skill?: string;
}

function objectOption(option: string, text: string): JsonObject {
  const value = parseYamlSource(text.startsWith('@') ? readSource(text.slice(1)) : { name: option, text });
  if (!isObject(value)) throw new InputError(`${option}: expected an object, such as {name: value}`);
  return value;
}

function dateOption(at: string | undefined): Date | undefined {
  return at === undefined ? undefined : new Date(checked(instant, at, ['--at']) / 1000);
}

function tokenOptions({ key, scope, constraint, tools, delegations, lifetime, claims, id, at }: Options): TokenOptions {
  return {
    key: readKey(key),
    scopes: scope,
    constraints: constraint?.map((text) => objectOption('--constraint', text)),
    tools: tools === undefined ? undefined : objectOption('--tools', tools),
    claims: claims === undefined ? undefined : objectOption('--claims', claims),
    lifetimeSeconds: lifetime,
    now: dateOption(at),
    delegations,
    id,
  };
}

function audienceOf(names: string[]): string | string[] {
  return names.length === 1 ? (names[0] as string) : names;
}

function isReplaceable(source: Source): boolean {
  const text = source.text.trim();
  return (
    text === '' ||
    /^[\w-]+\.[\w-]+\.[\w-]+$/.test(text) ||
    !(attempt(() => parsePath(source, undefined)) instanceof Fault)
  );
}

/** A path is a credential, and may replace only another path: a slip of the hand must not cost a key. */
function deliver(path: PresentedPath, { out, bare }: Options): void {
  const text = bare ? (path.tokens[0] as string) : JSON.stringify(path, null, 2);
  if (out === undefined) return bare ? print([text]) : printJson(path);
  onFile(out, () => {
    if (existsSync(out) && !isReplaceable({ name: out, text: readFileSync(out, 'utf8') }))
      throw new Error('it exists, and holds no path');
    const file = openSync(out, 'w', 0o600);
    fchmodSync(file, 0o600);
    writeFileSync(file, `${text}\n`);
    closeSync(file);
  });
}

export function mint(
  format: issue.MintOptions['format'],
  options: Options & { issuer: string; audience: string[]; agent: string; user: string; tier?: string },
): void {
  const { issuer, audience, agent: agentId, user, skill, tier, holder } = options;
  const path = issue.mint({
    ...tokenOptions(options),
    format,
    issuer,
    audience: audienceOf(audience),
    principal: { agentId, user, skill, tier },
    holder: holder === undefined ? undefined : readKey(holder),
  });
  deliver(path, options);
}

export function delegate(
  file: string,
  options: Options & { holder: string; agent?: string; audience?: string[]; issuerKey?: string[] },
): void {
  const path = issue.delegate({
    ...tokenOptions(options),
    path: parsePath(readSource(file), options.format),
    holder: readKey(options.holder),
    agentId: options.agent,
    skill: options.skill,
    audience: options.audience && audienceOf(options.audience),
    issuerKeys: options.issuerKey?.map(readKey),
  });
  deliver(path, options);
}

export function prove(
  file: string,
  { key, call, url, method, format, at, out }: Options & { call?: string; url?: string; method: string },
): void {
  const path = issue.prove({
    path: parsePath(readSource(file), format),
    key: readKey(key),
    call:
      call === undefined
        ? undefined
        : checked(callShape, parseJsonSource(readSource(call), { arguments: true }), ['call']),
    request: url === undefined ? undefined : { method, url },
    now: dateOption(at),
  });
  deliver(path, { key, out });
}
