import { type AuditRecord, DECISIONS, recordOf } from '../../audit/record.js';
import { causesOf } from '../../audit/search.js';
import { digestsOf } from '../../audit/snapshot.js';
import type { Head } from '../../audit/verify.js';
import { InputError } from '../../config/input-error.js';
import { named } from '../../display/limits.js';
import { count } from '../../display/words.js';
import type { Instant } from '../../encoding/time.js';
import type { AuditQuery } from '../../store/audit-search.js';
import { Declined } from '../declined.js';
import { table } from '../table.js';
import { drained, print, printJson } from '../terminal.js';
import { operator, type StoreOptions, timeOption, withVerifier } from '../with-verifier.js';

type Filters = StoreOptions & Partial<Record<keyof AuditQuery, string>>;

function queryOf({ user, agent, decision, instance, since, until }: Filters): AuditQuery {
  const known = new Set<string>(Object.values(DECISIONS).flat());
  if (decision !== undefined && !known.has(decision))
    throw new InputError(`--decision is none of ${[...known].join(', ')}`);
  return { user, agent, decision, instance, since: timeOption('--since', since), until: timeOption('--until', until) };
}

function cells(record: AuditRecord): string[] {
  const { at, reference, kind, decision, capability, principal } = record;
  const names = [capability, principal?.agentId, principal?.user].map((name) =>
    name === undefined ? '' : named(name),
  );
  return [at, reference, kind, decision, ...names, causesOf(record).join(', ')];
}

export function search(options: Filters & { limit: number; json?: boolean }): Promise<void> {
  const query = queryOf(options);
  return withVerifier(options, async ({ audit }) => {
    const rows = [];
    for await (const records of audit.search(query, options.limit)) {
      if (options.json) for (const record of records) printJson(record, 0);
      else rows.push(...records.map(cells));
      if (!(await drained())) break;
    }
    if (options.json) return;
    print(
      rows.length > 0
        ? table(['TIME', 'REFERENCE', 'KIND', 'DECISION', 'CAPABILITY', 'AGENT', 'USER', 'CAUSE'], rows)
        : ['No record matches.'],
    );
  });
}

/** Each body is given as its exact text, so that anyone can check the chain: hash = SHA-256(previous hash + body). */
export function exportLog(options: Filters & { inputs?: boolean }): Promise<void> {
  const query = queryOf(options);
  return withVerifier(options, async ({ audit }) => {
    const printed = new Set<string>();
    for await (const rows of audit.rows(query)) {
      const digests = new Set(
        options.inputs ? rows.flatMap((row) => digestsOf(recordOf(row))).filter((digest) => !printed.has(digest)) : [],
      );
      for (const [sha256, text = null] of await audit.inputs([...digests])) {
        printed.add(sha256);
        print([JSON.stringify({ sha256, text })]);
      }
      print(rows.map(({ seq, hash, body }) => JSON.stringify({ seq, hash, body })));
      if (!(await drained())) return;
    }
  });
}

function parseHead(text: string): Head {
  const [, seq, hash] = /^(\d{1,15}):([0-9a-f]{64})$/.exec(text.trim()) ?? [];
  if (hash === undefined)
    throw new InputError('--head is not a head as `audit verify` prints it: a number, a colon and 64 hex digits');
  return { seq: Number(seq), hash };
}

export async function verify(options: StoreOptions & { head?: string; json?: boolean }): Promise<void> {
  const saved = options.head === undefined ? undefined : parseHead(options.head);
  const { records, prunedThrough, head, faults } = await withVerifier(options, ({ audit }) => audit.verify(saved));
  if (records === 0 && faults.length === 0) throw new InputError('the log is empty, so there is nothing to vouch for');
  const whole = faults.length === 0;
  const shown = `${head.seq}:${head.hash}`;
  process.exitCode = whole ? 0 : 1;
  if (options.json) return printJson({ whole, records, prunedThrough, head: whole ? shown : undefined, faults }, 0);
  if (!whole) return print([[['red', '✗ The log is damaged.']], ...faults.map((fault) => `  ${fault}`)]);
  const pruned = prunedThrough > 0 ? `, after ${prunedThrough} that were pruned` : '';
  print([
    [
      ['green', '✓'],
      ` The log is whole: ${count(records, 'record')}${pruned}${saved ? ', and it reaches the saved head' : ''}.`,
    ],
    `head ${shown}`,
  ]);
}

export function pruneLog(options: StoreOptions & { before: string; force?: boolean }): Promise<void> {
  const before = timeOption('--before', options.before) as Instant;
  return withVerifier(options, async ({ audit }) => {
    const pruned = await audit.prune(before, operator(), options);
    if ('damage' in pruned)
      throw new Declined(
        `nothing was pruned, since that could hide damage: ${pruned.damage}; add --force to prune anyway`,
      );
    const { records, instances, inputs } = pruned;
    print([`Deleted ${count(records, 'record')}, ${count(instances, 'closed hold')} and ${count(inputs, 'input')}.`]);
  });
}
