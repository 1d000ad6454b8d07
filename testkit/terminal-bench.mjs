// A key's way to `cat` and back, through the gateway's WebSocket and through tmux alone, in turns. Then idle terminals.
//   node terminal-bench.mjs [KEYS]
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Gateway } from './clients/gateway.mjs';

const KEYS = Number(process.argv[2] ?? 600);
const WARM_UP = 200;
const IDLE = { terminals: 50, seconds: 15, afterSeconds: 75 };
const quantile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length * share)];

async function throughGateway(gateway, sessionId) {
  const socket = new WebSocket(`${gateway.url.replace('http', 'ws')}/rpc`, {
    protocols: ['stayline'],
    headers: { authorization: `Bearer ${gateway.token}` },
  });
  const waiting = new Map();
  socket.onmessage = ({ data }) => {
    const { id, result, error } = JSON.parse(data);
    if (error) throw new Error(error.message);
    waiting.get(id)?.(result);
  };
  await once(socket, 'open');
  const call = (method, params) =>
    new Promise((done) =>
      socket.send(JSON.stringify({ id: waiting.set(waiting.size + 1, done).size, method, params })),
    );
  const { terminalId } = await call('terminal.open', { sessionId, command: 'stty raw -echo; exec cat' });
  await sleep(1000);
  let { cursor } = await call('terminal.follow', { terminalId });
  const echo = async () => {
    const shown = call('terminal.follow', { terminalId, cursor });
    void call('terminal.write', { terminalId, text: 'x' });
    ({ cursor } = await shown);
  };
  const end = async () => {
    await call('terminal.close', { terminalId });
    socket.close();
  };
  return { name: 'Stayline', echo, end, samples: [] };
}

async function throughTmux(folder) {
  const server = ['-S', join(folder, 'tmux'), '-f', '/dev/null'];
  const client = spawn('tmux', [...server, '-C', 'new-session', 'stty raw -echo; exec cat']);
  let shown = () => {};
  createInterface({ input: client.stdout }).on('line', (line) => line.startsWith('%output') && shown());
  await sleep(1000);
  const echo = () => new Promise((done) => ((shown = done), client.stdin.write('send-keys x\n')));
  return { name: 'tmux alone', echo, end: () => execFileSync('tmux', [...server, 'kill-server']), samples: [] };
}

/** Returns the share of a core that the gateway and its tmux take together, in percent. */
async function idleCpu(gateway) {
  const read = (pid, file) => {
    try {
      return readFileSync(`/proc/${pid}/${file}`, 'utf8');
    } catch {
      return '';
    }
  };
  const tmux = readdirSync('/proc').filter((pid) => /^[^\0]*tmux\0/.test(read(pid, 'cmdline')));
  const own = [gateway.process.pid, ...tmux.filter((pid) => read(pid, 'cmdline').includes(gateway.folder))];
  const ticksOf = (pid) => read(pid, 'stat').split(') ')[1].split(' ').slice(11, 13);
  const ticks = () => own.flatMap(ticksOf).reduce((sum, each) => sum + Number(each), 0);
  await sleep(IDLE.afterSeconds * 1000); // Java goes on compiling for a while.
  const before = ticks();
  await sleep(IDLE.seconds * 1000);
  return ((ticks() - before) / IDLE.seconds).toFixed(1);
}

const gateway = new Gateway();
// A user's start-up files could keep the shells busy.
gateway.env.HOME = join(gateway.folder, 'user');
mkdirSync(gateway.env.HOME);
await gateway.start();
try {
  const { sessionId } = await gateway.call('session.create', { agent: 'probe', cwd: gateway.env.HOME });
  const sides = [await throughGateway(gateway, sessionId), await throughTmux(gateway.folder)];
  for (let key = 0; key < WARM_UP + KEYS; key++) {
    for (const { echo, samples } of sides) {
      const began = performance.now();
      await echo();
      if (key >= WARM_UP) samples.push(performance.now() - began);
      await sleep(5);
    }
  }
  for (const { name, samples, end } of sides) {
    console.log(
      `${name}: echo p50 ${quantile(samples, 0.5).toFixed(1)} ms, p99 ${quantile(samples, 0.99).toFixed(1)} ms`,
    );
    await end();
  }
  console.log(`No terminal: ${await idleCpu(gateway)}% of a core`);
  for (let n = 0; n < IDLE.terminals; n++) await gateway.call('terminal.open', { sessionId });
  console.log(`${IDLE.terminals} idle terminals: ${await idleCpu(gateway)}% of a core`);
} finally {
  await gateway.stop();
}
