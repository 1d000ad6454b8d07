import { useEffect, useState } from 'preact/hooks';
import { after } from '../../net/after';
import { call, epoch, mayDrive } from '../../net/connection';
import type { SessionPort } from '../../protocol';

const LOOK_EVERY_MS = 2000;

/** Returns the ports on which a session listens. Its user is drawn again only when they change. */
export function usePorts(sessionId: string): SessionPort[] {
  const [found, setFound] = useState({ sessionId, ports: [] as SessionPort[] });
  useEffect(() => {
    if (!epoch.value || !mayDrive.value) return;
    const looking = new AbortController();
    void (async () => {
      for (; !looking.signal.aborted; await after(LOOK_EVERY_MS)) {
        const listed = document.hidden ? undefined : await call('preview.list', { sessionId }).catch(() => undefined);
        const next = listed && { sessionId, ports: listed.ports };
        if (next)
          setFound((last) => (looking.signal.aborted || JSON.stringify(last) === JSON.stringify(next) ? last : next));
      }
    })();
    return () => looking.abort();
  }, [sessionId, epoch.value, mayDrive.value]);
  return found.sessionId === sessionId ? found.ports : [];
}
