import { createECDH, createPublicKey, randomBytes, verify } from 'node:crypto';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect } from '@playwright/test';
import ece from 'http_ece';
import { say, test } from './fixtures.js';

/** Holds a request to RFC 8292, as a push service would. */
function checkVapid(header, origin, serverKey) {
  const [, head, claims, signature, key] = /^vapid t=([\w-]+)\.([\w-]+)\.([\w-]+), k=([\w-]+)$/.exec(header);
  const point = Buffer.from(key, 'base64url');
  const jwk = {
    kty: 'EC',
    crv: 'P-256',
    x: point.subarray(1, 33).toString('base64url'),
    y: point.subarray(33).toString('base64url'),
  };
  expect(key).toBe(serverKey);
  expect(
    verify(
      'sha256',
      Buffer.from(`${head}.${claims}`),
      { key: createPublicKey({ key: jwk, format: 'jwk' }), dsaEncoding: 'ieee-p1363' },
      Buffer.from(signature, 'base64url'),
    ),
  ).toBe(true);
  const { aud, exp } = JSON.parse(Buffer.from(claims, 'base64url'));
  expect(aud).toBe(origin);
  expect(exp * 1000 - Date.now()).toBeLessThan(24 * 3600_000);
}

test('an approval reaches a push service once its user has left, and tapping the notification opens it @long', async ({
  page,
  context,
  gateway,
}) => {
  const posts = [];
  const service = createServer(async (request, response) => {
    posts.push({ headers: request.headers, body: await buffer(request) });
    response.writeHead(201).end();
  });
  await new Promise((listening) => service.listen(0, '127.0.0.1', listening));
  const origin = `http://127.0.0.1:${service.address().port}`;
  gateway.configure(`notify.push_origins = ['${origin}']`);
  await gateway.kill();
  await gateway.start();
  const sessionId = await gateway.session('probe');

  // Chromium subscribes only through Google's service, so that one step is stood in for.
  const browserKey = createECDH('prime256v1');
  const keys = { p256dh: browserKey.generateKeys('base64url'), auth: randomBytes(16).toString('base64url') };
  await context.grantPermissions(['notifications']);
  await page.addInitScript(
    ([endpoint, keys]) => {
      PushManager.prototype.getSubscription = async () => window.subscribed ?? null;
      PushManager.prototype.subscribe = async (options) =>
        (window.subscribed = { endpoint, options, toJSON: () => ({ keys }) });
    },
    [`${origin}/send/abc`, keys],
  );
  await gateway.signIn(page, '#/settings');
  await page.evaluate(() => navigator.serviceWorker.ready);
  await page.getByRole('button', { name: 'Turn on notifications' }).click();
  await expect(page.getByText('On for this browser')).toBeVisible();

  await page.getByRole('link', { name: 'Idle New session' }).click();
  await say(page, 'ask');
  await expect(page.locator('.request')).toBeVisible();
  expect(posts).toEqual([]);
  await page.getByRole('link', { name: 'Settings' }).click();

  await expect.poll(() => posts.length).toBe(1);
  const [{ headers, body }] = posts;
  checkVapid(headers.authorization, origin, await page.evaluate(() => window.subscribed.options.applicationServerKey));
  expect(headers).toMatchObject({ 'content-encoding': 'aes128gcm', urgency: 'high', ttl: '86400' });
  const data = ece.decrypt(body, { version: 'aes128gcm', privateKey: browserKey, authSecret: keys.auth }).toString();

  const tools = await context.newCDPSession(page);
  const registered = new Promise((found) =>
    tools.on(
      'ServiceWorker.workerRegistrationUpdated',
      ({ registrations }) => registrations[0] && found(registrations[0]),
    ),
  );
  await tools.send('ServiceWorker.enable');
  // Chromium can forget a notification that is asked for while it is being shown.
  const [worker] = context.serviceWorkers();
  await worker.evaluate(() => {
    const show = self.registration.showNotification.bind(self.registration);
    self.registration.showNotification = (...parts) => show(...parts).then(() => (self.shown = true));
  });
  await tools.send('ServiceWorker.deliverPushMessage', {
    origin: gateway.url,
    registrationId: (await registered).registrationId,
    data,
  });
  await expect.poll(() => worker.evaluate(() => self.shown)).toBe(true);
  await expect
    .poll(() => worker.evaluate(async () => (await self.registration.getNotifications()).map((each) => each.body)))
    .toEqual(['probe asks: Edit notes.txt']);
  await worker.evaluate(async () => {
    const [notification] = await self.registration.getNotifications();
    // Only a real tap may keep the worker waiting, or give a window the focus.
    self.dispatchEvent(
      Object.assign(new NotificationEvent('notificationclick', { notification }), {
        waitUntil: (work) => work.catch(() => {}),
      }),
    );
  });

  await expect(page.locator('.request')).toBeFocused();
  expect(page.url()).toContain(`#/s/${sessionId}/chat/r`);
  const { installabilityErrors } = await tools.send('Page.getInstallabilityErrors');
  expect(installabilityErrors.filter(({ errorId }) => errorId !== 'in-incognito')).toEqual([]);
  service.close().closeAllConnections();
});
