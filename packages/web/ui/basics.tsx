import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId, useLayoutEffect, useRef } from 'preact/hooks';

export type Tone = 'plain' | 'good' | 'warn' | 'bad';

export interface Parent {
  children: ComponentChildren;
}

interface Headed {
  title: string;
  note?: ComponentChildren;
  actions?: ComponentChildren;
}

/** Names the page, and takes the focus so that the keyboard and a screen reader start from the new content. */
export function PageHeading({ title, note, actions }: Headed): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    document.title = `${title} · Bursar`;
    heading.current?.focus({ preventScroll: true });
  }, [title]);
  return (
    <div class="heading">
      <div>
        <h1 ref={heading} tabIndex={-1}>
          {title}
        </h1>
        {note && <p class="muted">{note}</p>}
      </div>
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

export function Card({ title, note, actions, children }: Headed & Parent): VNode {
  const id = useId();
  return (
    <section class="card stack" aria-labelledby={id}>
      <div class="heading">
        <div>
          <h2 id={id}>{title}</h2>
          {note && <small>{note}</small>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

export const Badge = ({ tone = 'plain', children }: { tone?: Tone } & Parent): VNode => (
  <span class="badge" data-tone={tone}>
    {children}
  </span>
);

export const Notice = ({ tone = 'plain', children }: { tone?: Tone } & Parent): VNode => (
  <div class="notice" data-tone={tone} role={tone === 'bad' ? 'alert' : 'status'}>
    {children}
  </div>
);

export const Empty = ({ children }: Parent): VNode => <p class="empty">{children}</p>;

export const Figures = ({ children }: Parent): VNode => <dl class="figures">{children}</dl>;

export const Figure = ({ label, note, children }: { label: string; note?: string } & Parent): VNode => (
  <div>
    <dt>{label}</dt>
    <dd class="figure">
      {children}
      {note && <small>{note}</small>}
    </dd>
  </div>
);

/** Labelled values. One that is missing is left out. */
export const Facts = ({ of }: { of: Record<string, ComponentChildren> }): VNode => (
  <dl class="facts">
    {Object.entries(of).flatMap(([label, value]) =>
      value || value === 0 ? [<dt key={`${label}:`}>{label}</dt>, <dd key={label}>{value}</dd>] : [],
    )}
  </dl>
);

/** Text as a program wrote it, which the keyboard can scroll. */
export function Verbatim({ label, text, startsAtEnd }: { label: string; text: string; startsAtEnd?: true }): VNode {
  const box = useRef<HTMLElement>(null);
  useEffect(() => void (startsAtEnd && box.current?.scrollTo({ top: box.current.scrollHeight })), [startsAtEnd]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
    <section ref={box} class="verbatim" tabIndex={0} aria-label={label}>
      <pre>{text}</pre>
    </section>
  );
}

export interface Tab {
  label: string;
  href: string;
}

export const Tabs = ({ label, tabs, current }: { label: string; tabs: Tab[]; current: string }): VNode => (
  <nav class="tabs" aria-label={label}>
    {tabs.map(({ label, href }) => (
      <a key={href} href={href} aria-current={href === current ? 'page' : undefined}>
        {label}
      </a>
    ))}
  </nav>
);

export const Brand = (): VNode => (
  <div class="brand">
    <svg viewBox="0 0 32 32" aria-hidden="true">
      <rect width="32" height="32" rx="8" stroke="none" />
      <path d="M9 10h14M9 16h10M9 22h5" stroke-width="3" stroke-linecap="round" />
    </svg>
    Bursar
  </div>
);
