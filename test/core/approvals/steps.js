// A hold and its release with no store: the core's steps, in the order in which a verifier takes them.
import { checkDisposition } from '../../../src/core/approvals/approvers.js';
import { unknownInstance } from '../../../src/core/approvals/by-id.js';
import { freeze } from '../../../src/core/approvals/frozen-call.js';
import { withOpenInstances } from '../../../src/core/approvals/holding.js';
import { decideRelease } from '../../../src/core/approvals/release.js';
import { decide, examine } from '../../../src/core/decide.js';
import { attempt } from '../../../src/core/fault.js';
import { Engine } from '../../../src/evaluator/engine.js';
import { readRelease } from '../../../src/evaluator/release-reading.js';
import { fetchedInputs } from '../../../src/evaluator/shapes.js';
import { SuppliedState, verifyLedgers } from '../../../src/evaluator/supplied-state.js';
import { fromSeconds } from '../../../src/index.js';
import { call, config, ISSUER, NOW, path, REQUEST } from '../../support/world.js';

export const [ID, SALT] = ['a'.repeat(32), 'salt'];

/** Each step takes `config`, `ledger`, `inputs`, `paths` and `call` as `judge` does, and `after`, in seconds. */
function setting({ config: given = config(), ledger = [], inputs = {}, after = 0, paths, call: made }) {
  const engine = new Engine(given);
  const { policy } = engine;
  const instant = fromSeconds(NOW + after);
  const state = new SuppliedState(policy, verifyLedgers(ledger, policy)).with(fetchedInputs.parse(inputs), instant);
  const request = { call: made, paths: [paths ?? path('oauth')].flat(), request: REQUEST };
  return { engine, policy, instant, state, request };
}

/** The decision on a call, given what the store holds `open`. */
export function submit({ open = { same: false, count: 0 }, ...options } = {}) {
  const { engine, policy, instant, state, request } = setting({ call: call(), ...options });
  return withOpenInstances(decide(examine(engine.read(request), instant, policy), state), open, policy.limits);
}

/** The frozen call, as it comes back from its stored text. */
export function hold(options = {}) {
  const { engine, policy, instant, state, request } = setting({ call: call(), ...options });
  const made = decide(examine(engine.read(request), instant, policy), state);
  const holding = { instance: ID, salt: SALT, ledger: state.ledger(ISSUER), instant, skew: policy.skew };
  return JSON.parse(JSON.stringify(freeze(made.call, made.used.path, holding)));
}

/** With no frozen call, the id is unknown. */
export function release(frozen = unknownInstance(), { state: held = 'approved', unapproved, ...options } = {}) {
  const { engine, policy, instant, state, request } = setting(options);
  const { mismatch, ...reading } = readRelease(engine, frozen, request);
  return decideRelease(examine(reading, instant, policy), { frozen, state: held, mismatch, unapproved }, state);
}

/** The fault in dana's approval of a frozen call, if it has one. */
export function approve(frozen, given, changes) {
  const { policy } = new Engine(given);
  const entries = policy.approvers.filter(({ identity }) => identity === 'dana');
  const word = { identity: 'dana', entries, verb: 'approve', instance: ID, frozenDigest: 'digest', ...changes };
  return attempt(() => checkDisposition(word, frozen, 'digest', policy));
}
