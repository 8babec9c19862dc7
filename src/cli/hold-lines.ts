// A frozen call as a human is shown it: all of it, from the very text that they will sign.
import type { FrozenCall } from '../core/approvals/frozen-call.js';
import { indentJson } from '../display/arguments.js';
import { named } from '../display/limits.js';
import { describeClaim, describeEnd, describePrincipal } from '../display/words.js';
import { formatInstant } from '../encoding/time.js';
import type { HoldDetail, HoldSummary } from '../verifier/api.js';
import { table } from './table.js';
import type { Line, Span } from './terminal.js';
import { field, pathTree } from './tree.js';

export function standing({ state, outcome }: Pick<HoldSummary, 'state' | 'outcome'>): string {
  return outcome ? `${state}, ${outcome}` : state;
}

export function holdTable(holds: readonly HoldSummary[]): Line[] {
  const rows = holds.map((hold) => [
    hold.id,
    standing(hold),
    named(hold.capability),
    describePrincipal(hold.principal) + describeClaim(hold),
    hold.expiresAt,
  ]);
  return table(['ID', 'STATE', 'CAPABILITY', 'PRINCIPAL', 'EXPIRES'], rows);
}

export function holdLines(hold: HoldDetail): Line[] {
  const frozen = JSON.parse(hold.frozen) as FrozenCall;
  const { authority, material } = frozen;
  const warning = (text: string): Span[] => [['yellow', `! ${text}`]];
  return [
    [['bold', named(frozen.capability)], ` at ${named(frozen.recipient)}`],
    field('hold', `${frozen.instance}, ${standing(hold)}`),
    field('by', describePrincipal(frozen.principal) + describeClaim(hold)),
    field('class', named(frozen.class)),
    field('held', formatInstant(frozen.heldAt)),
    field('expires', describeEnd(frozen.expiresAt, Date.now() * 1000)),
    field(
      'material',
      material === 'all' ? 'every argument' : `${material.map(named).join(', ')}; all that follows is what runs`,
    ),
    '',
    [['bold', 'arguments']],
    ...indentJson(frozen.arguments).map((line) => `  ${line}`),
    '',
    ...pathTree([['bold', 'authority']], authority),
    '',
    ...hold.dispositions.map(
      ({ at, verb, by, note }) =>
        `${at}  ${verb} by ${named(by)}${note === undefined ? '' : `: ${JSON.stringify(note)}`}`,
    ),
    ...hold.earlier.map((earlier) =>
      warning(`the same call was held before, at ${earlier.heldAt}: ${standing(earlier)} (${earlier.id})`),
    ),
    ...(hold.moreEarlier ? [warning('and more often than that')] : []),
    ...(hold.lapsed ? [warning('its approval no longer counts, so it needs another')] : []),
    ...(hold.touched
      ? [warning('its authority has been lowered since the hold, so it can only be rejected or expire')]
      : []),
  ];
}
