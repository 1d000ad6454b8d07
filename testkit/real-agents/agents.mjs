// Sets up a user's home in which the real agents use the scripted model. Each is as its maker ships it:
// these settings name the model and keep the agent off the network, and none says what it may do.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const programs = fileURLToPath(new URL('node_modules/.bin', import.meta.url));

/**
 * For each agent: its command, its newest `version` of ACP, how it is pointed at a model, and what it lets a user choose so that it asks
 * `least` and `most`.
 */
export const agents = {
  claude: {
    command: ['claude-agent-acp'],
    least: ['mode', 'acceptEdits'],
    most: ['mode', 'default'],
    version: 2,
    env: (model) => ({
      ANTHROPIC_BASE_URL: model,
      ANTHROPIC_API_KEY: 'unused',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
    }),
  },
  codex: {
    command: ['codex-acp'],
    least: ['mode', 'agent-full-access'],
    most: ['mode', 'read-only'],
    version: 2,
    files: (model) => ({
      // With a model that it does not know, Codex adds a warning to every reply.
      '.codex/config.toml': `model = "gpt-5.5"
model_provider = "scripted"
features = { plugins = false, apps = false }
model_providers.scripted = { name = "scripted", base_url = "${model}/v1", wire_api = "responses" }
`,
    }),
  },
  opencode: {
    command: ['opencode', 'acp'],
    env: () => ({ OPENCODE_DISABLE_MODELS_FETCH: '1' }),
    files: (model) => ({
      '.config/opencode/opencode.json': JSON.stringify({
        model: 'scripted/scripted',
        small_model: 'scripted/scripted',
        enabled_providers: ['scripted'],
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${model}/v1`, apiKey: 'unused' },
            models: {
              scripted: {
                limit: { context: 200000, output: 8000 },
                modalities: { input: ['text', 'image'], output: ['text'] },
              },
            },
          },
        },
      }),
    }),
  },
  gemini: {
    command: ['gemini', '--acp'],
    least: ['mode', 'yolo'],
    most: ['mode', 'default'],
    env: (model) => ({ GOOGLE_GEMINI_BASE_URL: model, GEMINI_API_KEY: 'unused', GEMINI_MODEL: 'scripted' }),
    files: (_, home) => ({
      '.gemini/settings.json': JSON.stringify({ security: { auth: { selectedType: 'gemini-api-key' } } }),
      // What a user's "yes" to its first question leaves. Without it, no mode can ask less.
      '.gemini/trustedFolders.json': JSON.stringify({ [dirname(home)]: 'TRUST_FOLDER' }),
    }),
  },
  copilot: {
    command: ['copilot', '--acp'],
    least: ['allow_all', 'on'],
    most: ['allow_all', 'off'],
    env: (model) => ({
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
      COPILOT_MODEL: 'scripted',
      COPILOT_PROVIDER_BASE_URL: `${model}/v1`,
    }),
  },
};

/** Returns a whole environment, so that none of the user's own keys and proxies gets in. */
export function setUp(modelPort, home) {
  const model = `http://127.0.0.1:${modelPort}`;
  const env = { PATH: `${programs}:${process.env.PATH}`, HOME: home, SHELL: '/bin/bash', LANG: 'C.UTF-8' };
  // Compiling is most of what it costs to start an agent again.
  env.NODE_COMPILE_CACHE = join(dirname(home), 'node-cache');
  mkdirSync(home, { recursive: true });
  for (const agent of Object.values(agents)) {
    Object.assign(env, agent.env?.(model));
    for (const [name, text] of Object.entries(agent.files?.(model, home) ?? {})) {
      mkdirSync(dirname(join(home, name)), { recursive: true });
      writeFileSync(join(home, name), text);
    }
  }
  return env;
}
