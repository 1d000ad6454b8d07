import { useEffect, useRef } from 'preact/hooks';
import type { ActionError } from './hooks';
import { Icon } from './Icon';

/**
 * Says why an action failed. Put it right after the control: it takes a line of its own, even in a row of buttons,
 * and so covers nothing.
 */
export function ErrorNote({ error }: { error: ActionError | undefined }) {
  const note = useRef<HTMLElement>(null);
  useEffect(() => {
    note.current?.scrollIntoView({ block: 'nearest' });
  }, [error?.message]);
  return error ? (
    <span class="error-note" role="alert" ref={note}>
      <span class="grow">{error.message}</span>
      <button type="button" class="quiet square" aria-label="Dismiss" title="Dismiss" onClick={error.dismiss}>
        <Icon name="close" />
      </button>
    </span>
  ) : null;
}
