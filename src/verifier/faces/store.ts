// The store as a whole: moving it, backing it up, and making a restored one safe.
import { verifyLog } from '../../audit/verify.js';
import { InputError } from '../../config/input-error.js';
import { backUp } from '../../store/backup.js';
import type { Duration } from '../../encoding/time.js';
import { STORE_VERSION } from '../../store/migrations.js';
import { moveStore } from '../../store/move.js';
import { Store } from '../../store/store.js';
import { closingAfterRestore } from '../jobs/repair.js';
import { proofReach } from '../jobs/upkeep.js';
import type { Runner } from '../runner.js';

export interface Moved {
  /** The new store's name, with no password in it. */
  readonly name: string;
  readonly counts: Record<string, number>;
  /** How the copy of the audit log differs, if it does. */
  readonly difference: string | undefined;
}

export class StoreFace {
  readonly version = STORE_VERSION;

  constructor(private readonly runner: Runner) {}

  get name(): string {
    return this.runner.store.name;
  }

  async moveTo(url: string): Promise<Moved> {
    const { store } = this.runner;
    this.checkSqlite('use pg_dump');
    const target = await Store.open(url, { create: true });
    try {
      const counts = await moveStore(store, target);
      const before = await verifyLog(store.db);
      const after = await verifyLog(target.db);
      const isSame = JSON.stringify(before) === JSON.stringify(after);
      return { name: target.name, counts, difference: isSame ? undefined : (after.faults[0] ?? 'its head is another') };
    } finally {
      await target.close();
    }
  }

  async backUp(file: string): Promise<void> {
    this.checkSqlite("use PostgreSQL's own tools");
    await backUp(this.runner.store.db, file);
  }

  /** Returns how many open holds it expired, and for how long proofs will be refused. */
  async restored(by: string): Promise<{ expired: number; reach: Duration }> {
    let expired = 0;
    for (let closed = 1; closed > 0; expired += closed) closed = await this.runner.run(() => closingAfterRestore(by));
    return { expired, reach: proofReach(this.runner.deployment.policy) };
  }

  private checkSqlite(otherwise: string): void {
    if (!this.runner.deployment.engine.config.store.startsWith('sqlite:'))
      throw new InputError(`the store is not SQLite; ${otherwise}`);
  }
}
