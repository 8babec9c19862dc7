// A held call. What it is, and on whose authority, is drawn from the very text that is signed.
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { FrozenCall } from '../../core/approvals/frozen-call.js';
import { named } from '../../display/limits.js';
import { Arguments } from '../arguments.js';
import { Authority } from '../authority.js';
import { Badge, Facts, Heading, Loaded, Notice, Section, Time, timeLeft } from '../parts.js';
import { hexDigest } from '../passkey.js';
import { address, Link } from '../router.js';
import { ask, LIVE_MS, type Output, useLoaded } from '../server.js';
import { Folds, Text } from '../text.js';
import { Decide } from './decide.js';

interface Shown {
  readonly hold: Output<'hold'>;
  readonly call: FrozenCall;
  readonly digest: string;
}

const STANDING = {
  approved: ['good', 'Approved. It runs once, when the agent asks again.'],
  lapsed: ['wary', "Its approval no longer counts: the approver's key or entitlement has changed. It needs another."],
  released: ['plain', 'Released. Its outcome has not come yet.'],
  executed: ['good', 'It ran, once, exactly as shown.'],
  failed: ['bad', 'It was released, and the tool reported a failure. It will not be tried again.'],
  indeterminate: ['wary', 'It was released, and nobody knows whether it ran. An operator must settle it.'],
  rejected: ['bad', 'Rejected. It will never run.'],
  expired: ['plain', 'It expired, and did not run.'],
} as const;

/** The call is taken once. Whatever a later answer says, the text that was shown is the text that is signed. */
async function load(id: string, before: Shown | undefined): Promise<Shown> {
  const hold = await ask('hold', { id, has: before?.digest });
  if (before) return { ...before, hold };
  const text = hold.frozen as string;
  return { hold, call: JSON.parse(text) as FrozenCall, digest: await hexDigest(text) };
}

function Warnings({ hold }: Pick<Shown, 'hold'>): JSX.Element {
  const { state, outcome, touched, lapsed, earlier, moreEarlier, mayDecide, mayApprove } = hold;
  const [tone, words] = state === 'pending' || touched ? [] : STANDING[lapsed ? 'lapsed' : (outcome ?? state)];
  return (
    <>
      <div role="status">
        {tone && <Notice tone={tone}>{words}</Notice>}
        {state === 'pending' && mayDecide && !mayApprove && (
          <Notice tone="plain">This call is made for you, and someone else must approve it.</Notice>
        )}
        {touched && (
          <Notice tone="bad">
            Its authority has been lowered since it was held, so it can only be rejected or expire.
          </Notice>
        )}
      </div>
      {earlier.length > 0 && (
        <Notice tone="wary">
          <strong>The same call was held before.</strong>
          <ul class="plain">
            {earlier.map((one) => (
              <li>
                <Link to={address(`/holds/${one.id}`)}>
                  <Time at={one.heldAt} />
                </Link>{' '}
                <Badge>{one.state}</Badge> {one.outcome && <Badge>{one.outcome}</Badge>}
              </li>
            ))}
            {moreEarlier && <li>and more often than that</li>}
          </ul>
        </Notice>
      )}
    </>
  );
}

function Call({
  shown: { hold, call, digest },
  me,
  refresh,
}: {
  shown: Shown;
  me: Output<'me'>;
  refresh: () => void;
}): JSX.Element {
  const [folded, setFolded] = useState(0);
  const [all, setAll] = useState(false);
  const folds = useMemo(() => ({ all, count: (change: number) => setFolded((before) => before + change) }), [all]);
  const { capability, recipient, principal, authority } = call;
  const { material, verbs } = hold;
  const pointers = material === 'all' ? material : material.map(({ at }) => at);
  const root = authority.hops[0];
  const leaf = authority.hops.at(-1);
  const name = (text: string): JSX.Element => <Text>{named(text)}</Text>;
  const own = (attribute: keyof typeof principal): JSX.Element => (
    <>
      {name(principal[attribute])} {leaf?.claimed.includes(attribute) && <Badge tone="wary">holder’s claim</Badge>}
    </>
  );
  const isOpen = hold.state === 'pending' || hold.state === 'approved';
  return (
    <Folds.Provider value={folds}>
      <div class="title">
        <Heading title="Held call">{name(capability)}</Heading>
        <Badge>{hold.outcome ?? hold.state}</Badge>
        {isOpen && <span class="quiet">{timeLeft(call.expiresAt, hold.now)}</span>}
      </div>
      <p class="lead">
        <strong>{name(principal.agentId)}</strong>
        {root && leaf?.claimed.includes('agentId') && (
          <>
            {' '}
            (a holder’s claim, under <strong>{name(root.principal.agentId)}</strong>)
          </>
        )}{' '}
        asks to do this for <strong>{name(principal.user)}</strong> at <strong>{name(recipient)}</strong>
      </p>
      <Warnings hold={hold} />
      <div class="columns">
        <div>
          <Section
            title="Arguments"
            aside={
              material === 'all'
                ? 'All of them are material, and this is exactly what runs.'
                : 'All of this runs. A retry must match the material fields.'
            }
          >
            <Arguments json={call.arguments} material={pointers} />
          </Section>
          <Section
            title="Authority"
            aside={
              authority.hops.some(({ claimed }) => claimed.length > 0) &&
              'A holder’s claim is a name that the hop above chose. No issuer vouches for it.'
            }
          >
            <Authority view={authority} />
          </Section>
        </div>
        <div class="side">
          <Section title="The call">
            <Facts
              rows={[
                ['Recipient', name(recipient)],
                ['Agent', own('agentId')],
                ['User', own('user')],
                ['Skill', own('skill')],
                ['Tier', own('tier')],
                ['Domain', name(authority.domain)],
                ['Class', name(call.class)],
                material !== 'all' && [
                  'Material',
                  <Text>{material.map((field) => named(field.name)).join(', ')}</Text>,
                ],
                ['Held', <Time at={call.heldAt} />],
                ['Expires', <Time at={call.expiresAt} />],
                [
                  'Hold',
                  me.isOperator ? (
                    <Link to={address('/decisions', { instance: hold.id })}>{call.instance}</Link>
                  ) : (
                    call.instance
                  ),
                ],
              ]}
            />
          </Section>
          {hold.dispositions.length > 0 && (
            <Section title="History">
              <ul class="plain">
                {hold.dispositions.map(({ verb, by, at, note }) => (
                  <li>
                    <Badge>{verb}</Badge> by {name(by)}, <Time at={at} />
                    {note !== undefined && (
                      <blockquote>
                        <Text as="prose" foldAt={2000} marks={200}>
                          {note}
                        </Text>
                      </blockquote>
                    )}
                  </li>
                ))}
              </ul>
            </Section>
          )}
          {verbs.length > 0 && (
            <Decide
              instance={call.instance}
              digest={digest}
              verbs={verbs}
              passkeys={me.passkeys}
              folded={folded}
              onUnfold={() => setAll(true)}
              onDone={refresh}
            />
          )}
        </div>
      </div>
    </Folds.Provider>
  );
}

export function Hold({ id, me }: { id: string; me: Output<'me'> }): JSX.Element {
  const shown = useLoaded<Shown>(id, (before) => load(id, before), LIVE_MS);
  return (
    <>
      {!shown.value && <Heading title="Held call" />}
      <Loaded from={shown}>
        {(value) => <Call key={value.digest} shown={value} me={me} refresh={shown.refresh} />}
      </Loaded>
    </>
  );
}
