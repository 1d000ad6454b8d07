// What a session's development server shows, in a frame that has an origin of its own.
import { useEffect, useState } from 'preact/hooks';
import { call, epoch } from '../../net/connection';
import { codeOf, messageOf } from '../../net/failure';
import type { SessionPort } from '../../protocol';
import { visible } from '../../state/acp';
import { go, sessionRoute } from '../../state/route';
import { Icon } from '../Icon';
import { ActionButton, Empty, Problem } from '../parts';
import './terminal.css';

/** All but taking this page elsewhere. */
const MAY = 'allow-scripts allow-same-origin allow-forms allow-popups allow-modals allow-downloads';

function Frame({ sessionId, port, ports }: { sessionId: string; port: number; ports: SessionPort[] }) {
  const [url, setUrl] = useState<string | undefined>(undefined);
  const [problem, setProblem] = useState<string | undefined>(undefined);
  const up = ports.some((each) => each.port === port);
  const link = async () => (await call('preview.open', { sessionId, port, host: location.hostname })).url;
  const load = () => link().then(setUrl);
  // A frame that is there stays through a reconnection, with whatever its user has done in it.
  useEffect(() => {
    if (url !== undefined || !up || !epoch.value) return;
    load().catch((error: unknown) => codeOf(error) === 'connection-lost' || setProblem(messageOf(error)));
  }, [up, epoch.value]);
  const openAlone = async () => {
    // Opened during the tap, or the browser would block it.
    const tab = open();
    if (tab) tab.opener = null;
    const address = await link().catch((error: unknown) => {
      tab?.close();
      throw error;
    });
    tab?.location.replace(address);
  };
  return (
    <>
      <nav class="strip scrolls" aria-label="Ports">
        {ports.map((each) => (
          <a
            key={each.port}
            class="chip"
            href={sessionRoute(sessionId, 'preview', String(each.port))}
            aria-current={each.port === port ? 'true' : undefined}
          >
            {each.port} · {visible(each.program)}
          </a>
        ))}
        <span class="grow" />
        <ActionButton tone="quiet" action={load}>
          Reload
        </ActionButton>
        <ActionButton tone="quiet square" label="Open in a tab of its own" action={openAlone}>
          <Icon name="globe" />
        </ActionButton>
      </nav>
      {!up && (
        <p class="callout warn" role="status">
          Nothing listens on port {port} at present. The preview comes back when something does.
        </p>
      )}
      {url === undefined ? <Problem text={problem} /> : <iframe title={`Port ${port}`} src={url} sandbox={MAY} />}
    </>
  );
}

export function Preview({ sessionId, chosen, ports }: { sessionId: string; chosen: string; ports: SessionPort[] }) {
  const port = Number(chosen) || ports[0]?.port;
  useEffect(() => {
    if (port !== undefined && !chosen) go(sessionRoute(sessionId, 'preview', String(port)), { replace: true });
  }, [port, chosen]);
  return (
    <section class="port-preview" aria-label="Preview">
      {port === undefined ? (
        <Empty icon="globe" title="Nothing to preview yet">
          Start a development server in a terminal, or ask the agent to.
        </Empty>
      ) : (
        <Frame key={port} sessionId={sessionId} port={port} ports={ports} />
      )}
    </section>
  );
}
