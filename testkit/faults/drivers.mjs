// One client for each door. Each runs turns in a session of its own whatever happens, and notes what it was told.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventStream, standardStreams, streamableHttp, unixSocket, webSocket } from './lines.mjs';

const WORTH_REPEATING = ['storage-failed', 'stopping', 'ENOSPC'];
/** A slow step may have to sit out all the kills between two of the run's pauses. */
export const PATIENCE_SECONDS = 240;

/** Repeats `attempt` after a lost connection or a refusal that says to. Those go to `refused`. */
export async function persist(rig, attempt, refused = () => {}) {
  for (const deadline = performance.now() + 1000 * PATIENCE_SECONDS; ; await sleep(50)) {
    try {
      return await attempt();
    } catch (error) {
      const hopeless = error instanceof assert.AssertionError || error instanceof ReferenceError;
      if (hopeless || rig.over || performance.now() > deadline) throw error;
      if (error.refusal && !WORTH_REPEATING.includes(error.refusal)) throw error;
      if (error.refusal) refused(error);
    }
  }
}

class Driver {
  /** The tags of the prompts that the gateway has acknowledged. */
  acknowledged = new Set();
  refusals = new Set();
  /** The last event seen, and a hash of what `view` gives for each so far. */
  cursor = 0;
  seen = createHash('sha256');

  constructor(rig, sessionId, device) {
    Object.assign(this, { rig, sessionId }, device);
  }

  persist(attempt) {
    return persist(this.rig, attempt, (error) => this.refusals.add(error.message));
  }

  async connected() {
    if (this.line?.isLost === false) return this.line;
    const line = await this.dial();
    try {
      await this.attach?.(line);
    } catch (error) {
      line.close();
      throw error;
    }
    return (this.line = line);
  }

  close() {
    this.line?.close();
  }
}

class Native extends Driver {
  view = (event) => JSON.stringify(event);
  #changed = () => {};

  hear = ({ method, params }) => {
    if (method !== 'session.appended') return;
    for (const event of params.events) {
      assert.equal(event.seq, ++this.cursor, `a gap or a repeat on ${this.sessionId}`);
      this.seen.update(this.view(event));
      if (event.type === 'request.opened') this.question = event.data.requestId;
      if (event.type === 'request.resolved') this.question = undefined;
      if (event.type === 'turn.ended') this.ended = event.submissionId;
    }
    this.#changed();
  };

  attach(line) {
    return line.call('session.attach', { sessionId: this.sessionId, after: this.cursor });
  }

  turn(text, submissionId) {
    const { sessionId } = this;
    return this.persist(async () => {
      const line = await this.connected();
      await line.call('session.prompt', { sessionId, text, submissionId });
      this.acknowledged.add(submissionId);
      for (let answered; this.ended !== submissionId;) {
        if (this.question && this.question !== answered) {
          answered = this.question;
          await line.call('session.respond', { sessionId, requestId: answered, optionId: 'yes' }).catch(unlessSettled);
        } else {
          await Promise.race([line.lost, new Promise((resolve) => (this.#changed = resolve))]);
        }
      }
    });
  }
}

function unlessSettled(error) {
  if (error.refusal !== 'already-answered') throw error;
}

class Rpc extends Native {
  dial = () => webSocket(`${this.rig.url}/rpc`, this.token, this.hear);
}

class Unix extends Native {
  deviceId = 'local';
  dial = () => unixSocket(this.rig.home, this.hear);
}

class Stdio extends Native {
  deviceId = 'local';
  dial = () => this.rig.whileListening(() => standardStreams(this.rig.command('stdio'), this.hear));
}

class Http extends Native {
  attach = undefined;
  dial = () => eventStream(this.rig.url, this.token, this.sessionId, this.cursor, this.hear);

  /** Each turn also puts a file, and finds the last one whole. */
  async turn(text, tag) {
    const url = `${this.rig.url}/api/v1/file?sessionId=${this.sessionId}&path=upload`;
    const headers = { authorization: `Bearer ${this.token}` };
    const body = tag.repeat(10_000);
    await this.persist(async () => {
      const response = await fetch(`${url}&overwrite=true`, { method: 'PUT', headers, body });
      const { code, detail } = await response.json();
      if (!response.ok) throw Object.assign(new Error(detail), { refusal: code });
    });
    await super.turn(text, tag);
    const stored = await this.persist(async () => {
      const response = await fetch(url, { headers });
      if (response.status >= 500) throw new Error(await response.text());
      return response.text();
    });
    assert.ok(stored === body, `the upload ${tag} has been lost: ${stored.slice(0, 200)}`);
  }
}

class Acp extends Driver {
  url = `${this.rig.url}/acp?agent=probe`;
  view = ({ seq, data }) => (data.sessionUpdate === 'agent_message_chunk' ? `${seq} ${data.content.text}` : '');
  dial = () => webSocket(this.url, this.token, this.hear);

  hear = ({ id, method, params }, line) => {
    if (method === 'session/request_permission') {
      line.send({ jsonrpc: '2.0', id, result: { outcome: { outcome: 'selected', optionId: 'yes' } } });
    } else if (method === 'session/update') {
      this.cursor = params._meta['stayline/seq'];
      // The door's own notice that a new agent has forgotten the conversation.
      if (params.update.content?.text?.startsWith('[Stayline]')) return;
      this.seen.update(this.view({ seq: this.cursor, data: params.update }));
    }
  };

  async attach(line) {
    await line.call('initialize', { protocolVersion: 1, clientCapabilities: {} });
    const _meta = { 'stayline/after': this.cursor };
    await line.call('session/resume', { sessionId: this.sessionId, cwd: this.rig.folder, mcpServers: [], _meta });
  }

  /** ACP v1 has no id by which to repeat a prompt, so one that gets no answer is left to its fate. */
  async turn(text, tag) {
    const line = await this.persist(() => this.connected());
    try {
      await line.call('session/prompt', { sessionId: this.sessionId, prompt: [{ type: 'text', text }] });
      this.acknowledged.add(tag);
    } catch (error) {
      if (error.refusal && ![...WORTH_REPEATING, 'agent-exited'].includes(error.refusal)) throw error;
    }
  }
}

class AcpOverHttp extends Acp {
  dial = () => streamableHttp(this.url, this.token, this.sessionId, this.hear);
}

class Mcp extends Driver {
  view = () => '';

  async #use(name, parameters) {
    if (!this.client) {
      const client = new Client({ name: 'faults', version: '1' });
      const requestInit = { headers: { authorization: `Bearer ${this.token}` } };
      const url = new URL(`${this.rig.url}/mcp?toolset=core,approvals`);
      await client.connect(new StreamableHTTPClientTransport(url, { requestInit }));
      this.client = client;
    }
    // The client does not notice that the stream of an answer has broken.
    const call = { name, arguments: { sessionId: this.sessionId, ...parameters } };
    const { isError, content, structuredContent } = await this.client.callTool(call, { timeout: 2000 });
    if (isError) throw Object.assign(new Error(content[0].text), { refusal: /\[([a-z-]+)\]/.exec(content[0].text)[1] });
    return structuredContent;
  }

  turn(text, submissionId) {
    return this.persist(async () => {
      await this.#use('session_prompt', { text, submissionId });
      this.acknowledged.add(submissionId);
      for (let end; end?.status !== 'ended';) {
        end = await this.#use('session_wait', { submissionId, seconds: 1 });
        for (const { requestId } of end.questions)
          await this.#use('session_respond', { requestId, optionId: 'yes' }).catch(unlessSettled);
      }
    });
  }

  close() {
    this.client?.close();
  }
}

export const DRIVERS = { rpc: Rpc, unix: Unix, stdio: Stdio, http: Http, acp: Acp, 'acp-http': AcpOverHttp, mcp: Mcp };
