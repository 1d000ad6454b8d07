// A real gateway on a home of its own. $STAYLINE_COMMAND is the command, as a JSON array; the default is bin/stayline.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createConnection } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const kit = fileURLToPath(new URL('..', import.meta.url));
const [program, ...programArguments] = JSON.parse(
  process.env.STAYLINE_COMMAND ?? JSON.stringify([join(kit, '../bin/stayline')]),
);

/** Whether to try each thing in only one of its combinations, as `mvn verify` does without `-Dlong`. */
export const short = process.env.SUITES === 'short';

/** Returns what `probe` gives once that is truthy. It looks ever less often, to leave the cores to what it waits for. */
export async function until(probe, seconds = 60) {
  const began = Date.now();
  for (let waited = 0; waited < 1000 * seconds; waited = Date.now() - began) {
    const found = await probe();
    if (found) return found;
    await sleep(Math.min(5 + waited / 20, 100));
  }
  throw new Error(`Never came true: ${probe}`);
}

/** Returns the system's id of a process that a confined agent knows as PID@NAMESPACE. */
export function hostPid(text) {
  const [, pid, namespace] = /(\d+)@(\d+)/.exec(text);
  const found = readdirSync('/proc').find((each) => {
    try {
      return (
        readlinkSync(`/proc/${each}/ns/pid`) === `pid:[${namespace}]` &&
        new RegExp(`^NSpid:.*\\s${pid}$`, 'm').test(readFileSync(`/proc/${each}/status`, 'utf8'))
      );
    } catch {
      return false;
    }
  });
  if (!Number(found)) throw new Error(`There is no process ${text}`);
  return Number(found);
}

/** Calls an operation as a command on the gateway's machine would, without the start of Java that a command costs. */
export async function callLocally(home, method, params) {
  const socket = createConnection(JSON.parse(readFileSync(join(home, 'gateway.json'), 'utf8')).socket);
  socket.write(`${JSON.stringify({ id: 1, method, params })}\n`);
  try {
    for await (const line of createInterface({ input: socket })) {
      const { id, result, error } = JSON.parse(line);
      if (error) throw new Error(`${method}: ${error.message}`);
      if (id === 1) return result;
    }
    throw new Error(`${method}: the gateway closed the connection`);
  } finally {
    socket.destroy();
  }
}

export class Gateway {
  folder = realpathSync(mkdtempSync(join(tmpdir(), 'stayline-test')));
  env = { ...process.env, STAYLINE_HOME: join(this.folder, 'home') };
  script = join(this.folder, 'script.json');
  log = join(this.folder, 'agent.log');
  stderr = '';
  quiet = false;

  /** Each of `agents` is a command. The probe agent and quirks agents are there anyway. */
  constructor(agents = {}, moreConfiguration = '') {
    const quirks = (...flags) => ['node', join(kit, 'quirks-agent.mjs'), ...flags];
    const all = {
      probe: ['node', join(kit, 'probe-agent.mjs')],
      v1: quirks(),
      v2: quirks('--v2', '--only-v2'),
      'v1-locked': quirks('--needs-login'),
      'v2-locked': quirks('--v2', '--needs-login'),
      ...agents,
    };
    const env = `{ AGENT_LOG = '${this.log}', AGENT_SCRIPT = '${this.script}' }`;
    // Stayline does not know where these agents keep their history.
    const grant = (name) => `sandbox.agents.${name}.write = ['${this.folder}']\n`;
    mkdirSync(this.env.STAYLINE_HOME);
    writeFileSync(
      join(this.env.STAYLINE_HOME, 'stayline.toml'),
      Object.entries(all)
        .map(
          ([name, command]) =>
            `agents.${name} = { command = ${JSON.stringify(command)}, env = ${env} }\n${grant(name)}`,
        )
        .join('') + moreConfiguration,
    );
  }

  command(...words) {
    return { command: program, args: [...programArguments, ...words], env: this.env };
  }

  async run(...words) {
    const { command, args, env } = this.command(...words);
    return (await promisify(execFile)(command, args, { env, maxBuffer: Infinity })).stdout.trim();
  }

  /** Starts the process, after a kill on the same port. */
  launch(moreEnvironment = {}) {
    const address = this.url ? new URL(this.url).host : '127.0.0.1:0';
    const { command, args, env } = this.command('serve', '--json', '--listen', address);
    this.process = spawn(command, args, { env: { ...env, ...moreEnvironment }, stdio: ['ignore', 'pipe', 'pipe'] });
    this.process.stderr.on('data', (data) => (this.stderr += data));
    if (!this.quiet) this.process.stderr.pipe(process.stderr);
    this.exited = once(this.process, 'exit');
  }

  async start() {
    this.launch();
    const ready = once(createInterface({ input: this.process.stdout }), 'line');
    const [line] = await Promise.race([ready, this.exited.then(() => [])]);
    if (!line) throw new Error(`The gateway did not start: ${this.stderr}`);
    this.url = JSON.parse(line).url;
    this.token ??= (await callLocally(this.env.STAYLINE_HOME, 'token.create', { name: 'test' })).token;
    return this;
  }

  async kill(signal = 'SIGKILL') {
    this.process.kill(signal);
    await this.exited;
  }

  /** Calls an operation as another device would. */
  async call(operation, params = {}, { url, token } = this) {
    const headers = { authorization: `Bearer ${token}`, connection: 'close' };
    const response = await fetch(`${url}/api/v1/${operation}`, {
      method: 'POST',
      headers,
      body: JSON.stringify(params),
    });
    const body = await response.json();
    if (!response.ok) throw Object.assign(new Error(`${operation}: ${body.detail}`), { refusal: body.code });
    return body;
  }

  /** Returns where a text is: in the gateway's log, or in which files of its home. */
  placesOf(text) {
    try {
      const holding = readdirSync(this.env.STAYLINE_HOME, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map(({ parentPath, name }) => join(parentPath, name))
        .filter((file) => readFileSync(file).includes(text));
      return this.stderr.includes(text) ? ['standard error', ...holding] : holding;
    } catch (error) {
      // A running agent's temporary files come and go.
      if (error.code === 'ENOENT') return this.placesOf(text);
      throw error;
    }
  }

  async stop() {
    await this.run('stop', '--agents');
    rmSync(this.folder, { recursive: true, force: true });
  }
}
