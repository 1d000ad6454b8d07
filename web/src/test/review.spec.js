import { execSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { chunk, expectAccessible, photograph, test } from './fixtures.js';

const CODE = Array.from({ length: 90 }, (_, n) => `export const price${n + 1} = round(${n + 1}, 'EUR');\n`).join('');

test('a diff is read, commented on and taken apart, and files open as people expect', async ({ page, gateway }) => {
  const sh = (script) => execSync(script, { cwd: gateway.project, encoding: 'utf8' });
  const tap = (name, role = 'button') => page.getByRole(role, { name, exact: true }).first().click();
  const look = async (name) => {
    await expectAccessible(page);
    await photograph(page, `review-${name}`);
  };
  const icons = join(import.meta.dirname, '../main/public');
  writeFileSync(join(gateway.project, 'src/prices.ts'), CODE);
  sh(`cp ${icons}/icon-192.png logo.png; printf '# 说明\\n\\nSee [the prices](src/prices.ts#L3).' > 说明.md; echo '*.log' > .gitignore
    seq 200000 > big.log; git add -A; git commit -qm more; printf '#!/bin/sh\\necho "lint: no CHF"; exit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`);
  const sessionId = await gateway.session('quirks');
  await gateway.ask(
    sessionId,
    `sh sed -i -e '10s/EUR/CHF/' -e '70s/round/floor/' src/prices.ts; cp ${icons}/icon-512.png logo.png`,
  );
  await gateway.ask(sessionId, gateway.script([chunk('Look at src/prices.ts:70, `说明.md` and `items.length`.')]));
  await gateway.signIn(page, `#/s/${sessionId}/changes`);

  await expect(page.locator('.pair:has(mark) mark')).toHaveText(['EUR', 'CHF', 'round', 'floor']);
  await expect(page.locator('.added .hljs-keyword').first()).toHaveText('export');
  await expect(page.locator('figcaption')).toHaveText([/Before · 192 × 192/, /After · 512 × 512/]);
  await page.getByLabel('Seen: logo.png').check();
  await page.getByRole('button', { name: 'Show more of 53 unchanged' }).click();
  await expect(page.getByRole('button', { name: 'Show 13 unchanged' })).toBeVisible();
  await tap('Comment on line 9');
  await page.getByRole('textbox').fill('Both or neither');
  await tap('Comment on line 14');
  await tap('Add comment');
  await expect(page.getByRole('article')).toContainText('lines 9 to 14');
  await look('split');

  await gateway.ask(sessionId, `sh sed -i '1i // Prices' src/prices.ts`);
  await page.reload();
  await expect(page.getByLabel('Seen: logo.png')).toBeChecked();
  await expect(page.getByRole('article')).toContainText('lines 10 to 15');
  await gateway.ask(sessionId, 'sh echo >> logo.png');
  await expect(page.getByLabel('Seen: logo.png')).not.toBeChecked();

  await page.setViewportSize({ width: 360, height: 740 });
  await tap('Uncommitted', 'link');
  await page.getByLabel('Include logo.png').uncheck();
  await tap('Discard part 3');
  await expect(page.getByText('Discarded in src/prices.ts.')).toBeVisible();
  expect(sh('grep -c floor src/prices.ts || true')).toBe('0\n');
  await look('discarded');
  await tap('Undo');
  await page.getByLabel('Include part 2 of 3').uncheck();
  await page.getByLabel('Commit message').fill('Round down');
  await tap('Commit 1 file');
  await expect(page.getByRole('alert')).toContainText('lint: no CHF');
  await page.getByRole('alert').scrollIntoViewIfNeeded();
  await look('hook');
  sh('mv .git/hooks/pre-commit .git/hooks/off');
  await tap('Commit 1 file');
  await expect(page.getByText(/Committed as/)).toBeVisible();
  expect(sh('git show --format=').match(/^\+[^+].*/gm)).toEqual([
    '+// Prices',
    "+export const price70 = floor(70, 'EUR');",
  ]);
  sh('mv .git/hooks/off .git/hooks/pre-commit');
  await page.getByLabel('Include src/prices.ts').check();
  await page.getByRole('button', { name: /^Commit \d/ }).click();
  await tap('Send this to the agent');
  await expect(page.locator('.row.user').last()).toContainText('lint: no CHF');

  await expect(page.locator('.row.agent a')).toHaveText(['src/prices.ts:70', '说明.md']);
  await tap('src/prices.ts:70', 'link');
  await expect(page.locator('.source .chosen[data-line="70"]')).toBeInViewport();
  await look('source');
  await page.goBack();
  await tap('说明.md', 'link');
  await expect(page.getByRole('heading', { name: '说明' })).toBeVisible();
  await tap('the prices', 'link');
  await expect(page.locator('.source .chosen')).toContainText('price2 ');
  await page.evaluate((route) => (location.hash = route), `#/s/${sessionId}/files/big.log`);
  await expect(page.getByText('200000', { exact: true })).toBeInViewport();
  await look('log');
  await page.evaluate((route) => (location.hash = route), `#/s/${sessionId}/files/logo.png`);
  await expect(page.locator('figcaption')).toContainText('512 × 512');
});
