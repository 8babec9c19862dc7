import type { JSX } from 'preact';
import type { InstanceState } from '../../core/rules/consumption.js';
import { named } from '../../display/limits.js';
import { count } from '../../display/words.js';
import { Badge, Heading, instantOf, Loaded, Pager, Time, timeLeft } from '../parts.js';
import { address, Link, type Query } from '../router.js';
import { ask, LIVE_MS, type Output, useLoaded } from '../server.js';
import { Brief } from '../text.js';

const TABS: Record<InstanceState, string> = {
  pending: 'Waiting',
  approved: 'Approved',
  released: 'Released',
  rejected: 'Rejected',
  expired: 'Expired',
};

function Holds({ page: { holds, now, next }, empty }: { page: Output<'inbox'>; empty: string }): JSX.Element {
  return (
    <>
      <p role="status" class={holds.length > 0 ? 'quiet' : 'card empty'}>
        {holds.length > 0 ? `${count(holds.length, 'call')}${next ? ' on this page' : ''}, newest first` : empty}
      </p>
      <ul class="rows">
        {holds.map(({ id, capability, recipient, principal, claimedUnder, state, outcome, heldAt, expiresAt }) => (
          <li key={id}>
            <Link to={address(`/holds/${id}`)}>
              <strong>
                <Brief>{named(capability)}</Brief>
              </strong>
              <span class="end">
                {state === 'pending' ? (
                  <Badge tone="wary">{timeLeft(instantOf(expiresAt), now)}</Badge>
                ) : (
                  <Badge>{outcome ?? state}</Badge>
                )}
              </span>
              <span class="quiet">
                <Brief>{named(principal.agentId)}</Brief>
                {claimedUnder !== undefined && (
                  <>
                    {' '}
                    (a holder’s claim, under <Brief>{named(claimedUnder)}</Brief>)
                  </>
                )}{' '}
                for <Brief>{named(principal.user)}</Brief> at <Brief>{named(recipient)}</Brief>
              </span>
              <span class="end quiet">
                <Time at={heldAt} />
              </span>
            </Link>
          </li>
        ))}
      </ul>
    </>
  );
}

export function Inbox({ query }: { query: Query }): JSX.Element {
  const state = (Object.hasOwn(TABS, query.state ?? '') ? query.state : 'pending') as InstanceState;
  const page = useLoaded(query, () => ask('inbox', { state, after: query.after }), LIVE_MS);
  return (
    <>
      <Heading title="Inbox" />
      <nav class="tabs" aria-label="State">
        {Object.entries(TABS).map(([name, label]) => (
          <Link to={address('', { state: name })} current={name === state}>
            {label}
          </Link>
        ))}
      </nav>
      <Loaded from={page}>
        {(value) => (
          <Holds
            page={value}
            empty={
              state === 'pending'
                ? 'Nothing is waiting for you. New calls appear here by themselves.'
                : 'There is none.'
            }
          />
        )}
      </Loaded>
      <Pager path="" query={query} next={page.value?.next} />
    </>
  );
}

export function Unsettled({ query }: { query: Query }): JSX.Element {
  const page = useLoaded(query, () => ask('unsettled', { after: query.after }), LIVE_MS);
  return (
    <>
      <Heading title="Unsettled releases" />
      <p>
        Each was released, and nobody knows whether it ran. Find out from the tool’s own records, and then run{' '}
        <code>warranto settle ID executed</code> or <code>failed</code>.
      </p>
      <Loaded from={page}>{(value) => <Holds page={value} empty="Every release has a known outcome." />}</Loaded>
      <Pager path="/unsettled" query={query} next={page.value?.next} />
    </>
  );
}
