// Small pieces that every page uses.
import type { ButtonHTMLAttributes, ComponentChildren, Ref } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { status } from '../net/connection';
import { messageOf } from '../net/failure';
import { conditionOf, type Progress } from '../state/condition';
import { waiting } from '../state/sessions';
import { ErrorNote } from './ErrorNote';
import { STATE_NAMES } from './format';
import { type Query, useAction } from './hooks';
import { Icon, type IconName } from './Icon';

interface Children {
  children?: ComponentChildren;
}

export function Empty({ icon, title, children }: Children & { icon: IconName; title: string }) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <p class="empty-title">{title}</p>
      {children}
    </div>
  );
}

export function Loading() {
  return status.value === 'offline' ? (
    <Empty icon="globe" title="Waiting for the gateway">
      <p>This will appear when the connection is back.</p>
    </Empty>
  ) : (
    <div class="loading" role="status" aria-label="Loading">
      <span class="spinner" />
    </div>
  );
}

export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ComponentChildren }) {
  if (query.error !== undefined) {
    return (
      <div class="callout bad" role="alert">
        <span>{messageOf(query.error)}</span>
        <button type="button" onClick={query.reload}>
          Try again
        </button>
      </div>
    );
  }
  return query.data === undefined ? <Loading /> : <>{children(query.data)}</>;
}

interface IconButtonProps extends Pick<ButtonHTMLAttributes, 'onClick' | 'disabled' | 'aria-pressed'> {
  icon: IconName;
  label: string;
  tone?: string;
}

export const IconButton = ({ icon, label, tone = 'quiet', ...rest }: IconButtonProps) => (
  <button type="button" class={`${tone} square`} aria-label={label} title={label} {...rest}>
    <Icon name={icon} />
  </button>
);

/** A failure that stays until the user tries again. */
export const Problem = ({ text }: { text: string | undefined }) =>
  text ? (
    <p class="callout bad" role="alert">
      {text}
    </p>
  ) : null;

/** The middle of a list's entry: a title, and a line under it. */
export const Titled = ({ title, children }: Children & { title: ComponentChildren }) => (
  <span class="grow">
    <span class="title">{title}</span>
    {children && <span class="faint small">{children}</span>}
  </span>
);

/** A hidden input, which a button opens by clicking it through `picker`. */
export const FilePicker = ({ picker, take }: { picker: Ref<HTMLInputElement>; take: (files: File[]) => void }) => (
  <input
    ref={picker}
    type="file"
    multiple
    hidden
    onChange={({ currentTarget }) => {
      take([...(currentTarget.files ?? [])]);
      currentTarget.value = '';
    }}
  />
);

/** A button that is busy until its action is over, shows its failure, and asks first if it is given a question. */
export function ActionButton({
  action,
  question,
  tone = '',
  label,
  disabled = false,
  children,
}: Children & {
  action: () => Promise<unknown>;
  question?: string;
  tone?: string;
  label?: string;
  disabled?: boolean;
}) {
  const [busy, run, error] = useAction(label ?? (typeof children === 'string' ? children : undefined));
  const start = () => {
    if (question === undefined || confirm(question)) run(action);
  };
  return (
    <>
      <button type="button" class={tone} disabled={busy || disabled} aria-label={label} title={label} onClick={start}>
        {children}
      </button>
      <ErrorNote error={error} />
    </>
  );
}

export function CopyButton({ text, label }: { text: string; label: string }) {
  const [copied, setCopied] = useState(false);
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(setCopied, 1500, false);
  };
  return isSecureContext ? (
    <ActionButton tone="quiet square" label={label} action={copy}>
      <Icon name={copied ? 'check' : 'copy'} />
    </ActionButton>
  ) : null;
}

/** The gateway's messages put commands between backticks. */
export const Advice = ({ text }: { text: string }) => (
  <span class="faint small">{text.split('`').map((part, index) => (index % 2 ? <code>{part}</code> : part))}</span>
);

export function StateMark({ session }: { session: Progress }) {
  const condition = conditionOf(session);
  return <span class={`state ${condition}`}>{STATE_NAMES[condition]}</span>;
}

/** Names the page in the tab, and takes the focus so that a screen reader hears where it is. */
export function Heading({ title }: { title: string }) {
  const heading = useRef<HTMLHeadingElement>(null);
  const count = waiting.value.length;
  useEffect(() => {
    document.title = `${count > 0 ? `(${count}) ` : ''}${title} · Stayline`;
  }, [title, count]);
  useEffect(() => {
    if (!document.activeElement?.closest('main')) heading.current?.focus();
  }, []);
  return (
    <h1 ref={heading} tabIndex={-1}>
      {title}
    </h1>
  );
}

export const BackToInbox = () => (
  <a class="button quiet square narrow-only" href="#/" aria-label="Back to the inbox">
    <Icon name="back" />
  </a>
);

export function Page({
  title,
  actions,
  wide = false,
  children,
}: Children & { title: string; actions?: ComponentChildren; wide?: boolean }) {
  return (
    <>
      <header class="bar">
        {!actions && <BackToInbox />}
        <Heading title={title} />
        {actions}
      </header>
      <Scroller wide={wide}>{children}</Scroller>
    </>
  );
}

export const Scroller = ({ children, wide = false }: Children & { wide?: boolean }) => (
  <div class="scroller" tabIndex={0}>
    <div class={wide ? 'column wide' : 'column'}>{children}</div>
  </div>
);

export function Section({ title, about, children }: Children & { title: string; about?: string }) {
  return (
    <section class="section" aria-label={title}>
      <h2>{title}</h2>
      {about && <p class="faint">{about}</p>}
      {children}
    </section>
  );
}

export const Field = ({ label, children }: Children & { label: string }) => (
  <label class="field">
    <span>{label}</span>
    {children}
  </label>
);

export function SearchBox({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (value: string) => void;
}) {
  return (
    <label class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}
