import type { Kind } from '../../room/codecs';
import type { RoomClient } from '../../room/stay';
import { leaveRoom, roomRoute } from '../../state/rooms';
import { ErrorNote } from '../ErrorNote';
import { useAction } from '../hooks';
import type { IconName } from '../Icon';
import { IconButton } from '../parts';

const DEVICES: [Kind, IconName, string][] = [
  ['audio', 'microphone', 'Microphone'],
  ['camera', 'camera', 'Camera'],
  ['screen', 'screen', 'Share screen'],
];

/** It stays on every page, so that nobody forgets a microphone that is on. */
export function RoomBar({ stay }: { stay: RoomClient }) {
  const [busy, run, error] = useAction('Turning a device on or off');
  const present = stay.link.value?.presence.members.value.length;
  return (
    <section class="call room-bar" aria-label="In a room">
      <div class="grow">
        <p class="small title" role="status">
          <a href={roomRoute(stay.room)}>{stay.room.title}</a> · {present ? `${present} here` : 'Joining…'}
        </p>
        {stay.problem.value && (
          <p class="small bad" role="alert">
            {stay.problem.value}
          </p>
        )}
      </div>
      {stay.mayPublish.value &&
        DEVICES.filter(([kind]) => kind !== 'screen' || 'getDisplayMedia' in navigator.mediaDevices).map(
          ([kind, icon, label]) => {
            const on = stay.devices.value[kind] !== undefined;
            return (
              <IconButton
                key={kind}
                icon={kind === 'audio' && !on ? 'muted' : icon}
                label={label}
                tone={on ? 'primary' : ''}
                aria-pressed={on}
                disabled={busy}
                onClick={() => run(() => stay.toggle(kind))}
              />
            );
          },
        )}
      <button type="button" class="bad" onClick={leaveRoom}>
        Leave
      </button>
      <ErrorNote error={error} />
    </section>
  );
}
