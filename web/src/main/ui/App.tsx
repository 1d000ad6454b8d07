import { useErrorBoundary } from 'preact/hooks';
import { connect, me, status, suspension } from '../net/connection';
import { messageOf } from '../net/failure';
import { unsentPrompts, waitsForUser } from '../net/outbox';
import { linkProblem, offeredCode } from '../net/signIn';
import { dismissNotice, notices } from '../state/notices';
import { stay } from '../state/rooms';
import { route } from '../state/route';
import { ErrorNote } from './ErrorNote';
import { plural } from './format';
import { Inbox } from './inbox/Inbox';
import { Sidebar } from './inbox/Sidebar';
import { NewSession } from './NewSession';
import { useQuery } from './hooks';
import { Empty, Loaded, Loading } from './parts';
import { RoomPage, RoomsPage } from './room/Room';
import { RoomBar } from './room/RoomBar';
import { SessionPage } from './session/SessionPage';
import { Settings } from './settings/Settings';
import { Setup } from './settings/Setup';
import { SignIn, Suspended } from './SignIn';

/** These pages are fetched at first use. */
function TaskPage() {
  const pages = useQuery('pages', () => import('./tasks/pages'));
  return <Loaded query={pages}>{({ CurrentTaskPage }) => <CurrentTaskPage />}</Loaded>;
}

function CurrentPage() {
  const here = route.value;
  const tiedTo = me.value?.sessionId;
  if (here.page === 'session')
    return (
      <SessionPage
        key={here.sessionId}
        sessionId={here.sessionId}
        tab={here.tab}
        detail={here.detail}
        line={here.line}
      />
    );
  if (tiedTo !== undefined) return <SessionPage key={tiedTo} sessionId={tiedTo} tab="chat" detail="" line={0} />;
  if (here.page === 'rooms') return here.roomId ? <RoomPage key={here.roomId} roomId={here.roomId} /> : <RoomsPage />;
  if (here.page === 'usage' || here.page === 'schedules' || here.page === 'races') return <TaskPage />;
  if (here.page === 'setup') return <Setup />;
  return here.page === 'new' ? <NewSession /> : here.page === 'settings' ? <Settings /> : <Inbox />;
}

function Offline() {
  const unsent = unsentPrompts.value.filter((each) => !waitsForUser(each)).length;
  return (
    <div class="offline">
      <span>
        Offline. Agents go on{unsent > 0 && `, and ${plural(unsent, 'prompt')} will be sent on reconnecting`}.
      </span>
      <button type="button" class="link" onClick={connect}>
        Retry
      </button>
    </div>
  );
}

function Notices() {
  const link = linkProblem.value;
  return (
    <div class="notices">
      {link !== undefined && <ErrorNote error={{ message: link, dismiss: () => (linkProblem.value = undefined) }} />}
      {notices.value.map((message) => (
        <ErrorNote key={message} error={{ message, dismiss: () => dismissNotice(message) }} />
      ))}
    </div>
  );
}

export function App() {
  const [crash] = useErrorBoundary((error) => console.error(error)) as [unknown, unknown];
  if (crash) {
    return (
      <main class="gate">
        <Empty icon="alert" title="This page has failed">
          <p>{messageOf(crash)}</p>
          <p>Your sessions, drafts and unsent prompts are safe.</p>
          <a class="button primary" href="./">
            Reload
          </a>
        </Empty>
      </main>
    );
  }
  if (offeredCode.value === undefined && status.value === 'signed-out' && suspension.value !== undefined)
    return <Suspended why={suspension.value} />;
  if (offeredCode.value !== undefined || status.value === 'signed-out') return <SignIn key={offeredCode.value} />;
  if (!me.value)
    return (
      <main class="gate">
        <Loading />
      </main>
    );
  return (
    <div class="shell">
      {me.value.sessionId === undefined && <Sidebar />}
      <main>
        <div role="status">{status.value === 'offline' && <Offline />}</div>
        <Notices />
        {stay.value && <RoomBar stay={stay.value} />}
        <CurrentPage />
      </main>
    </div>
  );
}
