// Prompts that the gateway has not confirmed. Each is on disk before it leaves the composer, and keeps its
// submission id, so it can be sent any number of times, from any tab, and runs once.
import { effect, signal } from '@preact/signals';
import { get, update } from 'idb-keyval';
import { database, newId } from '../state/stored';
import { after } from './after';
import { call, epoch } from './connection';
import { codeOf, messageOf } from './failure';

const RETRY_MS = 2000;
const PASSING = ['connection-lost', 'stopping', 'storage-failed'];

export interface Letter {
  sessionId: string;
  submissionId: string;
  content: unknown[];
  /** Why the gateway refused it. It then waits for the user. */
  refusal?: string | undefined;
}

export const letters = signal<Letter[]>([]);
let sending = false;

async function change(edit: (all: Letter[]) => Letter[]): Promise<void> {
  await update<Letter[]>('outbox', (all) => edit(all ?? []), database);
  await reload();
}

async function reload(): Promise<void> {
  letters.value = (await get<Letter[]>('outbox', database)) ?? [];
}

export async function post(sessionId: string, content: unknown[]): Promise<void> {
  await change((all) => [...all, { sessionId, submissionId: newId(), content }]);
  void flush();
}

export const discard = (letter: Letter) =>
  change((all) => all.filter((each) => each.submissionId !== letter.submissionId));

const mark = (letter: Letter, refusal?: string) =>
  change((all) => all.map((each) => (each.submissionId === letter.submissionId ? { ...each, refusal } : each)));

export const retry = (letter: Letter) => mark(letter).then(flush);

/** One at a time, so that they keep their order. */
async function flush(): Promise<void> {
  if (sending) return;
  sending = true;
  // The letters of a session whose host is away wait, and hold up no other's.
  const away = new Set<string>();
  const isDue = (each: Letter) => each.refusal === undefined && !away.has(each.sessionId);
  try {
    await reload();
    for (let next; epoch.peek() && (next = letters.peek().find(isDue));) {
      try {
        await call('session.prompt', {
          sessionId: next.sessionId,
          submissionId: next.submissionId,
          content: next.content,
        });
        await discard(next);
      } catch (error) {
        if (PASSING.includes(codeOf(error))) await after(RETRY_MS);
        else if (codeOf(error) === 'host-unreachable') away.add(next.sessionId);
        else await mark(next, messageOf(error));
      }
    }
  } finally {
    sending = false;
    if (away.size > 0) setTimeout(() => void flush(), RETRY_MS);
  }
}

effect(() => void (epoch.value ? flush() : reload()));
