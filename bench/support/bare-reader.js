// The floors of the audit commands: `JOB STORE [ARGUMENT]` opens the store, and reads and prints the same rows.
import { hash } from 'node:crypto';
import { bareStore } from './bare-store.js';

const [job, store, argument] = process.argv.slice(2);
const { prepare, close } = await bareStore(store);
const print = (lines) => process.stdout.write(`${lines.join('\n')}\n`);

async function* pages() {
  const after = prepare('select seq, hash, body from audit where seq > ? order by seq limit 1000');
  for (let page = await after(0); page.length > 0; page = await after(page.at(-1).seq)) yield page;
}

const jobs = {
  async verify() {
    let [previous, records] = ['', 0];
    for await (const page of pages()) {
      for (const row of page) if ((previous = hash('sha256', previous + row.body)) !== row.hash) process.exit(1);
      records += page.length;
    }
    for (const { digest, json } of await prepare('select digest, json from inputs')())
      if (hash('sha256', json) !== digest) process.exit(1);
    print([`${records} records`]);
  },
  async export() {
    for await (const page of pages()) print(page.map((row) => JSON.stringify(row)));
  },
  async search() {
    const rows = await prepare('select body from audit where user_name = ? order by seq desc limit 50')(argument);
    print(rows.map(({ body }) => JSON.parse(body).reference));
  },
  /** One record, and the stored inputs that it names. */
  async record() {
    const [{ body }] = await prepare('select body from audit where reference = ?')(argument);
    const input = prepare('select json from inputs where digest = ?');
    for (const digest of new Set(body.match(/[0-9a-f]{64}/g)))
      for (const { json } of await input(digest)) JSON.parse(json);
    print([JSON.parse(body).reference]);
  },
};
await jobs[job]();
await close();
