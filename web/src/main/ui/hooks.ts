import { useEffect, useRef, useState } from 'preact/hooks';
import { epoch } from '../net/connection';
import { codeOf, messageOf } from '../net/failure';
import { addNotice } from '../state/notices';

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

export interface ActionError {
  message: string;
  dismiss: () => void;
}

export type Run = (action: () => Promise<unknown>) => void;

/**
 * Returns whether an action is under way, how to start one, and why the last one failed, for an `ErrorNote`.
 * If the component has gone by the time of a failure, a notice above the page tells of it, by this `name`.
 */
export function useAction(name = 'An action on the last screen'): [boolean, Run, ActionError | undefined] {
  const [running, setRunning] = useState(0);
  const [message, setMessage] = useState<string | undefined>(undefined);
  const gone = useRef(false);
  useEffect(() => () => void (gone.current = true), []);
  const dismiss = () => setMessage(undefined);
  const run: Run = (action) => {
    setRunning((count) => count + 1);
    dismiss();
    action()
      .catch((error: unknown) => {
        if (gone.current) addNotice(`${name} failed. ${messageOf(error)}`);
        else setMessage(messageOf(error));
      })
      .finally(() => setRunning((count) => count - 1));
  };
  return [running > 0, run, message === undefined ? undefined : { message, dismiss }];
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
