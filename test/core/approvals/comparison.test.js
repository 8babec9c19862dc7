import { expect, test } from 'vitest';
import { OTHER, sha256Hex } from '../../support/scenes.js';
import { call, config, jcs, principal } from '../../support/world.js';
import { hold, release } from './steps.js';

/** A profile that finds the sum and the payee at these pointers. */
function pinned(...sources) {
  const profile = {
    '@version': 'CAID-MAPPING-PROFILE-v1',
    profile_id: 'payments',
    source_format: { media_type: 'application/json', schema: 'payment', version: '1' },
    target_action_type: 'payment.1',
    loss_policy: 'no-material-field-loss',
    material_source_paths: sources,
    rules: ['sum', 'payee'].map((name, index) => ({
      source_path: sources[index],
      target_field: name,
      transform: 'copy',
    })),
  };
  return { pin: `sha256:${sha256Hex(jcs(profile))}`, profile };
}

const required = [
  { name: 'sum', type: 'integer' },
  { name: 'payee', type: 'string' },
];
const LISTED = {
  material: ['amount', 'to'],
  caid: {
    type: { action_type: 'payment.1', required_fields: required },
    arguments: pinned('/amount', '/to'),
    representations: { rest: pinned('/value', '/creditor') },
  },
};

function faultOf(candidate, action) {
  const options = { config: config({ action }) };
  return release(hold(options), { ...options, call: candidate }).fault;
}

test.each([
  ['its arguments', call({ amount: 49, to: 'acme' })],
  ['its capability', call(undefined, { capability: 'crm.read' })],
  ['its recipient', call(undefined, { recipient: OTHER })],
  ['its principal', call(undefined, { principal: principal('payer') })],
  ['its domain', call(undefined, { domain: OTHER })],
  ['a material field', call({ amount: 49, to: 'acme' }), LISTED],
  ['a material field', call({ value: 49, creditor: 'acme' }, { representation: 'rest' }), LISTED],
])('a mismatch in %s is named', (what, candidate, action) => {
  const message = `the candidate call differs from the frozen one in ${what}`;
  expect(faultOf(candidate, action)).toMatchObject({ code: 'call_differs', rule: 'call', message });
});

test.each([
  ['a material field is absent', call({ amount: 50 })],
  ['no profile is pinned for the representation "soap"', call(undefined, { representation: 'soap' })],
  ['"right:missing_source_field:/value, right:missing', call({}, { representation: 'rest' })],
])('a comparison that cannot be made says why: %s', (why, candidate) => {
  const { code, message } = faultOf(candidate, LISTED);
  expect(code).toBe('call_indeterminate');
  expect(message).toContain(`the candidate call cannot be compared with the frozen one: ${why}`);
});
