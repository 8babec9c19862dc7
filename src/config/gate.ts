// The `gate` member: what stands behind a gate, and how requests map to capabilities.
import * as z from 'zod';
import { RELEASE_CAPABILITY } from '../core/approvals/by-id.js';
import { quote } from '../encoding/text.js';
import { headerFault, openRoutes, ROUTE_PATH, routeFault } from '../wire/routes.js';
import { duration, name } from './atoms.js';
import type { Problem } from './input-error.js';

const headerName = z.string().regex(/^[a-z0-9-]+$/, 'expected the name of a header, in lower case');

/** A secret is never written in the configuration itself. */
export const secret = z
  .strictObject({
    file: name.optional(),
    env: name.optional(),
    prefix: z.string().optional().describe('Put before it, such as "Bearer ".'),
  })
  .refine(({ file, env }) => (file === undefined) !== (env === undefined), 'needs either "file" or "env"');
export type Secret = z.output<typeof secret>;

const DEFAULT_TIMEOUT = 300;

const method = z.enum(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE']);

const refusingRoute = z.strictObject({
  method,
  path: z.string().regex(/^\/[^?#]*$/, 'expected a path such as /orders/purge or /orders/{order}:cancel'),
  refuse: z.literal(true).describe('Keeps this operation from passing under a wider route.'),
});

const route = z.strictObject({
  method,
  path: z
    .string()
    .regex(ROUTE_PATH, 'expected a path such as /orders/{order}/refunds, in which a parameter is a whole segment'),
  capability: name,
  headers: z.array(headerName).optional(),
  contentType: z
    .string()
    .regex(/^application\/(?:[a-z0-9.-]+\+)?json$/, 'expected a JSON media type')
    .optional(),
  refuse: z.literal(false).optional(),
});

export const upstreamUrl = z
  .string()
  .refine(
    (text) => /^https?:\/\/[^?#@]+$/i.test(text) && URL.canParse(text),
    'expected an http or https URL with no password or query',
  );

export const gateSchema = z.strictObject({
  upstream: upstreamUrl.optional().describe('A Streamable HTTP MCP endpoint, or with "routes" the base of an API.'),
  headers: z.record(headerName, secret).default({}).describe("The gate's own credential for the upstream."),
  routes: z
    .array(z.discriminatedUnion('refuse', [route, refusingRoute]))
    .min(1)
    .optional()
    .describe('Makes this an HTTP gate.'),
  wait: duration.optional().describe('How long a held call waits for its approver before it is answered.'),
  timeout: duration.default(DEFAULT_TIMEOUT).describe('How long the upstream may take.'),
});
export type GateConfig = z.output<typeof gateSchema>;

type Actions = Readonly<Record<string, { readonly outcomeWithin: number }>>;

/** An answer that comes after `outcomeWithin` can no longer be recorded as the outcome. */
export function timeoutProblems({ routes, timeout }: GateConfig, actions: Actions): Problem[] {
  const served = routes && new Set(openRoutes(routes).map(({ capability }) => capability));
  return Object.entries(actions)
    .filter(([capability, { outcomeWithin }]) => outcomeWithin < timeout && served?.has(capability) !== false)
    .map(([capability, { outcomeWithin }]) => ({
      at: ['actions', capability],
      message: `its "outcomeWithin" (${outcomeWithin} s) is below "gate.timeout" (${timeout} s), so a slow call would lose its outcome`,
    }));
}

export function gateProblems(gate: GateConfig, actions: Actions): Problem[] {
  const [{ routes = [], headers: credentials }, capabilities] = [gate, Object.keys(actions)];
  const problems: Problem[] = capabilities.includes(RELEASE_CAPABILITY)
    ? [{ at: ['actions', RELEASE_CAPABILITY], message: "is the name of the gate's own tool" }]
    : [];
  // Otherwise nothing says that this is a gate's configuration, and a gate checks it when it starts.
  if (gate.upstream !== undefined || gate.routes || gate.timeout !== DEFAULT_TIMEOUT)
    problems.push(...timeoutProblems(gate, actions));
  for (const [index, one] of routes.entries()) {
    if (one.refuse) continue;
    const message = capabilities.includes(one.capability)
      ? routeFault(one, openRoutes(routes.slice(0, index)))
      : `${quote(one.capability)} is not among the actions`;
    if (message !== undefined) problems.push({ at: ['gate', 'routes', index], message });
    for (const [place, header] of one.headers?.entries() ?? []) {
      const fault = Object.hasOwn(credentials, header) ? 'is set by the gate' : headerFault(header);
      if (fault !== undefined) problems.push({ at: ['gate', 'routes', index, 'headers', place], message: fault });
    }
  }
  return problems;
}
