// Decode, list what is needed, fetch, decide, commit. Signatures are checked before the lock, and the rest under it.
import { z } from 'zod';
import { checked } from '../config/input-error.js';
import type { Config } from '../config/schema.js';
import type { Signed } from '../core/approvals/approvers.js';
import { attempt, Fault, onlyFaults } from '../core/fault.js';
import type { LedgerEntry } from '../core/grants/ledger.js';
import type { Outcome } from '../core/rules/consumption.js';
import { Engine, type Presentation } from '../evaluator/engine.js';
import { readRelease, type ReleaseRequest, strangerTo } from '../evaluator/release-reading.js';
import { reasonOf } from '../evaluator/result.js';
import { withKeyFiles } from '../files/key-files.js';
import { verifyDisposition } from '../formats/approver-token.js';
import { dueInstances, readFrozen, readSummary } from '../store/instances.js';
import { Store } from '../store/store.js';
import { StoreError } from '../store/store-error.js';
import type { Answer, Recorded, ReleaseAnswer, Unavailable } from './answers.js';
import type { Appended, Client, HoldDetail, HoldQuery, HoldSummary, Log, Verifier, VerifierOptions } from './api.js';
import { appending } from './jobs/append.js';
import { admitting, arrival, asSent, type Passage } from './jobs/decision.js';
import { concluding, disposing, spendSigned } from './jobs/dispositions.js';
import { listHolds, showing, type Viewer } from './jobs/holds.js';
import { release, turnAway } from './jobs/release.js';
import { submission } from './jobs/submit.js';
import { Runner } from './runner.js';
import { entryShape, holdQueryShape, outcomeShape, releaseShape, settlementShape, submitShape } from './shapes.js';
import { upkeep } from './jobs/upkeep.js';
import { unknownInstance } from '../core/approvals/by-id.js';

const IN_PROCESS: Client = { identity: 'library' };

const toConsole = (facts: object, message: string): void =>
  console.error(`warranto: ${message}`, JSON.stringify(facts));
const DEFAULT_LOG: Log = { info: () => undefined, warn: toConsole, error: toConsole };

function checkId(id: unknown): string {
  return checked(z.string(), id, ['id']);
}

function unavailable(error: unknown): Unavailable {
  if (error instanceof StoreError) return { decision: 'unavailable' };
  throw error;
}

export class StatefulVerifier implements Verifier {
  constructor(readonly runner: Runner) {}

  static async start(
    engine: Engine,
    {
      folder = '.',
      clock = () => new Date(),
      log = DEFAULT_LOG,
      willListen,
    }: Omit<VerifierOptions, 'config'> & { willListen?: boolean },
  ): Promise<StatefulVerifier> {
    const runner = new Runner(engine, await Store.open(engine.config.store, { folder, create: true }), {
      folder,
      clock,
      log,
    });
    if (willListen) runner.url = null;
    await runner.start().catch(async (error: unknown) => {
      await runner.close();
      throw error;
    });
    return new StatefulVerifier(runner);
  }

  submit(presentation: Presentation, client = IN_PROCESS): Promise<Answer> {
    return this.pass(presentation, client, undefined) as Promise<Answer>;
  }

  /** `submit` for a gate, where an approved call is released by being made again. */
  async pass(
    presentation: Presentation,
    client: Client,
    passage: Passage | undefined,
  ): Promise<Answer | ReleaseAnswer> {
    const { runner } = this;
    const given = checked(submitShape, presentation);
    return runner
      .decide(
        ({ engine, policy }) =>
          engine.read(Object.assign(given, { call: asSent(given.call, policy) }), admitting(client)),
        ({ policy }, reading) => submission(arrival(given, reading, { client, passage }, policy, runner.now())),
      )
      .catch(unavailable);
  }

  async release(id: string, request: ReleaseRequest, client = IN_PROCESS, passage?: Passage): Promise<ReleaseAnswer> {
    const { runner } = this;
    const { call, paths, ...rest } = checked(releaseShape, request);
    try {
      const given = { ...rest, paths, call: call && asSent(call, runner.deployment.policy) };
      const { db } = runner.store;
      const owner = await readSummary(db, checkId(id));
      return await runner.decide(
        async ({ engine }) => {
          const frozen = strangerTo(engine, paths, owner) ?? (await readFrozen(db, id)) ?? unknownInstance();
          const stored = frozen instanceof Fault ? frozen : frozen.call;
          return { ...readRelease(engine, stored, given, admitting(client)), frozen };
        },
        ({ policy }, reading) => {
          const arrived = arrival({ ...given, isRelease: true }, reading, { client, passage }, policy, runner.now());
          const { frozen, mismatch } = reading;
          return (batch) => () =>
            frozen instanceof Fault ? turnAway(batch, arrived, id) : release(batch, arrived, frozen, mismatch);
        },
      );
    } catch (error) {
      return unavailable(error);
    }
  }

  /** Whether any path's tokens are good for this recipient now. It looks at no proof and no grant, and records nothing. */
  async recognises(paths: unknown, recipient: string): Promise<boolean | 'unavailable'> {
    const { runner } = this;
    const { paths: read } = await runner.read(({ engine }) => ({
      paths: engine.recognise(paths, recipient, runner.now()),
    }));
    if (read.some((path) => !(path instanceof Fault))) return true;
    return read.some((path) => path instanceof Fault && path.class === 'transient') && 'unavailable';
  }

  async report(id: string, outcome: Outcome, { identity: by } = IN_PROCESS, result?: string): Promise<Recorded> {
    checkId(id);
    const event = { type: 'report', by, ...checked(outcomeShape, { outcome }) } as const;
    return this.runner.run(() =>
      concluding(id, event, by, { result: checked(z.string().optional(), result, ['result']) }),
    );
  }

  async settle(id: string, outcome: 'executed' | 'failed', by: string, note?: string): Promise<Recorded> {
    checkId(id);
    checked(settlementShape, { outcome, by, note });
    return this.runner.run(() => concluding(id, { type: 'settle', outcome }, by, { note }));
  }

  async dispose(signed: string): Promise<Recorded> {
    const result = await this.runner
      .run(({ policy, snapshot }) => {
        const disposition = attempt(() => verifyDisposition(signed, policy));
        // Anyone can send one that no approver signed, so that costs no write.
        if (disposition instanceof Fault) throw disposition;
        return disposing(disposition, signed, snapshot.sha256);
      })
      .catch(onlyFaults);
    return result instanceof Fault ? { recorded: false, reason: reasonOf(result) } : result;
  }

  async holds(query: HoldQuery = {}, approver?: Viewer): Promise<{ holds: HoldSummary[]; next?: string }> {
    const { runner } = this;
    const wanted = checked(holdQueryShape, query);
    // An overdue instance must not fall between two lists.
    if ((await dueInstances(runner.store.db, runner.now(), 1)).length > 0) await runner.run(() => upkeep, true);
    return listHolds(runner.store.db, wanted, approver, runner.deployment.policy, runner.now());
  }

  async hold(id: string, approver?: Viewer): Promise<HoldDetail | undefined> {
    checkId(id);
    return this.runner.run(() => showing(id, approver));
  }

  /** Uses up an approver's credential for one read, or says why it is no good. */
  spendRead(signed: Signed): Promise<Fault | undefined> {
    return this.runner.run(() => (batch) => () => spendSigned(batch, signed).then(() => undefined, onlyFaults));
  }

  async append(entries: readonly LedgerEntry[], { identity } = IN_PROCESS, asOperator = false): Promise<Appended> {
    const offered = checked(z.array(entryShape), entries);
    return this.runner.run((deployment) => appending(deployment, offered, identity, asOperator), true);
  }

  async reload(config: Config): Promise<void> {
    const { deployment, options } = this.runner;
    await this.runner.reload(new Engine(withKeyFiles(config, options.folder), deployment.engine.extensions));
  }

  troubles(): string[] {
    return this.runner.troubles();
  }

  close(): Promise<void> {
    return this.runner.close();
  }
}

/** @throws InputError if the configuration, one of its sources or the store is unusable */
export async function openVerifier(options: VerifierOptions): Promise<Verifier> {
  return StatefulVerifier.start(new Engine(withKeyFiles(options.config, options.folder ?? '.'), options), options);
}
