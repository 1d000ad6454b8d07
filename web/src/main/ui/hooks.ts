import { computed } from '@preact/signals';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { after } from '../net/after';
import { epoch } from '../net/connection';
import { codeOf, messageOf } from '../net/failure';
import { voice } from '../net/voice';
import { addNotice, notices } from '../state/notices';
import { stay } from '../state/rooms';

/** The longest that the second tap of a double tap comes after the first. */
export const DOUBLE_TAP_MS = 500;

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
 * It is under way for at least a double tap's time, so a button that is disabled meanwhile acts once.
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
    const secondTap = after(DOUBLE_TAP_MS);
    void action()
      .catch((error: unknown) => {
        if (gone.current) addNotice(`${name} failed. ${messageOf(error)}`);
        else setMessage(messageOf(error));
      })
      .then(() => secondTap)
      .then(() => setRunning((count) => count - 1));
  };
  return [running > 0, run, message === undefined ? undefined : { message, dismiss }];
}

/** What stands above the page. When one of these goes, as at Hang up, the page slides under the finger. */
const bars = computed(() => [voice.value !== undefined, stay.value !== undefined, notices.value.length].join());

/**
 * Returns whether the same things have been shown for longer than a double tap takes. Disable a control until then,
 * if it can take another's place: a tap that was meant for the last turn, request or row must not act on the next.
 */
export function useArmed(...shown: unknown[]): boolean {
  const showing = useMemo(() => ({}), [bars.value, ...shown]);
  const [armed, setArmed] = useState<object | undefined>(undefined);
  useEffect(() => {
    const timer = setTimeout(setArmed, DOUBLE_TAP_MS, showing);
    return () => clearTimeout(timer);
  }, [showing]);
  return armed === showing;
}

/** Returns a value once it has stopped changing. */
export function useDebounced<T>(value: T, delayMs = 200): T {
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

/** Returns a number that rises every few seconds while the page is in view, for what the gateway does not announce. */
export function useBeat(): number {
  const [beat, setBeat] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setBeat((count) => count + 1), 2500);
    return () => clearInterval(timer);
  }, []);
  return beat;
}
