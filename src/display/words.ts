import type { Rule } from '../core/fault.js';
import type { Level } from '../core/grants/level.js';
import type { Principal } from '../core/inputs/principal.js';
import { type Duration, formatInstant, type Instant, SECOND } from '../encoding/time.js';
import { named } from './limits.js';

export const RULE_WORDS: Readonly<Record<Rule, string>> = {
  call: 'the call must be declared, and mean one thing to every reader',
  instant: 'authority must hold at the evaluation instant',
  principal: 'the whole principal must be conveyed, and must match',
  'process-every-entry': 'process every entry, or refuse the token',
  'fail-closed-per-path': 'a path must hold along its whole length',
  consumption: 'an approval, a proof or a budget is spent once, and only by its own call',
  'role-separated-keys': 'each role has its own keys, and signs only its own records',
  format: "the path must meet its format's rules",
  grants: 'a grant that still stands must lie behind the path',
  limits: "input must stay within the verifier's limits",
};

/** A grant has no level until the record that creates it is in effect. One that has lapsed is in-loop. */
export function describeLevel(level: Level | undefined): string {
  return level ?? 'not yet in effect';
}

const UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
  ['second', 1],
] as const;

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

export function span(duration: Duration): string {
  const seconds = Math.abs(duration) / SECOND;
  const [unit, length] = UNITS.find(([, each]) => seconds >= 2 * each) ?? UNITS[3];
  return count(Math.floor(seconds / length), unit);
}

export function describeEnd(end: Instant, instant: Instant | undefined): string {
  if (instant === undefined) return formatInstant(end);
  return `${formatInstant(end)} (${end > instant ? `in ${span(end - instant)}` : `${span(end - instant)} ago`})`;
}

export function describePrincipal({ agentId, skill, user, tier }: Principal): string {
  return `${named(agentId)} for ${named(user)} (skill ${named(skill)}, tier ${named(tier)})`;
}

export function describeClaim({ claimedUnder }: { readonly claimedUnder?: string | undefined }): string {
  return claimedUnder === undefined ? '' : `, a holder's claim under ${named(claimedUnder)}`;
}
