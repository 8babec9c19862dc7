// The shape of warranto.yaml. Unknown members are errors, so that a typo cannot drop a restriction.
import * as z from 'zod';
import { FIELD_TYPES } from '../core/constraints/fields.js';
import { LEVELS } from '../core/grants/level.js';
import { DEFAULT_LIMITS, type Limits } from '../core/limits.js';
import { isObject } from '../encoding/json.js';
import { POINTER } from '../encoding/pointer.js';
import { conditionSchema } from './conditions.js';
import { actionTypeSchema } from '../caid/action-type.js';
import { duration, name, names, seconds } from './atoms.js';
import { webhooksSchema } from './webhooks.js';
import { gateSchema } from './gate.js';
import { KEY_STATES } from '../core/inputs/keys.js';
import { isFetchable } from '../encoding/url.js';

/** zod drops a key named `__proto__` without a word, and the restriction under it would go too. */
function mapOf<T extends z.ZodType>(value: T): z.ZodType<Record<string, z.output<T>>, Record<string, z.input<T>>> {
  const record = z.record(name, value);
  return z.preprocess((input, context) => {
    if (isObject(input) && Object.hasOwn(input, '__proto__')) context.addIssue('"__proto__" cannot be a name');
    return input;
  }, record) as never;
}

const jwk = z.looseObject({ kty: z.string(), kid: name.optional() }).describe('A public key: Ed25519, P-256 or RSA.');
const claim = name
  .refine((text) => !text.startsWith('/') || POINTER.test(text), 'is not a JSON pointer')
  .describe("A claim's name, or a JSON pointer into the claims.");
const source = z
  .strictObject({ claim: claim.optional(), value: name.optional() })
  .refine((given) => (given.claim === undefined) !== (given.value === undefined), 'needs either "claim" or "value"');
const levels = mapOf(z.enum(LEVELS));

const state = z
  .enum(KEY_STATES)
  .default('active')
  .describe('A retired key verifies only what is stored; a withdrawn one, nothing.');
const keyFile = {
  jwk: jwk.optional(),
  file: name.optional().describe('A file that holds a public JWK, a JWK set or a PEM key.'),
  kid: name.optional().describe('For a PEM file. By default, the thumbprint.'),
  alg: z.enum(['RS256', 'PS256']).optional().describe('For an RSA key in a PEM file.'),
  state,
};
const fetchedUrl = name.refine(isFetchable, 'expected an https URL with no password, or http on loopback');

const roleKey = z.strictObject({
  role: z.enum(['issuer', 'evaluator']).describe('An issuer raises authority, and an evaluator lowers it.'),
  identity: name.describe('Who holds the key. No identity holds keys of both roles.'),
  ...keyFile,
  jwksUrl: fetchedUrl.optional(),
  discovery: z
    .union([z.literal(true), fetchedUrl], 'expected true, or the https URL of the metadata')
    .optional()
    .describe("OpenID discovery: true for the issuer's own."),
  spiffeBundle: name.optional().describe('A SPIFFE bundle file, which is read again at each refresh.'),
  maxAgeSeconds: seconds.optional().describe('How long a fetched key set stays usable. By default, an hour.'),
  refreshSeconds: seconds.optional().describe('How often it is fetched. By default, five minutes.'),
  signs: z
    .array(z.enum(['tokens', 'records']))
    .min(1)
    .optional()
    .describe('By default, all that its role may sign.'),
});

const statusList = z.strictObject({
  uri: name,
  maxAgeSeconds: seconds.default(300),
  issuer: name.optional().describe("The list's `iss`. By default, the domain's issuer."),
  keys: z.array(jwk).min(1).optional().describe("Who signs the list. By default, the domain's evaluator keys."),
});

const domain = z.strictObject({
  issuer: name.describe('The `iss` of the root tokens of this domain.'),
  formats: names.describe('The formats that it may use: agent-delegation, aat, oauth, or one that you registered.'),
  keys: z.array(roleKey).min(1, 'must not be empty'),
  principal: z
    .strictObject({ agentId: source, skill: source, user: source, tier: source })
    .partial()
    .default({})
    .describe('Where each attribute comes from. By default the claims client_id, skill, sub and tier.'),
  confers: levels.optional().describe('The trust map: the highest level taken from this domain, by action class.'),
  baseline: levels.default({}).describe('The level of a grant that has no record, by action class.'),
  bearer: z.boolean().default(false).describe('Accept tokens that are bound to no key.'),
  scopeClaim: claim.default('scope'),
  audiences: mapOf(names).default({}).describe("This domain's other names for each recipient."),
  statusLists: z.array(statusList).default([]),
});

const field = z.strictObject({
  at: z.string().regex(POINTER, 'is not a JSON pointer, such as /body/amount').optional(),
  type: z.enum(FIELD_TYPES).optional(),
});

const pinnedProfile = z.strictObject({
  pin: name.describe('sha256: and the hash of the profile, as `warranto check` prints it.'),
  profile: z.record(z.string(), z.unknown()),
});

const caid = z.strictObject({
  type: actionTypeSchema,
  arguments: pinnedProfile.describe("Maps the action's own arguments onto the type."),
  representations: mapOf(pinnedProfile).describe('Maps each other representation, by name, onto the type.'),
});

const action = z.strictObject({
  class: name.optional().describe("The action class that grants name. By default, the capability's name."),
  scope: name.optional().describe("What a token's scopes must cover. By default, the capability's name."),
  fields: mapOf(field).default({}).describe("Where each constraint's key lies in the arguments, and its type."),
  material: z
    .union([z.literal('all'), z.array(name)], 'expected "all" or a list of field names')
    .default('all')
    .describe('The fields that make two calls the same call.'),
  unattended: z.array(conditionSchema).default([]).describe('What a call must meet to run without a human.'),
  holdFor: duration.default(86_400).describe('How long a held call can be approved and released.'),
  outcomeWithin: duration
    .default(600)
    .describe('How long after a release its outcome may come, before it is indeterminate.'),
  selfApproval: z.boolean().default(true).describe('Whether the user whom a call is made for may approve it.'),
  redact: z.array(name).default([]).describe('Fields that the audit log leaves out.'),
  caid: caid.optional().describe('How a release may name this call in another representation.'),
});

const approver = z.strictObject({
  identity: name,
  ...keyFile,
  domain: name.optional().describe('Required with several domains.'),
  users: z.union([z.literal('any'), names], 'expected "any" or a list of users'),
  passkeys: z.boolean().optional().describe('Whether enrolled passkeys sign too. By default, only if there is no key.'),
  classes: names.optional().describe('By default, every action class.'),
  userId: name.optional().describe("The approver's own name as a user, for `selfApproval`. By default, the identity."),
});

const client = z.strictObject({
  identity: name,
  tokenSha256: z.string().regex(/^[0-9a-fA-F]{64}$/, 'expected the SHA-256 of the token, in hex'),
  recipients: names.optional().describe('Required with several recipients.'),
});

const count = z.int().positive();
const limits = z
  .strictObject({
    ...(Object.fromEntries(Object.keys(DEFAULT_LIMITS).map((key) => [key, count])) as Record<
      keyof Limits,
      typeof count
    >),
    // These two bound recursion.
    jsonDepth: count.max(500),
    constraintDepth: count.max(200),
    cacheBytes: z.int().nonnegative(),
  })
  .partial();

export const configSchema = z.strictObject({
  $schema: z.string().optional(),
  recipients: names.describe('The services that this verifier decides for.'),
  clock: z.strictObject({
    source: name.describe('Which clock supplies the evaluation instant.'),
    skewSeconds: z.number().min(0).max(86_400).describe("How far ahead an issuer's clock may run."),
  }),
  domains: z.array(domain).min(1, 'must not be empty'),
  actions: mapOf(action).describe('By capability. A capability that is not declared is refused.'),
  approvers: z.array(approver).default([]),
  clients: z.array(client).default([]).describe('The enforcement points that may call the service. Never an agent.'),
  store: z
    .string()
    .regex(/^(?:sqlite:(?!:memory:|file:).|postgres(?:ql)?:\/\/)/, 'expected sqlite:FILE or postgres://…')
    .default('sqlite:./warranto.db'),
  publicUrl: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe('Where approvers reach the service.'),
  operators: z
    .array(name)
    .default([])
    .describe('Who may read the audit log, every hold and every grant in the console.'),
  webhooks: webhooksSchema.default([]),
  gate: gateSchema.prefault({}),
  limits: limits.default({}),
});

/** A configuration as it is written. */
export type Config = z.input<typeof configSchema>;
export type CheckedConfig = z.output<typeof configSchema>;
export type DomainConfig = CheckedConfig['domains'][number];
export type ActionConfig = CheckedConfig['actions'][string];
