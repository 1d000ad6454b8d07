#!/usr/bin/env node
// An ACP v1 agent that keeps its conversations beside $AGENT_LOG, and writes all that it knows to $AGENT_LOG.heard at
// each prompt. It obeys `say:`, `run:` and `slow:` as the scripted model does. `ask: COMMAND` asks leave to run that,
// and `error: N MESSAGE` fails this prompt and the next ones, N in all. Each ability is a flag:
//   --load   --fork   --ignores-point (of a fork)   --steer   --steers-late (the turn has always just ended)
//   --tokens (1,000 in and 100 out a turn)   --cost (a running cost, 0.25 more each turn)
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const has = (flag) => process.argv.includes(`--${flag}`);
const log = process.env.AGENT_LOG;
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const read = (sessionId) => JSON.parse(readFileSync(`${log}.${sessionId}.chat`, 'utf8'));
let cancelled = false;
let steered;
const answers = new Map();

function ask(sessionId, command) {
  const id = randomUUID();
  const toolCall = { toolCallId: id, title: 'Run a command', kind: 'execute', rawInput: { command } };
  const options = [
    { optionId: 'yes', name: 'Allow', kind: 'allow_once' },
    { optionId: 'no', name: 'Deny', kind: 'reject_once' },
  ];
  send({ id, method: 'session/request_permission', params: { sessionId, toolCall, options } });
  return new Promise((resolve) => answers.set(id, resolve));
}

function save(session) {
  writeFileSync(`${log}.${session.sessionId}.chat`, JSON.stringify(session));
  return { sessionId: session.sessionId };
}

function tell(sessionId, { voice, messageId, text }) {
  const update = { sessionUpdate: `${voice}_message_chunk`, messageId, content: { type: 'text', text } };
  send({ method: 'session/update', params: { sessionId, update } });
}

async function answer(sessionId, prompt) {
  const session = read(sessionId);
  const add = (voice, text) => {
    session.messages.push({ voice, text, messageId: randomUUID() });
    save(session);
    if (voice === 'agent') tell(sessionId, session.messages.at(-1));
  };
  add('user', prompt.map(({ text }) => text).join(''));
  writeFileSync(`${log}.heard`, JSON.stringify(session.messages));
  const [, verb, rest] = /^(\w+): ?(.*)/s.exec(prompt.at(-1).text) ?? [];
  if (verb === 'run') spawnSync('sh', ['-c', rest]);
  if (verb === 'error') session.errors = Array(parseInt(rest)).fill(rest.replace(/^\d+ /, ''));
  const error = session.errors?.pop();
  if (error) throw save(session) && new Error(error);
  const leave = verb === 'ask' && (await ask(sessionId, rest)).outcome.optionId;
  if (cancelled && verb === 'ask') return { stopReason: 'cancelled' };
  if (has('cost')) {
    session.cost = (session.cost ?? 0) + 0.25;
    const update = {
      sessionUpdate: 'usage_update',
      used: 1100,
      size: 9000,
      cost: { amount: session.cost, currency: 'USD' },
    };
    send({ method: 'session/update', params: { sessionId, update } });
  }
  add('agent', verb === 'say' ? rest : leave ? `the answer was ${leave}` : 'done');
  for (let step = 0; verb === 'slow' && step < 10 * rest && !cancelled && !steered; step++) await sleep(10);
  const usage = has('tokens') ? { inputTokens: 1000, outputTokens: 100, totalTokens: 1100 } : undefined;
  const next = steered;
  steered = undefined;
  return next ? answer(sessionId, next) : { stopReason: cancelled ? 'cancelled' : 'end_turn', usage };
}

const methods = {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: {
      loadSession: has('load'),
      sessionCapabilities: { list: has('load') ? {} : null, fork: has('fork') ? {} : null },
    },
    _meta: { steering: { supported: has('steer') } },
  }),
  'session/new': ({ cwd }) => save({ sessionId: randomUUID(), cwd, messages: [] }),
  'session/load': ({ sessionId }) => read(sessionId).messages.forEach((message) => tell(sessionId, message)),
  'session/list': () => ({
    sessions: readdirSync(dirname(log))
      .filter((name) => name.endsWith('.chat'))
      .map((name) => read(name.slice(basename(log).length + 1, -'.chat'.length)))
      .map(({ sessionId, cwd, messages }) => ({ sessionId, cwd, title: messages[0]?.text })),
  }),
  'session/fork'({ sessionId, cwd, _meta }) {
    const { messages, cost } = read(sessionId);
    const point = has('ignores-point') ? undefined : _meta?.jetbrains?.air.fork.messageId;
    const end = point ? messages.findIndex(({ messageId }) => messageId === point) + 1 : messages.length;
    return save({ sessionId: randomUUID(), cwd, cost, messages: messages.slice(0, end) });
  },
  'session/prompt'({ sessionId, prompt }) {
    cancelled = false;
    return answer(sessionId, prompt);
  },
  'session/cancel': () => void (cancelled = true),
  '_session/steering'({ prompt }) {
    if (has('steers-late')) return { outcome: 'promptRequired' };
    steered = prompt;
    return { outcome: 'injected' };
  },
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params, result: answered } = JSON.parse(line);
  if (!method) return answers.get(id)(answered);
  try {
    const result = (await methods[method](params)) ?? {};
    if (id !== undefined) send({ id, result });
  } catch (error) {
    send({ id, error: { code: -32603, message: error.message } });
  }
});
