// Failures that have no control left to stand beside, such as an upload whose screen the user has left.
import { signal } from '@preact/signals';

const KEPT = 3;

/** The oldest first. Each stays until it is dismissed, or until newer ones push it out. */
export const notices = signal<readonly string[]>([]);

export function dismissNotice(text: string): void {
  notices.value = notices.peek().filter((other) => other !== text);
}

export function addNotice(text: string): void {
  notices.value = [...notices.peek().filter((other) => other !== text), text].slice(-KEPT);
}
