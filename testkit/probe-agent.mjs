#!/usr/bin/env node
// An ACP v1 agent with no model behind it: the prompt's text says what to do.
// Numbered chunks ("#17 ...") let a client prove that nothing was lost, repeated or reordered.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, readFileSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const line = (message) => JSON.stringify({ jsonrpc: '2.0', ...message }) + '\n';
const write = async (data) => process.stdout.write(data) || once(process.stdout, 'drain');
const update = (sessionId, update) => line({ method: 'session/update', params: { sessionId, update } });
const chunk = (sessionId, text) =>
  update(sessionId, { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });

/** In a sandbox an id means something only together with its namespace. */
const named = (pid) => `${pid}@${statSync('/proc/self/ns/pid', { throwIfNoEntry: false })?.ino}`;

const answers = new Map();
let requests = 0;
function request(method, params) {
  const id = ++requests;
  write(line({ id, method, params }));
  return new Promise((resolve) => answers.set(id, resolve));
}

const WORDS = 'the of and to in is that for it with as on this file test class return error value config'.split(' ');
function prose(seed, bytes) {
  let text = '';
  for (let x = seed + 1; text.length < bytes;) {
    x = (Math.imul(x, 1103515245) + 12345) >>> 0;
    text += WORDS[(x >>> 16) % WORDS.length] + ' ';
  }
  return text.slice(0, bytes);
}

function excess(how) {
  if (how === 'deep') return JSON.parse('['.repeat(300) + ']'.repeat(300));
  return how === 'wide' ? Array(1_000_001).fill(0) : '"id":0,'.padEnd(+how, 'x');
}

let prompts = 0;
const commands = {
  // flood N [BYTES]: N chunks as fast as stdout takes them.
  async flood(turn, n, bytes = 32) {
    const texts = Array.from({ length: 4093 }, (_, i) => prose(i, +bytes));
    const [head, tail] = chunk(turn.sessionId, '\0').split('\\u0000');
    for (let i = 0; i < n && !turn.cancelled;) {
      let batch = '';
      for (const end = Math.min(i + 256, n); i < end; i++) batch += `${head}#${i} ${texts[i % 4093]}${tail}`;
      await write(batch);
      await new Promise(setImmediate);
    }
  },
  // recite FILE [MS]: its text in pieces the size of a model's tokens, MS apart.
  async recite(turn, file, ms = 1) {
    for (const piece of readFileSync(file, 'utf8').match(/\s*\S{1,8}/g)) {
      await turn.say(piece);
      await sleep(+ms);
    }
  },
  // repeat FILE N: a tool whose N updates each hold all of the file's text so far.
  async repeat(turn, file, n) {
    const output = readFileSync(file, 'utf8');
    const tool = (fields) => write(update(turn.sessionId, { toolCallId: 'repeat', ...fields }));
    await tool({ sessionUpdate: 'tool_call', title: 'make', kind: 'execute' });
    for (let i = 1; i <= n; i++) {
      const content = [{ type: 'content', content: { type: 'text', text: output.slice(0, (output.length * i) / n) } }];
      await tool({ sessionUpdate: 'tool_call_update', status: i < n ? 'in_progress' : 'completed', content });
    }
  },
  // pace N MS: N chunks MS apart, each with the monotonic clock in nanoseconds.
  async pace(turn, n, ms) {
    for (let i = 0; i < n && !turn.cancelled; i++) {
      await write(chunk(turn.sessionId, `#${i} @${process.hrtime.bigint()} `));
      await sleep(+ms);
    }
  },
  // ask: one permission request; says which option was chosen.
  async ask(turn) {
    const toolCall = { toolCallId: randomUUID(), title: 'Edit notes.txt', kind: 'edit', status: 'pending' };
    await write(update(turn.sessionId, { sessionUpdate: 'tool_call', ...toolCall }));
    const options = [
      { optionId: 'yes', name: 'Allow', kind: 'allow_once' },
      { optionId: 'no', name: 'Reject', kind: 'reject_once' },
    ];
    const { result } = await request('session/request_permission', { sessionId: turn.sessionId, toolCall, options });
    await turn.say(`chose ${result?.outcome?.optionId ?? result?.outcome?.outcome}`);
  },
  // read PATH: asks the client for a file.
  async read(turn, path) {
    const { result, error } = await request('fs/read_text_file', { sessionId: turn.sessionId, path });
    await turn.say(result ? result.content : `refused: ${error.message}`);
  },
  // append FILE WORD: adds a line by itself.
  append: (turn, file, word) => appendFileSync(file, `${word}\n`),
  // peek FILE: says whether it can read the file by itself.
  peek: async (turn, file) =>
    turn.say(
      await readFile(file).then(
        (bytes) => `${bytes.length} bytes`,
        (error) => error.code,
      ),
    ),
  // big BYTES: a single very long line.
  big: (turn, bytes) => turn.say('x'.repeat(+bytes)),
  // overask BYTES|deep|wide: a request with so much in it, and its id last; says the error that it got.
  async overask(turn, how) {
    const id = ++requests;
    write(line({ method: '_probe/ask', params: { sessionId: turn.sessionId, excess: excess(how) }, id }));
    const { error } = await new Promise((resolve) => answers.set(id, resolve));
    await turn.say(`${error.data.code}: ${error.message}`);
  },
  // overreply BYTES|deep|wide: ends the turn with a reply that has so much in it.
  overreply: (turn, how) => void (turn.meta = { excess: excess(how) }),
  // noise: what careless agents print between protocol lines.
  async noise(turn) {
    await write('Loaded cached credentials.\n\n\x1b[32mready\x1b[0m\n[1, 2]\n');
    process.stderr.write('warning: something minor\n'.repeat(10_000));
    await write(chunk(turn.sessionId, 'after the noise').replace('\n', '\r\n'));
  },
  // drip: one chunk, a byte at a time, so that characters are split between reads.
  async drip(turn) {
    for (const byte of Buffer.from(chunk(turn.sessionId, 'naïve 你好 🚢'))) {
      await write(Buffer.of(byte));
      await sleep(1);
    }
  },
  // child: leaves a long-running child process and says its pid.
  child: (turn) => turn.say(`child ${named(spawn('sleep', ['600'], { stdio: 'ignore' }).pid)}`),
  // status: this process's pid and how many prompts it has been sent.
  status: (turn) => turn.say(`pid ${named(process.pid)} prompts ${prompts}`),
  // hang: never ends the turn, cancelled or not.
  hang: () => new Promise(() => {}),
  // deaf: never reads its input again.
  async deaf(turn) {
    process.stdin.pause();
    setInterval(() => {}, 60_000);
    await turn.say('not listening');
    await commands.hang();
  },
  // babble: one line that has no end until the turn is cancelled.
  async babble(turn) {
    for (const piece = 'x'.repeat(65_536); !turn.cancelled; await new Promise(setImmediate)) await write(piece);
    await write('\n');
  },
  // crash: dies in the middle of a line.
  async crash(turn) {
    await turn.say('about to crash');
    process.stderr.write('fatal: out of cheese\n');
    process.stdout.write('{"jsonrpc":"2.0","meth', () => process.exit(7));
    await commands.hang();
  },
};

const turns = new Map();
const methods = {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: {},
    agentInfo: { name: 'probe', version: '1' },
    authMethods: [],
  }),
  'session/new': () => ({ sessionId: `probe-${randomUUID()}` }),
  'session/cancel': ({ sessionId }) => void Object.assign(turns.get(sessionId) ?? {}, { cancelled: true }),
  async 'session/prompt'({ sessionId, prompt }) {
    prompts++;
    const turn = { sessionId, cancelled: false, say: (text) => write(chunk(sessionId, text)) };
    turns.set(sessionId, turn);
    const text = prompt
      .filter((block) => !block.text?.startsWith('<stayline-briefing>'))
      .map((block) => block.text ?? '')
      .join(' ')
      .trim();
    const [name, ...args] = text.split(/\s+/);
    await (Object.hasOwn(commands, name) ? commands[name](turn, ...args) : turn.say(text));
    return { stopReason: turn.cancelled ? 'cancelled' : 'end_turn', _meta: turn.meta };
  },
};

process.stdout.setMaxListeners(0).on('error', () => process.exit(1));
createInterface({ input: process.stdin })
  .on('close', () => process.exit(0))
  .on('line', async (text) => {
    if (!text.trim()) return;
    let message;
    try {
      message = JSON.parse(text);
    } catch {
      return write(line({ id: null, error: { code: -32700, message: 'Parse error' } }));
    }
    const { id, method, params } = message;
    if (method === undefined) return answers.get(id)?.(message);
    const reply = Object.hasOwn(methods, method)
      ? { result: await methods[method](params) }
      : { error: { code: -32601, message: `Method not found: ${method}` } };
    if (id !== undefined) write(line({ id, ...reply }));
  });
