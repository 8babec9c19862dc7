// Turns every feature on: a signed webhook for all events, an approver, a JWKS source, a status list, 200 revocations
// and 20 ceilings about others, and a redacted field on another action. Payments have an `unattended` condition already.
// The usual tokens stay like the peers': a configured key signs them, and they refer to no status list.
import { randomBytes, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateKey, signRecord, signStatusList } from '../../dist/issue/index.js';
import { ISSUER } from './deployment.js';
import { script, startServer } from './load.js';
import { scratch } from './service.js';

/** A user with a grant, whom a ceiling has stopped. */
export const STOPPED = 'mallory';

const published = scratch();
const neighbour = await startServer((port) => script('neighbour', port, published), '/');
neighbour.child.unref();
const url = (name) => `http://127.0.0.1:${neighbour.port}/${name}`;

function publish(text) {
  const name = randomUUID();
  writeFileSync(join(published, name), text);
  return url(name);
}

function statusList(key) {
  const name = randomUUID();
  const token = signStatusList({ key, uri: url(name), size: 100_000, revoked: [7, 70_000], lifetimeSeconds: 86_400 });
  writeFileSync(join(published, name), token);
  return { uri: url(name), token };
}

function incidents(key) {
  const users = [STOPPED, ...Array.from({ length: 19 }, (_, index) => `other-${index}`)];
  return [
    ...Array.from({ length: 200 }, () => ({ recordType: 'revocation', tokenId: randomUUID() })),
    ...users.map((user) => ({ recordType: 'ceiling', level: 'none', user })),
  ].map((record) => signRecord({ domain: ISSUER, key, record: { ...record, ts: '2021-01-01T00:00:00Z' } }));
}

export function withFeatures(world) {
  const { config, evaluator, ledger } = world;
  const [domain] = config.domains;
  const [approver, provider] = [generateKey(), generateKey({ kid: 'provider' })];
  const jwksUrl = publish(JSON.stringify({ keys: [provider.publicKey] }));
  const list = statusList(evaluator.privateKey);
  const secret = join(scratch(), 'webhook.secret');
  writeFileSync(secret, `whsec_${randomBytes(32).toString('base64')}`, { mode: 0o600 });
  const keys = [...domain.keys, { role: 'issuer', identity: 'provider', jwksUrl }];
  return {
    ...world,
    approver,
    provider,
    status: { uri: list.uri, index: 3 },
    /** What a user of the evaluator would have fetched. */
    fetched: (asOf) => ({
      keySets: [{ domain: ISSUER, source: jwksUrl, asOf, keys: [provider.publicKey] }],
      statusLists: [{ ...list, asOf }],
    }),
    ledger: [...ledger, ...incidents(evaluator.privateKey)],
    config: {
      ...config,
      domains: [{ ...domain, keys, statusLists: [{ uri: list.uri }] }],
      actions: { ...config.actions, 'accounts.reset': { redact: ['password'] } },
      approvers: [{ identity: 'dana', jwk: approver.publicKey, users: 'any' }],
      webhooks: [{ name: 'sink', url: url('hook'), secret: { file: secret } }],
    },
  };
}
