// Decode, list what is needed, fetch, decide, commit. Signatures are checked before the lock, and the rest under it.
import * as z from 'zod';
import { checked } from '../config/input-error.js';
import type { CheckedConfig, Config } from '../config/schema.js';
import type { Reading } from '../core/decide.js';
import { Fault } from '../core/fault.js';
import type { LedgerEntry } from '../core/grants/ledger.js';
import type { Outcome } from '../core/rules/consumption.js';
import type { Instant } from '../encoding/time.js';
import { Engine, type Presentation } from '../evaluator/engine.js';
import type { ReleaseRequest } from '../evaluator/release-reading.js';
import { reasonOf } from '../evaluator/result.js';
import { withKeyFiles } from '../files/key-files.js';
import { dueInstances, readSummary } from '../store/instances.js';
import { Store } from '../store/store.js';
import { StoreError } from '../store/store-error.js';
import type { Answer, Recorded, ReleaseAnswer, Unavailable } from './answers.js';
import type {
  Appended,
  Client,
  HoldDetail,
  HoldQuery,
  HoldSummary,
  Log,
  Verifier,
  VerifierOptions,
  Viewer,
} from './api.js';
import { concluding } from './jobs/dispositions.js';
import { listHolds, showing } from './jobs/holds.js';
import { releasing } from './jobs/release.js';
import { submitting } from './jobs/submit.js';
import { unavailableIfUnsure, unknownKeyOf } from './key-lookup.js';
import { Runner } from './runner.js';
import { holdQueryShape, optionsShape, outcomeShape, releaseShape, settlementShape, submitShape } from './shapes.js';
import { upkeep } from './jobs/upkeep.js';
import type { Policy } from '../core/policy.js';
import { sha256 } from '../crypto/hash.js';
import type { Extensions } from '../evaluator/extensions.js';
import { asSent } from './as-sent.js';
import { ApprovalsFace } from './faces/approvals.js';
import { AuditFace } from './faces/audit.js';
import { LedgerFace } from './faces/ledger.js';
import { PasskeysFace } from './faces/passkeys.js';
import { StoreFace } from './faces/store.js';
import type { Passage } from './passage.js';
import type { Trust } from './trust.js';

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

type Surroundings = Pick<VerifierOptions, 'folder' | 'clock' | 'log'>;

async function runnerFor(
  engine: Engine,
  { folder = '.', clock = () => new Date(), log = DEFAULT_LOG }: Surroundings,
  create: boolean,
): Promise<Runner> {
  return new Runner(engine, await Store.open(engine.config.store, { folder, create }), { folder, clock, log });
}

/** The public `Verifier`, and beyond it all that this package's own interfaces may use. */
export class StatefulVerifier implements Verifier {
  readonly approvals: ApprovalsFace;
  readonly audit: AuditFace;
  readonly ledger: LedgerFace;
  readonly passkeys: PasskeysFace;
  readonly store: StoreFace;

  private constructor(private readonly runner: Runner) {
    this.audit = new AuditFace(runner);
    this.ledger = new LedgerFace(runner);
    this.passkeys = new PasskeysFace(runner);
    this.approvals = new ApprovalsFace(runner, this.passkeys);
    this.store = new StoreFace(runner);
  }

  /** One that serves. Its notifications wait for `startNotifying`. */
  static async start(engine: Engine, surroundings: Surroundings): Promise<StatefulVerifier> {
    const runner = await runnerFor(engine, surroundings, true);
    await runner.start().catch(async (error: unknown) => {
      await runner.close();
      throw error;
    });
    return new StatefulVerifier(runner);
  }

  /** One for an operator's command, which only reaches the store. */
  static async attach(engine: Engine, options: Surroundings & { create: boolean }): Promise<StatefulVerifier> {
    return new StatefulVerifier(await runnerFor(engine, options, options.create));
  }

  /** `url` is where its server listens, if it has one. */
  startNotifying(url?: string): void {
    this.runner.url = url;
    this.runner.startNotifying();
  }

  get policy(): Policy {
    return this.runner.deployment.policy;
  }

  get config(): CheckedConfig {
    return this.runner.deployment.engine.config;
  }

  get extensions(): Extensions {
    return this.runner.deployment.engine.extensions;
  }

  /** What audit records call the configuration and keys that are in force. */
  get configDigest(): string {
    return this.runner.deployment.snapshot.sha256;
  }

  get reloads(): number {
    return this.runner.reloads;
  }

  get sources(): Trust['sources'] {
    return this.runner.trust.sources;
  }

  get log(): Log {
    return this.runner.options.log;
  }

  /** Where people reach it. */
  get baseUrl(): string | undefined {
    return this.runner.base;
  }

  get isOverloaded(): boolean {
    return this.runner.isOverloaded;
  }

  now(): Instant {
    return this.runner.now();
  }

  clientWith(token: string): Client | undefined {
    return this.runner.deployment.clients.get(sha256(token, 'hex'));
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
      .decide((deployment) => submitting(deployment, given, { client, passage }, runner.now()))
      .catch(unavailable);
  }

  async release(id: string, request: ReleaseRequest, client = IN_PROCESS, passage?: Passage): Promise<ReleaseAnswer> {
    const { runner } = this;
    const { call, paths, ...rest } = checked(releaseShape, request);
    if (runner.isOverloaded) return { decision: 'unavailable' };
    try {
      const given = { ...rest, paths, call: call && asSent(call, runner.deployment.policy) };
      const { db } = runner.store;
      const target = { db, id, owner: await readSummary(db, checkId(id)) };
      return await runner.decide((deployment) =>
        releasing(deployment, target, given, { client, passage }, runner.now()),
      );
    } catch (error) {
      return unavailable(error);
    }
  }

  /** Whether any path's tokens are good for this recipient now. It looks at no proof and no grant, and records nothing. */
  async recognises(paths: unknown, recipient: string): Promise<boolean | 'unavailable'> {
    const { runner } = this;
    const recognise = (): Reading['paths'] => runner.deployment.engine.recognise(paths, recipient, runner.now());
    let read = recognise();
    if (read.some(unknownKeyOf)) {
      const sought = await runner.trust.lookForKeys(read);
      read = unavailableIfUnsure(recognise(), sought);
    }
    if (read.some((path) => !(path instanceof Fault))) return true;
    return read.some((path) => path instanceof Fault && path.class === 'transient') && 'unavailable';
  }

  /**
   * Whether a new token could cure a refusal at a gate. The decision cannot say so of a faulty call, whose paths it does
   * not read, or of a release, where it must not tell whose the instance is. There the tokens alone say,
   * unless the decision has seen already that they are good.
   */
  async isEvident({ evident, recognised }: Passage, paths: unknown, recipient: string): Promise<boolean> {
    return evident || (!recognised && (await this.recognises(paths, recipient)) === false);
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
    const disposed = await this.approvals.dispose(signed);
    return disposed instanceof Fault ? { recorded: false, reason: reasonOf(disposed) } : disposed.result;
  }

  async holds(query: HoldQuery = {}, approver?: Viewer): Promise<{ holds: HoldSummary[]; next?: string }> {
    const { runner } = this;
    const wanted = checked(holdQueryShape, query);
    // An overdue instance must not fall between two lists.
    if ((await dueInstances(runner.store.db, runner.now(), 1)).length > 0) await runner.run(() => upkeep);
    return listHolds(runner.store.db, wanted, approver, runner.deployment.policy, runner.now());
  }

  async hold(id: string, approver?: Viewer): Promise<HoldDetail | undefined> {
    checkId(id);
    return this.runner.run(() => showing(id, approver));
  }

  async append(entries: readonly LedgerEntry[], { identity } = IN_PROCESS): Promise<Appended> {
    return this.ledger.append(entries, identity);
  }

  async reload(config: Config): Promise<void> {
    await this.reloadWith(new Engine(withKeyFiles(config, this.runner.options.folder), this.extensions));
  }

  reloadWith(engine: Engine): Promise<void> {
    return this.runner.reload(engine);
  }

  troubles(): string[] {
    return this.runner.troubles();
  }

  close(): Promise<void> {
    return this.runner.close();
  }
}

/** @throws InputError if an option, the configuration, one of its sources or the store is unusable */
export async function openVerifier(options: VerifierOptions): Promise<Verifier> {
  checked(optionsShape, options);
  const { config, folder = '.', formats, entryTypes } = options;
  const engine = new Engine(withKeyFiles(config, folder), { formats, entryTypes });
  const verifier = await StatefulVerifier.start(engine, options);
  verifier.startNotifying();
  return verifier;
}
