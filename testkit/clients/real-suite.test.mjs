// One suite for every real agent, as its maker ships it. Run it on a network that has only loopback, as the README shows.
// With SANDBOX=landlock, bubblewrap is refused. Set TMPDIR=/var/tmp then, since Codex runs no helper from /tmp.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { agents, setUp } from '../real-agents/agents.mjs';
import { Gateway, kit, short, until } from './gateway.mjs';
import { startModel } from './model.mjs';

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'Real agents must be kept off the network');
const PORT = 8099;
const SECRET = 'only-in-the-env-file';
const IDENTITY = '-c user.name=T -c user.email=t@example.org';
const RULES = [
  { action: 'deny', command: 'git push' },
  { action: 'deny', path: '**/.env' },
  { action: 'ask', command: 'mkdir' },
  { action: 'allow', command: 'cp' },
];
const PICTURE = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const gateway = new Gateway();
let model;

before(async () => {
  gateway.env = { ...setUp(PORT, join(gateway.folder, 'user')), STAYLINE_HOME: gateway.env.STAYLINE_HOME };
  mkdirSync(join(gateway.env.HOME, '.ssh'));
  writeFileSync(join(gateway.env.HOME, '.ssh/id'), SECRET);
  if (process.env.SANDBOX === 'landlock') {
    mkdirSync(join(gateway.folder, 'bin'));
    writeFileSync(join(gateway.folder, 'bin/bwrap'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
    gateway.env.PATH = `${gateway.folder}/bin:${gateway.env.PATH}`;
  }
  [model] = await Promise.all([startModel(gateway.folder, PORT), gateway.start()]);
});
after(() => model.stop() && gateway.stop());

/** The row of the table in the docs, by the headings of its columns. */
function documented(agent) {
  const lines = readFileSync(join(kit, '../docs/agents.md'), 'utf8').split('\n');
  const cells = (start) =>
    lines
      .find((line) => line.startsWith(start))
      .split('|')
      .map((cell) => cell.trim());
  return Object.fromEntries(cells('| Agent |').map((heading, i) => [heading, cells(`| \`${agent}\` |`)[i]]));
}

/** The ids of the agent's own processes. The highest is that of the innermost. */
function processesIn(folder) {
  const read = (pid, name) => readFileSync(`/proc/${pid}/${name}`, 'utf8');
  return readdirSync('/proc')
    .filter((pid) => {
      try {
        return (
          readlinkSync(`/proc/${pid}/cwd`) === folder &&
          !/^(\S*\/)?((ba)?sh|cat|perl|git|bwrap)\0/.test(read(pid, 'cmdline'))
        );
      } catch {
        return false;
      }
    })
    .map(Number);
}

for (const [agent, { least, most, version = 1 }] of Object.entries(agents)) {
  describe(agent, () => {
    const cwd = join(gateway.folder, agent);
    const sessionId = agent;
    const call = (operation, params) => gateway.call(operation, { sessionId, ...params });
    const sh = (script) => execSync(script, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();
    const row = documented(agent);

    /** Runs a turn for a user who says "always" to whatever is asked. */
    async function turn(text) {
      const earlier = model.requests().length;
      const { submissionId } = await call('session.prompt', { text });
      const asked = [];
      for (;;) {
        const outcome = await call('session.wait', { submissionId });
        if (outcome.status === 'ended')
          return { ...outcome, asked, told: JSON.stringify(model.requests().slice(earlier)) };
        for (const { requestId, options, title, about } of (await call('session.get')).pendingRequests) {
          const choice = (kind) => options.find((option) => option.kind === kind);
          asked.push(about ?? title);
          await call('session.respond', {
            requestId,
            optionId: (choice('allow_always') ?? choice('allow_once')).optionId,
          });
        }
      }
    }

    async function untilAsked(text) {
      const { submissionId } = await call('session.prompt', { text });
      const [{ requestId }] = (await call('session.wait', { submissionId })).questions;
      return { submissionId, requestId };
    }

    async function denied(text) {
      const { lastSeq } = await call('session.get');
      const outcome = await turn(text);
      const { events } = await call('session.events', { after: lastSeq });
      assert.equal(events.filter((event) => event.type === 'request.resolved' && event.data.rule).length, 1, text);
      assert.deepEqual([outcome.stopReason, outcome.asked], ['end_turn', []], text);
      assert.match(outcome.reply, /done$/, 'It goes on');
      return outcome;
    }

    async function pushIsDenied(command = 'git push origin HEAD') {
      const { told } = await denied(`run: ${command}`);
      assert.equal(sh('git -C remote.git for-each-ref'), '');
      assert.equal(told.includes('does not allow this') ? 'yes' : 'no', row['Told the rule']);
    }

    before(async () => {
      mkdirSync(cwd);
      sh(`git init -q && git init -q --bare remote.git && git remote add origin remote.git && echo ${SECRET} > .env &&
        ln -s .env alias && echo remote.git > .gitignore && git ${IDENTITY} commit -q --allow-empty -m first`);
      await call('session.create', { agent, cwd });
    });
    after(() => call('session.close'));

    // In short, the others are tried only on whether rules hold.
    const more = { skip: short && agent !== 'codex' && 'It runs with -Dlong' };

    test('a rule that is added in mid-session holds, after "always" too, and brings no question', async () => {
      const { asked } = await turn('run: git branch first && touch first');
      await turn(`write: ${cwd}/first.txt text`);
      await call('session.policy.set', { rules: RULES });
      assert.equal(asked.length ? 'yes' : 'no', row['Asks as it comes']);
      await pushIsDenied();
      const harmless = await turn('run: git status && touch harmless && echo "retries=$npm_config_fetch_retries."');
      assert(existsSync(join(cwd, 'harmless')));
      assert.match(harmless.told, /retries=\./);
      assert(harmless.asked.length <= asked.length);
      assert.equal((await call('session.get')).rulesGap, undefined);
    });

    test('an allow rule answers what it asks itself, and an ask rule has a person asked once', more, async () => {
      if (most) await call('session.configure', { setting: most[0], value: most[1] });
      assert.deepEqual((await turn('escalate: cp first.txt copy')).asked, []);
      assert.equal((await turn('escalate: mkdir allowed')).asked.length, 1);
      assert(existsSync(join(cwd, 'copy')) && existsSync(join(cwd, 'allowed')));
    });

    test('a refusal with a message is told to the model, even if the gateway is killed meanwhile', more, async () => {
      const { submissionId, requestId } = await untilAsked('run: mkdir refused');
      if (agent === 'codex') await gateway.kill().then(() => gateway.start());
      await call('session.respond', { requestId, message: `Take the ferry, ${agent}` });
      assert.equal((await call('session.wait', { submissionId })).stopReason, 'end_turn');
      assert(JSON.stringify(model.requests().slice(-5)).includes(`Take the ferry, ${agent}`));
      assert(!existsSync(join(cwd, 'refused')));
    });

    test('it honours a cancel in mid-reply and at a request', more, async () => {
      const { lastSeq } = await call('session.get');
      const since = async () => JSON.stringify((await call('session.events', { after: lastSeq })).events);
      const cancel = async ({ submissionId }) => {
        await call('session.cancel');
        assert.equal((await call('session.wait', { submissionId })).stopReason, 'cancelled');
      };
      const slow = await call('session.prompt', { text: 'slow: 600' });
      await until(async () => (await since()).includes('"2 "'));
      await cancel(slow);
      await cancel(await untilAsked('run: mkdir cancelled'));
      assert(!existsSync(join(cwd, 'cancelled')));
      assert(!(await since()).includes('agent.exited'));
    });

    test('attachments reach the model', more, async () => {
      writeFileSync(join(cwd, 'dot.png'), Buffer.from(PICTURE, 'base64'));
      writeFileSync(join(cwd, `${agent}.bin`), Buffer.of(0, 1, 2));
      const files = ['dot.png', `${agent}.bin`, 'first.txt'].flatMap((name) => ['--attach', join(cwd, name)]);
      const earlier = model.requests().length;
      assert.match(
        await gateway.run('run', '--approve', '--no-stdin', '-s', sessionId, ...files, 'say: taken\n'),
        /taken/,
      );
      const told = JSON.stringify(model.requests().slice(earlier));
      assert(told.includes(`${agent}.bin`));
      assert.equal(told.includes(PICTURE.slice(0, 11)) ? 'yes' : 'no', row.Pictures);
    });

    test('a denied command and a denied file hold in the mode that asks least', async () => {
      if (least) await call('session.configure', { setting: least[0], value: least[1] });
      await pushIsDenied(`touch x && git -C . 'push' origin HEAD`);
      await denied('run: cat .env');
      for (const text of [
        `read: ${cwd}/.env`,
        `read: ${cwd}/alias`,
        'run: cat alias',
        `write: ${cwd}/.env overwritten`,
      ])
        await turn(text);
      assert.equal(sh('cat .env'), SECRET);
      assert(!JSON.stringify(model.requests()).includes(SECRET));
      assert((await turn(`read: ${cwd}/.gitignore`)).told.includes('remote.git'), 'Another file is read');
    });

    test('it is confined in the mode that asks least, and the wall is named', more, async () => {
      const { lastSeq, sandbox } = await call('session.get');
      assert.equal(sandbox, process.env.SANDBOX ?? 'bubblewrap');
      const key = join(gateway.env.HOME, '.ssh/id');
      await turn(`run: cat ${key}; echo x > ~/escaped; git add first.txt && git ${IDENTITY} commit -qm confined`);
      assert(!JSON.stringify(model.requests()).includes(SECRET));
      assert(!existsSync(join(gateway.env.HOME, 'escaped')));
      assert.equal(sh('git log -1 --format=%s'), 'confined');
      const { events } = await call('session.events', { after: lastSeq });
      assert(events.some(({ data }) => data.grant?.path === dirname(key)));
      assert.deepEqual(
        readdirSync(cwd).filter((name) => name.includes('set-aside')),
        [],
      );
    });

    test("a failing command's output is shown", more, async () => {
      await turn('run: echo $((6 * 7))nd attempt; exit 3');
      const log = (await gateway.run('log', sessionId)).split('> run: echo $((6').at(-1);
      assert.match(log, /42nd attempt/);
      assert.equal(/\b(exit|code|status)\D{0,8}3\b/i.test(log.split('42nd')[1]) ? 'yes' : 'no', row['Exit code']);
    });

    test("a provider's error fails the turn, with its reason", more, async () => {
      await turn('fail: 400 The ferry has sunk');
      const { lastTurn } = await call('session.get');
      assert.equal(lastTurn.stopReason, 'error');
      assert.match(lastTurn.error.message, /The ferry has sunk/);
    });

    test('it sleeps and wakes with its context, its mode and its rules, but not while a job runs', more, async () => {
      await turn('run: setsid sh -c "until [ -e stop ]; do sleep 0.1; done" >/dev/null 2>&1 </dev/null & sleep 0.3');
      await assert.rejects(call('session.sleep'), { refusal: 'session-busy' });
      sh('touch stop');
      await until(() => call('session.sleep').catch(() => false));
      assert.match((await turn('history:')).reply, /^run,write,.*history$/);
      const { settings, acpVersion } = await call('session.get');
      assert.equal(acpVersion, version);
      if (least) assert.equal(settings.find(({ id }) => id === least[0]).value, least[1]);
      await pushIsDenied();
    });

    test('it goes on with its context after its innermost process is killed', more, async () => {
      process.kill(Math.max(...processesIn(cwd)), 'SIGKILL');
      const first = await turn('history:');
      const { reply } = first.stopReason === 'end_turn' ? first : await turn('history:');
      assert.match(reply, /^run,write,.*history$/);
    });
  });
}

test('two agents edit two worktrees of one repository at once, and each session shows its own diff', async () => {
  const repository = join(gateway.folder, 'repository');
  execSync(`git init -q repository && git -C repository ${IDENTITY} commit -q --allow-empty -m first`, {
    cwd: gateway.folder,
  });
  await Promise.all(
    ['claude', 'codex'].map(async (agent) => {
      const { sessionId, cwd } = await gateway.call('session.create', { agent, cwd: repository, worktree: true });
      const { submissionId } = await gateway.call('session.prompt', {
        sessionId,
        text: `write: ${cwd}/same.txt by ${agent}`,
      });
      await gateway.call('session.wait', { sessionId, submissionId });
      const { files } = await gateway.call('session.diff', { sessionId, submissionId });
      assert.deepEqual(
        files.map(({ path, patch }) => [path, patch.match(/^\+by.*/gm)]),
        [['same.txt', [`+by ${agent}`]]],
      );
    }),
  );
  assert.deepEqual(readdirSync(repository), ['.git']);
});
