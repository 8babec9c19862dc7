import { type Decision, isRefusal } from '../core/decide.js';
import { Fault, type FaultCode, type Rule } from '../core/fault.js';
import type { Level } from '../core/grants/level.js';
import type { Principal } from '../core/inputs/principal.js';
import type { ValidPath } from '../core/rules/fail-closed-per-path.js';

export interface Reason {
  readonly code: FaultCode;
  readonly rule: Rule;
  readonly message: string;
  /** Counted from 0, the root. */
  readonly hop?: number;
  /** The type of the ledger record that caused it. */
  readonly record?: string;
}

export type PathVerdict =
  | { readonly valid: true; readonly level: Level; readonly domain: string; readonly principal: Principal }
  | { readonly valid: false; readonly reason: Reason };

/** Without whom a valid path acts as, where that is said elsewhere. */
export type BriefVerdict = { readonly valid: true; readonly level: Level } | (PathVerdict & { readonly valid: false });

/** The operator's view of a decision. It names what failed, so it must never reach a caller. */
export type Evaluation = { readonly paths: readonly PathVerdict[] } & (
  | {
      readonly decision: 'allow' | 'hold';
      readonly level: Level;
      readonly domain: string;
      readonly principal: Principal;
      /** The index of the path that served. */
      readonly path: number;
      /** The `unattended` condition that the call does not meet, if any. */
      readonly unmet?: string;
    }
  | {
      readonly decision: 'refuse' | 'unavailable';
      readonly reason: Reason;
      /** Every path has a fault that the caller could work out from its own tokens. */
      readonly evident: boolean;
    }
);

export function reasonOf({ code, rule, message, hop, record }: Fault): Reason {
  return { code, rule, message, ...(hop !== undefined && { hop }), ...(record !== undefined && { record }) };
}

export function verdictOf(verdict: ValidPath | Fault): PathVerdict {
  if (verdict instanceof Fault) return { valid: false, reason: reasonOf(verdict) };
  const { level, path } = verdict;
  return { valid: true, level, domain: path.domain.issuer, principal: path.leaf.principal };
}

export function evaluationOf(made: Decision): Evaluation {
  const paths = made.verdicts.map(verdictOf);
  if (isRefusal(made)) {
    return { decision: made.decision, reason: reasonOf(made.fault), evident: made.class === 'evident', paths };
  }
  const { decision, used, verdicts, call } = made;
  const { domain, leaf } = used.path;
  const result = {
    decision,
    level: used.level,
    domain: domain.issuer,
    principal: leaf.principal,
    path: verdicts.indexOf(used),
    paths,
  };
  return call.unmet === undefined ? result : { ...result, unmet: call.unmet };
}
