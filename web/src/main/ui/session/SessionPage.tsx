import { useEffect, useMemo } from 'preact/hooks';
import { lastTouched } from '../../net/activity';
import { call, isShareLink, mayDrive, me } from '../../net/connection';
import { unsentPrompts } from '../../net/outbox';
import { hangUp } from '../../net/voice';
import type { Usage } from '../../protocol';
import { fieldsOf, textOf } from '../../state/acp';
import { Conversation } from '../../state/conversation';
import { sessionRoute, type Tab } from '../../state/route';
import { projectOf, sessions } from '../../state/sessions';
import { Changes } from '../changes/Changes';
import { Files } from '../files/Files';
import { Folder } from '../text/FileLink';
import { compact, lastName } from '../format';
import { Rewind } from '../history/Rewind';
import { Icon } from '../Icon';
import { titleOf } from '../inbox/SessionList';
import { ActionButton, BackToInbox, Empty, Heading, Loading, Page, StateMark } from '../parts';
import { SessionRoom, useRooms } from '../room/Room';
import { usePorts } from '../terminal/ports';
import { Preview } from '../terminal/Preview';
import { Terminals } from '../terminal/Terminals';
import { CallBar } from './Call';
import { Chat } from './Chat';
import { Manage } from './Manage';
import { Unsent } from './Unsent';

const TABS: [Tab, string][] = [
  ['chat', 'Chat'],
  ['changes', 'Changes'],
  ['files', 'Files'],
  ['terminal', 'Terminal'],
  ['preview', 'Preview'],
  ['room', 'Room'],
  ['manage', 'Manage'],
];

function usageOf({ used, size, cost }: Usage): string {
  const { amount, currency } = fieldsOf(cost);
  const money =
    typeof amount === 'number' &&
    amount > 0 &&
    /^[A-Z]{3}$/.test(textOf(currency)) &&
    amount.toLocaleString([], { style: 'currency', currency: textOf(currency) });
  return [`${compact(used)}${size > 0 ? ` of ${compact(size)}` : ''} tokens`, money].filter(Boolean).join(' · ');
}

export function SessionPage({
  sessionId,
  tab,
  detail,
  line,
}: {
  sessionId: string;
  tab: Tab;
  detail: string;
  line: number;
}) {
  const conversation = useMemo(() => new Conversation(sessionId), [sessionId]);
  useEffect(() => conversation.follow(), [conversation]);
  useEffect(() => hangUp, [conversation]);
  const session = conversation.detail.value;
  const folder = useMemo(() => session && { sessionId, root: session.cwd }, [session?.cwd]);
  const inRoom = useRooms(sessionId).data?.rooms[0]?.present ?? 0;
  const ports = usePorts(sessionId);
  const summary = sessions.value?.find((each) => each.sessionId === sessionId);
  // A tab that was left open has read nothing.
  const reading = summary?.unread === true && session !== undefined && lastTouched.value > 0 && mayDrive.value;
  useEffect(() => {
    if (reading) call('session.seen', { sessionId }).catch(() => undefined);
  }, [reading, summary]);
  // Somebody who leaves in the middle of a turn comes back to where they left.
  useEffect(
    () => () => {
      if (conversation.detail.peek()?.state === 'running' && lastTouched.peek() > 0 && mayDrive.peek())
        call('session.seen', { sessionId }).catch(() => undefined);
    },
    [conversation],
  );

  if (conversation.problem.value !== undefined) {
    return (
      <Page title="Session">
        <Empty icon="alert" title={conversation.problem.value} />
        <Unsent unsentPrompts={unsentPrompts.value.filter((each) => each.sessionId === sessionId)} />
      </Page>
    );
  }
  const others = [
    ...new Set(
      conversation.presence.value?.attached
        .filter((each) => each.deviceId !== me.value?.deviceId)
        .map((each) => each.deviceName),
    ),
  ];
  const known = session ?? summary;
  const chat = (
    <Folder.Provider value={folder}>
      <Chat conversation={conversation} detail={tab === 'chat' ? detail : ''} />
    </Folder.Provider>
  );
  return (
    <>
      <header class="bar session">
        {!isShareLink.value && <BackToInbox />}
        <div class="grow">
          <Heading title={known ? titleOf(known) : 'Session'} />
          <p class="faint small title">
            <span class={session?.usage ? 'wide-only' : ''}>
              {known ? `${known.agent} · ${lastName(projectOf(known))}` : '\u00a0'}
              {session?.usage && ' · '}
            </span>
            {session?.usage && usageOf(session.usage)}
          </p>
        </div>
        {others.length > 0 && (
          <a
            class="chip"
            href={sessionRoute(sessionId, 'manage')}
            aria-label={`Also here: ${others.join(', ')}`}
            title={others.join(', ')}
          >
            <Icon name="eye" />
            <span class="title wide-only">{others.join(', ')}</span>
            <span class="narrow-only">{others.length}</span>
          </a>
        )}
        {summary && mayDrive.value && !isShareLink.value && (
          <ActionButton
            tone={summary.pinned ? 'quiet square good' : 'quiet square faint'}
            label={summary.pinned ? 'Unpin' : 'Pin'}
            action={() => call('session.pin', { sessionId, pinned: !summary.pinned })}
          >
            <Icon name="pin" />
          </ActionButton>
        )}
        <span role="status">{known && <StateMark session={known} />}</span>
      </header>
      <nav class="tabs" aria-label="Views of the session">
        {TABS.filter(([name]) => name !== 'preview' || name === tab || ports.length > 0).map(([name, label]) => (
          <a key={name} href={sessionRoute(sessionId, name)} aria-current={name === tab ? 'page' : undefined}>
            {label}
            {name === 'room' && inRoom > 0 && ` · ${inRoom}`}
          </a>
        ))}
      </nav>
      <CallBar />
      {tab === 'chat' ? (
        chat
      ) : tab === 'preview' ? (
        <div class="beside">
          <div class="conversation-side">{chat}</div>
          <Preview sessionId={sessionId} chosen={detail} ports={ports} />
        </div>
      ) : !session ? (
        <Loading />
      ) : tab === 'changes' ? (
        <Changes session={session} view={detail} conversation={conversation} />
      ) : tab === 'turn' ? (
        <Rewind key={detail} session={session} conversation={conversation} turn={detail} />
      ) : tab === 'terminal' ? (
        <Terminals session={session} chosen={detail} ports={ports.map(({ port }) => port)} />
      ) : tab === 'room' ? (
        <SessionRoom session={session} />
      ) : tab === 'files' ? (
        <Files session={session} path={detail} line={line} />
      ) : (
        <Manage session={session} conversation={conversation} />
      )}
    </>
  );
}
