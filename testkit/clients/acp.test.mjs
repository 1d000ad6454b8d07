// One suite, run by the official ACP SDK on every transport, in both versions, against agents of both versions.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { choose, Editor, transports } from './editor.mjs';
import { Gateway, short, until } from './gateway.mjs';
import { faultIn } from './schemas.mjs';

const gateway = new Gateway();
const cwd = gateway.folder;
before(() => gateway.start());
after(() => gateway.stop());

const text = (text) => ({ type: 'text', text });
const base64 = (text) => Buffer.from(text).toString('base64');
const entries = [{ content: 'Think', priority: 'high', status: 'pending' }];
const scripts = {
  v1: [
    { sessionUpdate: 'agent_thought_chunk', content: text('hm') },
    { sessionUpdate: 'agent_message_chunk', content: text('one ') },
    { sessionUpdate: 'plan', entries },
    {
      sessionUpdate: 'tool_call',
      toolCallId: 'edit',
      title: 'Edit',
      content: [{ type: 'diff', path: '/a', oldText: 'old\n', newText: 'new\n' }],
    },
    { sessionUpdate: 'tool_call', toolCallId: 'run', title: 'Run', kind: 'execute' },
    {
      sessionUpdate: 'tool_call_update',
      toolCallId: 'run',
      title: null,
      status: 'completed',
      content: [{ type: 'content', content: text('first second') }],
    },
    { sessionUpdate: 'agent_message_chunk', content: text('two') },
  ],
  v2: [
    { sessionUpdate: 'agent_thought', messageId: 't', content: [text('hm')] },
    { sessionUpdate: 'agent_message_chunk', messageId: 'm', content: text('one ') },
    {
      sessionUpdate: 'plan_update',
      plan: {
        type: 'items',
        planId: 'p',
        entries: [...entries, { content: 'No', priority: '_odd', status: 'cancelled' }],
      },
    },
    {
      sessionUpdate: 'tool_call_update',
      toolCallId: 'edit',
      kind: null,
      status: 'cancelled',
      content: [
        {
          type: 'diff',
          changes: [{ operation: 'modify', path: '/a' }],
          patch: { format: 'git_patch', text: '-old\n+new\n' },
        },
      ],
    },
    { sessionUpdate: 'tool_call_content_chunk', toolCallId: 'edit', content: { type: 'session', sessionId: 'child' } },
    {
      sessionUpdate: 'tool_call_update',
      toolCallId: 'run',
      title: 'Run',
      kind: '_custom',
      content: [{ type: 'terminal', terminalId: 'tty' }],
    },
    { sessionUpdate: 'terminal_output_chunk', terminalId: 'tty', data: base64('first ') },
    { sessionUpdate: 'terminal_output_chunk', terminalId: 'tty', data: base64('second') },
    { sessionUpdate: 'tool_call_update', toolCallId: 'run', status: 'completed' },
    { sessionUpdate: 'notice', severity: 'info', title: 'Mind' },
    { sessionUpdate: 'subagent_update', sessionId: 'child', title: 'Helper' },
    { sessionUpdate: '_vendor_thing' },
    { sessionUpdate: 'agent_message', messageId: 'm', content: [text('one two')] },
  ],
};

test('the check against the schemas can fail', () => {
  const update = (update) => ({ jsonrpc: '2.0', method: 'session/update', params: { sessionId: 's', update } });
  assert.equal(faultIn(1, update(scripts.v1[1])), undefined);
  assert.match(faultIn(2, update(scripts.v1[1])), /^Not a/);
  assert.match(faultIn(1, update(scripts.v2[0])), /^Not a/);
  assert.match(faultIn(2, { jsonrpc: '2.0', id: 1, result: { stopReason: 'end_turn' } }, 'session/prompt'), /^Not a/);
});

// Each two of transport, client and agent meet at least once. In short, each transport has one client.
for (const [index, [name, transport]] of Object.entries(transports).entries()) {
  for (const version of short ? [index < 2 ? 1 : 2] : [1, 2]) {
    const agent = index % 2 ? `v${version}` : `v${3 - version}`;
    describe(`a v${version} client on ${name}, with a ${agent} agent`, () => suite(name, transport, version, agent));
  }
}

function suite(name, transport, version, agent) {
  let editor, sessionId;
  before(async () => {
    editor = await Editor.connect(version, transport(gateway, agent));
    sessionId = await editor.open(cwd);
  });
  after(() => editor.close());
  const create = async () => (await gateway.call('session.create', { agent, cwd })).sessionId;
  const saidBy = async (id, prompt) => {
    const before = editor.text(id).length;
    await editor.turn(id, prompt);
    return editor.text(id).slice(before);
  };

  test("it is the agent's name and abilities, and the gateway's sessions", () => {
    const { protocolVersion, info, agentInfo, capabilities, agentCapabilities, authMethods } = editor.initialized;
    assert.equal(protocolVersion, version);
    assert.equal((info ?? agentInfo).name, 'quirks');
    if (version === 1) {
      assert.deepEqual(agentCapabilities.promptCapabilities, { image: true, audio: false, embeddedContext: false });
      assert.deepEqual(Object.keys(agentCapabilities.sessionCapabilities).sort(), [
        'close',
        'delete',
        'list',
        'resume',
      ]);
    } else {
      assert.deepEqual(capabilities.session, { prompt: { image: {} }, mcp: { stdio: {} }, delete: {} });
    }
    assert.deepEqual(
      authMethods.map((method) => method.args),
      name === 'stdio' ? [['--login=cli']] : [],
    );
  });

  test('slash commands are offered', async () => {
    const opened = editor.heard.find((message) => message.answers === 'session/new').result;
    const { availableCommands } =
      version === 2 ? opened : await until(() => editor.updates(sessionId, 'available_commands')[0]);
    assert.deepEqual(
      availableCommands.map(({ name, input }) => [name, input.hint]),
      [['review', 'what']],
    );
  });

  test('a turn of every kind of update is told live, and replayed the same', async () => {
    writeFileSync(gateway.script, JSON.stringify(scripts[agent]));
    const id = await editor.open(cwd);
    const check = () => {
      assert.equal(editor.text(id), 'one two');
      assert.equal(editor.text(id, 'agent_thought'), 'hm');
      const calls = (callId) => editor.updates(id, 'tool_call').filter((call) => call.toolCallId === callId);
      assert.equal(calls('edit')[0].sessionUpdate, version === 1 ? 'tool_call' : 'tool_call_update');
      assert.match(JSON.stringify(calls('edit')), version === 1 && agent === 'v1' ? /"oldText":"old/ : /-old\\n\+new/);
      const terminal = editor.updates(id, 'terminal_output').map(({ data }) => Buffer.from(data, 'base64'));
      assert.match(terminal.join('') || JSON.stringify(calls('run').findLast((call) => call.content)), /first second/);
      const [plan] = editor.updates(id, 'plan');
      assert.deepEqual((plan.plan ?? plan).entries[0], entries[0]);
    };
    assert.equal((await editor.turn(id, 'Please')).stopReason, 'end_turn');
    check();
    editor.heard = [];
    await editor.replay(id, cwd);
    // Over HTTP, the reply to session/load is on another stream than the replay.
    if (version === 1 && name.startsWith('http')) await until(() => editor.text(id) === 'one two');
    check();
    assert.equal(editor.text(id, 'user_message'), 'Please');
    if (version === 2) {
      assert.deepEqual(editor.updates(id).slice(-2), [
        { sessionUpdate: 'replay_complete' },
        { sessionUpdate: 'state_update', state: 'idle' },
      ]);
    }
  });

  test('an approval is answered here', async () => {
    const said = saidBy(sessionId, 'ask');
    const { params, answer } = await editor.question();
    assert.equal((params.subject ?? params).toolCall.title, 'Edit a');
    answer(choose('go'));
    assert.match(await said, /"optionId":"go"/);
    if (version === 2 && agent === 'v1') {
      assert.deepEqual(
        editor.updates(sessionId, 'state').map(({ state }) => state),
        ['running', 'requires_action', 'running', 'idle'],
      );
    }
  });

  test("another device's prompt is a user message, and its answer withdraws the question", async () => {
    const id = await create();
    await editor.request('session/resume', { sessionId: id, cwd });
    await gateway.call('session.prompt', { sessionId: id, text: 'ask' });
    const { signal } = await editor.question();
    const [{ requestId }] = (await gateway.call('session.get', { sessionId: id })).pendingRequests;
    await gateway.call('session.respond', { sessionId: id, requestId, optionId: 'stop' });
    await until(() => signal.aborted && editor.text(id).includes('"optionId":"stop"'));
    assert.equal(editor.text(id, 'user_message'), 'ask');
  });

  test('a question that is open on resuming is put again', async () => {
    const id = await create();
    await gateway.call('session.prompt', { sessionId: id, text: 'form' });
    await gateway.call('session.wait', { sessionId: id });
    await editor.request('session/resume', { sessionId: id, cwd });
    const { params, answer } = await editor.question();
    assert.equal(params.message, 'Which?');
    if (version === 2) assert.equal(editor.updates(id, 'state').at(-1).state, 'requires_action');
    answer({ action: 'accept', content: { colour: 'red' } });
    await until(() => editor.text(id).includes('"colour":"red"'));
    assert.equal(editor.text(id, 'user_message'), '');
  });

  test('modes and options are set, and a change from elsewhere is announced', async () => {
    const set = (configId, value, type) =>
      editor.request('session/set_config_option', { sessionId, configId, value, ...(type && { type }) });
    const id = version === 2 ? 'id' : undefined;
    await (version === 1 ? editor.request('session/set_mode', { sessionId, modeId: 'auto' }) : set('mode', 'auto', id));
    const { configOptions } = await set('fast', true, 'boolean');
    assert.deepEqual(
      configOptions.map((option) => option.currentValue),
      ['auto', 'small', true],
    );
    await gateway.call('session.configure', { sessionId, setting: 'model', value: 'large' });
    await until(() => editor.updates(sessionId, 'config_option').at(-1)?.configOptions[1].currentValue === 'large');
    assert.equal(await saidBy(sessionId, 'settings'), 'auto large true');
    await assert.rejects(set('model', 'huge', id), { code: -32602, message: /small, large/ });
  });

  test("a cancel ends the turn, and the agent's error is its own", async () => {
    const turn = editor.turn(sessionId, 'until /never');
    await until(() => editor.text(sessionId).endsWith('waiting'));
    await editor.notify('session/cancel', { sessionId });
    assert.equal((await turn).stopReason, 'cancelled');
    await assert.rejects(editor.turn(sessionId, 'fail'), { code: 400, message: 'the model said no' });
  });

  test('extension methods reach the agent, even asleep, and can be withdrawn', async () => {
    await gateway.call('session.sleep', { sessionId });
    assert.deepEqual(await editor.request('_quirks/echo', { sessionId, word: 'a' }), { word: 'a', ownSession: true });
    await editor.notify('_quirks/poke', { sessionId, word: 'b' });
    const poked = await until(() => editor.heard.find((message) => message.method === '_quirks/poked'));
    assert.deepEqual(poked.params, { sessionId, word: 'b' });
    await assert.rejects(editor.request('_quirks/absent', {}), { code: -32601, message: 'Unknown here' });

    const count = (method) => readFileSync(gateway.log, 'utf8').split(method).length;
    const [calls, cancels] = [count('_quirks/slow'), count('$/cancel_request')];
    const patience = new AbortController();
    const slow = editor.request('_quirks/slow', { sessionId }, { cancellationSignal: patience.signal });
    await until(() => count('_quirks/slow') > calls);
    patience.abort();
    await assert.rejects(slow, { code: -32800 });
    await until(() => count('$/cancel_request') > cancels);
  });

  test('a session is listed, closed with its turn, resumed and deleted', async () => {
    const id = await editor.open(cwd);
    const listed = async () =>
      (await editor.request('session/list', { cwd })).sessions.some((each) => each.sessionId === id);
    const turn = editor.turn(id, 'until /never');
    await until(() => editor.text(id) === 'waiting');
    await editor.request('session/close', { sessionId: id });
    assert.equal((await turn).stopReason, 'cancelled');
    assert.equal((await gateway.call('session.get', { sessionId: id })).state, 'asleep');
    await assert.rejects(editor.turn(id, 'hello'), { code: -32002 });
    assert(await listed());
    await editor.request('session/resume', { sessionId: id, cwd });
    assert.equal(await saidBy(id, 'history'), 'until,history');
    await editor.request('session/delete', { sessionId: id });
    await editor.request('session/delete', { sessionId: id });
    assert(!(await listed()));
    await assert.rejects(editor.replay(id, cwd), { code: -32002 });
  });

  if (version === 2) {
    test('a prompt that is repeated under its key runs once', async () => {
      const id = await editor.open(cwd);
      const gate = join(cwd, id);
      const send = (word, idempotencyKey) =>
        editor.request('session/prompt', { sessionId: id, prompt: [text(word)], idempotencyKey });
      const first = await send(`until ${gate}`, 'any text / at all');
      assert.deepEqual(await send(`until ${gate}`, 'any text / at all'), first);
      const queued = [send('next', 'two'), send('next', 'two')];
      writeFileSync(gate, '');
      assert.deepEqual(await queued[0], await queued[1]);
      await until(() => editor.text(id) === 'waiting donenext');
      assert.deepEqual(await send(`until ${gate}`, 'any text / at all'), first);
      assert.equal(await saidBy(await editor.open(cwd), 'apart'), 'apart');
      assert.equal(editor.text(id), 'waiting donenext');
    });
  }

  test('a login on a page holds for later sessions, until the logout', async () => {
    const locked = await Editor.connect(version, transport(gateway, `${agent}-locked`));
    const [logIn, logOut] = version === 1 ? ['authenticate', 'logout'] : ['auth/login', 'auth/logout'];
    try {
      await assert.rejects(locked.open(cwd), { code: -32000 });
      const done = locked.request(logIn, { methodId: 'page' });
      const { params, answer } = await locked.question();
      assert.equal(params.url, 'https://example.org/device');
      answer({ action: 'accept' });
      await done;
      assert.equal(params.requestId, locked.heard.find((message) => message.answers === logIn).id);
      assert(locked.heard.some((message) => message.method === 'elicitation/complete'));
      assert.equal((await locked.turn(await locked.open(cwd), 'hello')).stopReason, 'end_turn');
      rmSync(`${gateway.log}.login`);
      await assert.rejects(locked.open(cwd), { code: -32000 }, 'A login that has lapsed is asked for again');
      writeFileSync(`${gateway.log}.login`, '');
      await locked.request(logOut, {});
      assert(!existsSync(`${gateway.log}.login`));
      await assert.rejects(locked.open(cwd), { code: -32000 });
    } finally {
      rmSync(`${gateway.log}.login`, { force: true });
      await locked.close();
    }
  });
}
