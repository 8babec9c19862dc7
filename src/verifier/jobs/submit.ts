// The way of one call, in the order in which it runs.
import { randomUUID } from 'node:crypto';
import { callKeys, type CallKeys, freeze, type Frozen, frozenDigest } from '../../core/approvals/frozen-call.js';
import { withOpenInstances } from '../../core/approvals/holding.js';
import { storedCall } from '../../core/approvals/release.js';
import { decide, type Decision, isRefusal } from '../../core/decide.js';
import { attempt, Fault } from '../../core/fault.js';
import { rootKey } from '../../core/grants/subjects.js';
import { type Call, checkCall } from '../../core/inputs/call.js';
import type { Path } from '../../core/path.js';
import { isOpen, opened } from '../../core/rules/consumption.js';
import type { ValidPath } from '../../core/rules/fail-closed-per-path.js';
import type { Instant } from '../../encoding/time.js';
import type { Presentation } from '../../evaluator/engine.js';
import { newId } from '../../store/ids.js';
import { insertInstance, openInstancesOf, readFrozen, type StoredInstance } from '../../store/instances.js';
import { type Answer, notAllowed, type ReleaseAnswer } from '../answers.js';
import { asSent } from '../as-sent.js';
import type { Batch, Job } from '../committer.js';
import type { Deployment } from '../deployment.js';
import { unknownKeyOf } from '../key-lookup.js';
import { admitting, afterKeyLookup, type Asker, type ReadRequest, readRequest } from '../request.js';
import { type Examined, examineIn, holdAnswer, recordDecision } from './decision.js';
import { currentApprover, hasBeenTouched, upToDate } from './instances.js';
import { release } from './release.js';

type Submission = Job<Answer | ReleaseAnswer, Examined>;
type Granted = Extract<Decision, { used: ValidPath }>;

/** Before the lock. There is a promise only if a provider must be asked for a key. */
export function submitting(
  deployment: Deployment,
  given: Presentation,
  asker: Asker,
  now: Instant,
): Submission | Promise<Submission> {
  const { engine, policy } = deployment;
  // In place, so that a second attempt judges the same arguments.
  Object.assign(given, { call: asSent(given.call, policy) });
  const reading = engine.read(given, admitting(asker.client));
  const request = readRequest(given, reading, asker, policy, now);
  return reading.paths.some(unknownKeyOf) ? afterKeyLookup(request, deployment).then(submission) : submission(request);
}

/** The committer runs these two steps under the lock, and loads what the first asks for in between. */
function submission(request: ReadRequest): Submission {
  return { prefetch: (batch) => examineIn(batch, request), run: decideCall };
}

/** Under the lock. There is a promise only if instances must be read or written. */
function decideCall(batch: Batch, examined: Examined): Answer | Promise<Answer | ReleaseAnswer> {
  const made = decide(examined.examination, batch.state);
  if (isRefusal(made)) return answer(examined, made);
  const mayBeOpen = made.verdicts.some((verdict) => !(verdict instanceof Fault) && openUnder(batch, verdict.path) > 0);
  return made.decision === 'allow' && !mayBeOpen ? answer(examined, made) : amongOpen(examined, made);
}

/** A call joins its open instance if it has one. At a gate, the same call again releases that once it is approved. */
async function amongOpen(examined: Examined, granted: Granted): Promise<Answer | ReleaseAnswer> {
  const { batch, request } = examined;
  const { policy } = batch.deployment;
  const { call, used } = granted;
  const keys = callKeys(call, used.path);
  const same = await findOpen(batch, granted, keys);

  const approver = same && request.passage && (await currentApprover(batch, same.instance, same.frozen));
  if (same && typeof approver === 'string') {
    // What runs is the stored call, so that is what the paths must permit.
    const stored = attempt(() => checkCall(storedCall(same.frozen.call), policy));
    const reading = { call: stored, paths: request.reading.paths };
    return release(batch, { ...request, reading }, { ...same, approver, mismatch: undefined });
  }

  const open = { same: same !== undefined, count: openUnder(batch, used.path) };
  const made = withOpenInstances(granted, open, policy.limits);
  if (made.decision !== 'hold') return answer(examined, made, { open });
  if (same) return answer(examined, made, { open, frozen: same.frozen.digest }, same.instance);
  const { instance, digest } = await openInstance(batch, call, used.path, keys);
  return answer(examined, made, { open, frozen: digest }, instance);
}

function openUnder({ state }: Batch, path: Path): number {
  return state.open.get(rootKey(path));
}

/**
 * The open instance of the same call, principal and authority that can still be released. It may be under any valid
 * path, and not only the one that serves, or a promotion of the other would run the call twice.
 */
async function findOpen(
  batch: Batch,
  { call, used, verdicts }: Granted,
  usedKeys: CallKeys,
): Promise<{ instance: StoredInstance; frozen: Frozen } | undefined> {
  for (const verdict of new Set([used, ...verdicts])) {
    if (verdict instanceof Fault || openUnder(batch, verdict.path) === 0) continue;
    const keys = verdict === used ? usedKeys : callKeys(call, verdict.path);
    for (const stored of await openInstancesOf(batch.db, keys)) {
      const instance = await upToDate(batch, stored);
      const frozen = isOpen(instance) ? await readFrozen(batch.db, instance.id) : undefined;
      if (frozen && !(await hasBeenTouched(batch, frozen.call))) return { instance, frozen };
    }
  }
  return undefined;
}

async function openInstance(
  { db, deployment, instant, state }: Batch,
  call: Call,
  path: Path,
  keys: CallKeys,
): Promise<{ instance: StoredInstance; digest: string }> {
  const id = newId();
  const domain = path.domain.issuer;
  const root = rootKey(path);
  const frozen = freeze(call, path, {
    instance: id,
    salt: randomUUID(),
    ledger: state.ledger(domain),
    instant,
    skew: deployment.policy.skew,
  });
  const { capability, recipient, principal, heldAt, expiresAt } = frozen;
  const claim = path.leaf.claimed.length > 0 && { claimedUnder: path.links[0]?.principal.agentId };
  const summary = { capability, class: frozen.class, recipient, domain, principal, ...claim, heldAt, expiresAt };
  const instance = { ...opened(expiresAt), id, keys, summary };
  const text = JSON.stringify(frozen);
  await insertInstance(db, instance, root, text);
  state.open.addOne(root);
  return { instance, digest: frozenDigest(text) };
}

function answer(examined: Examined, made: Decision, facts?: object, instance?: StoredInstance): Answer {
  const reference = recordDecision(examined, made, { kind: 'call', instance: instance?.id, ...facts });
  if (isRefusal(made)) return notAllowed(made.decision, reference);
  if (instance) return holdAnswer(instance, reference);
  const { domain, leaf } = made.used.path;
  return { decision: 'allow', reference, domain: domain.issuer, principal: leaf.principal };
}
