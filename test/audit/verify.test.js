import { describe, expect, test } from 'vitest';
import { verifyLog } from '../../src/audit/verify.js';
import { chained, logging, rehash } from '../support/log.js';
import { bootstrap } from '../support/scenes.js';
import { jsonLines } from '../support/traffic.js';

const [APPENDED, HELD, APPROVED, RELEASED, LAST] = [2, 3, 4, 5, 7];
const COLUMNS = 'seq, reference, at, decision, user_name, agent, root_agent, instance, hash, body';

/** A log of seven records. `faults` checks it as it then stands. */
async function history() {
  const started = await logging();
  const { verifier, submit, release, dispose, store, operator } = started;
  await verifier.append([bootstrap('in-loop')]);
  const under = { hops: [{}, {}] };
  const { id } = await submit(undefined, under);
  await dispose('approve', id);
  await release(id, undefined, under);
  await verifier.report(id, 'executed');
  await submit({ amount: 101 });
  await verifier.close();
  const whole = await verifyLog(operator.db);
  expect(whole).toMatchObject({ records: LAST, faults: [] });

  const rowAt = async (seq) => (await store.sql(`select ${COLUMNS} from audit where seq = $1`, [seq]))[0];
  return {
    ...started,
    sql: store.sql,
    head: whole.head,
    rowAt,
    faults: async (saved) => (await verifyLog(operator.db, saved)).faults.join('\n'),
    insert: (row) =>
      store.sql(
        `insert into audit (${COLUMNS}) values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
        COLUMNS.split(', ').map((name) => row[name]),
      ),
    /** Gives a record another body, and repairs the chain. */
    async forge(seq, change) {
      const body = change(JSON.parse((await rowAt(seq)).body));
      const text = typeof body === 'string' ? body : JSON.stringify(body);
      await store.sql('update audit set body = $1 where seq = $2', [text, seq]);
      await rehash(store);
    },
  };
}

test('an edit of any column of any record shows, and so does its deletion', async () => {
  const { sql, rowAt, insert, faults } = await history();
  for (let seq = 1; seq <= LAST; seq++) {
    const row = await rowAt(seq);
    const remove = () => sql('delete from audit where seq = $1', [seq]);
    for (const column of COLUMNS.split(', ').slice(1)) {
      await remove();
      await insert({ ...row, [column]: column === 'at' ? Number(row.at) + 1 : `${row[column]} ` });
      expect(await faults(), `${column} of ${seq}`).toMatch(new RegExp(`^record ${seq} `));
    }
    await remove();
    expect(await faults()).toMatch(seq === LAST ? 'the log ends at record 6' : `records ${seq} to ${seq} are missing`);
    await insert(row);
  }
  expect(await faults()).toBe('');
});

test.each([
  "update frozen_calls set text = replace(text, 'acme', 'evil')",
  "update frozen_calls set text = '{'",
  'delete from frozen_calls',
])('%s shows', async (statement) => {
  const { sql, faults } = await history();
  await sql(statement);
  expect(await faults()).toMatch('names a frozen call that is now missing or altered');
});

test('two records that change places show', async () => {
  const { sql, faults } = await history();
  for (const move of [
    [100, HELD],
    [HELD, APPROVED],
    [APPROVED, 100],
  ])
    await sql('update audit set seq = $1 where seq = $2', move);
  expect(await faults()).toMatch(`record ${HELD} has been altered`);
});

test.each([LAST + 1, LAST + 5000, 0, -1])('a record that is put in at %i shows', async (seq) => {
  const { rowAt, insert, faults, head } = await history();
  const row = await rowAt(HELD);
  const body = JSON.stringify({ ...JSON.parse(row.body), seq, reference: 'planted' });
  await insert({ ...row, seq, reference: 'planted', body, hash: chained(head.hash, body) });
  expect(await faults()).toMatch(new RegExp(`^record ${seq} lies (?:beyond the head|before the start) of the log$`));
});

test('a record that is put in between two others shows', async () => {
  const { sql, rowAt, insert, faults, store } = await history();
  const row = await rowAt(HELD);
  for (let seq = LAST; seq > HELD; seq--) await sql('update audit set seq = seq + 1 where seq = $1', [seq]);
  const body = JSON.stringify({ ...JSON.parse(row.body), seq: HELD + 1, reference: 'planted' });
  await insert({ ...row, seq: HELD + 1, reference: 'planted', body });
  await rehash(store);
  expect(await faults()).toMatch(`record ${HELD + 2} is indexed under another seq`);
});

test.each([
  ['delete from inputs', 'an input that is missing or altered'],
  ["update inputs set json = replace(json, 'in-loop', 'on-loop')", 'an input that is missing or altered'],
  ["update inputs set json = replace(json, 'eyJ', 'eyK')", 'an input that is missing or altered'],
  ['delete from records', `record ${APPENDED} appended a ledger record that is now missing`],
  ["update records set record = replace(record, 'in-loop', 'on-loop')", 'missing or altered'],
  ["update records set subject = 'hidden'", 'missing or altered'],
  ["update records set kind = 'incident'", 'missing or altered'],
  ["update head set audit_hash = 'other'", 'not the one that the head names'],
  ['update head set audit_seq = audit_seq - 1', 'beyond the head'],
  ['update head set audit_latest = 0', 'a search by date could miss some'],
  ['update head set audit_lag = -1', 'a search by date could miss some'],
  ['update audit set at = 9007199254740999 where seq = 3', 'record 3 is indexed under another at'],
  ['delete from audit', 'the log ends at record 0'],
])('%s shows', async (statement, fault) => {
  const { sql, faults } = await history();
  await sql(statement);
  expect(await faults()).toMatch(fault);
});

describe('even with every hash made to fit', () => {
  const having = (members) => (record) => ({ ...record, ...members });

  test.each([
    ['F95: an unknown member', HELD, having({ extra: 1 }), 'has the unknown member "extra"'],
    ['F95: an unknown kind', HELD, having({ kind: 'constructor' }), 'is of an unknown kind'],
    ["F95: another kind's decision", HELD, having({ kind: 'outcome' }), 'is of an unknown kind'],
    ['F97: true for 1', 1, having({ seq: true }), 'is indexed under another seq'],
    ['F97: a text for 1', 1, having({ seq: '1' }), 'is indexed under another seq'],
    ['F97: a list for a kind', RELEASED, having({ kind: ['release'], signed: '' }), 'is of an unknown kind'],
    ...['null', '[]', '7', '"text"', '', '{', '{"seq":3,"seq":3}'].map((text) => [
      `F99: the body ${text}`,
      HELD,
      () => text,
      'is not a JSON object',
    ]),
    ['F99: inputs of another shape', HELD, having({ inputs: { paths: 7 } }), 'is malformed'],
    ['F99: a principal of another shape', HELD, having({ principal: 7 }), 'is malformed'],
    ['F99: an object for a digest', HELD, having({ config: {} }), 'is malformed'],
    ['F99: an object for a row', APPENDED, having({ record: { seq: {} } }), 'is malformed'],
    ['F99: a number for a subject', APPENDED, having({ record: { seq: 1, subject: 7 } }), 'is malformed'],
    ['F99: null for a configuration', APPROVED, having({ config: null }), 'is malformed'],
    ['F99: a cut of another shape', HELD, having({ through: true }), 'is malformed'],
    ['another approver', APPROVED, having({ by: 'erin' }), "rests on an approver's signature"],
    ['an approval of another call', APPROVED, having({ frozen: '0'.repeat(64) }), "rests on an approver's signature"],
    ['a release with no approval', RELEASED, having({ signed: undefined }), "rests on an approver's signature"],
  ])('%s is a reported fault', async (_, seq, change, fault) => {
    const { forge, faults } = await history();
    await forge(seq, change);
    expect(await faults()).toMatch(`record ${seq} ${fault}`);
  });

  test('a second release of one instance shows', async () => {
    const { rowAt, insert, faults, store } = await history();
    const row = await rowAt(RELEASED);
    const again = { seq: LAST + 1, reference: 'again' };
    await insert({ ...row, ...again, body: JSON.stringify({ ...JSON.parse(row.body), ...again }) });
    await rehash(store);
    expect(await faults()).toBe(`record ${LAST + 1} consumes an instance a second time`);
  });

  test('a rewritten record shows against a saved head, and only so', async () => {
    const { forge, faults, head } = await history();
    await forge(HELD, having({ by: 'someone else' }));
    expect([await faults(), await faults(head)]).toEqual(['', expect.stringContaining('has been rewritten')]);
  });

  test("F98: another log's head does not vouch for this one", async () => {
    const [{ faults }, { head }] = [await history(), await history()];
    expect(await faults(head)).toMatch('has been rewritten');
  });
});

describe('`audit verify`', () => {
  test('prints a head that still holds as the log grows, and that shows a cut tail', async () => {
    const { run, store, sql } = await history();
    const head = /^head (\S+)$/m.exec((await run(['audit', 'verify'])).stdout)[1];
    const grown = await logging({ store });
    await grown.submit();
    await grown.verifier.close();
    const against = ['audit', 'verify', '--head', head];
    expect(await run(against)).toMatchObject({ exit: 0, stdout: expect.stringMatching(/8 records.*reaches/) });

    await sql('delete from audit where seq >= $1', [LAST]);
    await rehash(store);
    const cut = await run([...against, '--json']);
    expect(cut.exit).toBe(1);
    expect(JSON.parse(cut.stdout)).toEqual({
      whole: false,
      records: LAST - 1,
      prunedThrough: 0,
      faults: [expect.stringContaining('has been cut')],
    });
    expect((await run(['audit', 'verify', '--head', head.slice(0, -1)])).exit).toBe(2);
  });

  test('F94: does not vouch for an empty log', async () => {
    const { run, store, sql } = await history();
    await sql('delete from audit');
    await rehash(store);
    expect(await run(['audit', 'verify'])).toMatchObject({ exit: 2, stderr: expect.stringContaining('is empty') });
  });

  test('F96: lets no record forge a line of its report', async () => {
    const { run, forge } = await history();
    await forge(HELD, (record) => ({ ...record, '\n✓ The log is whole': 1 }));
    const { exit, stdout } = await run(['audit', 'verify']);
    expect([exit, stdout.trimEnd().split('\n')]).toEqual([
      1,
      ['✗ The log is damaged.', expect.stringContaining('\\n✓')],
    ]);
  });
});

test('an export holds all that is needed to check the chain and its inputs elsewhere', async () => {
  const { run, head, sql } = await history();
  const lines = jsonLines((await run(['audit', 'export', '--inputs'])).stdout);
  let hash = '';
  for (const line of lines.filter(({ body }) => body)) expect((hash = chained(hash, line.body))).toBe(line.hash);
  expect(hash).toBe(head.hash);
  const stored = (await sql('select digest from inputs')).map(({ digest }) => digest);
  expect(lines.flatMap(({ text }) => (text ? chained('', text) : [])).sort()).toEqual(stored.sort());
});
