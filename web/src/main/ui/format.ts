import type { ChangeCounts, Pause, Rule, TaskCheck } from '../protocol';
import type { Condition } from '../state/condition';

export const STATE_NAMES: Record<Condition, string> = {
  starting: 'Starting',
  idle: 'Idle',
  running: 'Working',
  'requires-action': 'Needs you',
  asleep: 'Asleep',
  interrupted: 'Interrupted',
  closed: 'Closed',
  failed: 'Failed',
  background: 'Background',
  silent: 'Silent',
  unreachable: 'Unreachable',
  paused: 'Paused',
  stopped: 'Stopped',
  checking: 'Checking',
  'check-failed': 'Check failed',
};

export const lastName = (path: string) => path.split('/').findLast(Boolean) ?? '/';

export function ago(instant: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(instant)) / 60_000);
  if (minutes < 1) return 'now';
  if (minutes < 60) return `${minutes} min`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} d`;
}

export function when(instant: string): string {
  const date = new Date(instant);
  return date.toLocaleString(
    [],
    date.toDateString() === new Date().toDateString()
      ? { timeStyle: 'short' }
      : { dateStyle: 'medium', timeStyle: 'short' },
  );
}

export function bytes(count: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, count)) / 10));
  return power === 0 ? `${count} B` : `${(count / 1024 ** power).toFixed(1)} ${'KMG'.charAt(power - 1)}iB`;
}

export const compact = (count: number) => count.toLocaleString([], { notation: 'compact' });

export const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function conditionsOf({ kind, command, path, repository }: Rule): string {
  const what = [kind, command && `“${command}”`, path && `in ${path}`].filter(Boolean).join(' ') || 'everything';
  return repository === undefined ? what : `${what}, only for ${repository}`;
}

export const changesInWords = ({ files, added, removed }: ChangeCounts) =>
  `${plural(files, 'file')}, +${added} −${removed}`;

export function checkInWords({ state, fixes }: TaskCheck): string {
  const after = fixes === 0 ? '' : ` after ${fixes} ${fixes === 1 ? 'fix' : 'fixes'}`;
  return state === 'running' ? 'is running' : state === 'stopped' ? 'was stopped' : state + after;
}

export const pauseInWords = ({ reason, until, message }: Pause) =>
  until === undefined
    ? message
    : `${reason === 'usage-limit' ? 'A usage limit was reached' : 'An error may pass'}. It goes on by itself at ${when(until)}.`;
