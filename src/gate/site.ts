// What the two gates share over HTTP: their own address, the caller's credentials, and the challenge.
import type { IncomingMessage } from 'node:http';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { JsonError, readJson } from '../encoding/json-parser.js';
import { isLoopback } from '../encoding/url.js';
import { aatEntry } from '../formats/aat/entry.js';
import { delegationEntry } from '../formats/agent-delegation/entry.js';
import { OAUTH_ALGORITHMS } from '../formats/jws.js';
import { credential, send } from '../service/http.js';
import type { StatefulVerifier } from '../verifier/verifier.js';
import { holdUrl } from '../wire/console-address.js';
import { PATHS_HEADER } from '../wire/names.js';
import { RequestError } from '../wire/routes.js';

const METADATA = '/.well-known/oauth-protected-resource';

/** Node keeps only the first of two `Authorization` headers, and a proxy may have judged the other. */
function checkSingle({ rawHeaders }: IncomingMessage): void {
  const names = rawHeaders.filter(
    (name, index) => index % 2 === 0 && /^(?:authorization|dpop|content-type|warranto-paths)$/i.test(name),
  );
  if (names.length > 1 && new Set(names.map((name) => name.toLowerCase())).size < names.length)
    throw new RequestError(400, 'a header is repeated');
}

/** The paths of a request, or nothing if it presents none. `inBody` is what its body presents. */
export function presentedPaths(request: FastifyRequest, inBody: unknown): unknown {
  checkSingle(request.raw);
  const { authorization, dpop, [PATHS_HEADER]: header } = request.headers;
  if ([authorization, header, inBody].filter((given) => given !== undefined).length > 1)
    throw new RequestError(400, 'authority is presented in more than one way');
  if (typeof header === 'string') {
    const { parsed } = readJson(header, [true]);
    if (parsed instanceof JsonError)
      throw new RequestError(400, `the Warranto-Paths header is not JSON: ${parsed.message}`);
    return parsed.value;
  }
  if (authorization === undefined) return inBody;
  const bound = credential(request, 'DPoP');
  // A bound token that comes as a bearer token has no proof, and so is refused.
  return [
    {
      format: 'oauth',
      tokens: [bound ?? credential(request, 'Bearer') ?? ''],
      proof: bound === undefined ? undefined : dpop,
    },
  ];
}

export class Site {
  /** Where it listens. */
  url = '';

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
    if (base !== this.url || base.endsWith(`/${host}`) || !URL.canParse(`http://${host}`)) return base;
    const asked = new URL(`http://${host}`);
    if (isLoopback(asked) && asked.port === new URL(base).port) return asked.origin;
    const recipient = URL.canParse(this.recipient) ? new URL(this.recipient) : undefined;
    return recipient?.host === host ? recipient.origin : base;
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
