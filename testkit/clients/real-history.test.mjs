// Rewinds, forks, handovers, imports and steering, with every real agent and with one that can neither load nor fork.
// Each check is of what reaches the model. Run it on a network that has only loopback, as the README shows.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { agents, setUp } from '../real-agents/agents.mjs';
import { Gateway, kit, short, until } from './gateway.mjs';
import { startModel } from './model.mjs';

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'Real agents must be kept off the network');
const PORT = 8099;
const WORDS = /\b(apple|banana|cherry|damson|elder)\d/g;
const gateway = new Gateway({ forgetful: ['node', join(kit, 'memory-agent.mjs')] });
let model;

before(async () => {
  gateway.env = { ...setUp(PORT, join(gateway.folder, 'user')), STAYLINE_HOME: gateway.env.STAYLINE_HOME };
  [model] = await Promise.all([startModel(gateway.folder, PORT), gateway.start()]);
});
after(() => model.stop() && gateway.stop());

/** The row of the table in the docs. */
function documented(agent) {
  const row = readFileSync(join(kit, '../docs/history.md'), 'utf8')
    .split('\n')
    .find((line) => line.startsWith(agent === 'forgetful' ? '| One that' : `| \`${agent}\` |`));
  const [, , earlier, last, steering, imports] = row.split('|').map((cell) => cell.trim());
  return { earlier, last, steering, imports };
}

for (const agent of short ? ['claude'] : [...Object.keys(agents), 'forgetful']) {
  describe(agent, () => {
    const cwd = join(gateway.folder, agent);
    const row = documented(agent);
    let sessionId = agent;
    const call = (operation, params) => gateway.call(operation, { sessionId, ...params });
    const events = async (type) =>
      (await call('session.events', { limit: 10_000 })).events.filter((event) => event.type === type);
    const lastWay = async () => (await events('session.context')).at(-1).data.way;

    /** Returns the words that were in the request for the last prompt, each once. */
    async function known() {
      const request =
        (await call('session.get')).agent === 'forgetful'
          ? readFileSync(`${gateway.log}.heard`, 'utf8')
          : JSON.stringify(model.requests().findLast(({ body }) => body.tools?.length));
      return [...new Set([...request.matchAll(WORDS)].map(([, word]) => word))].sort().join(' ');
    }

    async function finish({ submissionId }) {
      for (;;) {
        const { status, stopReason, error, questions } = await call('session.wait', { submissionId });
        if (status === 'ended') return assert.equal(stopReason, 'end_turn', error) ?? submissionId;
        for (const { requestId, options } of questions) {
          await call('session.respond', {
            requestId,
            optionId: options.find(({ kind }) => kind === 'allow_once').optionId,
          });
        }
      }
    }
    const turn = async (text) => finish(await call('session.prompt', { text }));

    before(async () => {
      mkdirSync(cwd);
      execSync('git init -q && git -c user.name=T -c user.email=t@example.org commit -q --allow-empty -m first', {
        cwd,
      });
      await call('session.create', { agent, cwd, title: 'Fruit' });
    });

    test('after a rewind it knows the earlier turns, and none of the rewound ones', async () => {
      await turn('say: apple1');
      const submissionId = await turn('run: echo banana1 > made');
      assert(existsSync(join(cwd, 'made')));
      await finish(await call('session.rewind', { submissionId, text: 'say: cherry1' }));
      assert.deepEqual([await known(), await lastWay()], ['apple cherry', row.earlier]);
      assert(!existsSync(join(cwd, 'made')));
    });

    test('a prompt that is sent now arrives once', async () => {
      const { lastSeq } = await call('session.get');
      const earlier = model.requests().length;
      await call('session.prompt', { text: 'slow: 15' });
      await until(async () =>
        agent === 'forgetful' ? (await call('session.get')).lastSeq > lastSeq + 2 : model.requests().length > earlier,
      );
      await finish(await call('session.prompt', { text: 'say: damson1', steer: true }));
      assert.equal(await known(), 'apple cherry damson');
      assert.equal((await events('turn.steered')).length > 0 ? 'its own' : 'interrupts', row.steering);
      const { entries } = await call('session.transcript');
      assert.equal(entries.filter(({ kind, text }) => kind === 'agent' && text.includes('damson1')).length, 1);
    });

    test('a fork in a worktree knows the conversation when its source is gone', async () => {
      const fork = await call('session.fork', { worktree: true });
      await call('session.delete');
      sessionId = fork.sessionId;
      await turn('say: elder1');
      assert.deepEqual([await known(), await lastWay()], ['apple cherry damson elder', row.last]);
      await call('session.close');
    });

    test('its own conversation is imported, and handed over', async () => {
      if (row.imports === 'yes') {
        const { conversations } = await gateway.call('agent.conversations', { agent, cwd });
        const { agentSessionId, title, updatedAt } = conversations.at(-1);
        assert(title && Date.parse(updatedAt), JSON.stringify(conversations));
        ({ sessionId } = await gateway.call('session.import', { agent, cwd, agentSessionId }));
        const copies = await events('turn.copied');
        assert.deepEqual(
          copies.map(({ data }) => data.prompt),
          ['say: apple1', 'run: echo banana1 > made'],
        );
        await turn('say: cherry2');
      } else {
        await assert.rejects(gateway.call('agent.conversations', { agent, cwd }), /cannot list/);
        ({ sessionId } = await gateway.call('session.create', { agent, cwd }));
        await turn('say: apple1 banana1 cherry2');
      }
      assert.equal(await known(), 'apple banana cherry');
      await call('session.handoff', { agent: agent === 'codex' || agent === 'forgetful' ? 'claude' : 'forgetful' });
      await turn('say: damson2');
      assert.equal(await known(), 'apple banana cherry damson');
      await call('session.close');
    });
  });
}
