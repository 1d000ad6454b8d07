import { useEffect, useState } from 'preact/hooks';
import { call, mayDrive } from '../../net/connection';
import { messageOf } from '../../net/failure';
import type { RoomSummary, SessionDetail } from '../../protocol';
import { addNotice } from '../../state/notices';
import { joinRoom, roomRoute, stay } from '../../state/rooms';
import { go } from '../../state/route';
import { ErrorNote } from '../ErrorNote';
import { submitting, useAction, useQuery } from '../hooks';
import { Icon } from '../Icon';
import { titleOf } from '../inbox/SessionList';
import { ActionButton, Empty, Field, Loaded, Page, Scroller, Section } from '../parts';
import { Stage } from './Stage';
import { saveFile } from '../../net/http';

const LOOK_AGAIN_MS = 5000;

/** Returns what changes every few seconds while the page is seen, and when this page's own room changes. */
function useRoomNews(): string {
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setTicks((count) => count + 1), LOOK_AGAIN_MS);
    return () => clearInterval(timer);
  }, []);
  return `${ticks} ${stay.value?.room.roomId ?? ''} ${stay.value?.link.value?.presence.members.value.length ?? ''}`;
}

export const useRooms = (sessionId?: string) =>
  useQuery(`rooms ${sessionId ?? ''}`, () => call('room.list', { sessionId }), useRoomNews());

const join = (room: () => Promise<RoomSummary>) =>
  joinRoom(room, (why) => addNotice(`You are out of the room. ${messageOf(why)}`));

async function download(roomId: string): Promise<void> {
  const { record = '' } = await call('room.show', { roomId, record: true });
  saveFile(`room-${roomId}.jsonl`, 'application/jsonl', [record]);
}

function RoomView({ roomId, onClose }: { roomId: string; onClose?: () => void }) {
  const query = useQuery(`room ${roomId}`, () => call('room.show', { roomId }), useRoomNews());
  const inside = stay.value?.room.roomId === roomId ? stay.value : undefined;
  const close = () => call('room.close', { roomId }).then(query.reload).then(onClose);
  return (
    <Loaded query={query}>
      {({ room, present }) => (
        <>
          {inside ? (
            <Stage stay={inside} />
          ) : !room.open ? (
            <Empty icon="people" title="This room is closed" />
          ) : (
            <Empty
              icon="people"
              title={
                present.length === 0 ? 'Nobody is here' : `Here now: ${present.map(({ name }) => name).join(', ')}`
              }
            >
              <p>{mayDrive.value ? 'You join with your microphone and camera off.' : 'You can watch and listen.'}</p>
              <ActionButton tone="primary" action={() => join(() => Promise.resolve(room))}>
                Join
              </ActionButton>
            </Empty>
          )}
          <Section
            title="Record"
            about="Who joined, published and left is signed as it happens. Anybody can check that with stayline verify."
          >
            <div class="buttons">
              <ActionButton action={() => download(roomId)}>
                <Icon name="download" />
                Download the record
              </ActionButton>
              {room.open && mayDrive.value && (
                <ActionButton tone="bad" action={close} question="Close this room, and disconnect everybody?">
                  Close the room
                </ActionButton>
              )}
            </div>
          </Section>
        </>
      )}
    </Loaded>
  );
}

/** A session's tab. Its room is opened by the first driver to join. */
export function SessionRoom({ session }: { session: SessionDetail }) {
  const { sessionId } = session;
  const title =
    Array.from(
      titleOf(session)
        .replace(/\p{Cc}/gu, ' ')
        .trim(),
    )
      .slice(0, 100)
      .join('') || undefined;
  const query = useRooms(sessionId);
  const mayOpen = mayDrive.value && session.state !== 'closed';
  return (
    <Scroller wide>
      <Loaded query={query}>
        {({ rooms }) => (
          <>
            {rooms[0]?.open ? (
              <RoomView roomId={rooms[0].roomId} onClose={query.reload} />
            ) : (
              <Empty icon="people" title="Talk and share a screen here">
                <p>{mayOpen ? 'Everybody who can see this session can join you.' : 'No room is open.'}</p>
                {mayOpen && (
                  <ActionButton tone="primary" action={() => join(() => call('room.create', { sessionId, title }))}>
                    Open a room
                  </ActionButton>
                )}
              </Empty>
            )}
            <ClosedRooms rooms={rooms} />
          </>
        )}
      </Loaded>
    </Scroller>
  );
}

function ClosedRooms({ rooms }: { rooms: RoomSummary[] }) {
  const closed = rooms.filter((room) => !room.open);
  return closed.length === 0 ? null : (
    <Section title="Closed rooms">
      <ul class="list framed">
        {closed.map(({ roomId, title, createdAt }) => (
          <li key={roomId} class="entry">
            <span class="grow title">{title}</span>
            <span class="faint small">
              {new Date(createdAt).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' })}
            </span>
            <ActionButton tone="quiet square" label={`Download the record of ${title}`} action={() => download(roomId)}>
              <Icon name="download" />
            </ActionButton>
          </li>
        ))}
      </ul>
    </Section>
  );
}

export function RoomPage({ roomId }: { roomId: string }) {
  const title = useRooms().data?.rooms.find((room) => room.roomId === roomId)?.title;
  return (
    <Page title={title ?? 'Room'} wide>
      <RoomView roomId={roomId} />
    </Page>
  );
}

export function RoomsPage() {
  const query = useRooms();
  const [busy, run, error] = useAction('Opening a room');
  const create = submitting((field) =>
    run(async () => go(roomRoute(await call('room.create', { title: field('title') || undefined })))),
  );
  return (
    <Page title="Rooms">
      <Loaded query={query}>
        {({ rooms }) => (
          <>
            <Section
              title="Open rooms"
              about="Every session can have a room, on its Room tab. One that is opened here stands alone."
            >
              <ul class="list framed">
                {rooms
                  .filter((room) => room.open)
                  .map((room) => (
                    <li key={room.roomId}>
                      <a class="entry" href={roomRoute(room)}>
                        <Icon name="people" />
                        <span class="grow title">{room.title}</span>
                        <span class="faint small">{room.present} here</span>
                      </a>
                    </li>
                  ))}
              </ul>
              {mayDrive.value && (
                <form class="fields" onSubmit={create}>
                  <Field label="Title">
                    <input name="title" maxLength={200} autocomplete="off" />
                  </Field>
                  <button type="submit" class="primary" disabled={busy}>
                    Open a room
                  </button>
                  <ErrorNote error={error} />
                </form>
              )}
            </Section>
            <ClosedRooms rooms={rooms} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
