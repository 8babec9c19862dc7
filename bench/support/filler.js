// Makes a large store quickly, out of copies of a real grant and a real decision under other names.
import { closeSync, fsyncSync, openSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { PRINCIPAL } from './deployment.js';

/** Copies the store of `model` to `where`, with `grants` grants and `records` audit records. `amend` may change more. */
export function fill(model, where, { grants, records }, amend) {
  // A copy that nothing else has open can be filled with no journal. The service turns its own on again.
  const original = new DatabaseSync(model.database);
  original.prepare('vacuum into ?').run(where.database);
  original.close();
  const database = new DatabaseSync(where.database);
  const each = (from, rows) =>
    `with recursive n(i) as (select ${from} + 1 from head union all select i + 1 from n where i < ${rows})`;
  const user = "printf('user-%09d', i)";
  database.exec(`pragma journal_mode = off; pragma synchronous = off; pragma cache_size = -200000;
    create temp table a_grant as select * from records;
    create temp table a_decision as select * from audit where decision = 'allow';
    ${each('ledger_seq', grants)} insert into records (seq, domain, subject, kind, record, envelope, appended_at)
      select i, domain, replace(subject, '${PRINCIPAL.user}', ${user}), kind, record, envelope, appended_at
      from n cross join a_grant;
    ${each('audit_seq', records)} insert into audit (seq, reference, at, decision, user_name, agent, hash, body)
      select i, printf('%0*d', length(reference), i), at - ${records} + i, decision, ${user}, agent, hash, body
      from n cross join a_decision;
    update head set ledger_seq = ${grants}, audit_seq = ${records};
    begin`);
  amend?.(database);
  database.exec('commit');
  database.close();
  // Or the first commit to be measured would wait for all of this to reach the disk.
  const descriptor = openSync(where.database, 'r+');
  fsyncSync(descriptor);
  closeSync(descriptor);
}
