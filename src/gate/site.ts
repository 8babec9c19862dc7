// A gate's own address, and what it tells a caller about how to authenticate there.
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { isLoopback } from '../encoding/url.js';
import { aatEntry } from '../formats/aat/entry.js';
import { delegationEntry } from '../formats/agent-delegation/entry.js';
import { OAUTH_ALGORITHMS } from '../formats/jws.js';
import { credential, send } from '../service/http.js';
import type { StatefulVerifier } from '../verifier/verifier.js';
import { holdUrl } from '../wire/console-address.js';

const METADATA = '/.well-known/oauth-protected-resource';

export class Site {
  /** Where it listens. */
  url = '';
  /** Callers mostly use one name, such as `localhost`, so it is worked out once. */
  private alias: { readonly host: string; readonly origin: string | undefined } | undefined;

  constructor(
    private readonly verifier: StatefulVerifier,
    readonly recipient: string,
  ) {}

  /** Where people reach it. */
  get base(): string {
    return this.verifier.config.publicUrl?.replace(/\/$/, '') ?? this.url;
  }

  /** What a DPoP proof must name. The `Host` header only chooses among names that are ours. */
  baseFor({ headers: { host = '' } }: FastifyRequest): string {
    const { base } = this;
    if (base !== this.url || base.endsWith(`/${host}`)) return base;
    if (this.alias?.host !== host) this.alias = { host, origin: this.originNamed(host) };
    return this.alias.origin ?? base;
  }

  private originNamed(host: string): string | undefined {
    if (!URL.canParse(`http://${host}`)) return undefined;
    const asked = new URL(`http://${host}`);
    if (isLoopback(asked) && asked.port === new URL(this.url).port) return asked.origin;
    const recipient = URL.canParse(this.recipient) ? new URL(this.recipient) : undefined;
    return recipient?.host === host ? recipient.origin : undefined;
  }

  approvalLink(id: string): string {
    return holdUrl(this.base, id);
  }

  /** RFC 6750: with no credentials at all there is no error code. */
  challenge(request: FastifyRequest, reply: FastifyReply, body?: object): FastifyReply {
    const { origin, pathname } = new URL(this.baseFor(request) + (request.routeOptions.url === '/mcp' ? '/mcp' : ''));
    const parameters = `${body ? 'error="invalid_token", ' : ''}resource_metadata="${origin}${METADATA}${pathname.replace(/\/$/, '')}"`;
    const scheme = credential(request, 'DPoP') === undefined ? 'Bearer' : `DPoP algs="${OAUTH_ALGORITHMS.join(' ')}",`;
    return send(
      reply.header('www-authenticate', `${scheme} ${parameters}`),
      401,
      body ?? { error: 'unauthorized', message: 'no authority was presented' },
    );
  }

  /** RFC 9728. It holds properties of the verifier, and nothing of any grant. */
  addMetadata(app: FastifyInstance): void {
    const serve = (_request: FastifyRequest, reply: FastifyReply): FastifyReply => {
      const { policy, extensions } = this.verifier;
      const domains = [...policy.domains.values()];
      const accepts = (format: string): boolean => domains.some(({ formats }) => formats.has(format));
      const own = accepts('oauth') ? (extensions.entryTypes ?? []).map(({ type }) => type) : [];
      const types = [
        ...(accepts('oauth') || accepts('agent-delegation') ? [delegationEntry.type] : []),
        ...(accepts('aat') ? [aatEntry.type] : []),
        ...own,
      ];
      return send(reply, 200, {
        resource: this.recipient,
        authorization_servers: domains.map(({ issuer }) => issuer),
        scopes_supported: [...new Set([...policy.actions.values()].map(({ scope }) => scope))],
        bearer_methods_supported: ['header'],
        authorization_details_types_supported: types.length > 0 ? types : undefined,
        dpop_signing_alg_values_supported: OAUTH_ALGORITHMS,
        dpop_bound_access_tokens_required: domains.every(({ bearer }) => !bearer),
      });
    };
    app.get(METADATA, serve);
    app.get(`${METADATA}/*`, serve);
  }
}
