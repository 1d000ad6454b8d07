// Prints how long a large diff takes to show its first screen, and how evenly it scrolls.
import { writeFileSync } from 'node:fs';
import { execSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { test } from '../test/fixtures.js';
import { quantile, scroll } from './measure.js';

const FILES = 500;
const ROUNDS = 9;

/** In each file 20 lines of 60 change, so that the diff has 20,000 added and removed lines. */
const code = (file, word) =>
  Array.from(
    { length: 60 },
    (_, n) => `export const price${n} = ${n % 30 < 10 ? word : 'round'}(${file * n}, 'EUR');\n`,
  ).join('');

test('a diff of 500 files', async ({ page, gateway }) => {
  const write = (folder, word) => {
    for (let file = 0; file < FILES; file++) writeFileSync(join(folder, `src/part${file}.ts`), code(file, word));
    execSync('git add -A && git commit -qm prices', { cwd: folder });
  };
  write(gateway.project, 'round');
  const { sessionId, cwd } = await gateway.call('session.create', {
    agent: 'quirks',
    cwd: gateway.project,
    worktree: true,
  });
  write(cwd, 'floor');
  await gateway.signIn(page, `#/s/${sessionId}`);

  const millis = [];
  for (let round = 0; round < ROUNDS; round++) {
    await page.evaluate((route) => (location.hash = route), `#/s/${sessionId}`);
    await page.reload();
    await expect(page.getByRole('textbox', { name: 'Message' })).toBeVisible();
    millis.push(
      await page.evaluate(async (route) => {
        const start = performance.now();
        location.hash = route;
        while (!document.querySelector('.added .hljs-keyword')) await new Promise(requestAnimationFrame);
        await new Promise(requestAnimationFrame);
        return performance.now() - start;
      }, `#/s/${sessionId}/changes`),
    );
  }
  const gaps = await page.locator('main .scroller').evaluate(scroll, [600, 60]);

  await expect(page.getByRole('button', { name: '500 files +10000 −10000' })).toHaveCount(1);
  console.log(
    `The first screen, in colour: ${quantile(millis, 0.5)} ms, and the first time ${Math.round(millis[0])} ms`,
  );
  console.log(`Between frames: p50 ${quantile(gaps, 0.5)} ms, p99 ${quantile(gaps, 0.99)} ms`);
});
