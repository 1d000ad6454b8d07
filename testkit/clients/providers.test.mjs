// The built-in agent on providers with their real habits, and outgoing calls behind a proxy with a private authority.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { createServer as createTlsServer } from 'node:tls';
import { promisify } from 'node:util';
import { habits } from '../real-agents/provider-habits.mjs';
import { Gateway, until } from './gateway.mjs';
import { startModel } from './model.mjs';

const LOGIN = `Basic ${btoa('me:p@ss+word')}`;
const gateway = new Gateway(
  {},
  `network.public_url = 'https://gateway.example.test'
limits.present_for = '1ms'
notify.webhook = [{ url = 'https://hooks.example.test/hook', format = 'json' }]`,
);
const [authority, key] = ['cert.pem', 'key.pem'].map((name) => join(gateway.folder, name));
const servers = [];
/** What reached the outside's server, and which hosts the proxy was asked for. */
const received = [];
const tunnels = [];
let model, answer;

async function listen(server) {
  servers.push(server.listen(0, '127.0.0.1'));
  await once(server, 'listening');
  return server.address().port;
}

function joinTo(port, socket) {
  const far = connect(port, '127.0.0.1');
  socket.on('error', () => far.destroy()).pipe(far);
  far.on('error', () => socket.destroy()).pipe(socket);
}

before(async () => {
  const subject = ['-subj', '/CN=Test', '-addext', 'subjectAltName=DNS:*.example.test'];
  const newKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', key];
  execFileSync('openssl', ['req', '-x509', ...newKey, '-out', authority, ...subject], { stdio: 'pipe' });
  const tls = { cert: readFileSync(authority), key: readFileSync(key) };
  const outside = async (request, response) => {
    await request.toArray();
    received.push({ url: request.url, ...request.headers });
    if (request.url === '/hook') response.end();
    else answer(response);
  };
  const outsidePort = await listen(createSecureServer(tls, outside));
  const frontPort = await listen(createTlsServer(tls, (socket) => joinTo(new URL(gateway.url).port, socket)));
  const proxy = createServer(outside).on('connect', ({ url, headers }, socket) => {
    tunnels.push(url);
    if (headers['proxy-authorization'] !== LOGIN || url.startsWith('barred.')) {
      socket.end('HTTP/1.1 407 Who\r\nProxy-Authenticate: Basic realm="x"\r\nContent-Length: 0\r\n\r\n');
      return;
    }
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    joinTo(url.startsWith('gateway.') ? frontPort : outsidePort, socket);
  });
  const address = `http://me:p%40ss+word@127.0.0.1:${await listen(proxy)}`;
  const inherited = Object.entries(gateway.env).filter(([name]) => !/_proxy$|^SSL_CERT/i.test(name));
  gateway.env = {
    ...Object.fromEntries(inherited),
    HTTPS_PROXY: address,
    http_proxy: address,
    SSL_CERT_FILE: authority,
  };

  [model] = await Promise.all([startModel(gateway.folder), gateway.start()]);
  await gateway.call('policy.set', { rules: [{ action: 'allow', kind: 'execute' }] });
  for (const api of ['chat', 'responses']) {
    const models = Object.keys(habits);
    await gateway.call('provider.set', { name: api, api: `openai-${api}`, baseUrl: `${model.url}/v1`, models });
  }
});
after(async () => {
  model.stop();
  await gateway.stop();
  servers.forEach((server) => server.close().closeAllConnections?.());
});

async function talkTo(agent, name) {
  const { sessionId } = await gateway.call('session.create', { agent, cwd: gateway.folder });
  const call = (operation, params) => gateway.call(operation, { sessionId, ...params });
  const use = (value) => call('session.configure', { setting: 'model', value });
  const ask = async (text) => {
    const { submissionId } = await call('session.prompt', { text });
    const { reply, error } = await call('session.wait', { submissionId });
    return error ?? reply;
  };
  if (name) await use(name);
  return { call, use, ask };
}

describe('what a model needs back is returned, also by a new process', { concurrency: 2 }, () => {
  for (const [api, name] of [
    ['chat', 'like-deepseek'],
    ['chat', 'like-gemini'],
    ['chat', 'like-openrouter'],
    ['responses', 'like-gpt-5'],
  ]) {
    test(name, async () => {
      const { call, use, ask } = await talkTo(api, name);
      assert.equal(await ask('run: echo one'), 'done');
      const reason = name === 'like-openrouter' ? 'Provider returned error: No credit' : 'No credit';
      assert.match(await ask('fail: 402 No credit'), new RegExp(`status 402: ${reason}$`));
      await call('session.sleep');
      assert.equal(await ask('run: echo two'), 'done');
      if (api === 'chat') return;

      const { body } = model.requests().findLast((request) => request.body.model === name);
      assert.equal(body.input.find(({ type }) => type === 'message').phase, 'final_answer');
      await use('like-gpt-4');
      assert.equal(await ask('history:'), 'run,fail,run,history');
      assert.doesNotMatch(JSON.stringify(model.requests().findLast(({ body: { input } }) => input)), /sealed/);
    });
  }
});

test('a conversation that Ollama cuts short fails its turn, with what to set', async () => {
  const { ask } = await talkTo('chat', 'like-ollama');
  assert.equal(await ask('run: seq 1000'), 'done');
  assert.equal(await ask('say: it still fits'), 'it still fits');
  assert.match(await ask('run: seq 1900'), /shown only \d+ tokens.*OLLAMA_CONTEXT_LENGTH/);
});

describe('behind a proxy', () => {
  const chunk = (delta, more) => `data: ${JSON.stringify({ choices: [{ delta, ...more }] })}\n\n`;
  const stream = (text) => (response) => response.setHeader('content-type', 'text/event-stream').end(text);
  const moveTo = (baseUrl) => gateway.call('provider.set', { name: 'far', api: 'openai-chat', baseUrl, models: ['m'] });
  let ask;
  before(async () => {
    await moveTo('https://api.example.test/v1');
    ({ ask } = await talkTo('far'));
  });

  test('the bridge and webhooks go through it, and only it sees its password', async () => {
    answer = stream(chunk({ content: 'from afar' }, { finish_reason: 'stop' }));
    assert.equal(await ask('Hello'), 'from afar');
    await until(() => received.some(({ url }) => url === '/hook'));
    assert.deepEqual(new Set(tunnels), new Set(['api.example.test:443', 'hooks.example.test:443']));
    assert(received.every((request) => !request['proxy-authorization']));
  });

  test("a provider's reason survives, however its reply ends", async () => {
    answer = (response) => response.writeHead(401).end('{"error":{"message":"Bad key"}}');
    assert.match(await ask('Hello'), /401: Bad key/);
    answer = stream(chunk({}, { finish_reason: 'error', error: { message: 'Upstream fell over' } }));
    assert.match(await ask('Hello'), /part of the way: Upstream fell over/);
    answer = stream(chunk({ content: 'Half' }, { finish_reason: 'insufficient_system_resource' }));
    assert.match(await ask('Hello'), /insufficient_system_resource/);
    answer = stream(`${chunk({ content: 'Half' })}[{\n  "error": {"message": "Beyond the context window"}\n}]`);
    assert.match(await ask('Hello'), /provider said: Beyond the context window$/);
    answer = stream(chunk({ content: '' }));
    assert.match(await ask('Hello'), /before it was complete, and gave no reason/);
  });

  test('plain HTTP goes through it too, and its refusal is named', async () => {
    answer = (response) => response.writeHead(400).end('Seen');
    await moveTo('http://plain.example.test/v1');
    assert.match(await ask('Hello'), /Seen/);
    assert.equal(received.find(({ url }) => url.startsWith('http://plain.'))['proxy-authorization'], LOGIN);
    await moveTo('https://barred.example.test/v1');
    assert.match(await ask('Hello'), /the proxy wants a user and a password/);
  });

  test('a command reaches a gateway through it, and says which variable is wrong', async () => {
    const { command, args, env } = gateway.command('ls', '--gateway', 'https://gateway.example.test');
    const run = (more) =>
      promisify(execFile)(command, args, { env: { ...env, STAYLINE_TOKEN: gateway.token, ...more } }).then(
        ({ stdout }) => stdout,
        ({ stderr }) => stderr,
      );
    const said = await Promise.all(
      [{}, { SSL_CERT_FILE: '' }, { https_proxy: 'socks5://me:secret@127.0.0.1:1' }].map(run),
    );
    assert.match(said[0], /\bfar\b/);
    assert.match(said[1], /no known authority.*SSL_CERT_FILE/);
    assert.match(said[2], /https_proxy must be http:/);
    assert.doesNotMatch(said[2], /secret/);
  });
});
