// A store through its driver alone, for the floors. It takes the configuration's `store`, and loads only that driver.
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

function sqlite(file) {
  const database = new (require('node:sqlite').DatabaseSync)(file);
  return {
    prepare(sql) {
      const statement = database.prepare(sql);
      return (...values) => (sql.startsWith('select') ? statement.all(...values) : statement.run(...values));
    },
    // As durable as the product's own commits, and with checkpoints as far apart.
    makeDurable: () =>
      database.exec(`pragma journal_mode = wal; pragma synchronous = full; pragma fullfsync = on;
        pragma wal_autocheckpoint = 12000`),
    close: () => database.close(),
  };
}

async function postgres(url) {
  const client = new (require('pg').Client)(url);
  await client.connect();
  let statements = 0;
  return {
    prepare(sql) {
      let places = 0;
      const query = { name: `s${++statements}`, text: sql.replaceAll('?', () => `$${++places}`) };
      return async (...values) => (await client.query({ ...query, values })).rows;
    },
    close: () => client.end(),
  };
}

export const bareStore = (store) => (store.startsWith('sqlite:') ? sqlite(store.slice(7)) : postgres(store));

/** `keep` is one durable insert, into a table with no index. */
export async function bareLog(store) {
  const { prepare, makeDurable, close } = await bareStore(store);
  makeDurable?.();
  await prepare('create table log (body text)')();
  return { keep: prepare('insert into log values (?)'), close };
}
