// What `stayline acp` adds to the door: riding out kills, other machines' folders, and logins at a terminal.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { choose, Editor, launch, transports } from './editor.mjs';
import { Gateway, until } from './gateway.mjs';

const gateway = new Gateway();
const cwd = gateway.folder;
before(() => gateway.start());
after(() => gateway.stop());

function remote(agent, ...more) {
  const { env, ...command } = gateway.command('acp', '--agent', agent, '--gateway', gateway.url, ...more);
  return launch({ ...command, env: { ...env, STAYLINE_TOKEN: gateway.token } });
}

async function connect(context, version, transport) {
  const editor = await Editor.connect(version, transport);
  context.after(() => editor.close());
  return editor;
}

test('a turn has no gap or repeat, and a question stays one question, while the gateway is killed', async (context) => {
  const editors = [
    await connect(context, 1, transports.stdio(gateway, 'probe')),
    await connect(context, 2, remote('probe')),
  ];
  const setter = await connect(context, 1, transports.stdio(gateway, 'v1'));
  const settable = await setter.open(cwd);
  const each = (action) => Promise.all(editors.map(action));
  const [streaming, asking, late] = [
    await each((e) => e.open(cwd)),
    await each((e) => e.open(cwd)),
    await each((e) => e.open(cwd)),
  ];
  const numbers = (editor, i) => [...editor.text(streaming[i]).matchAll(/#(\d+)/g)].map((match) => +match[1]);
  const streams = each((editor, i) => editor.turn(streaming[i], 'pace 100000 10'));
  const asked = each((editor, i) => editor.turn(asking[i], 'ask'));
  const questions = await each((editor) => editor.question());
  const flowing = () =>
    each((editor, i) => {
      const seen = numbers(editor, i).length;
      return until(() => numbers(editor, i).length > seen + 20);
    });

  await flowing();
  await gateway.kill();
  await gateway.start();
  await flowing();
  await gateway.kill();
  questions.forEach(({ answer }) => answer(choose('yes')));
  const sentMeanwhile = each((editor, i) => editor.turn(late[i], 'once'));
  const modes = ['ask', 'auto', 'ask', 'auto'].map((modeId) =>
    setter.request('session/set_mode', { sessionId: settable, modeId }),
  );
  await setter.notify('_quirks/poke', { sessionId: settable, word: 'first' });
  await setter.notify('_quirks/poke', { sessionId: settable, word: 'second' });
  await gateway.start();
  await Promise.all([asked, sentMeanwhile, flowing(), ...modes]);
  const pokes = () => setter.heard.filter(({ method }) => method === '_quirks/poked').map(({ params }) => params.word);
  await until(() => pokes().length === 2);
  assert.deepEqual(pokes(), ['first', 'second']);
  assert.equal((await gateway.call('session.get', { sessionId: settable })).settings[0].value, 'auto');
  await each((editor, i) => editor.notify('session/cancel', { sessionId: streaming[i] }));
  await streams;

  await each(async (editor, i) => {
    const { entries } = await gateway.call('session.transcript', { sessionId: streaming[i], maxChars: 4_000_000 });
    assert.equal(editor.text(streaming[i]), entries.find((entry) => entry.kind === 'agent').text);
    assert.deepEqual(numbers(editor, i), [...numbers(editor, i).keys()]);
    assert.equal(editor.text(asking[i]), 'chose yes');
    assert.equal(editor.text(late[i]), 'once');
    assert.equal(editor.heard.filter((message) => message.method === 'session/request_permission').length, 1);
  });
});

test('a folder that is only here gets a clear message, and a mapped one works both ways', async (context) => {
  const there = join(cwd, 'their code');
  mkdirSync(join(there, 'app'), { recursive: true });
  const editor = await connect(context, 2, remote('v1', '--map', `/only/here=${there}`));
  await assert.rejects(editor.open('/only/hereabouts'), { message: /gateway's machine.*--map HERE=THERE/ });

  const mcpServers = [
    { type: 'stdio', name: 'tool', command: '/bin/true' },
    { type: 'http', name: 'ide', url: 'http://127.0.0.1:1/mcp' },
    { type: 'http', name: 'docs', url: 'https://example.org/mcp' },
  ];
  const { sessionId } = await editor.request('session/new', { cwd: '/only/here/app', mcpServers });
  const diff = { type: 'diff', path: join(there, 'app/a'), oldText: null, newText: `${there}\n` };
  writeFileSync(
    gateway.script,
    JSON.stringify([
      { sessionUpdate: 'tool_call', toolCallId: 't', title: 'T', content: [diff], locations: [{ path: diff.path }] },
    ]),
  );
  const link = { type: 'resource_link', name: 'a', uri: 'file:///only/here/app/a' };
  await editor.request('session/prompt', { sessionId, prompt: [{ type: 'text', text: 'Please' }, link] });
  const call = await until(() => editor.updates(sessionId, 'tool_call')[0]);

  const received = (method) =>
    readFileSync(gateway.log, 'utf8')
      .trim()
      .split('\n')
      .map(JSON.parse)
      .findLast((message) => message.method === method).params;
  assert.equal(received('session/new').cwd, join(there, 'app'));
  assert.deepEqual(
    received('session/new').mcpServers.map(({ name }) => name),
    ['docs'],
  );
  assert.equal(received('session/prompt').prompt[1].uri, `file://${cwd}/their%20code/app/a`);
  assert.deepEqual(editor.updates(sessionId, 'user_message')[0].content[1], link);
  assert.deepEqual(call.locations, [{ path: '/only/here/app/a' }]);
  assert.equal(
    call.content[0].patch.text,
    `diff --git /only/here/app/a /only/here/app/a\nnew file mode 100644\n--- /dev/null\n+++ /only/here/app/a\n@@ -0,0 +1,1 @@\n+${there}\n`,
  );
  const { sessions } = await editor.request('session/list', { cwd: '/only/here/app' });
  assert.deepEqual(
    sessions.map((session) => session.cwd),
    ['/only/here/app'],
  );
  assert.deepEqual([editor.initialized.authMethods, editor.initialized.capabilities.session.mcp], [[], {}]);
});

test('closing a session cancels its prompts even if the editor exits at once', async () => {
  const editor = await Editor.connect(1, transports.stdio(gateway, 'v1'));
  const sessionId = await editor.open(cwd);
  for (let i = 0; i < 3; i++) editor.turn(sessionId, 'until /never').catch(() => {});
  await until(async () => (await gateway.call('session.get', { sessionId })).queue.length === 2);
  await editor.transport.endWith({ jsonrpc: '2.0', id: 'last', method: 'session/close', params: { sessionId } });
  assert.equal((await gateway.call('session.wait', { sessionId })).stopReason, 'cancelled');
});

test("a login at a terminal runs the agent's own command", async () => {
  await gateway.run('acp', '--agent', 'v1', '--login=cli');
  assert.equal(readFileSync(`${gateway.log}.login`, 'utf8'), 'terminal');
});

test('the editor is told of a wrong agent or a wrong token', async (context) => {
  const { env, ...command } = gateway.command('acp', '--gateway', gateway.url);
  for (const [transport, message] of [
    [transports.stdio(gateway, 'nobody'), /no agent named 'nobody'/],
    [launch({ ...command, env: { ...env, STAYLINE_TOKEN: 'wrong' } }), /token/],
  ]) {
    context.after(transport.end);
    await assert.rejects(Editor.connect(1, transport), { message });
  }
});

test('it starts a gateway if none is running, and leaves the turn running when the editor closes', async (context) => {
  const fresh = new Gateway();
  context.after(() => fresh.stop());
  const editor = await Editor.connect(1, transports.stdio(fresh, 'v1'));
  const sessionId = await editor.open(fresh.folder);
  editor.turn(sessionId, 'until /never').catch(() => {});
  await until(() => editor.text(sessionId) === 'waiting');
  await editor.close();
  assert.equal(JSON.parse(await fresh.run('call', 'session.get', JSON.stringify({ sessionId }))).state, 'running');
});
