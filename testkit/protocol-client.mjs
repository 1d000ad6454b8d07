// A client of the gateway's Unix socket, written from docs/protocol.md alone to show that the page
// is enough. It takes over its own connection in mid-turn, then hashes 3 MiB over a channel.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createConnection } from 'node:net';
import { join } from 'node:path';

const [DATA, EVENT, CREDIT, CLOSE] = [1, 2, 3, 4];
const [HEADER, MAX_FRAME, WINDOW] = [18, 262_144, 524_288];
const gateway = JSON.parse(readFileSync(join(process.env.STAYLINE_HOME, 'gateway.json'), 'utf8'));
const events = [];
const input = new EventEmitter();
let cursor = 0;
let onFrame = () => assert.fail('a frame without a channel');
setTimeout(() => assert.fail('timed out'), 60_000).unref();

async function until(condition) {
  while (!condition()) await once(input, 'read');
  return condition();
}

function connect() {
  const socket = createConnection(gateway.socket);
  const replies = new Map();
  const send = (message) => socket.write(JSON.stringify({ jsonrpc: '2.0', ...message }) + '\n');
  let buffer = Buffer.alloc(0);
  let lastId = 0;

  function receive(message) {
    const { id, method, params } = message;
    if (!method) replies.set(id, message);
    else if (id !== undefined) send({ id, error: { code: -32601, message: 'Unknown method' } });
    else if (method === 'session.appended') {
      for (const event of params.events) assert.equal(event.seq, ++cursor, 'a gap or a repeat');
      events.push(...params.events);
    } else if (method === 'connection.closing' || method === 'channel.error') {
      assert.fail(JSON.stringify(message));
    }
  }

  socket.on('end', () => assert.fail('the gateway closed the connection'));
  socket.on('data', (chunk) => {
    buffer = Buffer.concat([buffer, chunk]);
    while (buffer.length > 0) {
      const isFrame = buffer[0] === 0;
      if (isFrame && buffer.length < 5) break;
      const end = isFrame ? 5 + buffer.readUInt32BE(1) : buffer.indexOf('\n') + 1;
      if (end === 0 || end > buffer.length) break;
      if (isFrame) onFrame(buffer.subarray(5, end));
      else receive(JSON.parse(buffer.toString('utf8', 0, end)));
      buffer = buffer.subarray(end);
    }
    input.emit('read');
  });

  async function call(method, params) {
    const id = ++lastId;
    send({ id, method, params });
    const { result, error } = await until(() => replies.get(id));
    if (error) throw new Error(`${method}: ${JSON.stringify(error)}`);
    return result;
  }
  return { socket, call };
}

async function remoteDigest({ socket, call }, bytes) {
  const [channel, kind] = [1, 0];
  let [credit, sent, received, epoch, digest] = [WINDOW, 0n, 0n];

  function write(type, payload) {
    const head = Buffer.alloc(5 + HEADER); // The carrier's zero and length, then the frame's header.
    head.writeUInt32BE(HEADER + payload.length, 1);
    head.set([type, kind], 5);
    head.writeUInt32BE(channel, 7);
    head.writeUInt32BE(epoch, 11);
    head.writeBigUInt64BE(++sent, 15);
    socket.write(Buffer.concat([head, payload]));
  }
  async function spend(type, payload) {
    await until(() => credit >= HEADER + payload.length);
    credit -= HEADER + payload.length;
    write(type, payload);
  }
  // One small event is all that comes back, so this end never has to return credit.
  onFrame = (frame) => {
    const [type, payload] = [frame[0], frame.subarray(HEADER)];
    if (type === CREDIT) credit += payload.readUInt32BE();
    else assert.equal(frame.readBigUInt64BE(10), ++received, 'a frame out of sequence');
    if (type === CLOSE) assert.ok(digest, `the channel closed early: ${payload}`);
    const event = type === EVENT ? JSON.parse(payload) : {};
    if (event.name === 'digest') digest = event.data;
  };

  ({ epoch } = await call('channel.open', { channel, kind, name: 'sha256', module: 'host' }));
  for (let at = 0; at < bytes.length; at += MAX_FRAME - HEADER) {
    await spend(DATA, bytes.subarray(at, at + MAX_FRAME - HEADER));
  }
  await spend(EVENT, Buffer.from(JSON.stringify({ name: 'end', data: null })));
  await until(() => digest);
  write(CLOSE, Buffer.alloc(0));
  return digest;
}

const submissionId = 'p1';
const turnEvents = (type) => events.filter((e) => e.type === type && e.submissionId === submissionId);

const first = connect();
const hello = await first.call('connection.hello', { protocolVersion: 1 });
const { sessionId } = await first.call('session.create', { agent: 'probe', cwd: process.cwd() });
await first.call('session.attach', { sessionId, after: cursor });
await first.call('session.prompt', { sessionId, text: 'ask', submissionId });
const { requestId, options } = (await until(() => turnEvents('request.opened')[0])).data;
first.socket.destroy();

const second = connect();
const { connectionId, generation, bootId, capabilityGeneration } = hello;
const resume = { connectionId, generation, bootId, capabilityGeneration };
const { resumed } = await second.call('connection.hello', { protocolVersion: 1, resume });
await second.call('session.attach', { sessionId, after: cursor });
const { optionId } = options.find((option) => option.kind === 'allow_once');
await second.call('session.respond', { sessionId, requestId, optionId });
const { stopReason } = (await until(() => turnEvents('turn.ended')[0])).data;
const reply = turnEvents('agent.update')
  .filter(({ data }) => data.sessionUpdate === 'agent_message_chunk')
  .map(({ data }) => data.content.text)
  .join('');

const bytes = randomBytes(3 * 1024 * 1024);
const digest = await remoteDigest(second, bytes);
const digestMatches = digest === createHash('sha256').update(bytes).digest('hex');
await second.call('session.close', { sessionId });
second.socket.destroy();
console.log(JSON.stringify({ resumed, reply, stopReason, digestMatches }));
