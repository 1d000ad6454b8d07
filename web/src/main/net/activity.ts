// Tells the gateway when a person is really at a session. An open tab alone holds back no notification.
import { effect, signal } from '@preact/signals';
import { route } from '../state/route';
import { call, epoch, mayDrive } from './connection';

const PRESENT_FOR_MS = 60_000;
const REPORT_EVERY_MS = 10_000;

/** When somebody last touched this page, or 0 once that is long ago or the page is hidden. */
export const lastTouched = signal(0);

export function watchActivity(): void {
  let lapse: number | undefined;
  const touch = () => {
    clearTimeout(lapse);
    lapse = setTimeout(() => (lastTouched.value = 0), PRESENT_FOR_MS);
    if (document.hidden) lastTouched.value = 0;
    else if (Date.now() - lastTouched.peek() > REPORT_EVERY_MS) lastTouched.value = Date.now();
  };
  for (const type of ['pointerdown', 'pointermove', 'keydown', 'wheel', 'visibilitychange']) {
    document.addEventListener(type, touch, { passive: true, capture: true });
  }
  touch();

  let reported: string | undefined;
  const report = (sessionId: string, present: boolean) =>
    void call('session.attend', { sessionId, present }).catch(() => undefined);
  effect(() => {
    const [here, touched] = [route.value, lastTouched.value > 0];
    const at = here.page === 'session' && !document.hidden ? here.sessionId : undefined;
    if (!epoch.value || !mayDrive.value) return;
    // Only leaving is reported. How long a still page counts is the gateway's to say.
    if (reported !== undefined && reported !== at) report(reported, false);
    if (at !== undefined && touched) report(at, true);
    reported = at;
  });
}
