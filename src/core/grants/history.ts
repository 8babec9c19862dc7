import { fail, Fault } from '../fault.js';
import { type Level, lowest } from './level.js';
import { type Duration, formatInstant, type Instant } from '../../encoding/time.js';
import type { GrantRecord } from './record.js';

/** The event before which everything derived from a grant is dead. */
export interface Fall {
  readonly record: 'demotion' | 'lapse' | 'ceiling' | 'restart';
  readonly at: Instant;
}

export interface Standing {
  /** Absent where no record that creates the grant is in effect. */
  readonly level: Level | undefined;
  /** What lowering records that apply early allow at most. */
  readonly cap: Level;
  readonly term: Instant | undefined;
  /** The term has ended, and no lapse record says so yet. */
  readonly lapseDue: boolean;
  readonly fall: Fall | undefined;
  /** How many demotions and lapses are in effect, recorded or not. */
  readonly falls: number;
}

const NO_STANDING: Standing = {
  level: undefined,
  cap: 'out-of-loop',
  term: undefined,
  lapseDue: false,
  fall: undefined,
  falls: 0,
};

function fallen(standing: Standing, fall: Fall): Standing {
  const latest = standing.fall && standing.fall.at >= fall.at ? standing.fall : fall;
  return { ...standing, fall: latest, falls: standing.falls + 1 };
}

/** Time passes without producing records: past its term a grant is in-loop, until a new promotion. */
function afterTerm(standing: Standing, instant: Instant): Standing {
  const { term } = standing;
  if (term === undefined || instant < term) return standing;
  return fallen({ ...standing, level: 'in-loop', term: undefined, lapseDue: true }, { record: 'lapse', at: term });
}

/** The effect of a record that lowers the level. Any other has none. */
function lowered(before: Standing, { type, to, ts }: GrantRecord): Standing {
  if (type !== 'demotion' && type !== 'lapse' && type !== 'tightening') return before;
  const standing = { ...before, cap: lowest(before.cap, to), level: before.level && lowest(before.level, to) };
  if (type === 'tightening') return standing;
  if (type === 'demotion') return fallen(standing, { record: type, at: ts });
  if (before.lapseDue) return { ...standing, lapseDue: false };
  // The term still ends when it does, or this record would spare what that end should kill.
  return fallen(standing, { record: type, at: Math.min(ts, before.term ?? ts) });
}

/** One grant's verified records, each continuous with the one before. */
export class GrantHistory {
  readonly records: GrantRecord[] = [];
  /** The standing just after each record. */
  private readonly standings: Standing[] = [];
  /** The newest promotion's term, as it was written. */
  private term: Instant | undefined;

  /** Throws unless `record` can come next. */
  check(record: GrantRecord): void {
    const newest = this.records.at(-1);
    if (newest && record.ts <= newest.ts) {
      fail(
        'record_conflict',
        `the ${record.type} is not dated after the grant's record of ${formatInstant(newest.ts)}`,
      );
    }
    if (record.from !== (newest?.to ?? null)) {
      const levels = `${record.from ?? 'no grant'}, but the ledger holds ${newest?.to ?? 'no grant'}`;
      fail('record_conflict', `the ${record.type} starts from ${levels}`);
    }
    if (record.type === 'lapse' && record.term !== undefined && record.term !== this.term) {
      fail('record_conflict', "the lapse names another term than the grant's");
    }
  }

  append(record: GrantRecord): void {
    this.check(record);
    const { type, to, ts, term } = record;
    if (type === 'promotion') this.term = term;
    // The history that a restart replaces may have held a demotion.
    const before =
      type === 'restart'
        ? fallen(NO_STANDING, { record: type, at: ts })
        : afterTerm(this.standings.at(-1) ?? NO_STANDING, ts);
    const raises = type === 'bootstrap' || type === 'promotion' || type === 'restart';
    this.standings.push(
      raises ? { ...before, level: to, cap: 'out-of-loop', term, lapseDue: false } : lowered(before, record),
    );
    this.records.push(record);
  }

  /** A restart raises, so it does not apply early, and until then the grant has no baseline either. */
  quarantineAt(instant: Instant): Fault | undefined {
    const first = this.records[0];
    if (first?.type !== 'restart' || instant >= first.ts) return undefined;
    const cause = `the grant is quarantined until its restart at ${formatInstant(first.ts)}`;
    return new Fault('grant_quarantined', cause, { record: 'restart' });
  }

  /** A record applies from its time, and one that lowers the level applies early by the skew. */
  standingAt(instant: Instant, skew: Duration): Standing {
    // A restart's fall counts even while `quarantineAt` bars the grant, so that earlier holds stay touched.
    const last = this.records.findLastIndex(({ type, ts }) => ts <= instant || type === 'restart');
    let standing = afterTerm(this.standings[last] ?? NO_STANDING, instant);
    for (let next = last + 1; next < this.records.length; next++) {
      const record = this.records[next] as GrantRecord;
      if (record.ts > instant + skew) break;
      standing = lowered(standing, record);
    }
    return standing;
  }
}
