// Revocations, ceilings and lifts. Like any record that lowers authority, the first two apply early by the skew.
import type { Incident, Ledger } from './ledger.js';
import type { Duration, Instant } from '../../encoding/time.js';
import type { Ceiling } from './record.js';
import type { HopSubjects } from './subjects.js';

export function isRevoked({ revocations }: HopSubjects, ledger: Ledger, instant: Instant, skew: Duration): boolean {
  return revocations.some((subject) => ledger.incidents(subject)?.some(({ ts }) => ts <= instant + skew));
}

/** Tells which of a subject's ceilings are lifted. A lift raises authority, so it never applies early. */
export function liftedAt(records: readonly Incident[], instant: Instant): (ceiling: Ceiling) => boolean {
  const lifts = new Map(
    records.flatMap((lift) => (lift.type === 'lift' && lift.ts <= instant ? [[lift.ceiling, lift.ts]] : [])),
  );
  return ({ id, ts }) => (lifts.get(id) ?? -Infinity) > ts;
}

/** The ceilings that have come into effect on a hop for this class, each with whether it has been lifted since. */
export function ceilingsOn(
  { ceilings }: HopSubjects,
  actionClass: string,
  ledger: Ledger,
  instant: Instant,
  skew: Duration,
): { ceiling: Ceiling; lifted: boolean }[] {
  const found = [];
  for (const subject of ceilings) {
    const records = ledger.incidents(subject);
    if (!records) continue;
    const isLifted = liftedAt(records, instant);
    for (const ceiling of records) {
      if (ceiling.type !== 'ceiling' || ceiling.ts > instant + skew) continue;
      if ((ceiling.actionClass ?? actionClass) === actionClass) found.push({ ceiling, lifted: isLifted(ceiling) });
    }
  }
  return found;
}
