// The small pieces that every page uses.
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { toneOf } from '../display/tone.js';
import { span } from '../display/words.js';
import { visible } from '../encoding/text.js';
import type { Instant } from '../encoding/time.js';
import { address, go, Link, type Query } from './router.js';
import type { Asked } from './server.js';

export function Badge({ children, tone = toneOf(children) ?? '' }: { children: string; tone?: string }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** It takes the focus, so that a screen reader says where a link has led. */
export function Heading({ title, children = title }: { title: string; children?: ComponentChildren }): JSX.Element {
  const element = useRef<HTMLHeadingElement>(null);
  useEffect(() => element.current?.focus({ preventScroll: true }), []);
  useEffect(() => void (document.title = `${title} · Warranto`), [title]);
  return (
    <h1 ref={element} tabIndex={-1}>
      {children}
    </h1>
  );
}

export function Notice({
  tone,
  children,
}: {
  tone: 'good' | 'wary' | 'bad' | 'plain';
  children: ComponentChildren;
}): JSX.Element {
  return <div class={`notice ${tone}`}>{children}</div>;
}

export function Problem({ error }: { error: Error | undefined }): JSX.Element {
  const words =
    error?.name === 'NotAllowedError'
      ? 'The passkey was not used, so nothing was signed'
      : visible(error?.message ?? '').replace(/\.$/, '');
  return (
    <div role="alert">{error && <Notice tone="bad">{words.charAt(0).toUpperCase() + words.slice(1)}.</Notice>}</div>
  );
}

export function Loaded<T>({
  from: { value, error },
  children,
}: {
  from: Asked<T>;
  children: (value: T) => ComponentChildren;
}): JSX.Element {
  return (
    <>
      <Problem error={error} />
      {value === undefined ? !error && <p class="quiet">Loading…</p> : children(value)}
    </>
  );
}

/** One thing at a time, with its failure kept for `Problem`. */
export function useAction(): { busy: boolean; error: Error | undefined; run: (work: () => Promise<unknown>) => void } {
  const [state, setState] = useState<{ busy: boolean; error: Error | undefined }>({ busy: false, error: undefined });
  const run = (work: () => Promise<unknown>): void => {
    if (state.busy) return;
    setState({ busy: true, error: undefined });
    work().then(
      () => setState({ busy: false, error: undefined }),
      (error: unknown) => setState({ busy: false, error: error as Error }),
    );
  };
  return { ...state, run };
}

export const instantOf = (text: string): Instant => Date.parse(text) * 1000;

export function Time({ at }: { at: Instant | string }): JSX.Element {
  const date = new Date(typeof at === 'string' ? at : at / 1000);
  if (Number.isNaN(date.getTime())) return <span>no possible date</span>;
  return (
    <time dateTime={date.toISOString()} title={date.toISOString()}>
      {date.toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' })}
    </time>
  );
}

/** `now` is the verifier's, whatever this device believes. */
export function timeLeft(end: Instant, now: Instant): string {
  return end > now ? `${span(end - now)} left` : 'no time left';
}

export function Facts({ rows }: { rows: readonly (readonly [string, ComponentChildren] | false)[] }): JSX.Element {
  return (
    <dl class="facts">
      {rows.map(
        (row) =>
          row && (
            <div key={row[0]}>
              <dt>{row[0]}</dt>
              <dd>{row[1]}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside && <p class="quiet">{aside}</p>}
      </header>
      {children}
    </section>
  );
}

export function Pager({ path, query, next }: { path: string; query: Query; next: string | undefined }): JSX.Element {
  return (
    <p class="pager">
      {query.after && <Link to={address(path, { ...query, after: undefined })}>First page</Link>}
      {next !== undefined && <Link to={address(path, { ...query, after: next })}>Next page</Link>}
    </p>
  );
}

export function Filters({ path, children }: { path: string; children: ComponentChildren }): JSX.Element {
  const search = (event: Event): void => {
    event.preventDefault();
    go(address(path, Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement)) as Query));
  };
  return (
    <form class="filters" role="search" onSubmit={search}>
      {children}
      <button>Search</button>
    </form>
  );
}
