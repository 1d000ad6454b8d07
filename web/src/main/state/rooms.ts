// The room that this page is in, whichever view is showing. The code for media is fetched at the first join.
import { effect, signal } from '@preact/signals';
import { status } from '../net/connection';
import type { RoomSummary } from '../protocol';
import type { RoomClient } from '../room/stay';
import { sessionRoute } from './route';

export const stay = signal<RoomClient | undefined>(undefined);

export const roomRoute = ({ roomId, sessionId }: RoomSummary) =>
  sessionId === undefined ? `#/rooms/${encodeURIComponent(roomId)}` : sessionRoute(sessionId, 'room');

export function leaveRoom(): void {
  stay.value?.leave();
  stay.value = undefined;
}

/** Call it from a click, which is what lets a page play sound. `ended` hears why, unless the user leaves. */
export async function joinRoom(room: () => Promise<RoomSummary>, ended: (why: unknown) => void): Promise<void> {
  if (!isSecureContext) throw new Error('Browsers allow rooms only over HTTPS, or on localhost.');
  if (!('AudioDecoder' in globalThis)) throw new Error('This browser has no WebCodecs for sound, which rooms need.');
  const speakers = new AudioContext();
  try {
    const [{ RoomClient }, found] = await Promise.all([import('../room/stay'), room()]);
    leaveRoom();
    const begun = (stay.value = new RoomClient(found, speakers));
    void begun
      .run()
      .catch(ended)
      .finally(() => {
        if (stay.value === begun) stay.value = undefined;
      });
  } catch (error) {
    void speakers.close();
    throw error;
  }
}

effect(() => {
  if (status.value === 'signed-out') leaveRoom();
});
addEventListener('pagehide', leaveRoom);
