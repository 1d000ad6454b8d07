// Keeps the app's own files for starting offline, and shows notifications. It never stores a session's data.
import type { Notice } from '../protocol';

declare const self: ServiceWorkerGlobalScope;
/** Filled in by the build. The names hold hashes, so a new build is a new worker. */
declare const BUILT_FILES: string[];

const files = BUILT_FILES;
const scope = self.registration.scope;
const cacheName = `${scope} ${files.join()}`;
const NETWORK_PATIENCE_MS = 4000;

self.addEventListener('install', (event) => {
  event.waitUntil(
    caches
      .open(cacheName)
      .then((cache) => cache.addAll(['./', ...files]))
      .then(() => self.skipWaiting()),
  );
});

self.addEventListener('activate', (event) => {
  const stale = (name: string) => name.startsWith(`${scope} `) && name !== cacheName;
  event.waitUntil(
    caches
      .keys()
      .then((names) => Promise.all(names.filter(stale).map((name) => caches.delete(name))))
      .then(() => self.clients.claim()),
  );
});

/** The network comes first, so that an upgraded gateway brings its own app. */
async function page(request: Request): Promise<Response> {
  const fresh = await fetch(request.url, {
    signal: AbortSignal.timeout(NETWORK_PATIENCE_MS),
    redirect: 'manual',
  }).catch(() => undefined);
  return fresh && fresh.status < 500
    ? fresh
    : ((await caches.match(scope, { cacheName })) ?? fresh ?? Response.error());
}

self.addEventListener('fetch', (event) => {
  const path = event.request.url.replace(/[?#].*/, '').slice(scope.length);
  if (event.request.mode === 'navigate' && path === '') {
    event.respondWith(page(event.request));
  } else if (files.includes(path)) {
    event.respondWith(
      caches.match(scope + path, { cacheName, ignoreVary: true }).then((kept) => kept ?? fetch(event.request)),
    );
  }
});

self.addEventListener('push', (event) => {
  const notice = event.data?.json() as Notice | undefined;
  if (notice) {
    const options = {
      body: notice.body,
      // A request's own tag keeps the next request from replacing it.
      tag: `${notice.sessionId ?? 'test'} ${notice.requestId ?? ''}`,
      renotify: true,
      icon: 'icon-192.png',
      data: notice.route,
    };
    event.waitUntil(self.registration.showNotification(notice.title, options));
  }
});

async function open(route: string): Promise<void> {
  const tab = (await self.clients.matchAll({ type: 'window' })).find((client) => client.url.startsWith(scope));
  tab?.postMessage(route);
  await (tab ? tab.focus() : self.clients.openWindow(scope + route));
}

self.addEventListener('notificationclick', (event) => {
  event.notification.close();
  event.waitUntil(open(String(event.notification.data)));
});
