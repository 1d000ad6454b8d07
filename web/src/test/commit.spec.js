import { execSync } from 'node:child_process';
import { expect } from '@playwright/test';
import { expectAccessible, photograph, test } from './fixtures.js';

test.describe(() => {
  test.use({ viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true });

  test("a commit takes the agent's work as it was shown, and is refused if that has changed @long", async ({
    page,
    gateway,
  }) => {
    const sh = (script) => execSync(script, { cwd: gateway.project, encoding: 'utf8' });
    sh('echo mine > todo.md; echo "// mine" >> src/cart.ts');
    const sessionId = await gateway.session('quirks');
    await gateway.ask(sessionId, 'sh echo one > notes.md; echo "// agent" >> src/cart.ts; git init -q vendor');
    await gateway.signIn(page, `#/s/${sessionId}/changes`);
    await expect(page.locator('.patch .added')).toHaveText(['+one', '+// agent']);
    await expect(page.getByText('vendor: This is a new repository of its own')).toBeVisible();
    await page.getByRole('link', { name: 'Review and commit' }).click();

    await expect(page.getByRole('checkbox', { checked: true })).toHaveAccessibleName('Include notes.md');
    await expect(page.getByText("Has other edits beside the agent's.")).toBeVisible();
    await page.getByLabel('Include src/cart.ts').check();
    await page.getByLabel('Commit message').fill('Take notes');
    await expectAccessible(page);
    await photograph(page, 'commit');
    sh('echo two >> notes.md; echo unseen > later.md');
    await page.getByRole('button', { name: 'Commit 2 files' }).click();

    await expect(page.getByRole('alert')).toContainText("After the diff was shown, 'notes.md' changed");
    await expect(page.getByText('Changed since you last saw it.')).toHaveCount(2);
    await photograph(page, 'commit-refused');
    const shown = await page.locator('.file-change:has(:checked) .patch .added').allTextContents();
    expect(shown).toEqual(['+one', '+two', '+// mine', '+// agent']);
    await page.getByRole('button', { name: 'Commit 2 files' }).click();

    await expect(page.getByText(/Committed as \w+: 2 files/)).toBeVisible();
    await photograph(page, 'committed');
    expect(sh('git show --format=').match(/^[-+](?![-+]{2} ).*/gm)).toEqual(shown);
    expect(sh('git status --porcelain')).toBe('?? later.md\n?? todo.md\n?? vendor/\n');
  });
});
