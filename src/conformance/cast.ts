// Plays everyone in a scenario, with the corpus's public keys. It signs what `warranto/issue` would refuse to.
import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { InputError } from '../config/input-error.js';
import { thumbprintUri } from '../core/inputs/principal.js';
import { sha256 } from '../crypto/hash.js';
import { quote } from '../encoding/text.js';
import { DISPOSITION_TYPE } from '../formats/approver-token.js';
import { signRead } from '../issue/dispositions.js';
import { type Signer, signerFor } from '../issue/keys.js';
import { type RecordDraft, signRecord } from '../issue/records.js';
import { secondsAt, signJws } from '../issue/signing.js';
import { type Corpus, readCorpusFile } from './corpus.js';
import type { Authority, Call } from './steps.js';

/** How long before the scenario its tokens were issued. */
const TOKEN_AGE = 600;

const text = z.string();
const secrets = z.strictObject({
  keys: z.record(text, z.strictObject({ kty: text, crv: text, x: text, d: text, kid: text })),
  clients: z.record(text, text),
  request: z.strictObject({ method: text, url: text }),
});
const config = z.object({ recipients: z.tuple([text]), domains: z.tuple([z.object({ issuer: text })]) });

export interface Chain {
  readonly format: Authority['format'];
  readonly tokens: readonly string[];
  readonly leaf: { readonly token: string; readonly id: string; readonly holder: string };
}

export function lookUp<T>(things: Readonly<Record<string, T>>, name: string): T {
  if (!Object.hasOwn(things, name)) throw new InputError(`the corpus is damaged: nothing is named ${quote(name)}`);
  return things[name] as T;
}

function inputHash(token: string): string {
  return sha256(token.slice(0, token.lastIndexOf('.')));
}

export class Cast {
  readonly secrets: z.output<typeof secrets>;
  readonly recipient: string;
  private readonly issuer: string;

  constructor({ service }: Corpus) {
    const { recipients, domains } = readCorpusFile(service.config, config);
    this.secrets = readCorpusFile(service.secrets, secrets);
    this.recipient = recipients[0];
    this.issuer = domains[0].issuer;
  }

  mint({ format, hops }: Authority): Chain {
    const now = secondsAt();
    const tokens: string[] = [];
    let leaf: Chain['leaf'] | undefined;
    for (const [depth, { principal, holder, entries, signer, expiresIn }] of hops.entries()) {
      const parent = format === 'aat' ? leaf?.holder : undefined;
      const claims = {
        iss: parent ? thumbprintUri(this.thumbprint(parent)) : this.issuer,
        aud: this.recipient,
        client_id: principal.agentId,
        skill: principal.skill,
        sub: principal.user,
        tier: principal.tier,
        jti: randomUUID(),
        iat: now - TOKEN_AGE,
        exp: now + expiresIn,
        cnf: format === 'aat' ? { jwk: this.publicJwk(holder) } : { jkt: this.thumbprint(holder) },
        authorization_details: entries,
        ...(format !== 'oauth' && { del_depth: depth, del_max_depth: 4 }),
        ...(leaf && { par_hash: inputHash(leaf.token) }),
      };
      const header = { typ: format === 'aat' ? 'aat+jwt' : 'at+jwt', ...(!parent && { kid: 'issuer' }) };
      leaf = { token: signJws(this.signer(signer ?? parent ?? 'issuer'), header, claims), id: claims.jti, holder };
      tokens.push(leaf.token);
    }
    return { format, tokens, leaf: leaf as Chain['leaf'] };
  }

  prove({ format, leaf }: Chain, call: Call, prover = leaf.holder): string {
    const fresh = { jti: randomUUID(), iat: secondsAt() };
    if (format === 'aat') {
      const bound = {
        aat_id: leaf.id,
        aat_hash: inputHash(leaf.token),
        aat_tool: call.capability,
        hta: call.arguments,
      };
      return signJws(this.signer(prover), { typ: 'aat-pop+jwt' }, { ...fresh, ...bound });
    }
    const { method: htm, url: htu } = this.secrets.request;
    const header = { typ: 'dpop+jwt', jwk: this.publicJwk(prover) };
    return signJws(this.signer(prover), header, { ...fresh, htm, htu, ath: sha256(leaf.token) });
  }

  /** It goes under the name of `key`, whoever signs it. */
  disposition(claims: object, key: string, signer = key): string {
    const header = { typ: DISPOSITION_TYPE, kid: this.thumbprint(key) };
    return signJws(this.signer(signer), header, { ...claims, jti: randomUUID(), iat: secondsAt() });
  }

  read(url: string): string {
    return signRead({ key: lookUp(this.secrets.keys, 'approver'), url });
  }

  record(members: object, key: string, age: number): object {
    const record = { ...members, ts: new Date(Date.now() - age * 1000) } as RecordDraft;
    return signRecord({ domain: this.issuer, key: lookUp(this.secrets.keys, key), record });
  }

  /** The keys note no role, so each can stand in any. */
  private signer(name: string): Signer {
    return signerFor(lookUp(this.secrets.keys, name), 'agent', 'a step');
  }

  private thumbprint(name: string): string {
    return this.signer(name).publicKey.thumbprint;
  }

  private publicJwk(name: string): object {
    const { kty, crv, x } = lookUp(this.secrets.keys, name);
    return { kty, crv, x };
  }
}
