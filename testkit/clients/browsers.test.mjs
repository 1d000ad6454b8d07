// The web app's main journey in the engines that Playwright cannot drive as Debian builds them. It needs a display.
import assert from 'node:assert/strict';
import { execSync, spawn } from 'node:child_process';
import { globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Builder, By, Key } from 'selenium-webdriver';
import { Gateway, kit, until } from './gateway.mjs';
import { freePort } from './outside.mjs';

const BROWSERS = {
  Firefox: {
    driver: 'geckodriver',
    browserName: 'firefox',
    'moz:firefoxOptions': { binary: globSync('/usr/lib/firefox-esr/firefox-esr')[0], args: ['-headless'] },
  },
  WebKit: {
    driver: 'WebKitWebDriver',
    browserName: 'MiniBrowser',
    'webkitgtk:browserOptions': { binary: globSync('/usr/lib/*/webkit2gtk-*/MiniBrowser')[0], args: ['--automation'] },
  },
};
const AXE = readFileSync(join(kit, '../web/node_modules/axe-core/axe.min.js'), 'utf8');

async function open({ driver, ...capabilities }, home) {
  const port = await freePort();
  const server = spawn(driver, [`--port=${port}`], { env: { ...process.env, HOME: home }, stdio: 'ignore' });
  const url = `http://127.0.0.1:${port}`;
  await until(() => fetch(`${url}/status`).catch(() => undefined));
  const browser = new Builder().usingServer(url).withCapabilities(capabilities).build();
  return { browser: await browser, close: () => browser.quit().finally(() => server.kill()) };
}

for (const [name, settings] of Object.entries(BROWSERS)) {
  test(`${name}: from pairing to a commit and a terminal, through a reload and a killed gateway`, async (t) => {
    const gateway = await new Gateway().start();
    const shop = join(gateway.folder, 'shop');
    mkdirSync(shop);
    execSync(
      'git init -q -b main && git config user.name T && git config user.email t@example.org && git commit -q --allow-empty -m first',
      { cwd: shop },
    );
    const { browser, close } = await open(settings, gateway.folder);
    t.after(() => close().finally(() => gateway.stop()));
    await browser.manage().window().setRect({ width: 320, height: 800 });

    /** Tries again while the page is still drawing the element, or has it disabled. */
    const on = (locator, act) =>
      until(async () => {
        for (const element of await browser.findElements(locator)) {
          const usable = await Promise.all([element.isDisplayed(), element.isEnabled()]).catch(() => [false]);
          if (usable.every(Boolean))
            return act(element).then(
              () => true,
              () => false,
            );
        }
      }).catch(async () => assert.fail(`No ${locator} in: ${await browser.findElement(By.css('body')).getText()}`));
    const named = (words) =>
      By.xpath(`//*[self::a or self::button][contains(., "${words}") or @aria-label="${words}"]`);
    // By the keyboard alone.
    const press = (words) => on(named(words), (element) => element.sendKeys(Key.ENTER));
    const type = (css, text) => on(By.css(css), (element) => element.sendKeys(text));
    const see = (words) =>
      on(By.xpath(`//*[contains(., "${words}") and not(*[contains(., "${words}")])]`), async () => {});
    const inspect = async (screen) => {
      if (process.env.SCREENSHOTS)
        writeFileSync(join(process.env.SCREENSHOTS, `${name}-${screen}.png`), await browser.takeScreenshot(), 'base64');
      const faults = await browser.executeScript(`${AXE};
        return axe.run({ exclude: ['.xterm-rows'] }).then(({ violations }) => [
          ...violations.filter(({ impact }) => /serious|critical/.test(impact)).map(({ id, nodes }) => id + ': ' + nodes[0].html),
          ...(document.documentElement.scrollWidth > innerWidth ? ['it scrolls sideways'] : []),
          ...(window.faults ?? []),
        ]);`);
      assert.deepEqual(faults, [], screen);
    };
    const watch = () =>
      browser.executeScript(`window.faults = [];
      for (const kind of ['error', 'unhandledrejection', 'securitypolicyviolation'])
        addEventListener(kind, (event) => faults.push(kind + ': ' + (event.message ?? event.reason ?? event.violatedDirective)));`);

    await browser.get((await gateway.call('pairing.create', { role: 'owner' })).url);
    await watch();
    await see('Pair this browser');
    await inspect('pairing');
    await press('Pair');
    await press('Set up an agent');
    await see('The local network');
    await inspect('setup');

    const { sessionId } = await gateway.call('session.create', { agent: 'demo', cwd: shop });
    await browser.executeScript(`location.hash = '#/s/${sessionId}/chat'`);
    await type('textarea[aria-label=Message]', 'Note this down');
    await press('Send');
    await see('Allow');
    await browser.navigate().refresh();
    await watch();
    await gateway.kill();
    await gateway.start();
    await see('Allow');
    await inspect('approval');
    await press('Allow');
    await see('Allowed by you');
    await press('1 file changed');
    await see('What the Stayline demo was asked');
    await inspect('changes');
    await press('Review and commit');
    await on(By.xpath('//button[starts-with(normalize-space(), "Commit")]'), (button) => button.sendKeys(Key.ENTER));
    await see('Committed as');
    assert.match(execSync('git show --stat', { cwd: shop }).toString(), /stayline-demo.md/);

    const { terminalId } = await gateway.call('terminal.open', { sessionId });
    await browser.executeScript(`location.hash = '#/s/${sessionId}/terminal'`);
    await until(async () => (await browser.findElements(By.css('.xterm-rows'))).length);
    await on(By.css('.xterm-screen'), (screen) => screen.click());
    await browser.actions().sendKeys('echo $((6*7))', Key.ENTER).perform();
    await until(async () => /^42/m.test((await gateway.call('terminal.read', { terminalId })).text));
    const rows = "return [...document.querySelectorAll('.xterm-rows > div')].map((row) => row.textContent.trim())";
    await until(async () => (await browser.executeScript(rows)).includes('42'), 20);
    await inspect('terminal');
  });
}
