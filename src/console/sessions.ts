// Who is at the page. A session only reads: every disposition needs the passkey again.
import { randomBytes } from 'node:crypto';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { sha256 } from '../crypto/hash.js';
import { SECOND } from '../encoding/time.js';
import type { Person } from '../verifier/faces/passkeys.js';
import type { StatefulVerifier } from '../verifier/verifier.js';
import { consoleUrl } from '../wire/console-address.js';

/** Browsers send a cookie to every port of a host, so half of a session's secret stays in the page's own storage. */
export const SESSION_HEADER = 'warranto-session';

const random = (): string => randomBytes(32).toString('base64url');

export class Sessions {
  constructor(private readonly verifier: StatefulVerifier) {}

  get url(): URL {
    return new URL(consoleUrl(this.verifier.baseUrl as string));
  }

  /** `admit` throws unless the session may begin. Returns the half of its secret that the page keeps. */
  async begin(reply: FastifyReply, admit: (session: string) => Promise<void>): Promise<{ token: string }> {
    const cookie = random();
    const token = random();
    await admit(`${cookie}.${token}`);
    this.setCookie(reply, cookie, this.verifier.passkeys.sessionLength / SECOND);
    return { token };
  }

  async end(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    await this.verifier.passkeys.signOut(this.secretOf(request));
    this.setCookie(reply, '', 0);
  }

  person(request: FastifyRequest): Promise<Person | undefined> {
    return this.verifier.passkeys.person(this.secretOf(request));
  }

  private get cookieName(): string {
    const { protocol, href } = this.url;
    return `${protocol === 'https:' ? '__Host-' : ''}warranto-${sha256(href, 'hex').slice(0, 8)}`;
  }

  private secretOf({ headers }: FastifyRequest): string {
    const [, cookie = ''] = new RegExp(`(?:^|;\\s*)${this.cookieName}=([\\w-]+)`).exec(headers.cookie ?? '') ?? [];
    return `${cookie}.${String(headers[SESSION_HEADER])}`;
  }

  private setCookie(reply: FastifyReply, value: string, seconds: number): void {
    const { protocol, pathname } = this.url;
    const scope = protocol === 'https:' ? 'Path=/; Secure' : `Path=${pathname}`;
    reply.header('set-cookie', `${this.cookieName}=${value}; Max-Age=${seconds}; HttpOnly; SameSite=Strict; ${scope}`);
  }
}
