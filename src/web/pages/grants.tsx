// Each grant's levels and terms over time, for operators.
import type { JSX } from 'preact';
import { named } from '../../display/limits.js';
import { describeLevel, describePrincipal } from '../../display/words.js';
import type { Instant } from '../../encoding/time.js';
import type { ListedGrant, ListedIncident } from '../../verifier/ledger-listing.js';
import { Badge, Filters, Heading, instantOf, Loaded, Notice, Pager, Time } from '../parts.js';
import type { Query } from '../router.js';
import { ask, useLoaded } from '../server.js';
import { Text } from '../text.js';

function Incident({ incident }: { incident: ListedIncident }): JSX.Element | null {
  if (incident.type === 'fault')
    return (
      <Notice tone="bad">
        Row {incident.row} fails, so <Text>{named(incident.domain)}</Text> is unavailable:{' '}
        <Text>{incident.message}</Text>
      </Notice>
    );
  if (incident.type !== 'ceiling') return null;
  const { level, agentId, user, actionClass, since } = incident;
  const aim = Object.entries({ agent: agentId, user, class: actionClass }).flatMap(([kind, name]) =>
    name === undefined ? [] : `${kind} ${named(name)}`,
  );
  return (
    <Notice tone="wary">
      A ceiling holds <Text>{aim.join(', ')}</Text> to <Badge>{level}</Badge> since <Time at={since} />.
    </Notice>
  );
}

function Grant({
  grant: { domain, principal, actionClass, level, quarantined, history },
  now,
}: {
  grant: ListedGrant;
  now: Instant;
}): JSX.Element {
  return (
    <li class="card">
      <header>
        <h2>
          <Text>{named(actionClass)}</Text>
        </h2>
        <Badge>{quarantined === undefined ? describeLevel(level) : 'quarantined'}</Badge>
      </header>
      <p class="quiet">
        <Text>{describePrincipal(principal)}</Text> in <Text>{named(domain)}</Text>
      </p>
      {quarantined !== undefined && (
        <Notice tone="bad">
          None of its records counts: <Text>{quarantined}</Text>
        </Notice>
      )}
      <ol class="path timeline">
        {history.map(({ type, level: to, at, until }, index) => (
          <li class={index === history.length - 1 ? 'leaf' : ''}>
            <p class="role">
              <Time at={at} />
            </p>
            <p>
              {type} to <Badge>{to}</Badge>{' '}
              {until !== undefined && (
                <span class="quiet">
                  with a term until <Time at={until} />
                  {instantOf(until) <= now && ', which has passed'}
                </span>
              )}
            </p>
          </li>
        ))}
      </ol>
    </li>
  );
}

export function Grants({ query }: { query: Query }): JSX.Element {
  const page = useLoaded(query, () => ask('grants', { agent: query.agent, after: query.after }));
  return (
    <>
      <Heading title="Grants" />
      <p>Each level is what the grant’s own records give now. A ceiling or the trust map may lower it.</p>
      <Filters path="/grants" key={location.search}>
        <label>
          Agent
          <input name="agent" defaultValue={query.agent ?? ''} autocapitalize="off" />
        </label>
      </Filters>
      <Loaded from={page}>
        {({ grants, incidents, now }) => (
          <>
            {incidents.map((incident) => (
              <Incident incident={incident} />
            ))}
            {grants.length === 0 && <p class="card empty">No grant has a record. A domain’s baseline needs none.</p>}
            <ul class="plain">
              {grants.map((grant) => (
                <Grant grant={grant} now={now} />
              ))}
            </ul>
          </>
        )}
      </Loaded>
      <Pager path="/grants" query={query} next={page.value?.next} />
    </>
  );
}
