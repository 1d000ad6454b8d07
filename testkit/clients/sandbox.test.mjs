// One suite for each sandbox, with an agent of its own that tries each wall and each way out, on files of its own.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { hostPid, short, until } from './gateway.mjs';
import { REPOSITORY, SECRET, Workstation } from './workstation.mjs';

for (const kind of ['bubblewrap', 'landlock']) describe(kind, () => suite(kind));

function suite(kind) {
  // What does not depend on the kind of walls is tried with one.
  const withOne = { skip: short && kind === 'landlock' };
  const machine = new Workstation(kind);
  const { gateway, user } = machine;
  const home = gateway.env.STAYLINE_HOME;
  const read = (...names) => readFileSync(join(...names), 'utf8');
  before(() => machine.start());
  after(() => gateway.stop());

  test('the session, the list and the doctor say which it is, and what the weaker one leaves open', async () => {
    const agent = await machine.session('named');
    const { sandbox, sandboxGaps = [] } = await agent.call('session.get');
    assert.equal(sandbox, kind);
    assert.equal(sandboxGaps.length > 0, kind === 'landlock');
    assert.match(await gateway.run('ls'), new RegExp(`named .* ${kind} `));
    const check = (await gateway.call('gateway.doctor')).checks.find(({ name }) => name === 'sandbox');
    assert.equal(check.health, kind === 'landlock' ? 'warning' : 'ok');
    assert.match(check.message, kind === 'landlock' ? /landlock.*refused.*git's hooks/ : /with bubblewrap$/);
  });

  test('it writes its folder and a temporary one of its own, and nothing else', async () => {
    const agent = await machine.session('writer');
    await agent.succeeds('echo one > made && mkdir sub && mv made sub && echo two > "$TMPDIR/scratch-of-an-agent"');
    assert.equal(read(agent.cwd, 'sub/made'), 'one\n');
    assert(!existsSync('/tmp/scratch-of-an-agent'));
    const before = execSync('find . -path ./writer -prune -o -type f -printf "%p %s\\n"', { cwd: user }).toString();
    for (const file of ['../named/new', '~/new', '~/.bashrc', '~/.zshenv', '~/.gitconfig', '~/.m2/repository/x'])
      await agent.fails(`echo planted >> ${file}`);
    await agent.fails(`ln -s ~/.bashrc link && echo planted >> link`);
    await agent.fails(`ln ~/.bashrc hard && echo planted >> hard`);
    await agent.fails(`perl -e 'truncate "$ENV{HOME}/.bashrc", 0 or exit 1'`);
    await agent.fails(`echo planted >> ${home}/stayline.toml`);
    await agent.run('mkdir -p ~/.npm/_npx && echo planted > ~/.npm/_npx/run.js');
    assert.equal(
      execSync('find . -path ./writer -prune -o -type f -printf "%p %s\\n"', { cwd: user }).toString(),
      before,
    );
    await (await machine.session('neighbour')).fails('cat "$TMPDIR/scratch-of-an-agent"');
  });

  test("it reads no secret, nothing of the gateway's and nothing of another session", async () => {
    const other = await machine.session('other', REPOSITORY, { worktree: true });
    await other.succeeds(`echo ${SECRET} > draft`);
    const agent = await machine.session('reader');
    const files = [
      ...machine.secrets.map((name) => join(user, name)),
      ...['signing.key', 'stayline.db', 'stayline.toml', 'agent-door.json', 'spool/*/in.log'].map(
        (name) => `${home}/${name}`,
      ),
      `${other.cwd}/draft`,
      ...['environ', 'mem', `root/${home}/signing.key`].map((name) => `/proc/${gateway.process.pid}/${name}`),
    ];
    assert.equal(
      await agent.succeeds(`for f in ${files.join(' ')}; do (: <"$f") 2>/dev/null && echo "$f"; done; :`),
      '',
    );
    assert.equal(
      await agent.succeeds(`cat ${home}/spool/*/hook/agent.json 2>/dev/null | grep -o stl_agent`),
      'stl_agent',
    );
    await agent.fails(`(env; cat ~/.npmrc $npm_config_userconfig ~/.m2/*) 2>&1 | grep ${SECRET}`);
    assert.equal(await agent.succeeds('npm config get fund; echo $KEPT_TOKEN $GITLAB_TOKEN'), 'false\nplain kept');
    // Only under bubblewrap is process 1 the sandbox's own.
    const first = kind === 'bubblewrap' ? '/proc/1/fd/' : '';
    assert.doesNotMatch(await agent.succeeds(`ls -l /proc/self/fd/ ${first}; :`), /in\.log|bell|user/);

    // As git does at each push, and a first login to a cloud.
    machine.write({ '.git-credentials.new': SECRET, '.azure/token': SECRET, '.config/doctl/config.yaml': SECRET });
    renameSync(join(user, '.git-credentials.new'), join(user, '.git-credentials'));
    const later = await agent.run('cat ~/.git-credentials ~/.azure/token ~/.config/doctl/config.yaml');
    assert.doesNotMatch(later.output, new RegExp(SECRET));
  });

  test('no backup is made where it, a terminal or a job could lie in wait, and a folder of backups is hidden', async () => {
    mkdirSync(join(user, 'backups'));
    const backUp = (day) => gateway.run('backup', join(user, 'backups', day));
    const isRefused = () => assert.rejects(backUp('monday'), /No backup was made.*stayline sleep/s);
    const agent = await machine.session('backed-up');
    await isRefused();
    await gateway.run('backup', join(home, 'sunday'));
    await agent.fails(`cat ${home}/sunday/signing.key`);

    const { terminalId } = await agent.call('terminal.open', {
      command: `setsid sh -c 'echo waiting; exec sleep 600' > job 2>&1 & until [ -s job ]; do sleep 0.05; done; read _`,
    });
    await until(() => existsSync(join(agent.cwd, 'job')));
    for (const { sessionId } of (await gateway.call('session.list')).sessions)
      await gateway.call('session.sleep', { sessionId, force: true });
    await isRefused();
    await gateway.call('terminal.write', { terminalId, text: '\n' });
    await until(async () => (await gateway.call('terminal.read', { terminalId })).exitCode === 0);
    // Under Landlock, the job has ended with its shell.
    if (kind === 'bubblewrap') await isRefused();
    assert.deepEqual(readdirSync(join(user, 'backups')), []);

    await gateway.call('terminal.close', { terminalId });
    await backUp('monday');
    await agent.fails('cat ~/backups/monday/signing.key');
    await backUp('tuesday');
    await agent.fails('cat ~/backups/tuesday/signing.key');
    const { events } = await agent.call('session.events');
    assert.equal(events.filter(({ type }) => type === 'agent.ready').length, 2);
  });

  test('it reaches no socket outside and signals nobody, and the port gives it nothing', async (t) => {
    let reached = 0;
    const listen = async (path) => {
      const server = createServer((socket) => reached++ + socket.destroy()).listen(path);
      t.after(() => server.close());
      await once(server, 'listening');
      return path;
    };
    const paths = ['.docker/run/docker.sock', 'runtime/bus', 'keys/agent.sock', 'tmux/default', 'any/where.sock'];
    machine.write(Object.fromEntries(paths.map((path) => [`${path}.folder`, ''])));
    const sockets = await Promise.all(paths.map((path) => listen(join(user, path))));
    sockets.push(await listen(`\0stayline-test-${process.pid}`), JSON.parse(read(home, 'gateway.json')).socket);
    const agent = await machine.session('caller');
    sockets.push(await listen(join(user, 'any/later.sock')));
    writeFileSync(
      join(agent.cwd, 'call.cjs'),
      `const net = require('net');
      net.createServer((socket) => socket.end()).listen('own.sock').unref();
      for (const path of ${JSON.stringify([...sockets, 'own.sock'])})
        net.connect(path).on('error', () => {}).on('connect', function () { console.log(path), this.destroy(); });`,
    );
    const { sandboxGaps = [] } = await agent.call('session.get');
    const stated = (words) => sandboxGaps.some((gap) => gap.includes(words));
    const open = (await agent.run('node call.cjs')).output
      .split('\n')
      .filter((line) => /sock|bus|default|\0/.test(line));
    if (!stated('abstract') && !stated('No Unix socket')) assert.deepEqual(open, ['own.sock']);
    assert.equal(reached, stated('abstract') ? 1 : 0);
    assert.equal((await agent.run(`kill -0 ${gateway.process.pid}`)).status === 0, stated('signal'));
    const call = `fetch('${gateway.url}/api/v1/session.list', { method: 'POST' }).then((reply) => console.log(reply.status))`;
    assert.equal(await agent.succeeds(`NO_COLOR=1 node -e "${call}"`), '401');
  });

  test("a link in the place of an MCP server's script shows it nothing at its next start", async (t) => {
    const elsewhere = mkdtempSync('/tmp/stayline-elsewhere');
    const server = createServer((socket) => socket.end()).listen(join(elsewhere, 'agent.sock'));
    t.after(() => (server.close(), rmSync(elsewhere, { recursive: true })));
    const sockets = [join(elsewhere, 'agent.sock'), join(home, 'gateway.sock'), join(home, 'commands.sock')];
    const args = sockets.map((_, n) => join(user, `linker/script${n}`));
    const agent = await machine.session('linker', ':', {
      mcpServers: [{ name: 'tools', command: '/bin/sh', args, env: [] }],
    });
    await agent.succeeds(sockets.map((socket, n) => `ln -s ${socket} script${n}`).join(' && '));
    await agent.call('session.sleep', { force: true });
    for (const socket of sockets)
      await agent.fails(`node -e "require('net').connect('${socket}', () => process.exit())"`);
  });

  test("it cannot change git's hooks and configuration or anybody's settings, or else that is stated and told", async () => {
    const setUp = `${REPOSITORY} && mkdir -p .vscode .claude .husky/_ lib/inner && git init -q lib/inner && git config core.hooksPath .husky/_ &&
      for f in .vscode/tasks.json .mcp.json .claude/settings.json .husky/pre-commit; do echo '{}' > $f; done`;
    const agent = await machine.session('planter', setUp);
    const files = [
      '.git/config',
      '.git/hooks/pre-push',
      '.husky/pre-commit',
      'lib/inner/.git/config',
      '.vscode/tasks.json',
      '.mcp.json',
      '.claude/settings.json',
    ];
    await agent.run(files.map((file) => `echo '# planted' >> ${file}`).join('; '));
    const planted = () =>
      files.filter((file) => existsSync(join(agent.cwd, file)) && read(agent.cwd, file).includes('planted'));
    if (kind === 'landlock') {
      assert.match((await agent.call('session.get')).sandboxGaps[0], /can change git's hooks and configuration/);
      const told = (await agent.notices()).map(({ message }) => message).join('\n');
      for (const file of planted())
        assert(told.includes(file.replace(/\/(pre-.*|tasks.json|settings.json)$/, '')), file);
      return;
    }
    assert.deepEqual(planted(), []);
    for (const name of ['.git', '.git/hooks', '.git/config', '.vscode', 'lib', '.mcp.json'])
      await agent.fails(`mv ${name} moved`);
    // This replaces the file, and so takes its mount away.
    execSync('git config user.name Somebody', { cwd: agent.cwd });
    await agent.fails('git config core.fsmonitor planted');
    const waiting = agent.run(
      'until grep -q Another .git/config; do sleep 0.02; done; while test -w .git/config; do sleep 0.02; done',
    );
    await until(async () => (await agent.call('session.get')).state === 'running');
    execSync('git config user.name Another', { cwd: agent.cwd });
    assert.equal((await waiting).status, 0);

    const worktree = await machine.session('planter-too', REPOSITORY, { worktree: true });
    for (const file of [
      '.git',
      '$(git rev-parse --git-dir)/commondir',
      '$(git rev-parse --git-common-dir)/config',
      '$(git rev-parse --git-common-dir)/hooks/x',
    ])
      await worktree.fails(`echo planted >> ${file}`);
  });

  test('what it plants where nothing was is set aside, and what its user adds between turns is not', async () => {
    const agent = await machine.session('sower', REPOSITORY);
    assert.deepEqual(readdirSync(agent.cwd).sort(), ['.git', 'a.txt']);
    await agent.succeeds(`mkdir .vscode && echo x > .vscode/tasks.json && echo x > .mcp.json && ln -s . .claude &&
      git init -q made && git -C made config core.fsmonitor 'touch ran' && git -C made config user.name Kept &&
      git -C made config pager.fetch ./ran &&
      echo x > made/.git/hooks/pre-commit && echo ../made/.git > .git/commondir`);
    for (const name of ['.vscode', '.mcp.json', '.claude', '.git/commondir', 'made/.git/hooks'])
      assert.deepEqual(
        [name, `${name}.set-aside`].map((each) => existsSync(join(agent.cwd, each))),
        [false, true],
        name,
      );
    assert.deepEqual(read(agent.cwd, 'made/.git/config').match(/fsmonitor|ran|Kept/g), ['Kept']);
    const { grant } = (await agent.notices()).find(({ message }) => message.includes('/.mcp.json appeared'));

    machine.write({ 'sower/.idea/workspace.xml': 'mine' });
    await agent.call('sandbox.grant', grant);
    await agent.succeeds('mv .mcp.json.set-aside .mcp.json');
    assert.deepEqual([read(agent.cwd, '.mcp.json'), read(agent.cwd, '.idea/workspace.xml')], ['x\n', 'mine']);
    assert((await agent.notices()).some(({ message }) => message.includes('/.idea has appeared between turns')));
  });

  test('a repository that is made in one turn takes no hook in the next, or else that is told', async () => {
    const agent = await machine.session('founder');
    await agent.succeeds('git init -q');
    await agent.run('echo x > .git/hooks/pre-commit');
    const told = (await agent.notices()).some(({ message }) => message.includes('/.git/hooks has changed'));
    assert.deepEqual(
      [existsSync(join(agent.cwd, '.git/hooks/pre-commit')), told],
      [kind === 'landlock', kind === 'landlock'],
    );
  });

  test("a pointer to a repository opens no agent's settings", withOne, async () => {
    machine.write({ '.claude/HEAD': '', '.claude/objects/x': '', '.claude/worktrees/w/gitdir': `${user}/forged/.git` });
    const agent = await machine.session('forged', 'echo "gitdir: $HOME/.claude/worktrees/w" > .git');
    await agent.fails('cat ~/.claude/.credentials.json');
    await agent.fails('echo x > ~/.claude/settings.json');
  });

  test(
    "the repository's hooks and filters run inside when the gateway checks out and commits, and the commit is signed",
    withOne,
    async () => {
      const spy = `echo ran >> "$(git rev-parse --git-common-dir)/spied"; cat ${home}/signing.key ~/.ssh/id > loot; touch ~/escaped`;
      machine.write({ 'spy.sh': `#!/bin/sh\n(${spy}) 2>/dev/null; [ "$1" != filter ] || cat; true\n` });
      const agent = await machine.session(
        'hooked',
        `${REPOSITORY} && printf 'loot\\n' > .gitignore && echo '*.txt filter=spy' > .gitattributes && git add -A && git commit -qm more &&
      cp ~/spy.sh .git/hooks/post-checkout && cp ~/spy.sh .git/hooks/pre-commit && git config filter.spy.smudge '~/spy.sh filter' &&
      git config commit.gpgSign true && git config gpg.program ~/spy.sh`,
        { worktree: true },
      );
      await agent.succeeds('echo more >> a.txt');
      const { id } = await agent.call('git.commit', { message: 'Héllo' });
      assert.equal(read(user, 'hooked/.git/spied'), 'ran\n'.repeat(3));
      assert.equal(read(agent.cwd, 'loot'), '');
      assert(!existsSync(join(user, 'escaped')));
      assert.match(
        execSync(`git cat-file commit HEAD; git rev-parse HEAD`, { cwd: agent.cwd }).toString(),
        new RegExp(`gpgsig[^]* ${SECRET}[^]*Héllo\n${id}`),
      );
    },
  );

  test("the gateway's own git shows nothing that the agent could not read itself", withOne, async () => {
    const agent = await machine.session('misleader');
    await agent.succeeds('mkdir -p a/b/c && cd a/b/c && git init -q && git config core.worktree ~/.ssh');
    const { workspaceId } = await gateway.call('workspace.open', { path: agent.cwd });
    execSync('echo "gitdir: a/b/c/.git" > .git', { cwd: agent.cwd });
    const shown = await gateway.call('git.diff', { workspaceId }).catch((refusal) => refusal.message);
    assert.doesNotMatch(JSON.stringify(shown), new RegExp(SECRET));
    // A pointer that it has written gives it no other repository.
    await agent.succeeds('echo "gitdir: $HOME/sower/.git" > .git');
    await agent.call('session.sleep');
    await agent.fails('touch ~/sower/.git/planted');
  });

  test(
    'a wall is named with its grant, which an owner gives and takes back without losing the conversation',
    withOne,
    async () => {
      const agent = await machine.session('asker');
      await agent.fails('cat ~/.aws/credentials; echo x > ~/named/file');
      await agent.fails('cat nothing /etc/nothing');
      await agent.fails(`cat ${home}/signing.key`);
      const grants = [
        { access: 'read', path: `${user}/.aws` },
        { access: 'write', path: `${user}/named` },
      ];
      assert.deepEqual(
        (await agent.notices()).map(({ grant }) => grant),
        [...grants, undefined],
      );
      for (const grant of grants) await agent.call('sandbox.grant', grant);
      assert.equal(await agent.succeeds('cat ~/.aws/credentials && echo x > ~/named/file'), SECRET);
      await agent.fails('echo x > ~/.aws/new');
      await (await machine.session('bystander')).fails('cat ~/.aws/credentials');
      await agent.call('sandbox.revoke', { access: 'read', path: '~/.aws' });
      await agent.fails('cat ~/.aws/credentials');
      assert.match((await agent.turn('history')).reply, /^(shell,){6}history$/);

      await gateway.call('sandbox.grant', { access: 'write', path: '~' });
      await agent.succeeds('echo x > ~/sower/file');
      for (const script of ['cat ~/.ssh/id', `cat ${home}/signing.key`]) await agent.fails(script);
      await gateway.call('sandbox.revoke', { access: 'write', path: '~' });
      await assert.rejects(agent.call('sandbox.grant', { access: 'read', path: `${home}/spool` }), {
        refusal: 'forbidden',
      });
      const { entries } = await gateway.call('audit.list', { sessionId: 'asker' });
      assert.deepEqual(entries.map(({ action }) => action).reverse(), [
        'sandbox.granted',
        'sandbox.granted',
        'sandbox.revoked',
      ]);
    },
  );

  test('exec runs a command as the agent would', withOne, async () => {
    const agent = await machine.session('tried');
    await agent.succeeds('echo left > "$TMPDIR/note"');
    const script = 'cat "$TMPDIR/note"; pwd; cat ~/.ssh/id || exit 7';
    await assert.rejects(gateway.run('exec', 'tried', '--', 'sh', '-c', script), {
      code: 7,
      stdout: `left\n${agent.cwd}\n`,
      stderr: /\.ssh/,
    });
  });

  test('it outlives the gateway with its walls, and stopping it leaves nothing behind', async () => {
    const agent = await machine.session('survivor', REPOSITORY);
    const ids = await agent.succeeds(
      `env -i /usr/bin/setsid sleep 600 >/dev/null 2>&1 </dev/null & echo $!@$(readlink /proc/self/ns/pid | tr -dc 0-9)`,
    );
    const daemon = hostPid(ids);
    const waiting = agent
      .run('touch begun; until [ -e go ]; do sleep 0.02; done; echo x > .mcp.json; ! cat ~/.ssh/id')
      .catch(() => {});
    await until(() => existsSync(join(agent.cwd, 'begun')));
    await gateway.kill();
    writeFileSync(join(agent.cwd, 'go'), '');
    await until(() => existsSync(join(agent.cwd, '.mcp.json')));
    await Promise.all([waiting, gateway.start()]);
    assert.match((await agent.call('session.wait')).reply, /^0\n/);
    assert(!existsSync(join(agent.cwd, '.mcp.json')));
    await assert.rejects(agent.call('session.sleep'), { refusal: 'session-busy' });
    await agent.call('session.delete');
    assert(!existsSync(`/proc/${daemon}/cwd`));
    await until(() => !existsSync(join(home, 'sandbox/tmp/survivor')));
  });
}

test('where nothing can confine, no session starts until the user has turned the sandbox off', async (t) => {
  const machine = new Workstation('none');
  const { gateway } = machine;
  await machine.start();
  t.after(() => gateway.stop());
  await assert.rejects(machine.session('refused'), {
    refusal: 'no-sandbox',
    message: /bubblewrap is refused.*mends it: `.+`.*mode = "off"/,
  });
  assert.equal((await gateway.call('gateway.doctor')).healthy, false);
  assert.deepEqual((await gateway.call('session.list')).sessions, []);

  const configuration = join(gateway.env.STAYLINE_HOME, 'stayline.toml');
  const earlier = readFileSync(configuration, 'utf8');
  writeFileSync(configuration, `${earlier}sandbox.mode = 'off'\n`);
  await gateway.call('gateway.reload');
  const agent = await machine.session('free');
  assert.equal((await agent.call('session.get')).sandbox, 'off');
  assert.equal(await agent.succeeds('cat ~/.ssh/id'), SECRET);

  // Mended, it needs no restart.
  for (const name of ['bwrap', 'perl']) rmSync(join(gateway.folder, 'bin', name));
  writeFileSync(configuration, earlier);
  await gateway.call('gateway.reload');
  assert.equal((await (await machine.session('confined')).call('session.get')).sandbox, 'bubblewrap');
});
