// An approval is for the authority that was shown. Once anything has lowered the frozen path, no chain releases it.
import { attempt, Fault } from '../fault.js';
import type { GrantHistory } from '../grants/history.js';
import { ceilingsOn, isRevoked } from '../grants/incidents.js';
import type { Ledger } from '../grants/ledger.js';
import { grantSubject } from '../grants/subjects.js';
import type { FrozenCall } from './frozen-call.js';
import type { Policy, StatusSource } from '../policy.js';
import type { State } from '../state.js';
import { checkStatus, requireStatusLists } from '../status.js';
import type { Duration, Instant } from '../../encoding/time.js';

export interface Marks {
  /** The type and time of the grant's last fall, and how many it has had. */
  readonly fall: string;
  readonly ceilings: number;
  readonly revoked: boolean;
}

/**
 * Sums up the revocations, ceilings, demotions and lapses that have come into effect on a path. Two of these are
 * compared, and not times with the hold's, so that a record dated before the hold and appended after it is noticed.
 */
export function marksOn(
  path: Pick<FrozenCall, 'subjects' | 'class'>,
  ledger: Ledger,
  instant: Instant,
  skew: Duration,
): Marks[] {
  return path.subjects.map((subjects) => ({
    fall: writeFall(ledger.grant(grantSubject(subjects, path.class)), instant, skew),
    ceilings: ceilingsOn(subjects, path.class, ledger, instant, skew).length,
    revoked: isRevoked(subjects, ledger, instant, skew),
  }));
}

/** Approvers sign this text, so its spelling is fixed. A grant that has never fallen is "promotion 0 0". */
function writeFall(history: GrantHistory | Fault | undefined, instant: Instant, skew: Duration): string {
  if (history instanceof Fault) return 'quarantine';
  const standing = history?.standingAt(instant, skew);
  return `${standing?.fall?.record ?? 'promotion'} ${standing?.fall?.at ?? 0} ${standing?.falls ?? 0}`;
}

function recordOfFall(written: string): string {
  return written.split(' ')[0] as string;
}

function touchedBy(record: string, hop: number): Fault {
  const cause = `a ${record} has touched the frozen path since the hold, so the hold can only be rejected or expire`;
  return new Fault('authority_touched', cause, { hop, record });
}

/** What has lowered the frozen path since the hold. A status list that cannot be had leaves that open, and is transient. */
export function touchOf(
  frozen: FrozenCall,
  state: State,
  instant: Instant,
  { skew, domains }: Policy,
): Fault | undefined {
  const ledger = state.ledger(frozen.authority.domain);
  const now = marksOn(frozen, ledger, instant, skew);
  for (const [hop, then] of frozen.marks.entries()) {
    const { fall, ceilings, revoked } = now[hop] as Marks;
    if (revoked !== then.revoked) return touchedBy('revocation', hop);
    if (ceilings !== then.ceilings) return touchedBy('ceiling', hop);
    if (fall !== then.fall) return touchedBy(recordOfFall(fall), hop);
  }
  // A list that is no longer configured says nothing.
  const sources = domains.get(frozen.authority.domain)?.statusLists ?? new Map<string, StatusSource>();
  const statuses = frozen.statuses.map((status) => (status && sources.has(status.uri) ? status : undefined));
  const fault = attempt(() => checkStatus(statuses, requireStatusLists(statuses, sources, instant, state)));
  if (!(fault instanceof Fault)) return undefined;
  return fault.class === 'transient' ? fault : touchedBy('status list', fault.hop ?? 0);
}
