// Real agents behind `stayline acp`. Run it on a network that has only loopback, as the README shows.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { promisify } from 'node:util';
import { agents, setUp } from '../real-agents/agents.mjs';
import { choose, Editor, launch, transports } from './editor.mjs';
import { Gateway, kit, until } from './gateway.mjs';
import { startModel } from './model.mjs';

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'Real agents must be kept off the network');
const port = '8099';
const gateway = new Gateway();
const cwd = join(gateway.folder, 'work');
let model;

before(async () => {
  gateway.env = { ...setUp(port, join(gateway.folder, 'user')), STAYLINE_HOME: gateway.env.STAYLINE_HOME };
  [model] = await Promise.all([startModel(gateway.folder, port), gateway.start()]);
});
after(() => model.stop() && gateway.stop());

function emptyFolder() {
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(cwd);
}

/** Returns all that an editor is told in a conversation with text, an edit and a command. It approves what it is asked. */
async function converse(agent, version, transport) {
  const editor = await Editor.connect(version, transport);
  const sessionId = await editor.open(cwd);
  // So that requests are compared too, the editor picks the mode that asks, where the agent starts in another.
  const [configId, value] = agents[agent].most ?? [];
  if (agents[agent].version === 2)
    await editor.request('session/set_config_option', { sessionId, configId, value, type: 'id' });
  await editor.turn(sessionId, 'say: hello world');
  for (const prompt of [`write: ${cwd}/note.txt some text`, 'escalate: touch ran.txt && echo out']) {
    const turn = editor.turn(sessionId, prompt);
    if (configId) {
      const { params, answer } = await editor.question();
      answer(choose(params.options.find((option) => option.kind === 'allow_once').optionId));
    }
    await turn;
  }
  await editor.request('session/close', { sessionId }).catch(() => {});
  await editor.close();
  return editor.heard;
}

const IDS = new Set(['sessionId', 'messageId', 'toolCallId', 'terminalId', 'cursorId']);

/** Ids are numbered in order of appearance, so that what refers to what is still compared. */
function transcriptOf(heard) {
  const numbers = new Map();
  const numbered = (key, value) => {
    // Claude's cost includes as many of its background calls as have finished by then.
    if (key === '_meta' || key === 'amount') return undefined;
    return IDS.has(key) ? (numbers.get(value) ?? numbers.set(value, numbers.size).get(value)) : value;
  };
  const plain = (messages) =>
    JSON.parse(
      JSON.stringify(
        messages.map(({ params, result }) => params ?? result),
        numbered,
      ),
    );
  const updates = (kind) => heard.filter(({ params }) => params?.update?.sessionUpdate === kind);
  // Agents find these out in the background, so where they come is a matter of timing.
  const aside = [...updates('available_commands_update'), ...updates('session_info_update')];
  // The gateway reports settings itself, in one form for all agents. `acp.test.mjs` checks that.
  aside.push(...updates('config_option_update'), ...updates('current_mode_update'));
  const told = heard.filter((message) => message.method?.startsWith('session/') && !aside.includes(message));
  return {
    told: plain(told),
    replies: plain(heard.filter(({ answers }) => answers === 'session/prompt')),
    commands: plain(updates('available_commands_update').slice(-1)),
    titles: [...new Set(updates('session_info_update').flatMap(({ params }) => params.update.title ?? []))],
  };
}

for (const [agent, version] of [
  ...['opencode', 'gemini', 'claude', 'codex'].map((agent) => [agent, 1]),
  ['claude', 2],
  ['codex', 2],
]) {
  test(`${agent} tells a v${version} editor the same through the gateway as directly`, async () => {
    emptyFolder();
    const [command, ...args] = agents[agent].command;
    // As the gateway does, this spares OpenCode a minute of trying to reach npm.
    const env = { ...setUp(port, join(gateway.folder, 'direct')), npm_config_fetch_retries: '0' };
    const direct = launch({ command, args, cwd, env, quiet: true });
    const expected = transcriptOf(await converse(agent, version, { ...direct, unchecked: true }));
    emptyFolder();
    const relayed = transcriptOf(await converse(agent, version, transports.stdio(gateway, agent)));
    assert(expected.told.length >= 8);
    // Claude asks its model for a title in the background, and on a busy machine may never send one.
    if (agent === 'claude') for (const each of [relayed, expected]) delete each.titles;
    assert.deepEqual(relayed, expected);
  });
}

test('acpx drives Claude through stayline acp', async () => {
  emptyFolder();
  const { command, args, env } = gateway.command('acp', '--agent', 'claude');
  const agent = [command, ...args].map((word) => JSON.stringify(word)).join(' ');
  const { stdout } = await promisify(execFile)(
    join(kit, 'real-agents/node_modules/.bin/acpx'),
    ['--agent', agent, '--cwd', cwd, '--approve-all', '--format', 'quiet', 'exec', `write: ${cwd}/acpx.txt from acpx`],
    { env },
  );
  assert.match(stdout.trim(), /done$/);
  assert.equal(readFileSync(join(cwd, 'acpx.txt'), 'utf8').trim(), 'from acpx');
  await until(async () => (await gateway.call('session.search', { query: 'acpx' })).hits.length);
});
