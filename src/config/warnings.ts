// What is valid, and yet probably not what the operator meant.
import type { Approver } from '../core/approvals/approvers.js';
import type { FieldType } from '../core/constraints/fields.js';
import type { Condition, Test } from '../core/constraints/unattended.js';
import type { Action, Domain, Policy } from '../core/policy.js';
import { parseDecimal } from '../encoding/decimal.js';
import type { Scalar } from '../encoding/json.js';
import { quote } from '../encoding/text.js';
import { isActionScope } from '../formats/agent-delegation/scopes.js';
import type { Location, Problem } from './input-error.js';
import { tokenKeys } from '../core/inputs/keys.js';

function canBe(member: Scalar, type: FieldType): boolean {
  if (type === 'decimal-string') return typeof member === 'number' || parseDecimal(member) !== undefined;
  return type === 'integer' ? Number.isInteger(member) : typeof member === type;
}

function fits(test: Test, type: FieldType): boolean {
  if (test.type === 'max' || test.type === 'min') return type !== 'string' && type !== 'boolean';
  if (test.type === 'one_of' || test.type === 'not_one_of')
    return [...test.members].every((member) => canBe(member, type));
  return type === 'string';
}

function* misfits({ key, test }: Condition, action: Action, field?: string): Generator<string> {
  // A key below the field's own names a member of it, whose type nobody has pinned.
  if (key !== undefined && field !== undefined) return;
  const name = key ?? field;
  if (test.type === 'each' || test.type === 'anyOf') {
    for (const inner of test.type === 'each' ? test.conditions : test.alternatives.flat())
      yield* misfits(inner, action, name);
    return;
  }
  if (name === undefined) return;
  const pinned = action.fields.get(name);
  if (pinned?.type && !fits(test, pinned.type))
    yield `this "${test.type}" cannot fit ${quote(name)}, which is a ${pinned.type}`;
  if (!pinned && /^\/|\w\.\w/.test(name)) {
    yield `${quote(name)} is read as one top-level argument; to reach a nested one, pin its pointer under "fields"`;
  }
}

/** Whether the configuration shows how tokens name an approver: by a `userId`, or by their identity as a user. */
function isRecognisable({ identity, domain }: Approver, approvers: readonly Approver[]): boolean {
  const entries = approvers.filter((entry) => entry.domain === domain);
  return (
    entries.some((entry) => entry.identity === identity && entry.userId !== undefined) ||
    entries.some(({ users }) => users !== 'any' && users.has(identity))
  );
}

/** Those who may approve this action, and whose own calls we could not tell from others'. */
function unrecognisable(action: Action, { approvers }: Policy): string[] {
  const identities = approvers
    .filter(({ state, classes }) => state === 'active' && (classes?.has(action.class) ?? true))
    .filter((approver) => !isRecognisable(approver, approvers))
    .map(({ identity }) => identity);
  return [...new Set(identities)];
}

function* actionWarnings(action: Action, at: Location, policy: Policy): Generator<Problem> {
  const domains = [...policy.domains.values()];
  if (!isActionScope(action.scope) && domains.some(({ formats }) => formats.has('agent-delegation'))) {
    yield { at, message: `no agent-delegation token can cover the scope ${quote(action.scope)}; set "scope"` };
  }
  if (domains.every(({ confers }) => confers && !confers.has(action.class))) {
    yield { at, message: `no domain confers the class ${quote(action.class)}, so every call is refused` };
  }
  if (action.material.length === 0)
    yield { at: [...at, 'material'], message: 'is empty, so any two calls count as the same' };
  for (const identity of action.selfApproval ? [] : unrecognisable(action, policy)) {
    yield {
      at: [...at, 'selfApproval'],
      message: `the approver ${quote(identity)} has no "userId", so can approve their own calls if tokens name them otherwise; set it, even to the same name`,
    };
  }
  for (const [index, condition] of action.unattended.entries()) {
    const here = [...at, 'unattended', index];
    for (const message of misfits(condition, action)) yield { at: here, message };
    const { key, test } = condition;
    const above = (other: Condition): boolean =>
      other.key === key && test.type === 'max' && other.test.type === 'min' && other.test.limit > test.limit;
    if (action.unattended.some(above))
      yield { at: here, message: 'is below the "min" on the same key, so every call is held' };
  }
}

function* domainWarnings(domain: Domain, at: Location, classes: ReadonlySet<string>): Generator<Problem> {
  for (const member of ['confers', 'baseline'] as const) {
    for (const name of domain[member]?.keys() ?? []) {
      if (!classes.has(name)) yield { at: [...at, member, name], message: 'is not the class of any action' };
    }
  }
  const signers = tokenKeys(domain);
  if (signers.length + domain.keySources.length === 0)
    yield { at: [...at, 'keys'], message: 'no issuer key signs tokens, so every path is refused' };
  else if (
    domain.keySources.length === 0 &&
    signers.every(({ key }) => key.algorithm === 'RS256') &&
    (domain.formats.has('aat') || domain.formats.has('agent-delegation'))
  ) {
    yield {
      at: [...at, 'keys'],
      message: 'RS256 keys verify oauth tokens only; a chain needs "alg": "PS256" or another key',
    };
  }
  if (
    domain.baseline.size === 0 &&
    !domain.keys.some(({ role, signs }) => role === 'issuer' && signs.includes('records'))
  ) {
    yield {
      at: [...at, 'keys'],
      message: 'no issuer key signs records, and there is no baseline, so no grant can exist',
    };
  }
  if (domain.keys.every(({ role, state }) => role !== 'evaluator' || state !== 'active')) {
    yield { at: [...at, 'keys'], message: 'there is no evaluator key, so nobody can demote a grant or revoke a token' };
  }
}

export function warningsFor(policy: Policy): Problem[] {
  const classes = new Set([...policy.actions.values()].map((action) => action.class));
  return [
    ...[...policy.domains.values()].flatMap((domain, index) => [
      ...domainWarnings(domain, ['domains', index], classes),
    ]),
    ...[...policy.actions].flatMap(([name, action]) => [...actionWarnings(action, ['actions', name], policy)]),
  ];
}
