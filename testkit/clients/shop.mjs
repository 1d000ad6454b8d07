// A project whose tasks need a .env and a setup step, with a bare repository as its origin.
export const SHOP = `git init -q -b main && git config user.name T && git config user.email t@example.org
printf '.env\\ndeps/\\n' > .gitignore && echo .env > .worktreeinclude && echo RATE=7 > .env
printf '[worktree]\\nsetup = "mkdir deps && cp .env deps/rate && echo installed"\\ncleanup = "echo stopped"\\n' > .stayline.toml
printf 'export const currency = "EUR";\\nexport const rate = 0;\\n' > tax.ts && echo '# Shop' > README.md
git add -A && git commit -qm first && git init -q --bare ../shop.git && git remote add origin ../shop.git && git push -q origin main
echo 'My note' >> README.md`;

/** What the scripted model is told at each step. */
export const TASK = 'Set the tax rate\nrun: . deps/rate && sed -i "s/= 0/= $RATE/" tax.ts';
export const COMMENT = "It is a share of one.\nrun: sed -i 's/= 7/= 0.07/' tax.ts";
export const RESOLVE = `run: printf 'export const currency = "CHF";\\nexport const rate = 0.07;\\n' > tax.ts && git commit -qa --no-edit`;
export const ON_MAIN = 'sed -i s/EUR/CHF/ tax.ts && git commit -qm francs tax.ts';

/** Prints all that must be true at the end. */
export const OUTCOME =
  'git -C ../shop.git show main:tax.ts; cat tax.ts README.md; git status -s; git branch -a; git worktree list | wc -l; git stash list';
const TAX = 'export const currency = "CHF";\nexport const rate = 0.07;\n';
export const EXPECTED = `${TAX}${TAX}# Shop\nMy note\n M README.md\n* main\n  remotes/origin/main\n1\n`;
