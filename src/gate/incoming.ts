// What both gates read from an HTTP request: the caller's paths, and the type of its body.
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { FastifyRequest } from 'fastify';
import { JsonError, readJson } from '../encoding/json-parser.js';
import { credential } from '../service/http.js';
import { PATHS_HEADER } from '../wire/names.js';
import { RequestError } from '../wire/request-error.js';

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

/** The body's media type, which must be `wanted` or `alternative`. @throws RequestError */
export function checkedType(headers: IncomingHttpHeaders, wanted: string, alternative = wanted): string {
  const type = /^([^;\s]+)\s*(?:;\s*charset="?utf-8"?\s*)?$/.exec(headers['content-type']?.toLowerCase() ?? '')?.[1];
  if ((type !== wanted && type !== alternative) || (headers['content-encoding'] ?? 'identity') !== 'identity')
    throw new RequestError(415, `the body must be ${wanted}, in UTF-8 and not compressed`);
  return type;
}
