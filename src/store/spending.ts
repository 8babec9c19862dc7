// Spent proofs and budget totals. Keys are digests, so that rows are small whatever names a token holds.
import { insertRows, prepared } from './prepared.js';
import type { Instant } from '../encoding/time.js';
import { type Db, inChunks, type Tables } from './tables.js';

/** The proofs that one transaction spent. */
export interface ProofBundle {
  readonly seq: number;
  readonly newest: Instant;
  readonly keys: readonly string[];
}

/** 72 bits of a digest. V8 copies a slice this short, where a longer one would keep its source alive. */
export const BUNDLED_LENGTH = 12;
const BUNDLED_KEY = new RegExp(`.{${BUNDLED_LENGTH}}`, 'g');
const BUNDLES_AT_ONCE = 2000;

/** It sorts after every digest, and in the order of `seq`. */
const bundleKey = (seq: number): string => `~${String(seq).padStart(16, '0')}`;

export async function insertBundle(db: Db, { seq, newest, keys }: ProofBundle): Promise<void> {
  await insertRows(db, 'proofs', [{ key: bundleKey(seq), issued_at: newest, bundle: keys.join('') }]);
}

export async function* bundlesAfter(db: Db, after: number, through: number): AsyncGenerator<ProofBundle> {
  for (let seq = after; seq < through;) {
    const from = bundleKey(seq);
    const to = bundleKey(through);
    const rows = await prepared(db, 'bundles', [from, to, BUNDLES_AT_ONCE], () =>
      db
        .selectFrom('proofs')
        .selectAll()
        .where('key', '>', from)
        .where('key', '<=', to)
        .orderBy('key')
        .limit(BUNDLES_AT_ONCE),
    );
    for (const { key, issued_at: newest, bundle } of rows) {
      seq = Number(key.slice(1));
      yield { seq, newest, keys: bundle?.match(BUNDLED_KEY) ?? [] };
    }
    if (rows.length < BUNDLES_AT_ONCE) return;
  }
}

/** Those that have a row of their own. */
export async function spentAmong(db: Db, keys: readonly string[]): Promise<string[]> {
  const rows = await inChunks(keys, (some) =>
    prepared(db, `spent ${some.length}`, some, () => db.selectFrom('proofs').select('key').where('key', 'in', some)),
  );
  return rows.map(({ key }) => key);
}

export async function insertProofs(db: Db, rows: readonly Tables['proofs'][]): Promise<void> {
  await insertRows(db, 'proofs', rows);
}

/** Drops about `most` of the proofs dated before `before`. Returns the date of the newest that it dropped. */
export async function dropProofs(db: Db, before: Instant, most: number): Promise<Instant | undefined> {
  const oldest = db
    .selectFrom('proofs')
    .select('issued_at')
    .where('issued_at', '<', before)
    .orderBy('issued_at')
    .limit(most);
  const { newest } = await db
    .selectFrom(oldest.as('oldest'))
    .select((eb) => eb.fn.max<number | null>('issued_at').as('newest'))
    .executeTakeFirstOrThrow();
  if (newest !== null) await db.deleteFrom('proofs').where('issued_at', '<=', newest).execute();
  return newest ?? undefined;
}

export async function totalsAmong(db: Db, keys: readonly string[]): Promise<Tables['budgets'][]> {
  return inChunks(keys, (some) => db.selectFrom('budgets').selectAll().where('key', 'in', some).execute());
}

export async function writeTotals(db: Db, rows: readonly Tables['budgets'][]): Promise<void> {
  await inChunks(rows, (some) =>
    db
      .insertInto('budgets')
      .values(some)
      .onConflict((conflict) =>
        conflict.column('key').doUpdateSet((eb) => ({
          spent: eb.ref('excluded.spent'),
          expires_at: eb
            .case()
            .when('excluded.expires_at', '>', eb.ref('budgets.expires_at'))
            .then(eb.ref('excluded.expires_at'))
            .else(eb.ref('budgets.expires_at'))
            .end(),
        })),
      )
      .execute(),
  );
}

/** A total is dead once every token that drew on it has expired. */
export async function dropTotals(db: Db, before: Instant): Promise<void> {
  await db.deleteFrom('budgets').where('expires_at', '<', before).execute();
}
