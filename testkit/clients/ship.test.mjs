// A task's way into main from the command alone, through kills, and to the forges. Run it as real-suite.test.mjs is.
import assert from 'node:assert/strict';
import { execFile, execSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { promisify } from 'node:util';
import { startForge, TOKEN } from '../forge.mjs';
import { setUp } from '../real-agents/agents.mjs';
import { Gateway, until } from './gateway.mjs';
import { startModel } from './model.mjs';
import { COMMENT, EXPECTED, ON_MAIN, OUTCOME, RESOLVE, SHOP, TASK } from './shop.mjs';

assert.deepEqual(
  Object.keys(networkInterfaces()),
  ['lo'],
  "Real agents and forges' commands must be kept off the network",
);
const gateway = new Gateway();
const user = join(gateway.folder, 'user');
const worktrees = join(gateway.env.STAYLINE_HOME, 'worktrees');
let model;

before(async () => {
  model = await startModel(gateway.folder);
  gateway.env = { ...setUp(new URL(model.url).port, user), STAYLINE_HOME: gateway.env.STAYLINE_HOME };
  await gateway.start();
});
after(() => model.stop() && gateway.stop());

function shop(name) {
  const cwd = join(user, name, 'shop');
  mkdirSync(cwd, { recursive: true });
  const sh = (script, where = cwd) => execSync(script, { cwd: where, env: gateway.env, encoding: 'utf8' });
  sh(SHOP);
  const call = (operation, params) => gateway.call(operation, { sessionId: name, ...params });
  const create = () => call('session.create', { agent: 'v1', cwd, worktree: true, title: name });
  const task = async () => {
    await create();
    await call(
      'session.wait',
      await call('session.prompt', { text: 'sh echo 1 >> tax.ts; git commit -qam Tax' }).then(({ submissionId }) => ({
        submissionId,
      })),
    );
  };
  return { cwd, sh, call, create, task };
}

/** Returns all that a command prints when it is run in a folder, and its status if that is not 0. */
async function stayline(cwd, ...words) {
  const { command, args, env } = gateway.command(...words);
  const running = promisify(execFile)(command, args, { cwd, env });
  running.child.stdin.end();
  const { stdout, stderr, code } = await running.catch((failure) => failure);
  return stdout + stderr + (code ? `status ${code}` : '');
}

test('Claude does a task that is reviewed, meets a conflict, and is merged and pushed', async () => {
  const { cwd, sh } = shop('journey');
  await gateway.call('policy.set', { rules: [{ action: 'allow', kind: 'execute' }] });
  const started = await stayline(cwd, 'run', '-a', 'claude', '--worktree', '--keep', '--approve', TASK);
  assert.match(started, /installed[^]*Session \w+, in a worktree/);
  const [sessionId] = readdirSync(worktrees);
  // A newer session, which a command in the worktree must not mean.
  await gateway.call('session.create', { agent: 'probe', cwd });
  const inTask = (...words) => stayline(join(worktrees, sessionId), ...words);
  const done = async () => {
    for (let outcome; (outcome = await gateway.call('session.wait', { sessionId })).status !== 'ended';)
      if (outcome.questions?.length) await inTask('approve');
  };

  assert.match(await inTask('diff', '--branch'), /\+export const rate = 7;/);
  assert.match(await inTask('review', 'comment', 'tax.ts:2', COMMENT), /Noted at tax.ts:2/);
  assert.match(await inTask('review', 'send'), /Sent to the agent/);
  await done();
  assert.match(await inTask('review'), /tax.ts:2 .* sent {2}\(changed since\)\n {2}\| export const rate = 7;/);
  assert.match(await inTask('git', 'commit'), /T: Set the tax rate\n/);
  sh(ON_MAIN);
  assert.match(await inTask('merge'), /conflict in 'tax.ts'[^]*status 1/);
  assert.match(await inTask('git', 'update', '--resolve'), /In conflict with main:\n {2}tax.ts\nSent to the agent/);
  await done();
  assert.match(JSON.stringify(model.requests().slice(-3)), /git has stopped at conflicts/);
  await inTask('run', '--approve', '-s', sessionId, RESOLVE);
  assert.match(await inTask('merge', '--push'), /Merged stayline\/set-the-tax-rate into main[^]*Pushed main to origin/);
  assert.equal((await gateway.call('session.get', { sessionId })).sandbox, 'bubblewrap');
  assert.match(await stayline(cwd, 'archive', sessionId, '--remove-worktree'), /\.env\n {2}deps\/[^]*status 1/);
  assert.match(await stayline(cwd, 'archive', sessionId, '--remove-worktree', '--delete-ignored'), /Archived/);

  assert.equal(sh(OUTCOME), EXPECTED);
  assert.deepEqual(readdirSync(worktrees, { recursive: true }), ['.removed']);
  assert.match(await stayline(cwd, 'ls', '--archived'), /Set the tax rate/);
  assert.match(await stayline(cwd, 'log', 'tax rate'), /Merged stayline/);
});

/** Has git stop at a file in the middle of a checkout, until the returned function is called. */
function stall({ sh, cwd }) {
  sh(`echo 'tax.ts filter=slow' > .git/info/attributes && git config filter.slow.clean cat &&
    git config filter.slow.smudge 'touch ${cwd}/.git/stalled; while [ -e ${cwd}/.git/info/attributes ]; do sleep 0.05; done; cat'`);
  return [() => until(() => existsSync(join(cwd, '.git/stalled'))), () => rmSync(join(cwd, '.git/info/attributes'))];
}

test('a creation that is killed leaves no branch and no folder', async () => {
  const project = shop('unborn');
  const [stalled, release] = stall(project);
  project.create().catch(() => {});
  await stalled();
  await gateway.kill();
  await gateway.start();
  await until(() => !existsSync(join(gateway.env.STAYLINE_HOME, 'worktree-records/unborn.json')));
  release();
  assert.equal(project.sh('git branch; ls .git/worktrees'), '* main\n');
  assert.equal(existsSync(join(worktrees, 'unborn')), false);
});

for (const gitToo of [false, true])
  test(`a merge is finished after a kill of the gateway${gitToo ? ' and of its git' : ''}`, async () => {
    const project = shop(`killed-${gitToo}`);
    await project.task();
    const [stalled, release] = stall(project);
    project.call('worktree.merge').catch(() => {});
    await stalled();
    const below = (pid) =>
      readdirSync(`/proc/${pid}/task`)
        .flatMap((task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').split(' '))
        .filter(Boolean);
    const [git] = below(gateway.process.pid).filter((pid) =>
      readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('--ff-only'),
    );
    if (gitToo) process.kill(gateway.process.pid, 'SIGSTOP');
    if (gitToo) process.kill(Number(below(git)[0]), 'SIGKILL');
    await gateway.kill();
    await gateway.start();
    release();
    await until(async () => (await project.call('worktree.get')).merged);
    assert.equal(
      project.sh('git status -s; tail -qn1 tax.ts README.md; git log -1 --format=%s'),
      ' M README.md\n1\nMy note\nTax\n',
    );
  });

for (const [signal, hook, made] of [
  ['SIGKILL', 'pre-commit', false],
  ['SIGKILL', 'post-commit', true],
  ['SIGTERM', 'post-commit', true],
])
  test(`a commit is whole or not made after a ${signal} during its ${hook} hook`, async () => {
    const { sh, call, cwd } = shop(`${signal}-${hook}`);
    const wait = 'touch .git/stalled; while [ -e .git/hold ]; do sleep 0.05; done';
    writeFileSync(join(cwd, '.git/hooks', hook), `#!/bin/sh\n${wait}\n`, { mode: 0o755 });
    const [before, state] = [
      sh('git stash -qu; touch .git/hold; git ls-files'),
      'git log -1 --format=%s; git status -s',
    ];
    const uncommitted = sh(`echo 1 >> tax.ts; ${state}`);
    await call('session.create', { agent: 'v1', cwd });
    call('git.commit', { message: `Cut by ${signal} in ${hook}` }).catch(() => {});
    await until(() => existsSync(join(cwd, '.git/stalled')));
    await gateway.kill(signal);
    await gateway.start();
    rmSync(join(cwd, '.git/hold'));
    await until(() => !sh('cat /proc/[0-9]*/cmdline 2>/dev/null || true').includes(`Cut by ${signal} in ${hook}`));
    assert.equal(sh(state), made ? `Cut by ${signal} in ${hook}\n` : uncommitted);
    assert.equal(sh('git ls-tree -r --name-only HEAD'), before);
  });

test('a push has the credentials that the agent lacks, runs nothing that the repository names, and never asks', async () => {
  const { sh, call, task } = shop('private');
  const offered = [];
  const server = createServer((request, response) => {
    offered.push(request.headers.authorization);
    response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  after(() => server.close());
  const host = `127.0.0.1:${server.address().port}`;
  sh(
    `git remote set-url origin http://${host}/acme/shop.git && git config credential.helper '!touch ~/ran; :' && git config core.askPass ~/absent`,
  );
  await task();
  await assert.rejects(call('git.push'), /Nobody can be asked for a password/);

  sh(`git config --global credential.helper store && echo http://me:hunter2@${host} > ~/.git-credentials`);
  const { submissionId } = await call('session.prompt', { text: 'shell cat ~/.git-credentials' });
  assert.doesNotMatch((await call('session.wait', { submissionId })).reply, /hunter2/);
  await assert.rejects(call('git.push'), /Authentication failed/);
  assert(offered.includes(`Basic ${btoa('me:hunter2')}`));
  sh(`git remote set-url origin http://me:hunter2@${host}/acme/shop.git`);
  await assert.rejects(call('git.push'), ({ message }) => !message.includes('hunter2'));
  assert.deepEqual([existsSync(join(user, 'ran')), gateway.placesOf('hunter2')], [false, []]);
});

const LOGINS = {
  async gh() {
    const socket = join(gateway.folder, 'forge.sock');
    mkdirSync(join(user, '.config/gh'), { recursive: true });
    writeFileSync(join(user, '.config/gh/config.yml'), `version: "1"\nhttp_unix_socket: ${socket}\n`);
    writeFileSync(join(user, '.config/gh/hosts.yml'), `github.com:\n  user: me\n  oauth_token: ${TOKEN}\n`);
    return ['github.com', await startForge(socket)];
  },
  async glab() {
    const forge = await startForge(0, '127.0.0.1');
    mkdirSync(join(user, '.config/glab-cli'), { recursive: true });
    const login = `hosts:\n  gitlab.com:\n    token: ${TOKEN}\n    api_protocol: http\n    api_host: 127.0.0.1:${forge.port}\n  127.0.0.1:${forge.port}:\n    token: ${TOKEN}\n    api_protocol: http\n`;
    writeFileSync(join(user, '.config/glab-cli/config.yml'), login, { mode: 0o600 });
    return ['gitlab.com', forge];
  },
};

for (const [program, logIn] of Object.entries(LOGINS))
  test(`${program} opens a pull request, and a failed check goes to the agent`, async () => {
    const { sh, call, task } = shop(program);
    const [host, forge] = await logIn();
    after(forge.stop);
    sh(`git remote set-url origin git@${host}:acme/shop.git && git config remote.origin.pushurl ../shop.git`);
    await task();
    const inTask = (...words) => stayline(join(worktrees, program), ...words);

    assert.match(
      await inTask('pr', 'open'),
      /#7 {2}open {2}Tax\n.*7\n {2}failed +test\n {2}pending +lint\n {2}passed +deploy\n/,
    );
    assert.doesNotMatch(JSON.stringify(await call('pull.open')), /javascript/);
    assert.deepEqual(
      forge.opened.map((each) => [each.head ?? each.source_branch, each.base ?? each.target_branch]),
      [[`${program === 'gh' ? 'acme:' : ''}stayline/${program}`, 'main']],
    );
    assert.equal(sh(`git -C ../shop.git log -1 --format=%s stayline/${program}`), 'Tax\n');
    await inTask('pr', 'fix');
    assert.match(
      (await call('session.events')).events.findLast(({ type }) => type === 'turn.started').data.content[0].text,
      /```\nexpected 3, got NaN\n##\[error].*\n```$/,
    );

    sh('git remote set-url origin https://codeberg.org/acme/shop.git');
    assert.equal(
      (await call('pull.open')).link,
      `https://codeberg.org/acme/shop/compare/main...stayline/${program}?expand=1`,
    );
  });
