// The ledger, as operators and responders read, extend and repair it. Whoever holds the key does the signing.
import * as z from 'zod';
import { checked } from '../../config/input-error.js';
import { attempt, Fault } from '../../core/fault.js';
import type { LedgerEntry, VerifiedLedger } from '../../core/grants/ledger.js';
import { parseRecord } from '../../core/grants/record.js';
import { isGrantSubject } from '../../core/grants/subjects.js';
import type { RoleKey } from '../../core/inputs/keys.js';
import type { Domain } from '../../core/policy.js';
import { verifyRecord } from '../../core/rules/role-separated-keys.js';
import { rowsInForce } from '../../store/records.js';
import type { Appended } from '../api.js';
import { checkAim, undeclaredClass } from '../incidents.js';
import { appending } from '../jobs/append.js';
import { discarding } from '../jobs/repair.js';
import {
  type GrantFilter,
  type GrantPage,
  ledgersAbout,
  type ListedIncident,
  listGrants,
  listIncidents,
} from '../ledger-listing.js';
import { dueLapses, type Lapse, resign, type Resigned, type Resigning } from '../ledger-repair.js';
import type { Runner } from '../runner.js';
import { entryShape } from '../shapes.js';

export class LedgerFace {
  constructor(private readonly runner: Runner) {}

  grants(filter: GrantFilter): AsyncGenerator<GrantPage> {
    return listGrants(this.runner, filter);
  }

  incidents(filter: GrantFilter): Promise<ListedIncident[]> {
    return listIncidents(this.runner, filter);
  }

  async about(domain: string, subjects: readonly string[]): Promise<VerifiedLedger | undefined> {
    return (await ledgersAbout(this.runner, subjects)).get(domain);
  }

  /** A key signs records for one domain at most. */
  signerWith(thumbprint: string): { domain: Domain; signer: RoleKey } | undefined {
    for (const domain of this.runner.deployment.policy.domains.values()) {
      const signer = domain.keys.find(({ key, signs }) => key.thumbprint === thumbprint && signs.includes('records'));
      if (signer) return { domain, signer };
    }
    return undefined;
  }

  /** A ceiling may come before the action that it is for, so one on an unknown class is taken, with a warning. */
  async append(given: readonly LedgerEntry[], by: string, { asOperator = false } = {}): Promise<Appended> {
    const { runner } = this;
    const entries = checked(z.array(entryShape), given);
    const result = await runner.run((deployment) => appending(deployment, entries, by, asOperator));
    for (const { domain, record } of result.appended ? entries : []) {
      const name = undeclaredClass(record, runner.deployment.policy);
      if (name !== undefined)
        runner.options.log.warn({ domain, class: name }, 'a ceiling stops nothing, since no action has its class');
    }
    return result;
  }

  /** Appends a revocation, ceiling or lift, unless it would stop nothing. `meant` is the domain of its token. */
  async appendIncident(entry: LedgerEntry, meant: string | undefined, by: string): Promise<Appended> {
    checkAim(entry.record, entry.domain, meant, this.runner.deployment.policy);
    return this.append([entry], by);
  }

  /** The same, for someone who shows nothing but the record. One that is unsigned or known costs no write. */
  async respond(
    record: string,
    envelope: unknown,
    meant: string | undefined,
  ): Promise<Appended | 'unsigned' | 'known'> {
    const { store, deployment } = this.runner;
    const domain = [...deployment.policy.domains.values()].find(({ keys }) => {
      const verified = attempt(() => verifyRecord(record, envelope, keys, 'new'));
      return !(verified instanceof Fault) && !isGrantSubject(verified.subject);
    })?.issuer;
    if (domain === undefined) return 'unsigned';
    checkAim(record, domain, meant, deployment.policy);
    // Anyone may hold a copy of a record. Sending it again must not let them grow the audit log.
    const known = await rowsInForce(store.db, domain, parseRecord(record).subject);
    if (known.some((row) => row.record === record)) return 'known';
    return this.append([{ domain, record, envelope }], 'responder');
  }

  dueLapses(domain: string): AsyncGenerator<Lapse[]> {
    return dueLapses(this.runner, domain);
  }

  resign(request: Resigning): Promise<Resigned> {
    return resign(this.runner, request);
  }

  discard(row: number, by: string, note: string): Promise<Fault | undefined> {
    return this.runner.run(() => discarding(row, by, note));
  }
}
