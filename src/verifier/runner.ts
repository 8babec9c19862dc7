// Runs jobs under whichever configuration and keys are true when they commit.
import { loadWebAuthn } from '../approvers/webauthn.js';
import { InputError } from '../config/input-error.js';
import { quote } from '../encoding/text.js';
import type { Instant } from '../encoding/time.js';
import type { Engine } from '../evaluator/engine.js';
import { Courier } from '../notify/courier.js';
import { endpointsOf } from '../notify/endpoint.js';
import { holdUrl } from '../wire/console-address.js';
import { noteNewest } from '../store/status-lists.js';
import type { Store } from '../store/store.js';
import { StoreError } from '../store/store-error.js';
import type { Log } from './api.js';
import { Committer, type Job } from './committer.js';
import { type Deployment, NeedsWebAuthn, Outdated } from './deployment.js';
import { announcing, upkeep } from './jobs/upkeep.js';
import { Trust } from './trust.js';
import { readHead } from '../store/head.js';

export interface RunnerOptions {
  readonly folder: string;
  readonly clock: () => Date;
  readonly log: Log;
}

const UPKEEP_MS = 1000;
const NEWS_MS = 50;
const MOST_ATTEMPTS = 4;

/** The part of a job that is done before the lock is taken. */
type Prepare<T> = (deployment: Deployment) => Job<T, unknown> | Promise<Job<T, unknown>>;

export class Runner {
  trust: Trust;
  /** How often the configuration has been reloaded. */
  reloads = 0;
  /** Where its server listens, if it has one. */
  url: string | undefined;
  private isNotifying = false;
  private readonly committer: Committer;
  private readonly courier: Courier;
  private timer: NodeJS.Timeout | undefined;
  private news: NodeJS.Timeout | undefined;
  private reloading: Promise<unknown> = Promise.resolve();
  private closing: Promise<void> | undefined;

  constructor(
    engine: Engine,
    readonly store: Store,
    readonly options: RunnerOptions,
  ) {
    this.trust = this.trustIn(engine);
    const { log } = options;
    const now = (): Instant => this.now();
    const link = (id: string): string | undefined => this.base && holdUrl(this.base, id);
    this.courier = new Courier({ store, log, now, link, policy: () => this.deployment.policy });
    this.committer = new Committer(store, now, log, () => this.notifySoon());
  }

  /** Where people reach it. */
  get base(): string | undefined {
    return this.deployment.engine.config.publicUrl ?? this.url;
  }

  get deployment(): Deployment {
    return this.trust.at(this.now());
  }

  get isOverloaded(): boolean {
    return this.committer.isOverloaded;
  }

  now(): Instant {
    const instant = this.options.clock().getTime() * 1000;
    if (!Number.isSafeInteger(instant)) throw new StoreError('the clock gives no usable time');
    return instant;
  }

  /** A verifier that serves fetches its sources and keeps time. An operator's command does neither. */
  async start(): Promise<void> {
    const endpoints = endpointsOf(this.deployment.engine.config.webhooks, this.options.folder);
    await this.trust.start();
    // There may be many, so they are read before the lock is taken.
    await this.committer.proofs.sync(this.store.db, await readHead(this.store.db));
    await this.run(() => announcing);
    this.courier.endpoints = endpoints;
    this.keepTime(0);
  }

  /** Apart from `start`, since a message links to the console, and a server learns its address only later. */
  startNotifying(): void {
    this.isNotifying = true;
  }

  /** `prepare` runs again if the deployment has changed by the time that the lock is had. */
  async run<T>(prepare: Prepare<T>): Promise<T> {
    for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
      const { deployment } = this;
      try {
        const job = prepare(deployment);
        return await this.committer.run(deployment, job instanceof Promise ? await job : job);
      } catch (error) {
        if (!(error instanceof Outdated)) throw error;
        if (error instanceof NeedsWebAuthn) await loadWebAuthn();
      }
    }
    throw new StoreError('the keys keep changing');
  }

  /** `run` for a call or a release, which is turned away unread while there is a backlog. */
  decide<T>(prepare: Prepare<T>): Promise<T> {
    return this.isOverloaded ? Promise.reject(new StoreError('too many requests are waiting')) : this.run(prepare);
  }

  /** One at a time, so that the last to be asked for is the one that stays. */
  reload(engine: Engine): Promise<void> {
    const reloaded = this.reloading.then(async () => {
      if (engine.config.store !== this.deployment.engine.config.store)
        throw new InputError('"store" cannot change without a restart');
      const endpoints = endpointsOf(engine.config.webhooks, this.options.folder);
      const next = this.trustIn(engine);
      await next.start(this.trust);
      try {
        await this.committer.run(next.at(this.now()), announcing);
      } catch (error) {
        next.stop();
        throw error;
      }
      this.trust.stop();
      this.trust = next;
      this.reloads++;
      this.courier.endpoints = endpoints;
    });
    this.reloading = reloaded.catch(() => undefined);
    return reloaded;
  }

  troubles(): string[] {
    const { policy, ledger } = this.deployment;
    const { failure } = this.committer;
    const troubles = [
      ...(this.closing ? ['it is closing'] : []),
      ...(failure === undefined ? [] : [`the store cannot commit: ${failure}`]),
    ];
    for (const domain of policy.domains.keys()) {
      const fault = ledger.fault(domain);
      if (fault !== undefined) troubles.push(`the ledger of ${quote(domain)} is unusable: ${fault}`);
    }
    return [...troubles, ...this.trust.troubles(this.now())];
  }

  close(): Promise<void> {
    clearTimeout(this.timer);
    clearTimeout(this.news);
    return (this.closing ??= (async () => {
      await this.reloading;
      await this.committer.close();
      await this.courier.close();
      this.trust.stop();
      await this.store.close();
    })());
  }

  private trustIn(engine: Engine): Trust {
    return new Trust(engine, {
      ...this.options,
      now: () => this.now(),
      checkNewest: (...lists) => noteNewest(this.store, ...lists),
    });
  }

  private notify(): void {
    if (this.isNotifying) this.courier.wake();
  }

  /** A round of deliveries costs two commits, so news that comes close together shares one, after its answer has gone. */
  private notifySoon(): void {
    this.news ??= setTimeout(() => {
      this.news = undefined;
      this.notify();
    }, NEWS_MS).unref();
  }

  private keepTime(delay: number): void {
    if (this.closing) return;
    this.notify();
    const again = (more: boolean): void => this.keepTime(more ? 0 : UPKEEP_MS);
    const failed = (error: unknown): void => {
      // The committer has reported a failure of the store.
      if (!(error instanceof StoreError)) this.options.log.error({ cause: String(error) }, 'upkeep failed');
      again(false);
    };
    this.timer = setTimeout(() => void this.run(() => upkeep).then(again, failed), delay).unref();
  }
}
