import { useEffect, useRef } from 'preact/hooks';
import type { TrackPlayer } from '../../room/playback';
import type { Member } from '../../room/presence';
import type { RoomClient } from '../../room/stay';
import { Icon } from '../Icon';
import { Loading, Section } from '../parts';

function Tile({ feed, name }: { feed: TrackPlayer; name: string }) {
  const holder = useRef<HTMLDivElement>(null);
  useEffect(() => holder.current?.replaceChildren(feed.canvas), [feed]);
  const label = `${name}'s ${feed.kind}`;
  return (
    <figure class={`tile ${feed.kind}`}>
      <div ref={holder} role="img" aria-label={label} />
      <figcaption class="small title">{label}</figcaption>
    </figure>
  );
}

function OwnTile({ kind, stream }: { kind: string; stream: MediaStream }) {
  const video = useRef<HTMLVideoElement>(null);
  useEffect(() => {
    if (video.current) Object.assign(video.current, { srcObject: stream, muted: true });
  }, [stream]);
  return (
    <figure class={`tile own-${kind}`}>
      <video ref={video} autoplay playsInline aria-label={`Your ${kind}`} />
      <figcaption class="small title">Your {kind}</figcaption>
    </figure>
  );
}

function Person({ member, own, feeds }: { member: Member; own: boolean; feeds: TrackPlayer[] }) {
  const refused = feeds.some((feed) => feed.refusals.value > 0);
  const voice = feeds.find((feed) => feed.kind === 'audio' && feed.live.value);
  return (
    <li class="entry">
      <span class={voice?.speaking.value ? 'dot running' : 'dot'} />
      <span class="grow title">
        {member.name}
        {own && ' (you)'}
        {member.role === 'viewer' && ' · viewing'}
      </span>
      {refused ? (
        <span class="small bad">A receipt failed</span>
      ) : (
        feeds.some((feed) => feed.live.value) && <span class="small good">Receipts verified</span>
      )}
      {voice && (
        <span role="img" aria-label="Microphone on">
          <Icon name="microphone" />
        </span>
      )}
      <span class="mono small faint wide-only" title={member.key}>
        {member.key.slice(0, 8)}
      </span>
    </li>
  );
}

/** The pictures, and who is here. */
export function Stage({ stay }: { stay: RoomClient }) {
  if (!stay.link.value) return <Loading />;
  const { presence, member: own, transport } = stay.link.value;
  const members = presence.members.value;
  const feedsOf = (member: number) => stay.feeds.value.filter((feed) => feed.member === member);
  return (
    <>
      <div class="tiles">
        {members.flatMap(({ member, name }) =>
          feedsOf(member)
            .filter((feed) => feed.kind !== 'audio' && feed.live.value)
            .map((feed) => <Tile key={`${member} ${feed.track}`} feed={feed} name={name} />),
        )}
        {Object.entries(stay.devices.value).map(
          ([kind, stream]) => kind !== 'audio' && <OwnTile key={kind} kind={kind} stream={stream} />,
        )}
      </div>
      <Section
        title="Here now"
        about={`Connected over ${transport}. Sound and pictures are passed on and never stored.`}
      >
        <ul class="list framed">
          {members.map((member) => (
            <Person key={member.member} member={member} own={member.member === own} feeds={feedsOf(member.member)} />
          ))}
        </ul>
      </Section>
    </>
  );
}
