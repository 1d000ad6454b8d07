// Calls from a real Chromium, with a fake microphone, to a stand-in provider that is a real WebRTC peer on loopback.
import { expect } from '@playwright/test';
import { expectAccessible, test } from './fixtures.js';

/** It needs the test kit's packages, so without them these tests are skipped, except in CI. */
const standIn = await import('../../../testkit/voice-provider.mjs').catch((error) => {
  if (process.env.CI) throw error;
});
test.skip(!standIn, 'Run `npm ci` in testkit');
test.use({ permissions: ['microphone'] });

let provider;
test.beforeEach(async ({ page }) => {
  provider = await standIn.VoiceProvider.start();
  await page.addInitScript(() => {
    globalThis.peers = [];
    globalThis.RTCPeerConnection = class extends RTCPeerConnection {
      constructor(...given) {
        super(...given);
        globalThis.peers.push(this);
      }
    };
  });
});
test.afterEach(() => provider.stop());

/** The energy of the echo that the page has decoded, which is silence while it is muted. */
const echoHeard = (page) =>
  page.evaluate(
    async () =>
      [...(await globalThis.peers.at(-1).getStats()).values()].find(({ type }) => type === 'inbound-rtp')
        ?.totalAudioEnergy ?? 0,
  );
const microphone = (page) =>
  page.evaluate(
    () =>
      globalThis.peers
        .at(-1)
        .getSenders()
        .map(({ track }) => `${track.readyState} ${track.enabled}`)[0],
  );

async function open(page, gateway, voice) {
  await gateway.call('provider.set', {
    name: 'talk',
    api: 'openai-responses',
    baseUrl: provider.url,
    apiKey: standIn.KEY,
    voice,
  });
  const sessionId = await gateway.session('quirks');
  await gateway.signIn(page, `#/s/${sessionId}/chat`);
  const bar = page.getByRole('region', { name: 'Call' });
  const dial = async () => {
    await page.getByRole('button', { name: 'Call' }).click();
    await expect(bar.getByRole('status')).toHaveText('On a call');
    return provider.calls.at(-1);
  };
  return { bar, dial };
}

for (const voice of ['realtime', 'live']) {
  test(`a ${voice} call carries audio, hands work off, and ends however it may${voice === 'live' ? ' @long' : ''}`, async ({
    page,
    gateway,
  }) => {
    const { bar, dial } = await open(page, gateway, voice);
    const line = await dial();
    await expect.poll(() => line.packets).toBeGreaterThan(20);
    await expect.poll(() => echoHeard(page)).toBeGreaterThan(0);
    expect(await page.evaluate(() => globalThis.peers[0].getConfiguration().iceServers)).toEqual([]);

    line.handOff('ask for the edit');
    line.say('assistant', 'I have passed that on.');
    await expect(bar.locator('.said')).toHaveText(['You ask for the edit', 'Voice I have passed that on.']);
    await expect(page.locator('.row.user')).toContainText(/ask for the edit.*spoken/);
    await expect.poll(() => line.told).toContain('waits for an approval');
    await expectAccessible(page);

    await page.getByRole('button', { name: 'Allow' }).click();
    await expect.poll(() => line.told).toMatch(/has finished.*"optionId":"go"/);

    await bar.getByRole('button', { name: 'Mute' }).click();
    expect(await microphone(page)).toBe('live false');
    await page.getByRole('link', { name: 'Files' }).click();
    await bar.getByRole('button', { name: 'Hang up' }).click();
    await expect.poll(() => line.hungUp).toBe(true);
    expect(await microphone(page)).toMatch(/^ended/);
    await page.getByRole('link', { name: 'Chat' }).click();

    (await dial()).socket.terminate();
    await expect(bar.getByRole('alert')).toContainText('sideband');
    expect(await microphone(page)).toMatch(/^ended/);

    provider.refusal = [429, { error: { message: 'Out of credit' } }];
    await page.getByRole('button', { name: 'Call' }).click();
    await expect(bar.getByRole('alert')).toContainText('Out of credit');
    provider.refusal = undefined;

    const last = await dial();
    await page.evaluate(() => (location.hash = '#/'));
    await expect.poll(() => last.hungUp).toBe(true);
    await expect(bar).toBeHidden();
  });
}
