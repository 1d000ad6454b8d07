// Prompts that the gateway has not confirmed. Each is on disk before it leaves the composer, and keeps its
// submission id, so it can be sent any number of times, from any tab, and runs once. It is sent unasked only as
// the device that wrote it.
import { effect, signal } from '@preact/signals';
import { get, update } from 'idb-keyval';
import type { Ready } from '../protocol';
import { database, newId } from '../state/stored';
import { after } from './after';
import { call, epoch, me } from './connection';
import { codeOf, messageOf } from './failure';
import { lastIdentity } from './token';

const RETRY_MS = 2000;
const PASSING = ['connection-lost', 'stopping', 'storage-failed'];

export interface UnsentPrompt {
  sessionId: string;
  submissionId: string;
  content: unknown[];
  steer?: boolean | undefined;
  /** The device that wrote it, or null if that is not known. Stayline 0.1.0 stored none. */
  author?: Pick<Ready, 'deviceId' | 'name'> | null;
  /** Why the gateway refused it. It then waits for the user. */
  refusal?: string | undefined;
}

export const unsentPrompts = signal<UnsentPrompt[]>([]);
let sending = false;

const authorOf = (device: Ready | undefined) => (device ? { deviceId: device.deviceId, name: device.name } : null);

/** Whether it was written before this browser was paired again, or under another share link. */
export const isFromOtherDevice = (unsent: UnsentPrompt) => unsent.author?.deviceId !== me.value?.deviceId;

/** Whether it stays here until the user sends or discards it. */
export const waitsForUser = (unsent: UnsentPrompt) => unsent.refusal !== undefined || isFromOtherDevice(unsent);

async function change(edit: (all: UnsentPrompt[]) => UnsentPrompt[]): Promise<void> {
  await update<UnsentPrompt[]>('outbox', (all) => edit(all ?? []), database);
  await reload();
}

async function reload(): Promise<void> {
  unsentPrompts.value = (await get<UnsentPrompt[]>('outbox', database)) ?? [];
}

export async function post(sessionId: string, content: unknown[], steer?: boolean): Promise<void> {
  await change((all) => [...all, { sessionId, submissionId: newId(), content, steer, author: authorOf(me.peek()) }]);
  void flush();
}

export const discard = (unsent: UnsentPrompt) =>
  change((all) => all.filter((each) => each.submissionId !== unsent.submissionId));

const mark = (unsent: UnsentPrompt, marks: Partial<UnsentPrompt>) =>
  change((all) => all.map((each) => (each.submissionId === unsent.submissionId ? { ...each, ...marks } : each)));

export const sendNow = (unsent: UnsentPrompt) =>
  mark(unsent, { refusal: undefined, author: authorOf(me.peek()) }).then(() => void flush());

/** One at a time, so that they keep their order. */
async function flush(): Promise<void> {
  if (sending) return;
  sending = true;
  // The prompts of a session whose host is away wait, and hold up no other's.
  const away = new Set<string>();
  const isDue = (each: UnsentPrompt) => !waitsForUser(each) && !away.has(each.sessionId);
  try {
    await reload();
    for (let next; epoch.peek() && (next = unsentPrompts.peek().find(isDue));) {
      try {
        await call('session.prompt', {
          sessionId: next.sessionId,
          submissionId: next.submissionId,
          content: next.content,
          steer: next.steer,
        });
        await discard(next);
      } catch (error) {
        if (PASSING.includes(codeOf(error))) await after(RETRY_MS);
        else if (codeOf(error) === 'host-unreachable') away.add(next.sessionId);
        else await mark(next, { refusal: messageOf(error) });
      }
    }
  } finally {
    sending = false;
    if (away.size > 0) setTimeout(() => void flush(), RETRY_MS);
  }
}

// The store runs this before any read below, so a prompt from 0.1.0 has its author before it is judged.
void change((all) => all.map((each) => ({ author: authorOf(lastIdentity), ...each })));
effect(() => void (epoch.value ? flush() : reload()));
