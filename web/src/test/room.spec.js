// Real Chromium pages with fake devices, through the real relay.
import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { expectAccessible, photograph, test } from './fixtures.js';

test.use({ permissions: ['microphone', 'camera'] });

/** Notes the loudest sample that a page has decoded. Without `modern`, the page is as in a browser other than Chromium. */
const prepare = (context, modern) =>
  context.addInitScript((modern) => {
    if (!modern)
      for (const name of ['WebTransport', 'WebSocketStream', 'MediaStreamTrackProcessor']) delete globalThis[name];
    globalThis.loudest = 0;
    const { start } = AudioBufferSourceNode.prototype;
    AudioBufferSourceNode.prototype.start = function (...given) {
      globalThis.loudest = Math.max(globalThis.loudest, ...this.buffer.getChannelData(0));
      start.apply(this, given);
    };
  }, modern);

const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
const people = (page) => page.getByRole('region', { name: 'Here now' });

/** The fake camera's picture is mostly green, and moves. */
async function expectToSee(page, label) {
  const canvas = page.getByRole('img', { name: label }).locator('canvas');
  const picture = () =>
    canvas.evaluate((each) => {
      const { data } = each.getContext('2d').getImageData(0, 0, each.width, each.height);
      const sums = [0, 0, 0, 0];
      for (let i = 0; i < data.length; i += 101) sums[i % 4] += data[i];
      return sums[1] > 2 * sums[0] ? sums.join() : '';
    });
  await expect.poll(picture).not.toBe('');
  await expect.poll(picture).not.toBe(await picture());
}

async function expectToHear(page) {
  await page.evaluate(() => (globalThis.loudest = 0));
  await expect.poll(() => page.evaluate(() => globalThis.loudest)).toBeGreaterThan(0.01);
}

test("two pages decode each other's sound and picture, one over WebTransport and one over WebSocket @live", async ({
  page,
  context,
  browser,
  gateway,
  watch,
}) => {
  const sessionId = await gateway.session('probe');
  const elsewhere = await browser.newContext({ permissions: ['microphone', 'camera'] });
  watch(elsewhere);
  await Promise.all([prepare(context, true), prepare(elsewhere, false)]);
  const guest = await elsewhere.newPage();
  await gateway.signIn(page, `#/s/${sessionId}/room`);
  await press(page, 'Open a room');
  await guest.goto((await gateway.call('share.create', { sessionId, role: 'driver', name: 'Bo' })).url);
  await guest.getByRole('link', { name: 'Room · 1' }).click();
  await press(guest, 'Join');
  await expect(people(page)).toContainText('Connected over WebTransport');
  await expect(people(guest)).toContainText('Connected over WebSocket');
  await expectAccessible(page);

  await press(page, 'Share screen');
  await expectToSee(guest, /.'s screen/);
  await photograph(guest, 'room');
  await press(page, 'Share screen');
  for (const each of [page, guest]) {
    await press(each, 'Microphone');
    await press(each, 'Camera');
  }
  await expectToSee(page, "Bo's camera");
  await expectToSee(guest, /.'s camera/);
  for (const each of [page, guest]) {
    await expectToHear(each);
    await expect(people(each)).toContainText('Receipts verified');
  }
  await press(page, 'Camera');
  await expect(guest.getByRole('img', { name: /.'s camera/ })).toBeHidden();

  // Both come back by themselves, with their devices on, also while another view is showing.
  await guest.getByRole('link', { name: 'Chat' }).click();
  watch.expected = /fatal error running connection/;
  await gateway.kill();
  await expect(page.getByRole('alert')).toContainText('Trying again');
  await gateway.start();
  await expectToHear(guest);
  await expectToSee(page, "Bo's camera");

  await press(guest, 'Leave');
  await expect(people(page)).not.toContainText('Bo');
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download the record')]);
  const { present, left } = await gateway.call('receipt.verify', {
    record: readFileSync(await download.path(), 'utf8'),
  });
  expect(present).toHaveLength(1);
  expect(left.at(-1)).toMatchObject({ name: 'Bo', leftBecause: 'left' });
  expect(left.at(-1).tracks.map(({ objects }) => objects > 0)).toEqual([true, true]);
  await press(page, 'Leave');
  await elsewhere.close();
});

test('a page refuses what a relay has changed, and a room that stands alone can be closed @live @long', async ({
  page,
  context,
  gateway,
}) => {
  await prepare(context, false);
  await gateway.signIn(page, '#/rooms');
  await page.getByLabel('Title').fill('Stand-up <b>');
  await press(page, 'Open a room');
  await expect(page.getByRole('heading', { name: 'Stand-up <b>' })).toBeVisible();
  await press(page, 'Join');
  await press(page, 'Microphone');

  const viewer = await context.newPage();
  await viewer.routeWebSocket(/\/moq$/, (socket) => {
    socket.connectToServer().onMessage((record) => {
      const date =
        record.indexOf('"type":"receipt"') < 0 ? -1 : record.indexOf('"at":"2', record.indexOf('"type":"receipt"'));
      if (date >= 0) record.write('1', date + 6);
      socket.send(record);
    });
  });
  await viewer.setViewportSize({ width: 360, height: 740 });
  await viewer.goto(page.url());
  await press(viewer, 'Join');
  await expect(people(viewer)).toContainText('A receipt failed');
  await photograph(viewer, 'room-phone');

  page.on('dialog', (dialog) => dialog.accept());
  await press(page, 'Close the room');
  await expect(viewer.getByRole('alert')).toContainText('This room has been closed');
  await expect(page.getByRole('region', { name: 'In a room' })).toBeHidden();
});
