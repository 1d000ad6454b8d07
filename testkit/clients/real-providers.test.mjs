// Real agents behind the model bridge. Run it on a network that has only loopback, as the README shows.
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import { after, before, test } from 'node:test';
import { Gateway, kit } from './gateway.mjs';
import { startModel } from './model.mjs';

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'Real agents must be kept off the network');
const KEY = 'sk-real-key-0123456789abcdef';
const agents = {
  opencode: ['openai-chat', '/v1', 'scripted'],
  codex: ['openai-responses', '/v1', 'gpt-5.5'],
  claude: ['anthropic', '', 'claude-scripted'],
  gemini: ['gemini', '', 'scripted'],
  copilot: ['openai-chat', '/v1', 'scripted'],
};
// The user's own logins, and settings that lead elsewhere. A call that follows them fails, or has the wrong key.
const ELSEWHERE = 'http://127.0.0.1:8099';
const own = {
  '.claude/settings.json': JSON.stringify({
    env: { ANTHROPIC_BASE_URL: ELSEWHERE, ANTHROPIC_AUTH_TOKEN: 'own', CLAUDE_CODE_USE_FOUNDRY: '1' },
    apiKeyHelper: 'echo own',
    model: 'own',
  }),
  '.codex/config.toml': `model_provider = "own"\nmodel_providers.own = { name = "own", base_url = "${ELSEWHERE}/v1" }\n`,
  '.gemini/settings.json': '// Mine.\n{ "security": { "auth": { "selectedType": "oauth-personal" } } }',
  '.gemini/oauth_creds.json': '{ "refresh_token": "own" }',
  '.gemini/GEMINI.md': 'Mind the tide.',
  '.copilot/providers.json': JSON.stringify({
    providers: [{ name: 'own', type: 'openai', baseUrl: `${ELSEWHERE}/v1`, apiKey: 'own' }],
    models: [{ id: 'scripted', provider: 'own' }],
  }),
};
const write = (file, text) => {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
};
const tables = Object.entries(agents).map(
  ([agent, [api, path, model]]) => `
providers.for-${agent} = { api = '${api}', base_url = 'http://127.0.0.1:8099${path}', api_key_env = 'THE_KEY' }
profiles.my-${agent} = { agent = '${agent}', provider = 'for-${agent}', model = '${model}', instructions = 'Answer as a ferryman.' }`,
);
const gateway = new Gateway({}, tables.join(''));
const HOME = join(gateway.folder, 'user');
let model;

before(async () => {
  for (const [name, text] of Object.entries(own)) write(join(HOME, name), text);
  gateway.env = {
    PATH: `${join(kit, 'real-agents/node_modules/.bin')}:${process.env.PATH}`,
    STAYLINE_HOME: gateway.env.STAYLINE_HOME,
    HOME,
    THE_KEY: KEY,
    A_COPY: `Bearer ${KEY}`,
    CLAUDE_CODE_USE_FOUNDRY: '1',
    COPILOT_PROVIDER_BEARER_TOKEN: 'own',
    // These only spare them waiting for a network.
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    COPILOT_OFFLINE: 'true',
    OPENCODE_PURE: '1',
    npm_config_offline: 'true',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  };
  [model] = await Promise.all([startModel(gateway.folder, 8099), gateway.start()]);
});
after(() => model.stop() && gateway.stop());

function environmentsOfAgents() {
  return readdirSync('/proc')
    .flatMap((pid) => {
      try {
        return readFileSync(`/proc/${pid}/environ`, 'utf8');
      } catch {
        return [];
      }
    })
    .filter((environment) => environment.includes(gateway.folder) && environment.includes('STAYLINE_PROCESS='));
}

for (const [agent, [, , name]] of Object.entries(agents)) {
  test(`${agent} completes a turn through the bridge whatever its own settings say, and never holds the key`, async () => {
    const cwd = join(gateway.folder, agent);
    mkdirSync(cwd);
    const earlier = model.requests().length;
    const { sessionId } = await gateway.call('session.create', { agent: `my-${agent}`, cwd });
    await gateway.call('session.prompt', { sessionId, text: 'say: hello world' });
    const { stopReason, reply, error } = await gateway.call('session.wait', { sessionId });
    assert.deepEqual({ stopReason, reply, error }, { stopReason: 'end_turn', reply: 'hello world', error: undefined });

    const requests = model.requests().slice(earlier);
    assert(requests.every(({ key }) => key === KEY));
    assert(
      requests.some(
        ({ path, body }) =>
          (body.model ?? path).includes(name) && JSON.stringify(body).includes('Answer as a ferryman.'),
      ),
    );
    assert((await gateway.call('session.get', { sessionId })).spending.calls >= requests.length);
    const environments = environmentsOfAgents();
    assert(environments.some((environment) => environment.includes('STAYLINE_MODEL_KEY=')));
    assert(environments.every((environment) => !environment.includes(KEY)));
    assert.deepEqual(gateway.placesOf(KEY), []);
    assert(gateway.placesOf('hello world').length >= 2, 'The search finds what is in the journal and the spool');
    await gateway.call('session.close', { sessionId });
    assert((await gateway.call('session.get', { sessionId })).spending.inputTokens >= 10);
    for (const [file, text] of Object.entries(own)) assert.equal(readFileSync(join(HOME, file), 'utf8'), text);
    assert(!readdirSync(join(HOME, '.codex')).includes('auth.json'));
  });
}

async function talkTo(agent) {
  const { sessionId } = await gateway.call('session.create', {
    agent: `my-${agent}`,
    cwd: join(gateway.folder, agent),
  });
  const call = (operation, params) => gateway.call(operation, { sessionId, ...params });
  const ask = async (prompt) => (await call('session.prompt', prompt)) && (await call('session.wait')).reply;
  return { call, ask };
}

test("gemini keeps its user's instructions and its conversation, and is refused where a folder chooses a login", async () => {
  const { call, ask } = await talkTo('gemini');
  await ask({ text: 'say: one' });
  await call('session.sleep');
  assert.match(await ask({ text: 'history:' }), /say,history$/);
  assert.match(JSON.stringify(model.requests().at(-1)), /Mind the tide/);
  await call('session.close');
  write(join(gateway.folder, 'gemini/.gemini/settings.json'), own['.gemini/settings.json']);
  await assert.rejects(talkTo('gemini'), /gemini\/.gemini\/settings.json sets security.auth.selectedType/);
});

test('opencode passes a picture on, and knows the size of its context', async () => {
  const { call, ask } = await talkTo('opencode');
  const data = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
  await ask({
    content: [
      { type: 'text', text: 'say: seen' },
      { type: 'image', mimeType: 'image/png', data },
    ],
  });
  assert.match(JSON.stringify(model.requests().findLast(({ body }) => body.tools)), /"image_url"/);
  assert.equal((await call('session.get')).usage.size, 128_000);
  await call('session.close');
});
