import type { Approver } from '../core/approvals/approvers.js';
import { type CallKeys, type Frozen, type FrozenCall, frozenDigest } from '../core/approvals/frozen-call.js';
import { consumes, type Instance, type InstanceState, isOpen, type Outcome } from '../core/rules/consumption.js';
import type { Instant } from '../encoding/time.js';
import { execute, insertRows, prepared } from './prepared.js';
import { StoreError } from './store-error.js';
import { type Db, inChunks, indexed, type InstanceRow } from './tables.js';
import { sha256 } from '../crypto/hash.js';

export type Summary = Pick<FrozenCall, 'capability' | 'class' | 'recipient' | 'principal' | 'heldAt' | 'expiresAt'> & {
  readonly domain: string;
  /** The root's agent, where part of the principal is only a holder's claim. */
  readonly claimedUnder?: string;
};

export interface StoredInstance extends Instance {
  readonly id: string;
  readonly keys: CallKeys;
  readonly summary: Summary;
}

export interface InstanceQuery {
  readonly state?: InstanceState | undefined;
  readonly outcome?: Outcome | undefined;
  /** Only what one of these may decide. */
  readonly approvers?: readonly Approver[] | undefined;
  /** Ids grow with time, so the last one of a page starts the next. */
  readonly after?: string | undefined;
  readonly newestFirst?: boolean | undefined;
  readonly limit: number;
}

const ID = /^[\w-]{1,64}$/;

function instanceOf(row: InstanceRow): StoredInstance {
  const { id, state, due, approval, outcome } = row;
  const text = (json: string | null): string | null => (json === null ? null : (JSON.parse(json) as string));
  const requestedChanges = text(row.requested_changes);
  const releasedBy = text(row.released_by);
  return {
    id,
    state,
    due,
    approval,
    outcome,
    requestedChanges,
    releasedBy,
    keys: { material: row.same_call, whole: row.whole_call, alike: row.alike_call },
    summary: JSON.parse(row.summary) as Summary,
  };
}

function columnsOf({ state, due, approval, outcome, requestedChanges, releasedBy }: Instance) {
  const json = (text: string | null): string | null => (text === null ? null : JSON.stringify(text));
  return { state, due, approval, outcome, requested_changes: json(requestedChanges), released_by: json(releasedBy) };
}

export async function readInstance(db: Db, id: string): Promise<StoredInstance | undefined> {
  const [row] = ID.test(id)
    ? await prepared(db, 'instance', [id], () => db.selectFrom('instances').selectAll().where('id', '=', id))
    : [];
  return row && instanceOf(row);
}

/** A summary never changes, so it may be read outside a transaction. */
export async function readSummary(db: Db, id: string): Promise<Summary | undefined> {
  const [row] = ID.test(id)
    ? await prepared(db, 'summary', [id], () => db.selectFrom('instances').select('summary').where('id', '=', id))
    : [];
  return row && (JSON.parse(row.summary) as Summary);
}

/** A frozen call never changes, so it may be read outside a transaction. */
export async function readFrozen(db: Db, id: string): Promise<Frozen | undefined> {
  const [row] = ID.test(id)
    ? await prepared(db, 'frozen', [id], () => db.selectFrom('frozen_calls').select('text').where('instance', '=', id))
    : [];
  if (!row) return undefined;
  const call = JSON.parse(row.text) as FrozenCall;
  // Or an approval could be copied, with its call, under a new id.
  return call.instance === id ? { call, text: row.text, digest: frozenDigest(row.text) } : undefined;
}

export async function insertInstance(
  db: Db,
  instance: StoredInstance,
  root: string,
  frozenText: string,
): Promise<void> {
  const { id, keys, summary } = instance;
  const names = {
    domain: indexed(summary.domain),
    user_name: indexed(summary.principal.user),
    class: indexed(summary.class),
  };
  const row = {
    ...columnsOf(instance),
    ...names,
    id,
    open_root: sha256(root),
    same_call: keys.material,
    whole_call: keys.whole,
    alike_call: keys.alike,
    summary: JSON.stringify(summary),
    held_at: summary.heldAt,
  };
  await insertRows(db, 'instances', [row]);
  await insertRows(db, 'frozen_calls', [{ instance: id, text: frozenText }]);
}

/** The key of `consumptions` lets an instance be consumed once, whatever the code above believes. */
export async function updateInstance(
  db: Db,
  before: StoredInstance,
  after: StoredInstance,
  at: Instant,
): Promise<void> {
  if (consumes(before, after)) await insertRows(db, 'consumptions', [{ instance: after.id, event: after.state, at }]);
  const { id, state } = before;
  const changes = { ...columnsOf(after), ...(!isOpen(after) && { open_root: null }) };
  const { numAffectedRows } = await execute(
    db,
    `update instance ${isOpen(after)}`,
    [...Object.values(changes), id, state],
    () => db.updateTable('instances').set(changes).where('id', '=', id).where('state', '=', state),
  );
  if (numAffectedRows !== 1n) throw new StoreError('an instance changed under the write lock');
}

/** A root whose open instances are all past their deadline has a count of zero. One with none at all is absent. */
export async function openCounts(db: Db, roots: readonly string[], instant: Instant): Promise<Map<string, number>> {
  const byDigest = new Map(roots.map((root) => [sha256(root), root]));
  const rows = await inChunks([...byDigest.keys()], (some) =>
    prepared(db, `open ${some.length}`, [instant, ...some], () =>
      db
        .selectFrom('instances')
        .select((eb) => ['open_root', eb.fn.countAll<number>().filterWhere('due', '>', instant).as('count')])
        .where('open_root', 'in', some)
        .groupBy('open_root'),
    ),
  );
  return new Map(rows.map(({ open_root, count }) => [byDigest.get(open_root as string) as string, count]));
}

export async function openInstancesOf(db: Db, { material, whole }: CallKeys): Promise<StoredInstance[]> {
  const rows = await prepared(db, 'open instances', [material, whole], () => {
    const open = db.selectFrom('instances').selectAll().where('open_root', 'is not', null);
    return open.where('same_call', '=', material).union(open.where('whole_call', '=', whole));
  });
  return rows.map(instanceOf).sort((a, b) => a.summary.heldAt - b.summary.heldAt);
}

/** Other instances of the same call for the same user that were held no later: releases first, and then the newest. */
export async function earlierInstances(
  db: Db,
  { id, keys, summary }: StoredInstance,
  limit: number,
): Promise<StoredInstance[]> {
  const query = db
    .selectFrom('instances')
    .selectAll()
    .where('alike_call', '=', keys.alike)
    .where('id', '<>', id)
    .orderBy((eb) => eb('state', '=', 'released'), 'desc');
  return (await query.where('held_at', '<=', summary.heldAt).orderBy('held_at', 'desc').limit(limit).execute()).map(
    instanceOf,
  );
}

export async function dueInstances(db: Db, instant: Instant, limit: number): Promise<StoredInstance[]> {
  return (await db.selectFrom('instances').selectAll().where('due', '<=', instant).limit(limit).execute()).map(
    instanceOf,
  );
}

export async function listInstances(
  db: Db,
  { state, outcome, approvers, after, newestFirst, limit }: InstanceQuery,
): Promise<StoredInstance[]> {
  let query = db.selectFrom('instances').selectAll();
  if (after !== undefined) query = query.where('id', newestFirst ? '<' : '>', indexed(after));
  if (state) query = query.where('state', '=', state);
  if (outcome) query = query.where('outcome', '=', outcome);
  if (approvers) {
    query = query.where((eb) =>
      eb.or(
        approvers.map(({ domain, users, classes }) =>
          eb.and([
            eb('domain', '=', indexed(domain)),
            ...(users === 'any' ? [] : [eb('user_name', 'in', [...users].map(indexed))]),
            ...(classes ? [eb('class', 'in', [...classes].map(indexed))] : []),
          ]),
        ),
      ),
    );
  }
  return (
    await query
      .orderBy('id', newestFirst ? 'desc' : 'asc')
      .limit(limit)
      .execute()
  ).map(instanceOf);
}

/** Deletes closed instances that nothing waits on, and that no audit record names any more. */
export async function deleteForgotten(db: Db, before: Instant, most: number): Promise<number> {
  const forgotten = db
    .selectFrom('instances')
    .select('id')
    .where('held_at', '<', before)
    .where('due', 'is', null)
    .where((eb) => eb.or([eb('outcome', 'is', null), eb('outcome', '<>', 'indeterminate')]))
    .where((eb) =>
      eb.not(eb.exists(eb.selectFrom('audit').select('seq').whereRef('audit.instance', '=', 'instances.id'))),
    )
    .limit(most);
  return Number(
    (await db.deleteFrom('instances').where('id', 'in', forgotten).executeTakeFirstOrThrow()).numDeletedRows,
  );
}

/** What a gate got from the tool. The first stays. */
export async function keepResult(db: Db, instance: string, result: string): Promise<void> {
  await insertRows(db, 'results', [{ instance, json: JSON.stringify(result) }], 'unless present');
}

export async function readResult(db: Db, instance: string): Promise<string | undefined> {
  const row = await db.selectFrom('results').select('json').where('instance', '=', instance).executeTakeFirst();
  return row && (JSON.parse(row.json) as string);
}
