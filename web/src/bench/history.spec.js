// Prints how long a short and a long session take to open, and how evenly the long one scrolls.
import { expect } from '@playwright/test';
import { chunk, test } from '../test/fixtures.js';
import { quantile, scroll } from './measure.js';

const ROUNDS = 9;
const FRAMES = 600;
const PIXELS_A_FRAME = 60;

/** Nine chunks of a reply, then a tool call, and so on. */
const history = (events) =>
  Array.from({ length: events }, (_, n) =>
    n % 10 === 9
      ? { sessionUpdate: 'tool_call', toolCallId: `t${n}`, title: `Step ${n + 1}.`, status: 'completed' }
      : chunk(`Some **words** of \`reply\` ${n}. `),
  );

async function millisToOpen(page, { sessionId, events }) {
  await page.evaluate(() => (location.hash = '#/'));
  await page.reload();
  await expect(page.locator(`a[href*="${sessionId}"]`).first()).toBeVisible();
  return page.evaluate(
    async ([route, last]) => {
      const start = performance.now();
      location.hash = route;
      while (!document.querySelector('.timeline')?.textContent.includes(last)) await new Promise(requestAnimationFrame);
      return performance.now() - start;
    },
    [`#/s/${sessionId}`, `Step ${events}.`],
  );
}

test('opening and scrolling', async ({ page, gateway }) => {
  const sessions = [];
  for (const events of [100, 100_000]) {
    const sessionId = await gateway.session('quirks');
    await gateway.ask(sessionId, gateway.script(history(events)));
    sessions.push({ sessionId, events, millis: [] });
  }
  await gateway.signIn(page);

  for (let round = 0; round < ROUNDS; round++)
    for (const session of sessions) session.millis.push(await millisToOpen(page, session));
  const view = page.getByRole('region', { name: 'Conversation' });
  const gaps = await view.evaluate(scroll, [FRAMES, -PIXELS_A_FRAME]);

  for (const { events, millis } of sessions) console.log(`Opening ${events} events: ${quantile(millis, 0.5)} ms`);
  console.log(`Between frames: p50 ${quantile(gaps, 0.5)} ms, p99 ${quantile(gaps, 0.99)} ms`);
  console.log(`Scrolled back to ${(await view.textContent()).match(/Step \d+/)}`);
});
