// One command for each thing that an incident needs, with no more than a key and a way to reach the ledger.
import { InputError } from '../../config/input-error.js';
import { Fault } from '../../core/fault.js';
import { sha256 } from '../../crypto/hash.js';
import { isName, type JsonObject } from '../../encoding/json.js';
import { readKey } from '../../files/key-file.js';
import { bareTokens, isJsonSource, parsePath } from '../../files/path-file.js';
import { readSource } from '../../files/source.js';
import { peekJws } from '../../formats/peek.js';
import { thumbprintOf } from '../../issue/keys.js';
import { type IncidentDraft, signRecord } from '../../issue/records.js';
import { RemoteService } from '../remote-service.js';
import { print } from '../terminal.js';

interface Options {
  key: string;
  server?: string;
  config: string;
  plugin?: string[];
  reason?: string;
  agent?: string;
  user?: string;
  class?: string;
}

/** A key signs records for one domain, so the key says which. Returns the record's id. */
async function send(draft: IncidentDraft, options: Options, meant?: string): Promise<string> {
  const key = readKey(options.key);
  const sign = (domain: string, ts: Date): ReturnType<typeof signRecord> =>
    signRecord({ domain, key, record: { ...draft, reason: options.reason, ts } });
  if (options.server !== undefined) {
    const service = new RemoteService(options.server);
    const { record, envelope } = sign('', await service.time());
    await service.ask('/v1/incidents', { body: { record, envelope, domain: meant } });
    return sha256(record, 'hex');
  }
  const [{ operator, withVerifier }, { checkAppended, signerOf }] = await Promise.all([
    import('../with-verifier.js'),
    import('../appending.js'),
  ]);
  return withVerifier(options, async (verifier) => {
    const entry = sign(signerOf(verifier, key).domain.issuer, new Date());
    checkAppended(await verifier.ledger.appendIncident(entry, meant, operator()));
    return sha256(entry.record, 'hex');
  });
}

function target({ agent: agentId, user }: Options): { agentId: string | undefined; user: string | undefined } {
  if ((agentId ?? user) === undefined) throw new InputError('name an agent with --agent, a user with --user, or both');
  return { agentId, user };
}

export function stop(options: Options): Promise<void> {
  return lower({ ...options, level: 'none' });
}

export async function lower(options: Options & { level: 'none' | 'in-loop' | 'on-loop' }): Promise<void> {
  const { level } = options;
  const id = await send({ recordType: 'ceiling', ...target(options), actionClass: options.class, level }, options);
  print([
    [
      ['green', '✓'],
      level === 'none' ? ' Stopped.' : ` Lowered to ${level} at most.`,
      ' Only an issuer key can lift this ceiling:',
    ],
    `id ${id}`,
  ]);
}

export async function lift(ceiling: string, options: Options): Promise<void> {
  await send({ recordType: 'lift', ...target(options), ceiling }, options);
  print([[['green', '✓'], ' Lifted.']]);
}

/** The last token's id, and the domain that the first names, unless a holder signed that. */
function tokenIn(file: string): { id: string; domain: string | undefined } {
  const source = readSource(file);
  const tokens = isJsonSource(source) ? parsePath(source, undefined).tokens : bareTokens(source);
  const claims = (token = ''): JsonObject => {
    const jws = peekJws(token);
    if (jws instanceof Fault) throw new InputError(`${source.name}: ${jws.message}`);
    return jws.claims;
  };
  const { iss } = claims(tokens[0]);
  const { jti } = claims(tokens.at(-1));
  if (!isName(jti)) throw new InputError(`${source.name}: the token has no "jti"; revoke its key, or stop its agent`);
  return { id: jti, domain: isName(iss) && !iss.startsWith('urn:ietf:params:oauth:jwk-thumbprint:') ? iss : undefined };
}

export async function revoke(
  options: Options & { tokenId?: string; token?: string; holderKey?: string; holder?: string },
): Promise<void> {
  const { token, holder } = options;
  if ([token, holder, options.tokenId, options.holderKey].filter((given) => given !== undefined).length !== 1) {
    throw new InputError('give one of --token, --token-id, --holder and --holder-key');
  }
  const { id: tokenId = options.tokenId, domain } = token === undefined ? {} : tokenIn(token);
  const holderKey = holder === undefined ? options.holderKey : thumbprintOf(readKey(holder));
  await send({ recordType: 'revocation', tokenId, holderKey }, options, domain);
  print([
    [
      ['green', '✓'],
      ` Revoked the ${tokenId === undefined ? `key ${holderKey}` : `token ${tokenId}`}, and all that was delegated under it.`,
    ],
  ]);
}
