#!/usr/bin/env node
// An ACP agent with the habits of real ones, chosen by flags and by the prompt's first word.
// It appends every line that it receives to $AGENT_LOG, and keeps its context beside that file.
import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const has = (flag) => process.argv.includes(`--${flag}`);
const v2 = has('v2');
const log = process.env.AGENT_LOG;
/** In a sandbox an id means something only together with its namespace. */
const named = (pid) => `${pid}@${statSync('/proc/self/ns/pid', { throwIfNoEntry: false })?.ino}`;
const never = new Promise(() => {});
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const refuse = (code, message, data) => Promise.reject({ code, message, data });

const processName = randomUUID().slice(0, 8);
let sessionId;
let cancelled = false;
let withdrawn;
let loggedIn = false;
let turns = 0;
let hooks;
let insists = false;
let orphaned = false;
let restored = false;

/** A test makes a file to give a habit to processes that have yet to start. */
const marked = (habit) => existsSync(`${log}.${habit}`);
const update = (update, beside) => send({ method: 'session/update', params: { sessionId, update, ...beside } });
const chunk = (text) => ({
  sessionUpdate: 'agent_message_chunk',
  content: { type: 'text', text },
  ...(v2 && { messageId: `reply-${processName}-${turns}` }),
});
const say = (text) => update(chunk(text));
const state = (state, fields) => update({ sessionUpdate: 'state_update', state, ...fields });
const memory = () =>
  existsSync(`${log}.${sessionId}`) ? readFileSync(`${log}.${sessionId}`, 'utf8').trim().split('\n') : [];

const answers = new Map();
function request(method, params) {
  const id = answers.size;
  send({ id, method, params: { sessionId, ...params } });
  return new Promise((resolve) => answers.set(id, resolve));
}

const options = [
  { optionId: 'go', name: 'Allow', kind: 'allow_once' },
  { optionId: 'stop', name: 'Reject', kind: 'reject_once' },
];
function askPermission() {
  const change = {
    type: 'diff',
    changes: [{ operation: 'add', path: '/a' }],
    patch: { format: 'git_patch', text: '+one\n' },
  };
  const toolCall = { toolCallId: 'edit', title: 'Edit a', kind: 'edit', ...(v2 && { content: [change] }) };
  update({ sessionUpdate: v2 ? 'tool_call_update' : 'tool_call', ...toolCall });
  return request(
    'session/request_permission',
    v2 ? { title: 'Edit a', subject: { type: 'tool_call', toolCall }, options } : { toolCall, options },
  );
}

const values = { mode: 'ask', model: 'small', fast: false, effort: 'low' };
function settings() {
  const listed = (key, ...names) => names.map((name) => ({ [key]: name, name }));
  if (has('old-settings')) {
    return {
      modes: { currentModeId: values.mode, availableModes: listed('id', 'ask', 'auto') },
      models: { currentModelId: values.model, availableModels: listed('modelId', 'small', 'large') },
    };
  }
  const option = (id, fields) => ({ [v2 ? 'configId' : 'id']: id, name: id, currentValue: values[id], ...fields });
  const select = (id, ...names) => option(id, { type: 'select', category: id, options: listed('value', ...names) });
  return {
    configOptions: [
      select('mode', 'ask', 'auto'),
      select('model', 'small', 'large'),
      option('fast', { type: 'boolean' }),
      // As with OpenCode's variants, it is there only for one model.
      ...(marked('efforts') && values.model === 'large' ? [select('effort', 'low', 'high')] : []),
    ],
  };
}

const commands = {
  history: () => say(memory().join(',')),
  settings: () => say(`${values.mode} ${values.model} ${values.fast}`),
  env: (name) => say(process.env[name]),
  pid: () => say(named(process.pid)),
  fail: () => refuse(400, 'the model said no', { retry: false }),
  // Fails with so many bytes of detail.
  rant: (bytes) => refuse(400, 'the model said a lot', 'x'.repeat(bytes)),
  expired: () => refuse(-32000, 'Your login has expired'),
  late: () => void sleep(50).then(() => say('one more thing')),
  // Works until a file exists, or the turn is cancelled.
  async until(file) {
    say('waiting');
    while (!existsSync(file) && !cancelled) await sleep(5);
    say(' done');
  },
  // Cannot be cancelled until its request has been answered.
  async ask() {
    say(`chose ${JSON.stringify((await askPermission()).result.outcome)}`);
  },
  // sh COMMAND: runs it in the session's folder.
  sh: (...words) => say(`${spawnSync('sh', ['-c', words.join(' ')]).status}`),
  // shell COMMAND: runs it as a tool call, and says its status and then its output.
  shell(...words) {
    const { status, stdout } = spawnSync('sh', ['-c', `exec 2>&1; ${words.join(' ')}`], { encoding: 'utf8' });
    const content = [{ type: 'content', content: { type: 'text', text: stdout } }];
    update({
      sessionUpdate: 'tool_call',
      toolCallId: randomUUID(),
      title: 'Run',
      kind: 'execute',
      status: status ? 'failed' : 'completed',
      content,
    });
    say(`${status}\n${stdout}`);
  },
  // Please ANYTHING: sends the updates that the JSON file $AGENT_SCRIPT lists. One with "ask" is a permission request.
  async Please() {
    for (const step of JSON.parse(readFileSync(process.env.AGENT_SCRIPT, 'utf8'))) {
      if (step.ask) await request('session/request_permission', { toolCall: step.ask, options, ...step.with });
      else update(step);
    }
  },
  // use JSON: announces that tool call, and asks leave for it by its id alone.
  async use(...json) {
    update({ sessionUpdate: 'tool_call', toolCallId: 'use', title: 'Use', ...JSON.parse(json.join(' ')) });
    const { result } = await request('session/request_permission', { toolCall: { toolCallId: 'use' }, options });
    say(result.outcome.optionId);
  },
  // hooked JSON: runs the hook that it was given as Claude is, for that call, and says what the hook printed.
  async hooked(...json) {
    const hook = spawn('sh', ['-c', hooks.PreToolUse[0].hooks[0].command], { stdio: ['pipe', 'pipe', 'inherit'] });
    hook.stdin.end(json.join(' '));
    say(Buffer.concat(await hook.stdout.toArray()).toString() || 'went ahead');
  },
  // Like Codex, it gives up its turn at a refusal. Told to go on, it asks again if the word is "again".
  async quits(word) {
    insists = word === 'again';
    cancelled = (await askPermission()).result.outcome.optionId === 'stop';
  },
  The: (...words) => (insists ? commands.quits('again') : say(words.join(' '))),
  // From now on it has lost its inner process.
  orphaned: () => void (orphaned = true),
  unknown: async () => say(`${(await request('fs/write_text_file', { path: '/a' })).error.code}`),
  async withdraw() {
    const answer = askPermission();
    send({ method: '$/cancel_request', params: { requestId: answers.size - 1 } });
    say(`got ${(await answer).error.code}`);
  },
  async form() {
    const properties = { colour: { type: 'string', enum: ['red', 'blue'] }, count: { type: 'integer' } };
    const requestedSchema = { type: 'object', properties, required: ['colour'] };
    say(
      JSON.stringify(
        (await request('elicitation/create', { mode: 'form', message: 'Which?', requestedSchema })).result,
      ),
    );
  },
  // Each update repeats all output so far.
  async tool(count, bytes) {
    update({ sessionUpdate: 'tool_call', toolCallId: 'run', title: 'Run it', status: 'in_progress' });
    for (let i = 1; i <= count; i++) {
      const content = [{ type: 'content', content: { type: 'text', text: `${i}:`.padEnd(i * bytes, 'x') } }];
      update({ sessionUpdate: 'tool_call_update', toolCallId: 'run', content });
      await new Promise((resolve) => process.stdout.write('', resolve));
    }
  },
  report() {
    update({ sessionUpdate: 'usage_update', used: 10, size: 100, cost: { amount: 0.25, currency: 'USD' } });
    update({ sessionUpdate: 'usage_update', used: 20, size: 100 });
    update({ sessionUpdate: 'session_info_update', title: 'A title from the agent' });
    const entries = [{ content: 'Think', priority: 'high', status: 'pending' }];
    update(
      v2
        ? { sessionUpdate: 'plan_update', plan: { type: 'items', planId: 'p', entries } }
        : { sessionUpdate: 'plan', entries },
    );
  },
  odd() {
    const raw = '{ "future":1.50, "sessionUpdate":"hologram", "text":"\\u00e9" }';
    process.stdout.write(
      `{"params":{"update":${raw},"sessionId":"${sessionId}"},"method":"session/update","jsonrpc":"2.0"}\n`,
    );
    update(chunk('with company'), { _meta: { trace: 7 } });
    update(chunk('from a child'), { sessionId: 'child' });
    send({ method: '_vendor/status', params: { fine: true } });
  },
  astronomical() {
    const line = (message) => process.stdout.write(`${JSON.stringify(message).replaceAll('"N"', '1e99999999999')}\n`);
    for (const sessionUpdate of ['usage_update', 'tool_call']) {
      line({ method: 'session/update', params: { sessionId, update: { sessionUpdate, toolCallId: 't', used: 'N' } } });
    }
    line({ method: '_vendor/size', params: { size: 'N' } });
  },
  escapes: () => say('a\x1b]0;title\x07b\x1b[2Jc\x9b31md\x1b[31me'),
  // Ignores cancel and TERM. One child has its own group; the other has no parent either.
  stubborn() {
    process.on('SIGTERM', () => {});
    const grouped = spawn('sleep', ['600'], { detached: true, stdio: 'ignore', env: {} });
    const parent = spawn('sh', ['-c', 'sleep 600 >/dev/null & echo $!'], { detached: true });
    parent.stdout.once('data', (orphan) => say([process.pid, grouped.pid, Number(orphan)].map(named).join(' ')));
    return never;
  },
  // In v2, starts work that nobody asked for.
  unbidden: () =>
    void sleep(50).then(() => [state('running'), say('by myself'), state('idle', { stopReason: 'end_turn' })]),
};

async function work(text) {
  if (has('asks-late') && !loggedIn) return refuse(-32000, 'Authentication required');
  if (orphaned) return refuse(-32002, 'Resource not found');
  if (marked('broken') || (restored && marked('hollow'))) return refuse(-32603, 'Internal error', 'it is odd');
  cancelled = false;
  turns++;
  const [name, ...args] = text.split(' ');
  appendFileSync(`${log}.${sessionId}`, `${name}\n`);
  await (Object.hasOwn(commands, name) ? commands[name](...args) : say(text));
  return { stopReason: cancelled ? 'cancelled' : 'end_turn', usage: { totalTokens: 15 } };
}

async function restore(params) {
  if (has('forgets')) return refuse(-32002, 'no such session');
  if (marked('locked-once')) return rmSync(`${log}.locked-once`) ?? refuse(-32603, 'Another process holds it');
  if (marked('hangs')) return never;
  if (marked('crashes')) process.exit(3);
  hooks = params._meta?.claudeCode.options.settings.hooks;
  restored = true;
  sessionId = params.sessionId;
  const replay = async () => {
    for (const word of memory()) await sleep(10).then(() => say(`replayed ${word}`));
  };
  if (v2) state('idle', { stopReason: 'end_turn' });
  else if (has('late-replay')) replay();
  else await replay();
  return settings();
}

// The first login sends the user to a page. Each process must still be told to log in.
async function logIn() {
  if (!existsSync(`${log}.login`)) {
    const page = {
      mode: 'url',
      message: 'Sign in',
      elicitationId: 'page',
      url: 'https://example.org/device',
      requestId: 2,
    };
    if ((await request('elicitation/create', page)).result.action !== 'accept')
      return refuse(-32603, 'The login was given up');
    appendFileSync(`${log}.login`, 'page');
    send({ method: 'elicitation/complete', params: { elicitationId: 'page' } });
  }
  loggedIn = true;
  return {};
}
const logOut = () => rmSync(`${log}.login`, { force: true }) ?? {};

if (has('login')) {
  appendFileSync(`${log}.login`, 'terminal');
  process.exit(0);
}

const methods = {
  initialize({ protocolVersion }) {
    if (has('only-v2') && protocolVersion < 2) return refuse(-32022, 'Too old', { requested: 1, supported: [2] });
    const info = { name: 'quirks', version: '7.1' };
    const id = v2 ? 'methodId' : 'id';
    const authMethods = [{ [id]: 'cli', type: 'terminal', name: 'Sign in', args: ['--login'] }];
    if (has('needs-login') || has('asks-late'))
      authMethods.push({ [id]: 'page', name: 'Sign in on a page', ...(v2 && { type: 'agent' }) });
    if (v2) return { protocolVersion: 2, info, authMethods, capabilities: { session: { prompt: { image: {} } } } };
    const agentCapabilities = { loadSession: true, promptCapabilities: { image: true }, auth: { logout: {} } };
    return { protocolVersion: has('claims-v2') ? 2 : 1, agentInfo: info, authMethods, agentCapabilities };
  },
  'session/new'(params) {
    hooks = params._meta?.claudeCode.options.settings.hooks;
    if (marked('cannot-open')) process.exit(3);
    if (has('mute')) return process.stderr.write('Visit the login page\n') && never;
    if (has('logged-out') || (has('needs-login') && !loggedIn)) return refuse(-32000, 'Authentication required');
    sessionId = randomUUID();
    const review = { name: 'review', description: 'Review', input: { hint: 'what' } };
    if (v2)
      return {
        sessionId,
        ...settings(),
        availableCommands: [{ ...review, type: 'command', input: { ...review.input, type: 'text' } }],
      };
    update({ sessionUpdate: 'available_commands_update', availableCommands: [review] });
    return { sessionId, ...settings() };
  },
  [v2 ? 'auth/login' : 'authenticate']: logIn,
  [v2 ? 'auth/logout' : 'logout']: logOut,
  '_quirks/echo': ({ word, ...rest }) => ({ word, ownSession: rest.sessionId === sessionId }),
  '_quirks/poke': ({ word }) => send({ method: '_quirks/poked', params: { sessionId, word } }),
  '_quirks/slow': () => new Promise((_, reject) => (withdrawn = () => reject({ code: -32800, message: 'Given up' }))),
  '$/cancel_request': () => withdrawn(),
  'session/load': restore,
  'session/resume': restore,
  'session/cancel': () => void (cancelled = true),
  'session/set_mode': ({ modeId }) => (values.mode = modeId) && {},
  'session/set_model': ({ modelId }) => (values.model = modelId) && {},
  'session/set_config_option'({ configId, value, type }) {
    if (v2 && !type) return refuse(-32602, 'type is required');
    values[configId] = value;
    return settings();
  },
  'session/prompt'({ prompt }) {
    const text = prompt.map((block) => block.text?.replace(/^<stayline-briefing>.*/s, '') ?? '').join('');
    if (!v2 || has('stop-reason-in-reply')) return work(text);
    const messageId = randomUUID();
    state('running');
    update({ sessionUpdate: 'user_message', messageId, content: prompt });
    setImmediate(() =>
      work(text)
        .catch((error) => ({ stopReason: 'error', error }))
        .then((end) => state('idle', end)),
    );
    return { messageId };
  },
};

createInterface({ input: process.stdin })
  .on('close', () => process.exit(0))
  .on('line', async (line) => {
    appendFileSync(log, `${line}\n`);
    const { id, method, params, ...reply } = JSON.parse(line);
    if (!method) return answers.get(id)(reply);
    const outcome = await Promise.resolve((methods[method] ?? (() => refuse(-32601, 'Unknown here')))(params)).then(
      (result) => ({ result }),
      (error) => ({ error }),
    );
    if (id !== undefined) send({ id, ...outcome });
  });
