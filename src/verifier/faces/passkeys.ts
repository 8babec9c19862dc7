// Passkeys, the links that enrol them, and the sessions that they begin. The store keeps only digests of both.
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { type Asserted, entriesOf, verifyAsserted } from '../../approvers/signatures.js';
import type { Assertion, Nonce, Said } from '../../approvers/statement.js';
import { fail } from '../../core/fault.js';
import { sha256 } from '../../crypto/hash.js';
import { type Duration, SECOND } from '../../encoding/time.js';
import { deleteTicket, listPasskeys, type Passkey, readTicket, sharedSecret } from '../../store/passkeys.js';
import { consoleUrl } from '../../wire/console-address.js';
import type { Viewer } from '../api.js';
import { enrolling, inviting, isNamed, removing, SESSION, signingIn } from '../jobs/passkeys.js';
import type { Runner } from '../runner.js';

export interface Person extends Viewer {
  readonly identity: string;
  readonly isOperator: boolean;
}

const random = (): string => randomBytes(32).toString('base64url');

export class PasskeysFace {
  readonly sessionLength = SESSION;
  private secret: string | undefined;

  constructor(private readonly runner: Runner) {}

  async list(): Promise<(Passkey & { state: 'active' | 'removed' | 'not configured' })[]> {
    const passkeys = await listPasskeys(this.runner.store.db);
    return passkeys.map((one) => ({
      ...one,
      state: one.removedSeq !== null ? 'removed' : this.isNamed(one.identity) ? 'active' : 'not configured',
    }));
  }

  /** Those of one person that have not been removed. */
  async of(identity: string): Promise<Passkey[]> {
    const passkeys = await listPasskeys(this.runner.store.db);
    return passkeys.filter((one) => one.identity === identity && one.removedSeq === null);
  }

  /** The secret of a new link, or nothing if the configuration does not name this person. */
  async invite(identity: string, validFor: Duration, by: string): Promise<string | undefined> {
    if (!this.isNamed(identity)) return undefined;
    const link = random();
    await this.runner.run(() => inviting(identity, sha256(link), validFor, by));
    return link;
  }

  /** Whom an open link is for. */
  invited(link: string): Promise<string | undefined> {
    return this.holderOf('invitation', link);
  }

  async enrol(link: string, created: Parameters<typeof enrolling>[1], session: string): Promise<void> {
    const fault = await this.runner.run(() => enrolling(sha256(link), created, sha256(session)));
    if (fault) throw fault;
  }

  remove(identity: string, id: string | undefined, by: string): Promise<{ passkeys: number; links: number }> {
    return this.runner.run(() => removing(identity, id, by));
  }

  async signIn(assertion: Assertion, session: string): Promise<void> {
    const asserted = await this.verify(assertion, 'warranto-sign-in');
    const fault = await this.runner.run(() => signingIn(asserted, sha256(session)));
    if (fault) throw fault;
  }

  async signOut(session: string): Promise<void> {
    await this.runner.store.write((db) => deleteTicket(db, sha256(session)));
  }

  /** Entitlements come from the configuration as it is now. */
  async person(session: string): Promise<Person | undefined> {
    const identity = await this.holderOf('session', session);
    if (identity === undefined) return undefined;
    const { policy, engine } = this.runner.deployment;
    return { identity, entries: entriesOf(identity, policy), isOperator: engine.config.operators.includes(identity) };
  }

  /** The verifier vouches for each statement's time, so that none can be signed in advance. Making one stores nothing. */
  async nonce(): Promise<Nonce> {
    const iat = Math.floor(this.runner.now() / SECOND);
    return { iat, jti: await this.sealed(iat, random()) };
  }

  async verify(assertion: Assertion, typ: Said['typ']): Promise<Asserted> {
    const { runner } = this;
    const asserted = await verifyAsserted(runner.store.db, assertion, typ, runner.deployment.policy);
    if (asserted.origin !== new URL(consoleUrl(runner.base as string)).origin)
      fail('audience_mismatch', 'it was signed on another site');
    const expected = await this.sealed(asserted.issuedAt / SECOND, asserted.id.split('.')[0] as string);
    if (!timingSafeEqual(Buffer.from(sha256(expected)), Buffer.from(sha256(asserted.id))))
      fail('malformed', 'its nonce is not ours');
    return asserted;
  }

  private isNamed(identity: string): boolean {
    return isNamed(identity, this.runner.deployment);
  }

  private async holderOf(kind: 'invitation' | 'session', secret: string): Promise<string | undefined> {
    const ticket = await readTicket(this.runner.store.db, kind, sha256(secret), this.runner.now());
    return ticket && this.isNamed(ticket.identity) ? ticket.identity : undefined;
  }

  private async sealed(iat: number, salt: string): Promise<string> {
    this.secret ??= await this.runner.store.write((db) => sharedSecret(db, 'nonces', random()));
    return `${salt}.${createHmac('sha256', this.secret).update(`${iat}.${salt}`).digest('base64url')}`;
  }
}
