// The summaries of all sessions, kept current.
import { computed, effect, signal } from '@preact/signals';
import { call, epoch, listen } from '../net/connection';
import type { SessionRef, SessionSummary } from '../protocol';

const known = signal<ReadonlyMap<string, SessionSummary> | undefined>(undefined);
const sources = signal<ReadonlyMap<string, string>>(new Map());
/** What was heard while a list was being read, which is no older than that list. */
let heard = new Map<string, SessionSummary | undefined>();

/** The most recently active first, or undefined until they have been read. */
export const sessions = computed(
  () => known.value && [...known.value.values()].sort((a, b) => b.updatedAt.localeCompare(a.updatedAt)),
);
export const waiting = computed(() => sessions.value?.filter((session) => session.state === 'requires-action') ?? []);

/** Returns the repository that a session is about, or else its folder. */
export function projectOf(session: { sessionId: string; cwd: string; repository?: string | undefined }): string {
  return session.repository ?? sources.value.get(session.sessionId) ?? session.cwd;
}

/** A session's own worktree is named for it. */
export const hasWorktree = ({ sessionId, cwd }: { sessionId: string; cwd: string }) =>
  `${cwd}/`.includes(`/${sessionId}/`);

const asked = new Set<string>();
/** A session that has not run since 0.1.0 does not name its repository. */
function findSource({ sessionId, cwd, repository }: SessionSummary): void {
  if (repository !== undefined || asked.has(sessionId) || !hasWorktree({ sessionId, cwd })) return;
  asked.add(sessionId);
  call('workspace.get', { sessionId }).then(
    ({ source }) => source && (sources.value = new Map(sources.value).set(sessionId, source)),
    () => undefined,
  );
}

const RETRY_MS = 2000;

function apply(all: Map<string, SessionSummary>, changes: Iterable<[string, SessionSummary | undefined]>): void {
  for (const [id, summary] of changes) {
    if (summary && !summary.archived) all.set(id, summary);
    else all.delete(id);
  }
  all.forEach(findSource);
  known.value = all;
}

listen((method, params) => {
  if (method !== 'session.changed' && method !== 'session.deleted') return;
  const change: [string, SessionSummary | undefined] = [
    (params as SessionRef).sessionId,
    method === 'session.changed' ? (params as SessionSummary) : undefined,
  ];
  heard.set(...change);
  if (known.value) apply(new Map(known.value), [change]);
});

async function load(): Promise<void> {
  heard = new Map();
  await call('session.watch', {});
  const all = new Map<string, SessionSummary>();
  let cursor: string | undefined;
  do {
    const page = await call('session.list', { limit: 1000, cursor });
    for (const session of page.sessions) all.set(session.sessionId, session);
    cursor = page.nextCursor;
  } while (cursor !== undefined);
  apply(all, heard);
}

/** Tries for as long as the connection lasts, since the store may be away for a while. */
function retryUntilDone(during: number): void {
  load().catch(() => setTimeout(() => epoch.peek() === during && retryUntilDone(during), RETRY_MS));
}

effect(() => {
  if (epoch.value) retryUntilDone(epoch.value);
});
