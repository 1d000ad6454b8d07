import { effect } from '@preact/signals';
import { go } from '../state/route';
import { call, epoch, isShareLink, mayDrive } from './connection';

/** Browsers offer these only over HTTPS and on localhost, and iOS only to an installed app. */
export const canPush = 'serviceWorker' in navigator && 'PushManager' in window;

export function registerWorker(): void {
  if (!('serviceWorker' in navigator)) return;
  // This fails under a certificate that the browser does not trust; the app then works online only.
  navigator.serviceWorker.register('sw.js').catch(() => undefined);
  navigator.serviceWorker.addEventListener('message', (event: MessageEvent<string>) => {
    go(event.data);
  });
  // A browser may renew its subscription, and a new pairing is a new device.
  effect(() => {
    if (epoch.value && mayDrive.value && !isShareLink.value)
      void subscription()
        .then((known) => known && announce(known))
        .catch(() => undefined);
  });
}

export async function subscription(): Promise<PushSubscription | undefined> {
  const worker = canPush ? await navigator.serviceWorker.getRegistration() : undefined;
  return (await worker?.pushManager.getSubscription()) ?? undefined;
}

function announce(known: PushSubscription) {
  const { keys } = known.toJSON();
  return call('push.subscribe', { endpoint: known.endpoint, p256dh: keys?.p256dh ?? '', auth: keys?.auth ?? '' });
}

export async function enablePush(): Promise<void> {
  if ((await Notification.requestPermission()) !== 'granted')
    throw new Error('This browser blocks notifications from this site. Allow them in its settings.');
  const worker = await navigator.serviceWorker.getRegistration();
  if (!worker) throw new Error('Notifications need a certificate that this browser trusts.');
  const made = await worker.pushManager.subscribe({
    userVisibleOnly: true,
    applicationServerKey: (await call('push.key', {})).publicKey,
  });
  await announce(made).catch(async (refusal: unknown) => {
    await made.unsubscribe();
    throw refusal;
  });
}

export async function disablePush(): Promise<void> {
  await call('push.unsubscribe', {});
  await (await subscription())?.unsubscribe();
}
