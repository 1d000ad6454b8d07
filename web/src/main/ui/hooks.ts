import { signal } from '@preact/signals';
import { useEffect, useState } from 'preact/hooks';
import { epoch } from '../net/connection';
import { codeOf, messageOf } from '../net/failure';

/** The last failure of something that the user did. */
export const toast = signal<string | undefined>(undefined);

export interface Query<T> {
  data?: T;
  error?: unknown;
  reload: () => void;
}

/**
 * Reads something from the gateway: again when `subject` changes, which hides the old answer, and when
 * `version` changes or the connection comes back, which does not.
 */
export function useQuery<T>(subject: string, read: (abort: AbortSignal) => Promise<T>, version: unknown = 0): Query<T> {
  const [answer, setAnswer] = useState<{ subject: string; data?: T; error?: unknown }>({ subject });
  const [reloads, setReloads] = useState(0);
  const connection = epoch.value;
  useEffect(() => {
    if (!connection) return;
    const asking = new AbortController();
    read(asking.signal).then(
      (data) => {
        if (!asking.signal.aborted) setAnswer({ subject, data });
      },
      (error: unknown) => {
        if (!asking.signal.aborted && codeOf(error) !== 'connection-lost') setAnswer({ subject, error });
      },
    );
    return () => {
      asking.abort();
    };
  }, [subject, version, reloads, connection]);
  return {
    ...(answer.subject === subject && answer),
    reload: () => {
      setReloads((count) => count + 1);
    },
  };
}

/** Returns whether an action is under way, and how to start one. Its failure is shown as a toast. */
export function useAction(): [boolean, (action: () => Promise<unknown>) => void] {
  const [busy, setBusy] = useState(false);
  const run = (action: () => Promise<unknown>) => {
    setBusy(true);
    toast.value = undefined;
    action()
      .catch((error: unknown) => (toast.value = messageOf(error)))
      .finally(() => {
        setBusy(false);
      });
  };
  return [busy, run];
}

/** Returns a value once it has stopped changing. */
export function useSettled<T>(value: T, delayMs = 200): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(setSettled, delayMs, value);
    return () => {
      clearTimeout(timer);
    };
  }, [value]);
  return settled;
}

/** Makes a form's submit handler, which is given the fields by name. */
export function submitting(handle: (field: (name: string) => string, form: HTMLFormElement) => void) {
  return (event: SubmitEvent & { currentTarget: HTMLFormElement }) => {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    handle((name) => ((data.get(name) ?? '') as string).trim(), event.currentTarget);
  };
}
