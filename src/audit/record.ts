// One record for every decision and disposition. The format is our own.
import type { OpenInstances } from '../core/approvals/holding.js';
import type { Level } from '../core/grants/level.js';
import type { Principal } from '../core/inputs/principal.js';
import type { InstanceState } from '../core/rules/consumption.js';
import { sha256 } from '../crypto/hash.js';
import { type Instant, parseInstant } from '../encoding/time.js';
import type { BriefVerdict, Reason } from '../evaluator/result.js';
import { type AuditRow, indexed } from '../store/tables.js';
import type { KeptInputs } from './kept.js';

export const DECISIONS = {
  call: ['allow', 'hold', 'refuse', 'unavailable'],
  release: ['allow', 'hold', 'closed', 'refuse', 'unavailable'],
  disposition: ['approve', 'reject', 'defer', 'request-changes', 'refuse'],
  outcome: ['executed', 'failed', 'indeterminate', 'refuse'],
  settlement: ['executed', 'failed', 'refuse'],
  deadline: ['expired', 'indeterminate'],
  record: ['appended', 'resigned', 'discarded', 'refuse'],
  configuration: ['loaded'],
  passkey: ['invited', 'enrolled', 'removed'],
  prune: ['pruned'],
  store: ['restored'],
} as const;

export type Kind = keyof typeof DECISIONS;

export interface AuditEvent {
  readonly kind: Kind;
  readonly decision: (typeof DECISIONS)[Kind][number];
  /** Who asked: a client, an approver or an operator. */
  readonly by?: string | undefined;
  readonly instance?: string | undefined;
  readonly capability?: string | undefined;
  readonly domain?: string | undefined;
  readonly principal?: Principal | undefined;
  /** Where it is not the principal's own agent. */
  readonly rootAgent?: string | undefined;
  readonly level?: Level | undefined;
  /** The `unattended` condition that the call does not meet. */
  readonly unmet?: string | undefined;
  /** The index of the path that served. */
  readonly path?: number | undefined;
  readonly reason?: Reason | undefined;
  /** What was asked for, where a disposition or an outcome was refused. */
  readonly refused?: string | undefined;
  readonly paths?: readonly BriefVerdict[] | undefined;
  readonly approvedBy?: string | undefined;
  readonly note?: string | undefined;
  /** The digest of the configuration that was in force. */
  readonly config?: string | undefined;
  readonly inputs?: KeptInputs | undefined;
  /** call: what was on hold for its root principal. */
  readonly open?: OpenInstances | undefined;
  /** release: the instance's state beforehand. */
  readonly state?: InstanceState | undefined;
  /** The digest of the frozen call. */
  readonly frozen?: string | undefined;
  /** The approver's signed disposition, or on a release the approval. */
  readonly signed?: string | undefined;
  /** record: its row in the ledger, and the digest of its text. */
  readonly record?:
    | {
        readonly seq?: number;
        readonly type?: string;
        readonly subject?: string;
        readonly sha256: string;
        readonly replaces?: readonly number[];
      }
    | undefined;
  /** passkey: whose it is, and unless it is only a link, its id and the digest of its key. */
  readonly passkey?: { readonly identity: string; readonly id?: string; readonly sha256?: string } | undefined;
  /** prune: the last record that was deleted, from which the chain goes on. */
  readonly through?:
    { readonly seq: number; readonly hash: string; readonly passkeys?: string | undefined } | undefined;
}

export interface AuditRecord extends AuditEvent {
  readonly seq: number;
  readonly reference: string;
  /** RFC 3339. For a decision, this is its evaluation instant. */
  readonly at: string;
  /** The process that wrote it. */
  readonly writer: string;
}

const MEMBERS: Record<keyof AuditRecord, true> = {
  seq: true,
  reference: true,
  at: true,
  writer: true,
  kind: true,
  decision: true,
  by: true,
  instance: true,
  capability: true,
  domain: true,
  principal: true,
  rootAgent: true,
  level: true,
  unmet: true,
  path: true,
  reason: true,
  refused: true,
  paths: true,
  approvedBy: true,
  note: true,
  config: true,
  inputs: true,
  open: true,
  state: true,
  frozen: true,
  signed: true,
  record: true,
  passkey: true,
  through: true,
};

export function isMember(name: string): boolean {
  return Object.hasOwn(MEMBERS, name);
}

function chainHash(previous: string, body: string): string {
  return sha256(previous + body, 'hex');
}

/** The columns are only an index: each follows from the body, which is what the chain covers. */
export function rowOf(
  record: AuditRecord,
  previous: string,
  at = parseInstant(record.at) as Instant,
  body = JSON.stringify(record),
): AuditRow {
  const { seq, reference, decision, principal, rootAgent, instance = null } = record;
  return {
    seq,
    reference,
    at,
    decision,
    user_name: principal ? indexed(principal.user) : null,
    agent: principal ? indexed(principal.agentId) : null,
    root_agent: rootAgent === undefined ? null : indexed(rootAgent),
    instance,
    hash: chainHash(previous, body),
    body,
  };
}

export function recordOf({ body }: AuditRow): AuditRecord {
  return JSON.parse(body) as AuditRecord;
}
