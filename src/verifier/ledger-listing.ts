// The ledger as it stands, for operators.
import { Fault } from '../core/fault.js';
import type { GrantHistory } from '../core/grants/history.js';
import { liftedAt } from '../core/grants/incidents.js';
import type { VerifiedLedger } from '../core/grants/ledger.js';
import type { Level } from '../core/grants/level.js';
import { coordinateOf, grantsOfAgent, parseSubject } from '../core/grants/subjects.js';
import type { Principal } from '../core/inputs/principal.js';
import { formatInstant } from '../encoding/time.js';
import { readHead } from '../store/head.js';
import { entriesAbout, incidentEntries, incidentRows, subjectsFrom } from '../store/records.js';
import type { Runner } from './runner.js';
import { faultOf } from './jobs/repair.js';

export interface GrantFilter {
  readonly agent?: string | undefined;
  readonly user?: string | undefined;
  readonly class?: string | undefined;
  /** Pages of this many subjects, from the one after `after`. */
  readonly page?: { readonly after?: string | undefined; readonly size: number };
}

export interface ListedGrant {
  readonly domain: string;
  readonly principal: Principal;
  readonly actionClass: string;
  /** By its own records, before any ceiling or trust map. */
  readonly level?: Level | undefined;
  readonly until?: string | undefined;
  readonly quarantined?: string;
  readonly history: readonly {
    readonly type: string;
    readonly level: Level;
    readonly at: string;
    readonly until?: string | undefined;
  }[];
}

export interface GrantPage {
  readonly grants: ListedGrant[];
  /** With `page` in the filter: the `after` of the next page, unless this is the last. */
  readonly next: string | undefined;
}

export type ListedIncident = { readonly domain: string; readonly since: string } & (
  | { readonly type: 'revocation'; readonly kind: string; readonly name: string }
  | {
      readonly type: 'ceiling';
      readonly id: string;
      readonly level: string;
      readonly agentId?: string | undefined;
      readonly user?: string | undefined;
      readonly actionClass?: string | undefined;
    }
  | { readonly type: 'fault'; readonly row: number; readonly message: string }
);

const time = (instant: number | undefined): string | undefined =>
  instant === undefined ? undefined : formatInstant(instant);

/** The verified ledger of these subjects, for each domain. */
export async function ledgersAbout(
  { store: { db }, deployment }: Runner,
  subjects: readonly string[],
): Promise<Map<string, VerifiedLedger>> {
  const entries = await entriesAbout(db, subjects, (await readHead(db)).ledger_seq);
  return new Map(
    [...deployment.policy.domains.keys()].map((domain) => [
      domain,
      deployment.ledger.verified(
        domain,
        entries.filter((entry) => entry.domain === domain),
      ),
    ]),
  );
}

function standingOf(
  runner: Runner,
  history: GrantHistory | Fault,
): Pick<ListedGrant, 'level' | 'until' | 'quarantined' | 'history'> {
  if (history instanceof Fault) return { quarantined: history.message, history: [] };
  const now = runner.now();
  const records = history.records.map(({ type, to, ts, term }) => ({
    type,
    level: to,
    at: formatInstant(ts),
    until: time(term),
  }));
  const awaited = history.quarantineAt(now);
  if (awaited) return { quarantined: awaited.message, history: records };
  const { level, term } = history.standingAt(now, runner.deployment.policy.skew);
  return { level, until: time(term), history: records };
}

/** A page of grants at a time, by agent. No page is empty. */
export async function* listGrants(runner: Runner, filter: GrantFilter): AsyncGenerator<GrantPage> {
  const wanted = (subject: string): boolean => {
    const { principal, actionClass } = coordinateOf(subject);
    return principal.user === (filter.user ?? principal.user) && actionClass === (filter.class ?? actionClass);
  };
  for await (const subjects of subjectsFrom(
    runner.store.db,
    grantsOfAgent(filter.agent),
    filter.page?.after,
    filter.page?.size,
  )) {
    const ledgers = await ledgersAbout(runner, subjects.filter(wanted));
    const grants = subjects.flatMap((subject) =>
      [...ledgers].flatMap(([domain, ledger]) => {
        const history = ledger.grant(subject);
        return history ? { domain, ...coordinateOf(subject), ...standingOf(runner, history) } : [];
      }),
    );
    // A subject may have no grant to show, or one in each domain.
    if (grants.length > 0) yield { grants, next: subjects.length === filter.page?.size ? subjects.at(-1) : undefined };
  }
}

/** The revocations, and the ceilings that have not been lifted. A filter keeps the ceilings that could bear on it. */
export async function listIncidents(runner: Runner, filter: GrantFilter): Promise<ListedIncident[]> {
  const { db } = runner.store;
  const subjects = [
    ...new Set((await incidentEntries(db, (await readHead(db)).ledger_seq)).map(({ subject = '' }) => subject)),
  ];
  const bears = (name: string | undefined, wanted: string | undefined): boolean =>
    name === undefined || wanted === undefined || name === wanted;
  const listed: ListedIncident[] = [];
  for (const [domain, ledger] of await ledgersAbout(runner, subjects)) {
    for (const row of ledger.fault === undefined ? [] : await incidentRows(db)) {
      const message = row.domain === domain && row.superseded === null ? faultOf(row, runner.deployment) : undefined;
      if (message !== undefined)
        listed.push({
          type: 'fault',
          domain,
          since: formatInstant(row.appended_at),
          row: row.seq,
          message: `${row.subject}: ${message}`,
        });
    }
    for (const subject of subjects) {
      const records = ledger.incidents(subject) ?? [];
      const isLifted = liftedAt(records, runner.now());
      for (const record of records) {
        const [kind = '', first, second] = parseSubject(subject);
        const since = formatInstant(record.ts);
        if (record.type === 'revocation' && (filter.agent ?? filter.user) === undefined)
          listed.push({ type: 'revocation', domain, since, kind, name: first ?? '' });
        if (record.type !== 'ceiling' || isLifted(record)) continue;
        const { id, level, actionClass } = record;
        if (bears(first, filter.agent) && bears(second, filter.user) && bears(actionClass, filter.class)) {
          listed.push({ type: 'ceiling', domain, since, id, level, agentId: first, user: second, actionClass });
        }
      }
    }
  }
  return listed;
}
