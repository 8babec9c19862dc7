// The console's routes on loopback, and someone who uses them as the page does.
import { createHash, randomBytes } from 'node:crypto';
import pino from 'pino';
import { expect, onTestFinished } from 'vitest';
import { addConsole } from '../../src/console/routes.js';
import { Metrics } from '../../src/service/metrics.js';
import { createService } from '../../src/service/server.js';
import { inviting, removing } from '../../src/verifier/jobs/passkeys.js';
import { authenticator } from './authenticator.js';
import { openDesk } from './desk.js';
import { realNow } from './service.js';
import { hash } from './world.js';

/** dana decides for alice, erin for bob, and olga only reads. */
export const PEOPLE = {
  approvers: [
    { identity: 'dana', users: ['alice'] },
    { identity: 'erin', users: ['bob'] },
  ],
  operators: ['olga'],
};

/** Requests always go to `url`. `origin` is only what the browser would say. */
export function person({ url, origin = url.replace('127.0.0.1', 'localhost') }, passkey = authenticator()) {
  const me = {
    url,
    passkey,
    cookie: '',
    token: '',
    /** A header that is `undefined` is left out. */
    async ask(name, input = {}, more = {}) {
      const all = { origin, cookie: me.cookie, 'warranto-session': me.token, ...more };
      const headers = Object.entries(all).filter(([, value]) => value !== undefined);
      const response = await fetch(`${me.url}/console/api/${name}`, {
        method: 'POST',
        headers,
        body: JSON.stringify(input),
      });
      const answer = { status: response.status, headers: response.headers, body: await response.json() };
      if (answer.body.token)
        [me.token, me.cookie] = [answer.body.token, answer.headers.get('set-cookie').split(';')[0]];
      return answer;
    },
    status: async (...request) => (await me.ask(...request)).status,
    async enrol(link, as) {
      const invitation = await me.ask('invitation', { link });
      if (invitation.status !== 200) return invitation;
      return me.ask('enrol', { link, response: passkey.create(invitation.body.options.challenge, { origin, ...as }) });
    },
    async sign(said, as) {
      const { body: nonce } = await me.ask('nonce');
      return passkey.assert(JSON.stringify({ origin, ...nonce, ...said }), { origin, ...as });
    },
    signIn: async (said, as) => me.ask('sign-in', await me.sign({ typ: 'warranto-sign-in', ...said }, as)),
    async word(verb, instance, said, as) {
      const { frozen: text = '' } = (await me.ask('hold', { id: instance })).body;
      const frozen = createHash('sha256').update(text).digest('hex');
      return me.sign({ typ: 'warranto-disposition', verb, instance, frozen, ...said }, as);
    },
    dispose: async (...what) => me.ask('dispose', await me.word(...what)),
  };
  return me;
}

/** A desk with a console. Its clock starts at the real time, so that the CLI can share its store. */
export async function openConsole(options = {}) {
  const desk = await openDesk({ clock: { now: realNow() }, ...PEOPLE, ...options });
  const { verifier } = desk;
  const metrics = new Metrics(verifier);
  const app = createService(verifier, metrics, pino({ level: 'silent' }));
  addConsole(app, verifier, metrics);
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  verifier.startNotifying(url);
  onTestFinished(() => app.close());
  const origin = options.publicUrl ? new URL(options.publicUrl).origin : url.replace('127.0.0.1', 'localhost');
  const site = {
    ...desk,
    url,
    origin,
    async invite(identity) {
      const link = randomBytes(32).toString('base64url');
      await verifier.runner.run(() => inviting(identity, hash(link), 3600e6, 'operator:test'));
      return link;
    },
    async enrolled(identity, kind) {
      const someone = person(site, authenticator(kind));
      expect(await someone.enrol(await site.invite(identity))).toMatchObject({ status: 200 });
      return someone;
    },
    remove: (identity) => verifier.runner.run(() => removing(identity, undefined, 'operator:test')),
    reload: (changes) => verifier.reload({ ...desk.config, ...changes }),
  };
  return site;
}

/** Someone who has followed the link that `passkeys enrol` printed. */
export async function enrolledBy(run, server, identity) {
  const { stdout, stderr, exit } = await run(['passkeys', 'enrol', identity]);
  expect(exit, stderr).toBe(0);
  const someone = person(server);
  expect(await someone.enrol(stdout.trim().split('#')[1])).toMatchObject({ status: 200 });
  return someone;
}

export const refusal = (status, message) => ({ status, body: { message: expect.stringMatching(message) } });
