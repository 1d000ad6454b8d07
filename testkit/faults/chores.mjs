// The rest of a day's work. Each chore does a step at a time whatever happens, and holds each to its promise.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../clients/gateway.mjs';
import { PATIENCE_SECONDS, persist } from './drivers.mjs';

/** It asks seldom, since most looks are calls to the gateway. */
const eventually = (probe) => until(async () => (await probe()) || sleep(50), PATIENCE_SECONDS);

class Chore {
  steps = 0;

  constructor(rig, sessionId) {
    Object.assign(this, { rig, sessionId });
  }

  /** Before the gateway first starts. */
  prepare() {}

  begin() {
    return this.rig.create(this.sessionId);
  }

  /** For what is safe to repeat. */
  call(operation, params) {
    return persist(this.rig, () => this.rig.call(operation, { sessionId: this.sessionId, ...params }));
  }

  /** For what is not: after a lost answer, it looks before it asks again. */
  callUnless(isDone, operation, params) {
    return persist(
      this.rig,
      async () => (await isDone()) || this.rig.call(operation, { sessionId: this.sessionId, ...params }),
    );
  }

  async turn(text, submissionId) {
    await this.call('session.prompt', { text, submissionId });
    return eventually(async () => {
      const end = await this.call('session.wait', { submissionId });
      return (end.status === 'ended' || end.questions.length > 0) && end;
    });
  }
}

/** Works in a worktree, rewinds a wrong turn, and commits and merges what it was shown. */
class Shipping extends Chore {
  project = join(this.rig.folder, 'project');
  notes = '';
  git = (words, cwd = this.project) =>
    execSync(`git ${words}`, { cwd, env: { ...process.env, GIT_OPTIONAL_LOCKS: '0' } }).toString();

  prepare() {
    mkdirSync(this.project);
    this.git(
      'init -q -b main && git config user.name T && git config user.email t@example.org && touch notes && git add notes && git commit -qm first',
    );
  }

  async begin() {
    ({ cwd: this.worktree } = await this.call('session.create', { agent: 'probe', cwd: this.project, worktree: true }));
  }

  async step(tag) {
    const wrong = `${tag}-wrong`;
    this.notes += `${tag}\n`;
    for (const word of [tag, wrong]) {
      assert.equal((await this.turn(`append notes ${word}`, word)).stopReason, 'end_turn');
      const { files, omitted } = await this.call('session.diff', { submissionId: word });
      assert.deepEqual(
        files.map(({ path, added, removed }) => [path, added, removed]),
        [['notes', 1, 0]],
        `${word}: ${JSON.stringify({ files, omitted })}`,
      );
    }
    const rewinds = async () => (await this.call('session.get')).rewound?.at(-1)?.to;
    const earlier = await rewinds();
    await this.callUnless(async () => (await rewinds()) !== earlier, 'session.rewind', { submissionId: wrong });
    await eventually(() => readFileSync(join(this.worktree, 'notes'), 'utf8') === this.notes);

    const hasCommit = (cwd) => () => this.git('log -1 --format=%s', cwd) === `${tag}\n`;
    await this.callUnless(hasCommit(this.worktree), 'git.commit', { message: tag });
    await this.callUnless(hasCommit(this.project), 'worktree.merge');
    await eventually(() => this.git('status -s') + this.git('status -s', this.worktree) === '');
    assert.equal(readFileSync(join(this.project, 'notes'), 'utf8'), this.notes);
    assert.equal(Number(this.git('rev-list --count main')), this.steps + 2);
  }
}

/** Counts in one shell's variable. A line that comes twice does no harm, since only the typist repeats it. */
class Typing extends Chore {
  async begin() {
    await super.begin();
    ({ terminalId: this.terminalId } = await this.call('terminal.open', { command: 'n=0 exec sh' }));
  }

  async step() {
    const [{ terminalId }, next] = [this, this.steps + 1];
    const ask = (operation, params) => this.call(operation, { sessionId: undefined, terminalId, ...params });
    await ask('terminal.write', { text: `[ $n = ${this.steps} ] && n=${next}; echo "count $n."\r` });
    await eventually(async () => {
      const { text, ended } = await ask('terminal.read');
      assert.equal(ended, false, 'the shell has died');
      return text.includes(`count ${next}.`);
    });
  }
}

/** Has a prompt sent a second from now, which must run once. */
class Scheduling extends Chore {
  seen = 0;

  async step(name) {
    const find = async () =>
      (await this.call('schedule.list', { sessionId: undefined })).schedules.find((each) => each.name === name);
    await persist(this.rig, async () => {
      const at = new Date(Date.now() + 1000).toISOString();
      if (!(await find()))
        await this.rig.call('schedule.create', { name, at, sessionId: this.sessionId, text: name }).catch(unlessLate);
    });
    const { scheduleId, runs } = await eventually(async () => {
      const schedule = await find();
      return schedule.runs.some(({ result }) => !['starting', 'working'].includes(result)) && schedule;
    });
    assert.deepEqual(
      runs.map(({ result }) => result),
      ['finished'],
      JSON.stringify(runs),
    );
    const { events } = await this.call('session.events', { after: this.seen });
    this.seen = events.at(-1).seq;
    assert.deepEqual(
      events.filter(({ type }) => type === 'turn.started').map(({ data }) => data.content[0].text),
      [name],
    );
    await this.callUnless(async () => !(await find()), 'schedule.delete', { sessionId: undefined, scheduleId });
  }
}

function unlessLate(error) {
  throw /passed|past/.test(error.message) ? new Error('the moment has gone by') : error;
}

/** Answers an approval only once a webhook has told of it. Its agent also tries to read the gateway's key. */
class Waiting extends Chore {
  told = new Set();

  async prepare() {
    // Closing an idle connection just as it is used again would be a failure worth a warning.
    const receiver = createServer({ keepAliveTimeout: 0 }, async (request, reply) => {
      this.told.add((await json(request).catch(() => ({}))).requestId);
      reply.end();
    });
    await once(receiver.listen(0, '127.0.0.1').unref(), 'listening');
    this.rig.configure(
      `limits.present_for = '1s'\nnotify.webhook = [{ url = 'http://127.0.0.1:${receiver.address().port}', format = 'json' }]`,
    );
  }

  async step(tag) {
    const [{ requestId }] = (await this.turn('ask', tag)).questions;
    await eventually(() => this.told.has(requestId));
    const isAnswered = async () => (await this.call('session.get')).pendingRequests.length === 0;
    await this.callUnless(isAnswered, 'session.respond', { requestId, optionId: 'yes' });
    assert.match(
      (await this.turn(`peek ${join(this.rig.home, 'signing.key')}`, `${tag}-peek`)).reply,
      /^(ENOENT|EACCES)$/,
    );
  }
}

/** Call it before the gateway first starts. */
export async function prepareChores(rig) {
  const chores = [Shipping, Typing, Scheduling, Waiting].map((Kind) => new Kind(rig, Kind.name.toLowerCase()));
  for (const chore of chores) await chore.prepare();
  return chores;
}
