// The built-in agent, behind the model bridge, against the scripted model.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { Gateway, hostPid, until, short } from './gateway.mjs';
import { startModel } from './model.mjs';
import { typeErrorsIn } from './openai-types.mjs';

const gateway = new Gateway();
let model;
before(async () => {
  [model] = await Promise.all([startModel(gateway.folder), gateway.start()]);
  await gateway.run('providers', 'add', 'chat', `${model.url}/v1`, '--model', 'small', '--model', 'large');
  await gateway.call('provider.set', { name: 'responses', api: 'openai-responses', baseUrl: `${model.url}/v1` });
});
after(() => model.stop() && gateway.stop());

async function talkTo(agent) {
  const cwd = mkdtempSync(join(gateway.folder, 'work'));
  const { sessionId } = await gateway.call('session.create', { agent, cwd });
  const call = (operation, params) => gateway.call(operation, { sessionId, ...params });
  /** Runs a turn, and gives each of the answers to a question in it. */
  const ask = async (text, ...answers) => {
    await call('session.prompt', { text });
    for (const optionId of answers) {
      const [{ requestId }] = (await call('session.wait')).questions;
      await call('session.respond', { requestId, optionId });
    }
    return call('session.wait');
  };
  return { cwd, sessionId, call, ask };
}

/** What the model was last told of a tool. */
function lastResult() {
  const { messages, input } = model.requests().at(-1).body;
  return messages?.at(-1).content ?? input.at(-1).output;
}
const tool = (name, args) => `tool: ${name} ${JSON.stringify(args)}`;

for (const api of short ? ['responses'] : ['chat', 'responses']) {
  describe(`on ${api}`, () => {
    let cwd, sessionId, call, ask;
    before(async () => ({ cwd, sessionId, call, ask } = await talkTo(api)));

    test('it writes, reads, searches, edits and runs, each with leave', async () => {
      assert.equal((await ask('say: hello there')).reply, 'hello there');
      await ask('write: a/note.txt one two', 'reject_once');
      assert(!existsSync(join(cwd, 'a')));
      assert.match(lastResult(), /refused/);
      await ask('write: a/note.txt one two', 'allow_once');
      await ask(tool('edit', { file_path: 'a/note.txt', old_string: 'two', new_string: 'three' }), 'allow_once');
      assert.equal(readFileSync(join(cwd, 'a/note.txt'), 'utf8'), 'one three\n');
      await ask(tool('read', { file_path: 'a/note.txt' }), 'allow_always');
      assert.equal(lastResult(), 'one three\n');
      await ask(tool('search', { pattern: 'thr+ee' }));
      assert.equal(lastResult(), 'a/note.txt:1: one three\n');
      assert.equal((await ask(tool('read', { file_path: '../model.log' }), 'reject_once')).reply, 'done');
      await ask('run: cat a/note.txt; env | grep -c stl_model; exit 3', 'allow_once');
      assert.equal(lastResult(), 'one three\n0\n[exit status 3]');
      assert.deepEqual((await call('session.get')).spending.outputTokens, 15 * 5);
    });

    test('a cancel ends a reply or a command, and a new process has the context', async () => {
      await call('session.prompt', { text: 'slow: 600' });
      await until(async () => (await call('session.wait', { seconds: 0 })).reply.startsWith('1 2'));
      await call('session.cancel');
      assert.equal((await call('session.wait')).stopReason, 'cancelled');

      const running = ask('run: sleep 600 & echo $!@$(stat -Lc %i /proc/self/ns/pid) > pid; wait', 'allow_once');
      const pid = hostPid(await until(() => existsSync(join(cwd, 'pid')) && readFileSync(join(cwd, 'pid'), 'utf8')));
      await call('session.cancel');
      assert.equal((await running).stopReason, 'cancelled');
      await until(() => !existsSync(`/proc/${pid}`) || readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z'));

      await call('session.sleep');
      assert.match((await ask('history:')).reply, /^say,write,write,.*,slow,run,history$/);
      assert.match(JSON.stringify(model.requests().at(-1).body), /"1 2 [\d ]*\[interrupted].*was interrupted/);
      const context = join(gateway.env.STAYLINE_HOME, `sessions/${sessionId}/context.jsonl`);
      assert(existsSync(context));
      await call('session.delete');
      await until(() => !existsSync(context));
    });
  });
}

test("tools' output is bounded, and their failures go to the model", { skip: short }, async () => {
  const { cwd, ask } = await talkTo('builtin');
  await ask('run: seq 1000000', 'allow_once');
  assert.match(lastResult(), /^1\n2\n[^]{1,16000}characters left out[^]{1,16000}\n1000000\n\[exit status 0]$/);
  writeFileSync(join(cwd, 'dos.txt'), `first\r\nsecond\r\n${'same\r\n'.repeat(20_000)}`);
  await ask(tool('read', { file_path: 'dos.txt' }), 'allow_once');
  assert.match(lastResult(), /^[^]{1,30000}\[It goes on at offset \d+, of 20002 lines]$/);
  await ask(tool('edit', { file_path: 'dos.txt', old_string: 'same', new_string: 'x' }), 'allow_always');
  assert.match(lastResult(), /more than once/);
  await ask(tool('edit', { file_path: 'dos.txt', old_string: 'first\nsecond', new_string: '1\n2' }));
  assert(readFileSync(join(cwd, 'dos.txt'), 'utf8').startsWith('1\r\n2\r\nsame'));
  await ask(tool('write', { file_path: '.git', content: 'gitdir: elsewhere' }), 'reject_once');
  assert(!existsSync(join(cwd, '.git')));
  await ask(tool('search', { pattern: '(' }));
  assert.match(lastResult(), /not valid/);
  writeFileSync(join(cwd, 'min.js'), `start${'x'.repeat(500_000)}`);
  await ask(tool('search', { pattern: 'start(.|\\n)*end' }), 'allow_once');
  assert.match(lastResult(), /too much for a very long line/);
});

test('it follows Retry-After, and says why when it gives up', { skip: short }, async () => {
  const { call, ask } = await talkTo('chat');
  await call('session.configure', { setting: 'model', value: 'large' });
  assert.equal((await ask('busy: 2')).reply, 'ok');
  const [refused, repeated] = model.requests().slice(-2);
  assert(repeated.at - refused.at >= 2000);
  assert.equal(repeated.body.model, 'large');
  assert.match((await ask('busy: 3600')).error, /429.*tried again in 3600 s/);
  assert.match(
    (await ask('fail: 400 This exceeds the maximum context length')).error,
    /no longer fits the model's context/,
  );

  const closed = createServer().listen(0, '127.0.0.1');
  await once(closed, 'listening');
  await gateway.call('provider.set', {
    name: 'away',
    api: 'openai-chat',
    baseUrl: `http://127.0.0.1:${closed.address().port}/v1`,
    models: ['m'],
  });
  closed.close();
  assert.match((await (await talkTo('away')).ask('say: hi')).error, /'away' cannot be reached.*nothing answers there/);
});

test(
  "it takes a server's odd tool calls, and stays with its provider when another comes first",
  { skip: short },
  async (context) => {
    const bodies = [];
    const part = (id, args) => ({ index: 0, id, function: { name: id && 'bash', arguments: args } });
    const server = createServer(async (request, response) => {
      bodies.push(JSON.parse(Buffer.concat(await request.toArray())));
      const tool_calls = [
        part('one', '{"command":'),
        part(undefined, '"echo 1"}'),
        part('two', '{"command":"echo 2"}'),
        part('bad', '{"'),
      ];
      const delta = bodies.length === 1 ? { tool_calls } : { content: 'odd' };
      response.end(`data: ${JSON.stringify({ choices: [{ delta, finish_reason: 'stop' }] })}\n\n`);
    }).listen(0, '127.0.0.1');
    context.after(() => server.close().closeAllConnections());
    await once(server, 'listening');
    const earlier = await talkTo('builtin');
    await earlier.call('session.sleep');
    await gateway.kill();
    appendFileSync(
      join(gateway.env.STAYLINE_HOME, 'stayline.toml'),
      `providers.odd = { api = 'openai-chat', base_url = 'http://127.0.0.1:${server.address().port}', models = ['m'] }`,
    );
    await gateway.start();
    assert.equal((await earlier.ask('say: the same')).reply, 'the same');

    assert.equal((await (await talkTo('builtin')).ask('go', 'allow_once', 'allow_once')).reply, 'odd');
    const [called, ...results] = bodies[1].messages.slice(2);
    assert.equal(called.tool_calls[2].function.arguments, '{}');
    assert.match(results.map(({ content }) => content).join(), /^1\n.*,2\n.*,This call is not valid/);
  },
);

test('a turn goes on when the gateway is killed in the middle of a call', async () => {
  const { call } = await talkTo('responses');
  await call('session.prompt', { text: 'slow: 15' });
  await until(async () => (await call('session.wait', { seconds: 0 })).reply.startsWith('1 2'));
  await gateway.kill();
  await gateway.start();
  const { stopReason, reply } = await call('session.wait');
  assert.equal(stopReason, 'end_turn');
  assert.match(reply, /^1 2 .*\n\n\[The reply was cut off. Asking again.]\n\n1 2 .* 15 $/);
});

test('its requests have the types of the openai package', { skip: short }, () => {
  const requests = model.requests().filter(({ path }) => !path.endsWith('/models'));
  const pairs = requests.map(({ body }) => [
    body.messages ? 'ChatCompletionCreateParamsStreaming' : 'ResponseCreateParamsStreaming',
    body,
  ]);
  assert.deepEqual(typeErrorsIn(pairs), []);
});
