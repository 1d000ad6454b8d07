// Each test has a real gateway from the built jar, on a home of its own, and fails on any error in a page.
import { execFile, execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import AxeBuilder from '@axe-core/playwright';
import { test as base, expect } from '@playwright/test';
import { callLocally } from '../../../testkit/clients/gateway.mjs';

const checkout = resolve(import.meta.dirname, '../../..');
const [program, ...programArguments] = JSON.parse(
  process.env.STAYLINE_COMMAND ?? JSON.stringify([join(checkout, 'bin/stayline')]),
);

export class Gateway {
  folder = realpathSync(mkdtempSync(join(tmpdir(), 'stayline-web-')));
  project = join(this.folder, 'projects/shop');
  env = { ...process.env, STAYLINE_HOME: join(this.folder, 'home'), LC_ALL: 'C.UTF-8' };
  host = '127.0.0.1';
  port = 0;

  constructor() {
    mkdirSync(this.env.STAYLINE_HOME);
    mkdirSync(join(this.project, 'src'), { recursive: true });
    writeFileSync(
      join(this.project, 'src/cart.ts'),
      'export function total(prices: number[]): number {\n  return prices.reduce((sum, price) => sum + price);\n}\n',
    );
    execSync(
      'git init -q -b main && git config user.name T && git config user.email t@example.org && git add -A && git commit -qm first',
      { cwd: this.project },
    );
    this.configure('');
  }

  configure(more) {
    const agent = (file, ...flags) =>
      `{ command = ${JSON.stringify(['node', join(checkout, 'testkit', file), ...flags])}, env = { AGENT_LOG = '${this.folder}/agent.log', AGENT_SCRIPT = '${this.folder}/script.json' } }`;
    writeFileSync(
      join(this.env.STAYLINE_HOME, 'stayline.toml'),
      `agents.quirks = ${agent('quirks-agent.mjs')}\nagents.probe = ${agent('probe-agent.mjs')}\nsandbox.agents.quirks.write = ['${this.folder}']\nworkspace.roots = ['${this.folder}/projects']\n${more}`,
    );
  }

  async cli(...words) {
    return (await promisify(execFile)(program, [...programArguments, ...words], { env: this.env })).stdout.trim();
  }

  /** It keeps its port, so that pages find it again. */
  async start([command, ...words] = [program, ...programArguments]) {
    this.process = spawn(command, [...words, 'serve', '--json', '--listen', `${this.host}:${this.port}`], {
      env: this.env,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const [ready] = await once(createInterface(this.process.stdout), 'line');
    this.url = JSON.parse(ready).url;
    this.port = new URL(this.url).port;
    this.token ??= (await callLocally(this.env.STAYLINE_HOME, 'token.create', { name: 'script' })).token;
  }

  async kill() {
    if (this.process?.kill('SIGKILL')) await once(this.process, 'exit');
  }

  async remove() {
    const ended = await callLocally(this.env.STAYLINE_HOME, 'gateway.stop', { agents: true }).catch(() => {});
    await this.kill();
    if (!ended || ended.agentsLeftRunning > 0) await this.cli('stop', '--agents');
    rmSync(this.folder, { recursive: true });
  }

  async call(operation, params = {}) {
    const response = await fetch(`${this.url}/api/v1/${operation}`, {
      method: 'POST',
      headers: { Authorization: `Bearer ${this.token}`, Connection: 'close' },
      body: JSON.stringify(params),
    });
    const result = await response.json();
    expect(response.ok, JSON.stringify(result)).toBe(true);
    return result;
  }

  async session(agent, more = {}) {
    return (await this.call('session.create', { agent, cwd: this.project, ...more })).sessionId;
  }

  async reach(sessionId, state) {
    await expect.poll(async () => (await this.call('session.get', { sessionId })).state).toBe(state);
  }

  async ask(sessionId, text, state = 'idle') {
    await this.call('session.prompt', { sessionId, text });
    await this.reach(sessionId, state);
  }

  /** Returns a prompt on which the quirks agent sends these updates. */
  script(updates, wish = 'play the script') {
    writeFileSync(join(this.folder, 'script.json'), JSON.stringify(updates));
    return `Please ${wish}`;
  }

  /** Returns each prompt and each reply, as the journal has them. */
  async transcript(sessionId) {
    const said = [];
    for (const { type, data } of (await this.call('session.events', { sessionId, limit: 10_000 })).events) {
      if (type === 'turn.started') said.push(data.content[0].text, '');
      else if (data.sessionUpdate === 'agent_message_chunk') said[said.length - 1] += data.content.text;
    }
    return said.map(squeezed);
  }

  async signIn(page, route = '#/') {
    await page.goto((await this.call('pairing.create', { role: 'owner' })).url);
    await page.getByRole('button', { name: 'Pair' }).click();
    await expect(page.getByRole('heading', { name: 'Inbox' })).toBeVisible();
    await page.evaluate((hash) => (location.hash = hash), route);
  }
}

const squeezed = (text) => text.replace(/\s+/g, '');

/** Returns the same from a page. */
export async function transcriptOn(page) {
  const said = [];
  for (const [prompt, text] of await page
    .locator('.row.user .bubble > p, .row.agent')
    .evaluateAll((all) => all.map((each) => [each.matches('p'), each.textContent]))) {
    if (prompt) said.push(text, '');
    else said[said.length - 1] += text;
  }
  return said.map(squeezed);
}

export const chunk = (text, kind = 'message') => ({
  sessionUpdate: `agent_${kind}_chunk`,
  content: { type: 'text', text },
});

export async function say(page, text) {
  await page.getByRole('textbox', { name: 'Message' }).fill(text);
  await page.getByRole('button', { name: /^(Send|Queue)$/ }).click();
  await expect(page.getByRole('textbox', { name: 'Message' })).toHaveValue('');
}

/** With SCREENSHOTS=FOLDER, saves a picture of the page. With EVERY_LOOK too, one for each theme and width. */
export async function photograph(page, name) {
  const save = (suffix) => page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}${suffix}.png`) });
  if (process.env.SCREENSHOTS) await save('');
  if (!process.env.EVERY_LOOK) return;
  const size = page.viewportSize();
  for (const [width, colorScheme] of [
    [360, 'dark'],
    [360, 'light'],
    [1280, 'dark'],
    [1280, 'light'],
  ]) {
    await page.setViewportSize({ width, height: 740 });
    await page.emulateMedia({ colorScheme });
    await save(`.${width}-${colorScheme}`);
  }
  await page.setViewportSize(size);
}

/** With `rules`, only those are checked. */
export async function expectAccessible(page, rules) {
  // Half a megabyte of script, which a page needs only once.
  const axeSource = (await page.evaluate(() => 'axe' in globalThis)) ? ';' : undefined;
  const { violations } = await new AxeBuilder({ page, axeSource })
    .options({ resultTypes: ['violations'], runOnly: rules })
    // A program in a terminal chooses its own colours.
    .exclude('.xterm-rows')
    .setLegacyMode()
    .analyze();
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`))).toEqual([]);
}

export const test = base.extend({
  /** What is done to the gateway before it starts. */
  // eslint-disable-next-line no-empty-pattern
  prepare: ({}, use) => use(() => {}),

  gateway: async ({ prepare }, use) => {
    const gateway = new Gateway();
    await prepare(gateway);
    await gateway.start();
    await use(gateway);
    await gateway.remove();
  },

  /** Returns how to watch another browser. The browser's own notes of a network that is down are no fault of the page. */
  watch: [
    async ({ context }, use) => {
      const faults = [];
      const watch = (watched) => {
        watched.on('weberror', (error) => faults.push(error.error().stack));
        watched.on('console', (message) => {
          if (
            message.type() === 'error' &&
            !watch.expected?.test(message.text()) &&
            !/net::ERR_(INTERNET_DISCONNECTED|CONNECTION_(REFUSED|RESET)|EMPTY_RESPONSE|FAILED)/.test(message.text())
          )
            faults.push(`${message.text()} ${message.location().url}`);
        });
        watched.on('request', (request) => {
          if (!/^(data:|blob:|http:\/\/127\.0\.0\.\d:)/.test(request.url()))
            faults.push(`A request for ${request.url()}`);
        });
      };
      watch(context);
      await use(watch);
      expect(faults).toEqual([]);
    },
    { auto: true },
  ],
});
