// Holds, as approvers read and decide them, and as gates wait for them.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Assertion } from '../../approvers/statement.js';
import { redactedArguments, redactionsOf } from '../../audit/redaction.js';
import { entitled, mayApprove, type Signed } from '../../core/approvals/approvers.js';
import { unknownInstance } from '../../core/approvals/by-id.js';
import { possibleVerbs } from '../../core/approvals/dispositions.js';
import type { FrozenCall } from '../../core/approvals/frozen-call.js';
import { attempt, fail, Fault, onlyFaults } from '../../core/fault.js';
import type { Policy } from '../../core/policy.js';
import type { Verb } from '../../core/rules/consumption.js';
import { writeJson } from '../../encoding/json-writer.js';
import { isLoopback } from '../../encoding/url.js';
import { dispositionIn, verifyDisposition, verifyRead } from '../../formats/approver-token.js';
import { readInstance, readSummary, type Summary } from '../../store/instances.js';
import { countUse } from '../../store/passkeys.js';
import type { Recorded } from '../answers.js';
import type { HoldDetail } from '../api.js';
import { disposing, spendSigned } from '../jobs/dispositions.js';
import { showing } from '../jobs/holds.js';
import type { Runner } from '../runner.js';
import type { PasskeysFace, Person } from './passkeys.js';

export interface HoldView extends HoldDetail {
  readonly mayDecide: boolean;
  readonly mayApprove: boolean;
  /** What this person can do with it now. */
  readonly verbs: readonly Verb[];
}

export interface Disposed {
  readonly verb: Verb;
  readonly result: Recorded;
}

export interface Wait {
  readonly seconds: number;
  readonly isOver: () => boolean;
  readonly eachSecond: (waited: number) => void;
}

const POLLS_A_SECOND = 10;

/** With `publicUrl`, a credential that an approver made for another deployment is no good here. */
function isFor(signedUrl: string, path: string, publicUrl: string | undefined): boolean {
  if (!signedUrl.endsWith(path) || !URL.canParse(signedUrl)) return false;
  return (
    publicUrl === undefined ||
    isLoopback(new URL(signedUrl)) ||
    signedUrl === new URL(publicUrl).href.replace(/\/$/, '') + path
  );
}

function redacted({ frozen, capability }: HoldDetail, policy: Policy): string {
  if (redactionsOf(capability, policy).length === 0) return frozen;
  const call = JSON.parse(frozen) as FrozenCall;
  return JSON.stringify({ ...call, arguments: writeJson(redactedArguments(call, policy)) });
}

export class ApprovalsFace {
  constructor(
    private readonly runner: Runner,
    private readonly passkeys: PasskeysFace,
  ) {}

  /** Uses up an approver's credential for one read of `path`, or says why it is no good. */
  async authenticateRead(token: string | undefined, path: string): Promise<Signed | Fault> {
    const { policy, engine } = this.runner.deployment;
    const read = attempt(() => verifyRead(token ?? fail('malformed', 'there is none'), policy));
    if (read instanceof Fault) return read;
    if (!isFor(read.url, path, engine.config.publicUrl)) return new Fault('audience_mismatch', 'it is for another URL');
    return this.runner.run(() => ({ run: (batch) => spendSigned(batch, read).then(() => read, onlyFaults) }));
  }

  /** An operator sees every hold, but of one that is not theirs to decide, no more than the audit log keeps. */
  async view(id: string, person: Person): Promise<HoldView | undefined> {
    const hold = await this.runner.run(() => showing(id, person.isOperator ? undefined : person));
    if (!hold) return undefined;
    const { policy } = this.runner.deployment;
    if (entitled(person, hold, policy).length === 0)
      return { ...hold, frozen: redacted(hold, policy), mayDecide: false, mayApprove: false, verbs: [] };
    const approves = mayApprove(person.identity, hold, policy);
    const verbs = possibleVerbs(hold).filter((verb) => approves || verb !== 'approve');
    return { ...hold, mayDecide: true, mayApprove: approves, verbs };
  }

  /** A fault means that no approver signed it, or that it is not about `instance`. Anyone can send such, so it costs no write. */
  dispose(signed: string, instance?: string): Promise<Disposed | Fault> {
    return this.runner
      .run<Disposed>(({ policy, snapshot }) => {
        const disposition = attempt(() => verifyDisposition(signed, policy));
        if (disposition instanceof Fault) throw disposition;
        if (instance !== undefined && instance !== disposition.instance) throw unknownInstance();
        const job = disposing(disposition, signed, snapshot.sha256);
        return { run: async (batch) => ({ verb: disposition.verb, result: await job.run(batch) }) };
      })
      .catch(onlyFaults);
  }

  /** @throws Fault unless a passkey of this person signed it */
  disposeByPasskey(assertion: Assertion, { identity }: Person): Promise<Disposed> {
    return this.runner.run(async ({ snapshot }) => {
      const asserted = await this.passkeys.verify(assertion, 'warranto-disposition');
      if (asserted.identity !== identity) fail('not_entitled', "this is someone else's passkey");
      const disposition = dispositionIn(asserted);
      const job = disposing(disposition, JSON.stringify(assertion), snapshot.sha256);
      return {
        async run(batch) {
          await countUse(batch.db, asserted.passkey.id, asserted.passkey.counter);
          return { verb: disposition.verb, result: await job.run(batch) };
        },
      };
    });
  }

  summary(id: string): Promise<Summary | undefined> {
    return readSummary(this.runner.store.db, id);
  }

  /** Whether the hold stopped being pending, or changes were requested, in time. It polls, since any replica may decide. */
  async untilDecided(id: string, { seconds, isOver, eachSecond }: Wait): Promise<boolean> {
    const deadline = performance.now() + seconds * 1000;
    for (let polls = 0; performance.now() < deadline && !isOver(); polls++) {
      if (polls % POLLS_A_SECOND === 0) eachSecond(polls / POLLS_A_SECOND);
      await sleep(1000 / POLLS_A_SECOND);
      const instance = await readInstance(this.runner.store.db, id).catch(() => undefined);
      if (instance && (instance.state !== 'pending' || instance.requestedChanges !== null)) return true;
    }
    return false;
  }
}
