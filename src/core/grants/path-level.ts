// "A derived grant does not outlive or out-rank the grant it derives from."
import { quote } from '../../encoding/text.js';
import { attempt, eachHop, fail, Fault } from '../fault.js';
import type { Chain, Link } from '../path.js';
import { type Duration, formatInstant, type Instant } from '../../encoding/time.js';
import type { Fall } from './history.js';
import { ceilingsOn, isRevoked } from './incidents.js';
import type { Ledger } from './ledger.js';
import { type Level, lowest } from './level.js';
import { grantSubject } from './subjects.js';

/** The lowest of the root's grant, each later hop's own grant, every ceiling, and the relying party's trust map. */
export function pathLevel(chain: Chain, actionClass: string, ledger: Ledger, instant: Instant, skew: Duration): Level {
  const { domain, links } = chain;
  const conferred = domain.confers ? domain.confers.get(actionClass) : 'out-of-loop';
  if (!conferred) fail('not_conferred', `the trust map takes nothing for ${quote(actionClass)} from this domain`);
  let level: Level = conferred;

  everyHop(links.length, (index) => {
    const { subjects } = links[index] as Link;
    if (isRevoked(subjects, ledger, instant, skew)) {
      fail('revoked', 'a revocation names the token or its key', { record: 'revocation' });
    }

    const history = ledger.grant(grantSubject(subjects, actionClass));
    if (history instanceof Fault) fail('grant_quarantined', `the grant is quarantined: ${history.message}`);
    const untilRestart = history?.quarantineAt(instant);
    if (untilRestart) throw untilRestart;
    const standing = history?.standingAt(instant, skew);
    // With no grant of its own, a root has the baseline, and a later hop has what it was given.
    const own = standing?.level ?? (index === 0 ? domain.baseline.get(actionClass) : level);
    if (!own) fail('no_grant', `the root's principal has no grant for ${quote(actionClass)}`);
    level = lowest(level, standing ? lowest(own, standing.cap) : own);
    if (standing?.fall) checkDerived(links, index, standing.fall, skew);

    for (const { ceiling, lifted } of ceilingsOn(subjects, actionClass, ledger, instant, skew)) {
      if (lifted) continue;
      if (ceiling.level === 'none') fail('stopped', 'a ceiling stops this agent or user', { record: 'ceiling' });
      level = lowest(level, ceiling.level);
      checkDerived(links, index, { record: 'ceiling', at: ceiling.ts }, skew);
    }
  });
  return level;
}

/** Throws the first fault, but only at the end, or the time of a refusal would tell which hop was at fault. */
function everyHop(count: number, check: (index: number) => void): void {
  let first: Fault | undefined;
  for (let index = 0; index < count; index++) {
    const fault = attempt(() => eachHop(index, index + 1, check));
    if (fault instanceof Fault) first ??= fault;
  }
  if (first) throw first;
}

/** The grant's own holder goes on at the lower level. What it had delegated by then is dead. */
function checkDerived(links: readonly Link[], index: number, { record, at }: Fall, skew: Duration): void {
  const next = links[index + 1]?.hop;
  if (!next) return;
  // A holder's clock proves nothing, so its hops are as old as the root.
  const { issuedAt } = next.signedBy === 'issuer' ? next : (links[0] as Link).hop;
  if (issuedAt !== undefined && issuedAt > at + skew) return;
  const cause = `the hop was delegated before the ${record} of its parent's grant at ${formatInstant(at)}`;
  fail('derived_grant_ended', cause, { hop: index + 1, record });
}
