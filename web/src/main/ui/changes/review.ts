// What every part of the Changes tab shares.
import { effect, signal } from '@preact/signals';
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { FileDiff, Review } from '../../protocol';
import type { Conversation } from '../../state/conversation';
import { recall, remember } from '../../state/stored';

export interface Reviewing {
  sessionId: string;
  conversation: Conversation;
  /** A device that only watches has none. */
  review: Review | undefined;
  reload: () => void;
}

export const ReviewContext = createContext<Reviewing | undefined>(undefined);

export function useReview(): Reviewing {
  const reviewing = useContext(ReviewContext);
  if (!reviewing) throw new Error('This is drawn outside the Changes tab');
  return reviewing;
}

export const contentOf = (file: FileDiff) => file.afterId ?? file.beforeId ?? '0';

export const isSeen = (file: FileDiff, review: Review | undefined) =>
  review?.seen.some(({ path, id }) => path === file.path && id === contentOf(file)) ?? false;

const wide = matchMedia('(min-width: 72rem)');
export const isWide = signal(wide.matches);
wide.addEventListener('change', () => (isWide.value = wide.matches));

export const inOneColumn = signal(recall('one column') !== '');
effect(() => remember('one column', inOneColumn.value ? 'yes' : ''));
