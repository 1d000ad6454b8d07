// Routes live in the fragment, so the gateway serves one page under any base path.
import { signal } from '@preact/signals';

export type Tab = 'chat' | 'changes' | 'files' | 'manage';

export type Route =
  | { page: 'inbox' | 'new' | 'settings' }
  /** The detail is a request or an event in the chat, a turn in the changes, and a path in the files. */
  | { page: 'session'; sessionId: string; tab: Tab; detail: string };

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function parse(): Route {
  const [, page, sessionId, tab, detail = ''] = location.hash.split('/').map(decode);
  if (page === 's' && sessionId) {
    return {
      page: 'session',
      sessionId,
      tab: tab === 'changes' || tab === 'files' || tab === 'manage' ? tab : 'chat',
      detail,
    };
  }
  return { page: page === 'new' || page === 'settings' ? page : 'inbox' };
}

export const route = signal(parse());
addEventListener('hashchange', () => (route.value = parse()));

export const sessionRoute = (sessionId: string, tab: Tab = 'chat', detail = '') =>
  `#/s/${encodeURIComponent(sessionId)}/${tab}${detail && `/${encodeURIComponent(detail)}`}`;

export function go(hash: string, { replace = false } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', hash);
  route.value = parse();
}
