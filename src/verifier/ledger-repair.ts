// Which lapses are due, and which records a new key may vouch for.
import { attempt, Fault } from '../core/fault.js';
import type { LedgerEntry } from '../core/grants/ledger.js';
import type { Level } from '../core/grants/level.js';
import { coordinateOf } from '../core/grants/subjects.js';
import type { RoleKey } from '../core/inputs/keys.js';
import type { Principal } from '../core/inputs/principal.js';
import type { Domain } from '../core/policy.js';
import { verifyRecord } from '../core/rules/role-separated-keys.js';
import { formatInstant, type Instant } from '../encoding/time.js';
import { readHead } from '../store/head.js';
import { entryOf, rowPages } from '../store/records.js';
import { resigning } from './jobs/repair.js';
import { ledgersAbout } from './ledger-listing.js';
import type { Runner } from './runner.js';

/** A record that is ready to be signed. */
export interface Lapse {
  readonly recordType: 'lapse';
  readonly principal: Principal;
  readonly actionClass: string;
  readonly fromLevel: Level | undefined;
  readonly toLevel: 'in-loop';
  readonly certifiedUntil: string;
}

/** One for each grant whose term has ended with no record of that, a page at a time. */
export async function* dueLapses(runner: Runner, domain: string): AsyncGenerator<Lapse[]> {
  const { db } = runner.store;
  const given = new Set<string>();
  for await (const rows of rowPages(db, (await readHead(db)).ledger_seq, ['record', 'certifiedUntil'])) {
    const subjects = [...new Set(rows.map(({ subject }) => subject))].filter((subject) => !given.has(subject));
    const lapses: Lapse[] = [];
    for (const [subject, history] of (await ledgersAbout(runner, subjects)).get(domain)?.grants ?? []) {
      if (history instanceof Fault || !history.standingAt(runner.now(), 0).lapseDue) continue;
      const fromLevel = history.records.at(-1)?.to;
      const term = history.records.findLast(({ type }) => type === 'promotion')?.term;
      if (fromLevel === 'in-loop' || term === undefined) continue;
      const certifiedUntil = formatInstant(term);
      lapses.push({ recordType: 'lapse', ...coordinateOf(subject), fromLevel, toLevel: 'in-loop', certifiedUntil });
      given.add(subject);
    }
    if (lapses.length > 0) yield lapses;
  }
}

export interface Resigning {
  readonly domain: Domain;
  readonly signer: RoleKey;
  /** The old key's `kid`. */
  readonly from: string;
  /** Only what was appended before this is trusted. */
  readonly before: Instant | undefined;
  readonly sign: (record: string) => LedgerEntry;
  readonly by: string;
  readonly dryRun: boolean | undefined;
}

export type Resigned =
  | { readonly signed: number; readonly left: number }
  | { readonly refused: 'no_such_key' | 'needs_time' }
  | { readonly refused: 'other_role'; readonly role: RoleKey['role'] };

/** @throws Fault if the new signature would be refused */
export async function resign(runner: Runner, request: Resigning): Promise<Resigned> {
  const { domain, signer, from, before, sign, by, dryRun } = request;
  const old = domain.keys.find(({ kid, fetched }) => kid === from && !fetched);
  if (!old || old === signer) return { refused: 'no_such_key' };
  if (old.role !== signer.role) return { refused: 'other_role', role: old.role };
  // A withdrawn key may have signed forgeries.
  if (old.state === 'withdrawn' && before === undefined) return { refused: 'needs_time' };

  const { db } = runner.store;
  const total = { signed: 0, left: 0 };
  const signedByOld = ['envelope', `"keyid":${JSON.stringify(old.kid)}`] as const;
  for await (const page of rowPages(db, (await readHead(db)).ledger_seq, signedByOld)) {
    const rows = page.filter((row) => row.domain === domain.issuer);
    // The new key vouches only for what the old one really signed.
    const genuine = rows.filter((row) => {
      const record = attempt(() => verifyRecord(row.record, entryOf(row).envelope, [{ ...old, state: 'retired' }]));
      return !(record instanceof Fault) && record.subject === row.subject && row.appended_at < (before ?? Infinity);
    });
    const pairs = genuine.map((row) => [row, sign(row.record)] as const);
    total.left += rows.length - genuine.length;
    total.signed += dryRun ? pairs.length : await runner.run((deployment) => resigning(deployment, pairs, by));
  }
  return total;
}
