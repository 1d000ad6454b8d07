// Routes live in the fragment, so the gateway serves one page under any base path.
import { signal } from '@preact/signals';

const TABS = ['chat', 'changes', 'files', 'terminal', 'preview', 'room', 'manage', 'turn'] as const;
export type Tab = (typeof TABS)[number];

const PAGES = ['new', 'settings', 'setup', 'usage', 'schedules'] as const;

type Route =
  | { page: 'inbox' | (typeof PAGES)[number] }
  | { page: 'races'; raceId: string | undefined }
  | { page: 'rooms'; roomId: string | undefined }
  /** The detail is a request or an event in the chat, a turn in the changes or to go back to, a terminal, a port, or a path in the files, where `line` may be more than 0. */
  | { page: 'session'; sessionId: string; tab: Tab; detail: string; line: number };

export function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function parse(): Route {
  const [, page, id, tab, detail = '', line] = location.hash.split('/').map(decode);
  if (page === 'rooms') return { page, roomId: id };
  if (page === 'races') return { page, raceId: id };
  if (page === 's' && id) {
    return {
      page: 'session',
      sessionId: id,
      tab: TABS.find((name) => name === tab) ?? 'chat',
      detail,
      line: Number(line) || 0,
    };
  }
  return { page: PAGES.find((name) => name === page) ?? 'inbox' };
}

export const route = signal(parse());
addEventListener('hashchange', () => (route.value = parse()));

export const sessionRoute = (sessionId: string, tab: Tab = 'chat', detail = '') =>
  `#/s/${encodeURIComponent(sessionId)}/${tab}${detail && `/${encodeURIComponent(detail)}`}`;

export const fileRoute = (sessionId: string, path: string, line?: number) =>
  sessionRoute(sessionId, 'files', path) + (line ? `/${line}` : '');

export function go(hash: string, { replace = false } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', hash);
  route.value = parse();
}
