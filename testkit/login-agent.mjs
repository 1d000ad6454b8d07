// An agent that refuses sessions until its user logs in, in each of the ways that real agents have. It echoes prompts.
// $AGENT_LOG.key is its stored login.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const stored = `${process.env.AGENT_LOG}.key`;
const CODE = 'the-right-code';
const lines = createInterface({ input: process.stdin });
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const refuse = (message) => Promise.reject({ code: -32000, message });
let typed = () => {};
let answered = () => {};
let loggedInHere = false;

/** Prints a link and reads a code, as Claude's command and Gemini's own method do. */
async function readCode() {
  console.error('Loading settings, see https://example.org/manual');
  process.stdout.write('\x1b[2JPlease visit:\n\nhttps://example.org/oauth?state=1\n\x1b[1GEnter the code: \x1b[9G');
  const line = await new Promise((resolve) => (typed = resolve));
  console.error(`You typed ${line}`);
  if (line === CODE) writeFileSync(stored, '');
  return line === CODE;
}

const logins = {
  paste: async () => (await readCode()) || refuse('Wrong code'),
  async device() {
    const params = { mode: 'url', url: 'https://example.org/device', message: 'Enter this code: ABCD-1234' };
    send({ id: 'page', method: 'elicitation/create', params: { ...params, elicitationId: 'page' } });
    if ((await new Promise((resolve) => (answered = resolve))).action === 'accept') writeFileSync(stored, '');
  },
  key: ({ 'api-key': { apiKey } }) =>
    apiKey.startsWith('sk-') ? writeFileSync(stored, apiKey) : refuse(`${apiKey} is no key`),
  process: () => (loggedInHere = true),
  empty: () => {},
};

const methods = {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: { auth: { logout: {} } },
    authMethods: [
      { id: 'key', name: 'API key', _meta: { 'api-key': { provider: 'openai' } } },
      { id: 'device', name: 'Device code', description: 'Open a page and enter a code' },
      { id: 'paste', name: 'Pasted code' },
      { id: 'process', name: 'For this process' },
      { id: 'empty', name: 'With no credentials' },
      { id: 'proxy', name: 'Proxy', _meta: { gateway: {} } },
      {
        id: 'command',
        name: 'Its own command',
        _meta: { 'terminal-auth': { command: 'node', args: [process.argv[1], 'login'] } },
      },
    ],
  }),
  authenticate: async ({ methodId, _meta }) => void (await logins[methodId](_meta)),
  logout: () => rmSync(stored, { force: true }),
  'session/new': () => (loggedInHere || existsSync(stored) ? { sessionId: 's' } : refuse('Authentication required')),
  'session/prompt'({ sessionId, prompt }) {
    const content = { type: 'text', text: `Heard ${prompt[0].text}` };
    send({
      method: 'session/update',
      params: { sessionId, update: { sessionUpdate: 'agent_message_chunk', content } },
    });
    return { stopReason: 'end_turn' };
  },
};

lines.on('line', async (line) => {
  if (!line.startsWith('{')) return typed(line);
  const { id, method, params, result } = JSON.parse(line);
  if (!method) return answered(result);
  if (id === undefined) return;
  try {
    send({ id, result: (await methods[method](params)) ?? {} });
  } catch (error) {
    send({ id, error: { code: error.code ?? -32603, message: error.message } });
  }
});

if (process.argv[2] === 'login') process.exit((await readCode()) ? 0 : 1);
