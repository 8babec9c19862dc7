// The `webhooks` member: who is told of holds, and of what becomes of them.
import * as z from 'zod';
import { isFetchable } from '../encoding/url.js';
import { secret } from './gate.js';

export const EVENTS = ['hold', 'disposition', 'expiry', 'outcome', 'passkey'] as const;
export const WEBHOOK_URL = 'expected an https URL with no password, or http on loopback';

const webhook = z
  .strictObject({
    name: z
      .string()
      .regex(/^[\w.-]{1,64}$/, 'expected letters, digits, dots and dashes')
      .describe('What its waiting messages are filed under.'),
    url: z
      .union([z.string().refine(isFetchable, WEBHOOK_URL), secret], `${WEBHOOK_URL}; or {file} or {env}`)
      .describe('Or where to read it from, if the URL is itself a secret.'),
    format: z.enum(['standard', 'slack']).default('standard'),
    secret: secret.optional().describe('whsec_ and 24 to 64 random bytes in base64, as Standard Webhooks has it.'),
    events: z
      .array(z.enum(EVENTS))
      .min(1)
      .default([...EVENTS]),
    arguments: z.boolean().default(false).describe("Send a hold's arguments, less its redacted fields."),
  })
  .refine((given) => given.format === 'slack' || given.secret, {
    path: ['secret'],
    error: 'is required, so that the receiver can tell who sent a message',
  });

export const webhooksSchema = z
  .array(webhook)
  .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'two have the same name');
export type WebhookConfig = z.output<typeof webhook>;
