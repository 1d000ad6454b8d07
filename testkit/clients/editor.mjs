// An editor on the official ACP SDK. It keeps all that it hears, and checks each message against the schemas.
import * as v1 from '@agentclientprotocol/sdk';
import { createHttpStream } from '@agentclientprotocol/sdk/experimental/http-client';
import * as v2 from '@agentclientprotocol/sdk/experimental/v2';
import { createWebSocketStream } from '@agentclientprotocol/sdk/experimental/ws-client';
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http2 from 'node:http2';
import { Readable, Writable } from 'node:stream';
import WebSocket from 'ws';
import { until } from './gateway.mjs';
import { faultIn } from './schemas.mjs';

/** Node's own fetch speaks only HTTP/1.1. */
function fetchOver(session) {
  return async (url, { method, headers, body, signal }) => {
    const { pathname, search } = new URL(url);
    const stream = session.request(
      { ...Object.fromEntries(headers), ':method': method, ':path': pathname + search },
      { signal },
    );
    const [{ ':status': status, ...rest }] = await once(stream.end(body), 'response');
    return new Response(Readable.toWeb(stream), { status, headers: Object.entries(rest) });
  };
}

export function launch({ command, args, quiet, ...options }) {
  const child = spawn(command, args, { ...options, stdio: ['pipe', 'pipe', quiet ? 'ignore' : 'inherit'] });
  const exited = once(child, 'exit');
  // A test that fails does not get as far as `end`.
  const end = () => child.kill();
  process.once('exit', end);
  child.once('exit', () => process.off('exit', end));
  return {
    stream: v1.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)),
    end: () => child.stdin.end() && exited,
    endWith: (message) => child.stdin.end(`${JSON.stringify(message)}\n`) && exited,
  };
}

const bearer = (gateway) => ({ authorization: `Bearer ${gateway.token}` });
export const transports = {
  stdio: (gateway, agent, ...more) => launch(gateway.command('acp', '--agent', agent, ...more)),
  websocket: (gateway, agent) => ({
    stream: createWebSocketStream(`${gateway.url.replace('http', 'ws')}/acp?agent=${agent}`, {
      WebSocket,
      headers: bearer(gateway),
    }),
  }),
  'http/1.1': (gateway, agent) => ({
    stream: createHttpStream(`${gateway.url}/acp?agent=${agent}`, { headers: bearer(gateway) }),
  }),
  'http/2'(gateway, agent) {
    const session = http2.connect(gateway.url);
    return {
      stream: createHttpStream(`${gateway.url}/acp?agent=${agent}`, {
        headers: bearer(gateway),
        fetch: fetchOver(session),
      }),
      end: () => new Promise((resolve) => session.close(resolve)),
    };
  },
};

export class Editor {
  /** Every message from the agent's side. A reply also has the method of its request, as `answers`. */
  heard = [];
  /** The open questions. Each has `params`, `signal` and `answer`. */
  #questions = [];
  #faults = [];

  static async connect(version, transport) {
    const editor = new Editor(version, transport);
    const elicitation = { form: {}, url: {} };
    editor.initialized = await editor.request(
      'initialize',
      version === 1
        ? {
            protocolVersion: 1,
            clientCapabilities: { elicitation, auth: { terminal: true }, session: { configOptions: { boolean: {} } } },
          }
        : {
            protocolVersion: 2,
            info: { name: 'editor', version: '1' },
            capabilities: { elicitation, auth: { terminal: {} } },
          },
    );
    return editor;
  }

  constructor(version, transport) {
    this.version = version;
    this.transport = transport;
    const methods = new Map();
    const writer = transport.stream.writable.getWriter();
    const writable = new WritableStream({
      write(message) {
        if (message.method) methods.set(message.id, message.method);
        return writer.write(message);
      },
    });
    const hear = (message, next) => {
      const answers = message.method ? undefined : methods.get(message.id);
      this.heard.push({ ...message, answers });
      if (!transport.unchecked) this.#faults.push(faultIn(version, message, answers));
      next.enqueue(message);
    };
    const ask = ({ params, signal }) => new Promise((answer) => this.#questions.push({ params, signal, answer }));
    this.connection = (version === 1 ? v1 : v2)
      .client()
      .onRequest('session/request_permission', ask)
      .onRequest('elicitation/create', ask)
      .onNotification('*', () => {})
      .connect({ writable, readable: transport.stream.readable.pipeThrough(new TransformStream({ transform: hear })) });
  }

  request(method, params, options) {
    return this.connection.agent.request(method, params, options);
  }

  notify(method, params) {
    return this.connection.agent.notify(method, params);
  }

  async open(cwd) {
    return (await this.request('session/new', { cwd, mcpServers: [] })).sessionId;
  }

  replay(sessionId, cwd) {
    const params = { sessionId, cwd, mcpServers: [] };
    return this.version === 1
      ? this.request('session/load', params)
      : this.request('session/resume', { ...params, replayFrom: { type: 'start' } });
  }

  /** Runs a turn, and returns how it ended: in v1 the reply, and in v2 the idle state. */
  async turn(sessionId, text) {
    const ends = () => this.updates(sessionId, 'state_update').filter((update) => update.stopReason);
    const before = ends().length;
    const reply = await this.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
    if (this.version === 1) return reply;
    const end = await until(() => ends()[before], 240); // A turn may last through several restarts.
    assert(
      this.updates(sessionId).some((update) => update.messageId === reply.messageId),
      'The prompt is echoed under its id',
    );
    if (end.error) throw end.error;
    return end;
  }

  question() {
    return until(() => this.#questions.shift());
  }

  updates(sessionId, kind = '') {
    return this.heard
      .filter(({ method, params }) => method === 'session/update' && params.sessionId === sessionId)
      .map(({ params }) => params.update)
      .filter((update) => update.sessionUpdate.startsWith(kind));
  }

  /** Returns what a user would read: chunks are added to their messages, and whole ones replace them. */
  text(sessionId, kind = 'agent_message') {
    const messages = new Map();
    for (const { messageId, content } of this.updates(sessionId, kind)) {
      const key = this.version === 2 ? messageId : '';
      messages.set(
        key,
        Array.isArray(content) ? content.map((block) => block.text).join('') : (messages.get(key) ?? '') + content.text,
      );
    }
    return [...messages.values()].join('');
  }

  /** Closes, and fails if any message was not valid. */
  async close() {
    this.connection.close();
    await this.transport.end?.();
    assert.deepEqual(this.#faults.filter(Boolean), []);
  }
}

export const choose = (optionId) => ({ outcome: { outcome: 'selected', optionId } });
