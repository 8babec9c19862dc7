// The queries that every decision runs. Building one costs more than running it, so each shape is built once.
import { type Compilable, CompiledQuery, type QueryResult } from 'kysely';
import { LRUCache } from 'lru-cache';
import { type Db, inChunks, type Tables } from './tables.js';

/** By engine, since each has its own placeholders. */
const caches = new WeakMap<object, LRUCache<string, CompiledQuery>>();

/** `shape` stands for one SQL text, and `parameters` are its values, in order. */
export function execute<Row>(
  db: Db,
  shape: string,
  parameters: readonly unknown[],
  build: () => Compilable<Row>,
): Promise<QueryResult<Row>> {
  const engine = db.getExecutor().adapter.constructor;
  const cache = caches.getOrInsertComputed(engine, () => new LRUCache({ max: 300 }));
  let compiled = cache.get(shape);
  if (!compiled) {
    const built = build().compile();
    if (
      built.parameters.length !== parameters.length ||
      built.parameters.some((value, index) => value !== parameters[index])
    )
      throw new Error(`the query "${shape}" has other parameters`);
    // Without its tree and its values, which may be large.
    cache.set(shape, (compiled = CompiledQuery.raw(built.sql)));
  }
  return db.executeQuery<Row>({ ...compiled, parameters });
}

export async function prepared<Row>(...query: Parameters<typeof execute<Row>>): Promise<Row[]> {
  return (await execute(...query)).rows;
}

export async function insertRows<Table extends keyof Tables>(
  db: Db,
  table: Table,
  rows: readonly Tables[Table][],
  when?: 'unless present',
): Promise<void> {
  await inChunks(rows, (some) => {
    const columns = Object.keys(some[0] as object) as (keyof Tables[Table] & string)[];
    const values = [];
    for (const row of some) for (const column of columns) values.push(row[column]);
    return prepared(db, `${table} ${some.length} ${when} ${columns.join()}`, values, () => {
      const insert = db.insertInto(table).values(some as never);
      return when ? insert.onConflict((conflict) => conflict.doNothing()) : insert;
    });
  });
}
