// Draws a path from its root down.
import type { HopView, PathView } from '../display/hop-view.js';
import { describeEntry, named } from '../display/limits.js';
import { toneOf } from '../display/tone.js';
import { describeEnd, describePrincipal, RULE_WORDS } from '../display/words.js';
import type { Instant } from '../encoding/time.js';
import type { BriefVerdict, Reason } from '../evaluator/result.js';
import type { Line, Span } from './terminal.js';

export function field(label: string, text: string): Span[] {
  return [['dim', label.padEnd(9)], text];
}

export function reasonLines({ message, rule, code, record }: Reason): Span[][] {
  const cause = record === undefined ? code : `${code}, by a ${record}`;
  return [[['red', `✗ ${message}`]], [['dim', `  rule: ${RULE_WORDS[rule]} (${cause})`]]];
}

function hopLines(hop: HopView | undefined, instant: Instant | undefined): Span[][] {
  if (!hop) return [[['dim', 'an unreadable token']]];
  const { principal, claimed, holder, audience, entries, scopes, actors, id, expiresAt } = hop;
  const title: Span[] = [
    typeof principal === 'string' ? ['dim', `no principal: ${principal}`] : ['bold', describePrincipal(principal)],
  ];
  if (claimed.length > 0) title.push(['yellow', `  ${claimed.join(' and ')}: the holder's claim`]);
  const list = (label: string, names: readonly string[] | null): Span[][] =>
    names?.length ? [field(label, names.map(named).join(', '))] : [];
  return [
    title,
    ...entries.flatMap(describeEntry).map((limit) => field('may', limit)),
    ...list('scopes', scopes),
    ...list('actors', actors),
    ...list('at', audience),
    ...(expiresAt === undefined ? [] : [field('until', describeEnd(expiresAt, instant))]),
    field('key', holder === null ? 'none: a bearer token' : named(holder)),
    ...(id === undefined ? [] : [field('id', named(id))]),
  ];
}

const COLOURS = { good: 'green', wary: 'yellow', bad: 'red' } as const;

export function decisionSpan(decision: string): Span {
  return [COLOURS[toneOf(decision) ?? 'wary'], decision.toUpperCase()];
}

export function pathTree(title: Span[], view: PathView | undefined, reason?: Reason, instant?: Instant): Line[] {
  const source = view && `  ${named(view.format)}${view.domain === undefined ? '' : ` from ${named(view.domain)}`}`;
  const hops = view?.hops ?? [];
  const lines: Line[] = [[...title, source ?? '']];
  for (const [index, hop] of hops.entries()) {
    const indent = '   '.repeat(index);
    const [first = [], ...rest] = [...hopLines(hop, instant), ...(reason?.hop === index ? reasonLines(reason) : [])];
    const rail = index < hops.length - 1 ? '│  ' : '   ';
    lines.push(
      [['dim', `${indent}└─ `], ...first],
      ...rest.map((line): Line => [['dim', `${indent}   ${rail}`], ...line]),
    );
  }
  if (reason && (reason.hop ?? Infinity) >= hops.length)
    lines.push(...reasonLines(reason).map((line): Line => ['   ', ...line]));
  return lines;
}

export function verdictTree(
  index: number,
  verdict: BriefVerdict,
  view: PathView | undefined,
  instant: Instant | undefined,
): Line[] {
  const name = `path ${index + 1}  `;
  return verdict.valid
    ? pathTree([name, ['green', `✓ valid, ${verdict.level}`]], view, undefined, instant)
    : pathTree([name, ['red', '✗ broken']], view, verdict.reason, instant);
}
