// What an agent does all day works in each sandbox, with no setting. And it calls the gateway only as itself.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { kit, short, until } from './gateway.mjs';
import { REPOSITORY, SECRET, Workstation } from './workstation.mjs';

const COMPILER = /maven-compiler-plugin<\/artifactId>\s*<version>(.*)</.exec(
  readFileSync(join(kit, '../pom.xml'), 'utf8'),
)[1];

for (const kind of short ? ['bubblewrap'] : ['bubblewrap', 'landlock']) describe(kind, () => suite(kind));

function suite(kind) {
  const machine = new Workstation(kind);
  const { gateway, user } = machine;
  before(() => machine.start());
  after(() => gateway.stop());

  for (const worktree of [false, true]) {
    test(`git commits, branches and rebases in ${worktree ? 'a worktree' : 'a repository'} whose user signs`, async () => {
      const agent = await machine.session(`git-${worktree}`, `${REPOSITORY} && git config commit.gpgSign true`, {
        worktree,
      });
      const output = await agent.succeeds(`git tag base && echo two > b.txt && git add -A && git commit -qm second &&
        echo x > c.txt && git stash -qu && git switch -qc side base && git stash pop -q >/dev/null && git add -A && git commit -qm third &&
        git rebase -q - && git gc -q && git tag -d base >/dev/null && git status --short && git log --format=%s`);
      assert.equal(output, 'third\nsecond\nfirst');
      assert.deepEqual(await agent.notices(), []);
    });
  }

  test('a terminal has job control, and the same walls', async () => {
    const agent = await machine.session('terminal');
    const { terminalId } = await agent.call('terminal.open', { command: 'bash --norc' });
    const type = async (text, shown) => {
      await gateway.call('terminal.write', { terminalId, text });
      await until(async () => shown.test((await gateway.call('terminal.read', { terminalId })).text));
    };
    await type(`sh -c 'echo a""sleep; exec sleep 99'\r`, /asleep/);
    await type('\x03', /\^C/);
    await type('echo status $?; cat ~/.ssh/id; echo read $?\r', /status 130[^]*read 1/);
    await gateway.call('terminal.close', { terminalId });
  });

  test("npm installs and tests, and leaves the user's cache alone", async (t) => {
    machine.write({
      'packed/package/package.json': '{"name":"tiny","version":"1.0.0"}',
      'packed/package/index.js': 'module.exports = 42',
    });
    const archive = execSync('tar -cz package', { cwd: join(user, 'packed') });
    const registry = createServer(({ url }, reply) => {
      const versions = { '1.0.0': { name: 'tiny', version: '1.0.0', dist: { tarball: `${address}/tiny.tgz` } } };
      reply.end(url === '/tiny' ? JSON.stringify({ name: 'tiny', versions }) : archive);
    }).listen(0, '127.0.0.1');
    await once(registry, 'listening');
    t.after(() => registry.close());
    const address = `http://127.0.0.1:${registry.address().port}`;
    machine.write({
      '.npmrc': `registry=${address}\naudit=false\nupdate-notifier=false\n//127.0.0.1/:_authToken=${SECRET}\n`,
      'npm/package.json': JSON.stringify({ scripts: { test: `node -p "'answer ' + require('tiny')"` } }),
    });
    assert.match(await (await machine.session('npm')).succeeds('npm install tiny && npm test'), /answer 42/);
    assert(!existsSync(join(user, '.npm')));
  });

  test("Maven compiles, through the mirror in the user's settings", async () => {
    machine.write({
      'maven/pom.xml': `<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>a</artifactId><version>1</version>
        <properties><maven.compiler.release>17</maven.compiler.release></properties></project>`,
      'maven/src/main/java/A.java': 'class A {}',
    });
    const agent = await machine.session('maven');
    await agent.succeeds(
      `MAVEN_OPTS="$MAVEN_OPTS -XX:TieredStopAtLevel=1" mvn -B -q org.apache.maven.plugins:maven-compiler-plugin:${COMPILER}:compile`,
    );
    assert(existsSync(join(agent.cwd, 'target/classes/A.class')));
    assert.deepEqual(readdirSync(join(user, '.m2/repository')), ['mine']);
  });

  test('a Python virtual environment installs a package, and its processes share a lock', async () => {
    const files = {
      'tiny.py': 'answer = 42',
      'tiny-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: tiny\nVersion: 1\n',
      'tiny-1.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n',
      'tiny-1.dist-info/RECORD': '',
    };
    machine.write(Object.fromEntries(Object.entries(files).map(([name, text]) => [`python/wheel/${name}`, text])));
    const agent = await machine.session('python', 'cd wheel && python3 -m zipfile -c ../tiny-1-py3-none-any.whl *');
    const output =
      await agent.succeeds(`python3 -m venv .venv && .venv/bin/pip install -q --no-index ./tiny-1-py3-none-any.whl &&
      .venv/bin/python -c 'import multiprocessing, os, tiny; multiprocessing.Lock(); os.openpty(); print(tiny.answer)'`);
    assert.match(output, /42$/);
  });

  test('a development server is reached from outside, and headless Chromium reads it inside', async () => {
    const agent = await machine.session('server');
    writeFileSync(
      join(agent.cwd, 'serve.cjs'),
      `const server = require('http').createServer((_, reply) => reply.setHeader('content-type', 'text/html').end('<script>document.write(6 * 7)</script>'));
      server.listen(0, '127.0.0.1', () => require('fs').writeFileSync('port', '' + server.address().port));`,
    );
    await agent.succeeds('node serve.cjs >/dev/null 2>&1 & until [ -s port ]; do sleep 0.02; done');
    const url = `http://127.0.0.1:${readFileSync(join(agent.cwd, 'port'))}/`;
    assert.match(await (await fetch(url)).text(), /6 \* 7/);
    const flags = `--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'`;
    const { output } = await agent.run(
      `chromium ${flags} ${process.getuid() === 0 ? '--no-sandbox' : ''} --dump-dom ${url}`,
    );
    const { sandboxGaps = [] } = await agent.call('session.get');
    assert.equal(/<body>42/.test(output), !sandboxGaps.some((gap) => gap.includes('which Chromium needs')), output);
    await agent.call('session.close');
    await assert.rejects(fetch(url));
  });

  test("an agent starts and follows children that are confined no less, and does nothing of a person's", async () => {
    const stranger = await machine.session('stranger');
    const parent = await machine.session(
      'parent',
      `${REPOSITORY} && mkdir sub .vscode .github && touch .github/mcp.json`,
    );
    const rules = [{ action: 'deny', command: 'git push' }];
    await parent.call('session.policy.set', { rules });
    const { url, token } = JSON.parse(await parent.succeeds('cat "$STAYLINE_AGENT"'));
    const asAgent = (operation, params) => gateway.call(operation, params, { url, token });
    const create = (more) => asAgent('session.create', { agent: 'own', cwd: parent.cwd, ...more });

    const { sessionId, sandbox } = await create({ agent: 'trusted', cwd: join(parent.cwd, 'sub') });
    const child = machine.agentOf(sessionId);
    assert.equal(sandbox, kind);
    await child.fails('cat ~/.aws/credentials');
    await (await machine.session('trusted', ':', { agent: 'trusted' })).succeeds('cat ~/.aws/credentials');
    assert.deepEqual(
      (await child.call('session.policy.get')).rules.map(({ rule }) => rule),
      rules,
    );
    for (const cwd of [user, stranger.cwd, join(parent.cwd, '.vscode'), join(parent.cwd, '../absent')])
      await assert.rejects(create({ cwd }), { refusal: 'outside-workspace' });
    for (const [folder, file] of kind === 'bubblewrap'
      ? [
          ['.github', 'mcp.json'],
          ['.git', 'config'],
        ]
      : []) {
      await parent.succeeds(`touch ${folder}/.git`);
      const below = machine.agentOf((await create({ cwd: join(parent.cwd, folder) })).sessionId);
      await below.fails(`echo x >> ${file}`);
      await parent.succeeds(`rm ${folder}/.git`);
      await below.call('session.delete');
    }
    await assert.rejects(create({ sessionId: 'parent' }), { refusal: 'already-exists' });

    await asAgent('session.prompt', { sessionId, text: 'ask' });
    await gateway.kill().then(() => gateway.start());
    const [{ requestId }] = (await asAgent('session.wait', { sessionId })).questions;
    await assert.rejects(asAgent('session.respond', { sessionId, requestId, optionId: 'go' }), {
      refusal: 'not-available',
    });
    await assert.rejects(asAgent('session.events', { sessionId: 'stranger' }), { refusal: 'not-available' });
    await assert.rejects(gateway.call('session.list', {}, { url: gateway.url, token }), { refusal: 'unauthenticated' });
    await child.call('session.respond', { requestId, optionId: 'go' });

    const { events } = await child.call('session.events');
    assert.equal(events.findLast(({ type }) => type === 'turn.started').by, 'agent:parent');
    assert((await child.call('session.export')).text.includes('the agent of session parent'));
    assert.equal((await gateway.call('audit.list', { sessionId })).entries.at(-1).by, 'agent:parent');

    // With almost no variables, as some agents start their MCP servers.
    const { command, args } = gateway.command('run', '-a', 'own', '--worktree', '--no-stdin', 'from the command');
    assert.match(
      await parent.succeeds(`env -i PATH="$PATH" ${[command, ...args].map((word) => `'${word}'`).join(' ')}`),
      /from the command/,
    );
    await create();
    await assert.rejects(create(), { refusal: 'too-many-agents' });
    assert.deepEqual(
      (await asAgent('session.list')).sessions.map(({ parent }) => parent),
      ['parent', 'parent', 'parent', undefined],
    );

    await parent.call('session.sleep');
    await until(() =>
      asAgent('session.list').then(
        () => false,
        ({ refusal }) => refusal === 'unauthenticated',
      ),
    );
  });
}

test("an empty XDG_CONFIG_HOME means ~/.config, so a change to git's ignore file there is not the agent's", async (t) => {
  const machine = new Workstation('bubblewrap');
  machine.gateway.env.XDG_CONFIG_HOME = '';
  machine.write({ '.config/git/ignore': 'mine\n' });
  await machine.start();
  t.after(() => machine.gateway.stop());
  const agent = await machine.session('ignoring', `${REPOSITORY} && echo notes > mine`);
  const changedBy = async (script) => {
    const { submissionId } = await agent.turn(`shell ${script}`);
    return (await agent.call('session.diff', { submissionId })).files.map(({ path }) => path);
  };
  // The later snapshots are of a folder at rest, and are kept for the next turn.
  for (let turn = 0; turn < 3; turn++) assert.deepEqual(await changedBy(':'), []);

  machine.write({ '.config/git/ignore': '' });
  assert.deepEqual(await changedBy('echo two >> a.txt'), ['a.txt']);
});
