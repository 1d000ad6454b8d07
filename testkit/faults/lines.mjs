// JSON-RPC connections on each carrier. None reconnects or drops a repeat, so a test sees what was on the wire.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { createConnection } from 'node:net';
import { join } from 'node:path';
import WebSocket from 'ws';

class Line {
  #waiting = new Map();
  #lastId = 0;
  #lose;
  lost = new Promise((resolve) => (this.#lose = resolve)).then(() => Promise.reject(new Error('connection lost')));
  isLost = false;

  /** `hear` takes the other side's requests and notifications. */
  constructor(hear) {
    this.hear = hear;
    this.lost.catch(() => {});
  }

  receive = (text) => {
    const message = JSON.parse(text);
    if (this.isLost) return;
    if (message.method) this.hear(message, this);
    else this.#waiting.get(message.id)?.(message);
  };

  close = () => {
    if (this.isLost) return;
    this.isLost = true;
    this.hangUp?.();
    this.#waiting.forEach((settle) => settle({ error: { message: 'connection lost' } }));
    this.#lose();
  };

  async call(method, params) {
    if (this.isLost) throw new Error('connection lost');
    const id = ++this.#lastId;
    const reply = new Promise((settle) => this.#waiting.set(id, settle));
    this.send({ jsonrpc: '2.0', id, method, params });
    const { result, error } = await reply;
    this.#waiting.delete(id);
    if (error) throw Object.assign(new Error(`${method}: ${error.message}`), { refusal: error.data?.code });
    return result;
  }
}

const bearer = (token) => ({ authorization: `Bearer ${token}` });

export async function webSocket(url, token, hear, options = {}) {
  const line = new Line(hear);
  const socket = new WebSocket(url.replace('http', 'ws'), { headers: bearer(token), ...options });
  socket.on('message', line.receive).on('close', line.close).on('error', line.close);
  await once(socket, 'open');
  return Object.assign(line, {
    send: (message) => socket.send(JSON.stringify(message)),
    hangUp: () => socket.terminate(),
  });
}

export async function unixSocket(home, hear) {
  const line = new Line(hear);
  const socket = createConnection(join(home, 'gateway.sock')).on('close', line.close).on('error', line.close);
  await once(socket, 'connect');
  eachWholeLine(socket, line.receive);
  return Object.assign(line, {
    send: (message) => socket.write(JSON.stringify(message) + '\n'),
    hangUp: () => socket.destroy(),
  });
}

/** Returns once the command has reached the gateway. */
export async function standardStreams({ command, args, env }, hear) {
  const line = new Line(hear);
  const child = spawn(command, args, { env, stdio: ['pipe', 'pipe', 'ignore'] }).on('close', line.close);
  child.stdin.on('error', line.close);
  eachWholeLine(child.stdout, line.receive);
  Object.assign(line, {
    send: (message) => child.stdin.write(JSON.stringify(message) + '\n'),
    hangUp: () => child.kill(),
  });
  await line.call('gateway.status', {});
  return line;
}

/** Unlike `readline`, it drops what a kill leaves of a last line. */
function eachWholeLine(stream, take) {
  let rest = '';
  stream.setEncoding('utf8').on('data', (data) => {
    const lines = (rest + data).split('\n');
    rest = lines.pop();
    lines.forEach((line) => take(line));
  });
}

/** Follows server-sent events for as long as `line` lasts. */
async function follow(line, url, headers, take, options = {}) {
  const request = http.get(url, { headers: { ...headers, accept: 'text/event-stream' }, agent: false, ...options });
  line.lost.catch(() => request.destroy());
  const [response] = await once(request.on('error', line.close), 'response');
  response.on('error', line.close).on('close', line.close);
  if (response.statusCode !== 200) throw new Error(`status ${response.statusCode} for a stream`);
  eachWholeLine(response, (text) => text.startsWith('data:') && !line.isLost && take(text.slice(5)));
}

/** The HTTP API with a session's event stream, made to look like the native protocol. */
export async function eventStream(url, token, sessionId, after, hear, options) {
  const line = new Line(hear);
  const appended = (text) => hear({ method: 'session.appended', params: { events: [JSON.parse(text)] } }, line);
  const headers = { ...bearer(token), 'last-event-id': after };
  await follow(line, `${url}/api/v1/session.events?sessionId=${sessionId}`, headers, appended, options);
  line.call = async (method, params) => {
    const init = { method: 'POST', headers: bearer(token), body: JSON.stringify(params) };
    const response = await fetch(`${url}/api/v1/${method}`, init);
    const body = await response.json();
    if (!response.ok) throw Object.assign(new Error(`${method}: ${body.detail}`), { refusal: body.code });
    return body;
  };
  return line;
}

/** ACP's Streamable HTTP, for one session. */
export async function streamableHttp(url, token, sessionId, hear) {
  const line = new Line(hear);
  const headers = { ...bearer(token), 'content-type': 'application/json' };
  const post = async (message) => {
    const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(message) });
    const body = await response.text();
    if (!response.ok) throw new Error(`status ${response.status}: ${body}`);
    if (response.status === 202) return;
    headers['acp-connection-id'] = response.headers.get('acp-connection-id');
    await follow(line, url, headers, line.receive);
    headers['acp-session-id'] = sessionId;
    await follow(line, url, headers, line.receive);
    line.receive(body);
  };
  return Object.assign(line, { send: (message) => void post(message).catch(line.close) });
}
