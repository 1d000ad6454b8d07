// What a day's work costs: the wait for a snapshot, room on disk, and a replay. Prints a JSON line a scenario.
import { execFileSync, execSync } from 'node:child_process';
import {
  appendFileSync,
  closeSync,
  fdatasyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from './acp-client.mjs';
import { Gateway, kit } from './clients/gateway.mjs';
import { median } from './report.mjs';

const FILES = 10_000;
const PROMPTS = 15;
const report = (scenario, figures) => console.log(JSON.stringify({ relay: 'stayline', scenario, ...figures }));
const millisOf = (work, began = performance.now()) => (work(), performance.now() - began);

/** Returns the bytes that the home has on disk once the work is done and the gateway has stopped. */
async function homeAfter(work) {
  const gateway = await new Gateway().start();
  const editor = () => connect(`${gateway.url.replace('http', 'ws')}/acp?agent=probe`, gateway.token);
  const folder = join(gateway.folder, 'work');
  mkdirSync(folder);
  try {
    await work(editor, folder);
    await gateway.call('session.search', { query: 'anything' }); // The index is brought up to date.
    await gateway.run('stop', '--agents');
    return parseInt(execFileSync('du', ['-sB1', gateway.env.STAYLINE_HOME]));
  } finally {
    await gateway.stop();
  }
}

await homeAfter(async (editor, plain) => {
  const repository = `${plain}-repository`;
  for (let n = 0; n < FILES; n++) {
    const folder = join(repository, `module${n % 20}/part${n % 500}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file${n}.txt`), `${n}\n`);
  }
  await sleep(1000); // Or git would read every file again, as one that may have changed within the second.
  execSync('git init -q && git add -A && git -c user.name=T -c user.email=t@example.org -c gc.auto=0 commit -qm all', {
    cwd: repository,
  });
  const client = await editor();
  const [inPlain, inRepository] = [await client.open(plain), await client.open(repository)];
  const edit = () => appendFileSync(join(repository, 'module0/part0/file0.txt'), 'more\n');
  const wayToAgent = async (sessionId, atLast = () => {}) => {
    let arrived;
    client.onText = (text) => (arrived = BigInt(/@(\d+)/.exec(text)[1]));
    await sleep(1000); // A person reads the last reply.
    atLast();
    const sent = process.hrtime.bigint();
    await client.prompt(sessionId, 'pace 1 0');
    return Number(arrived - sent) / 1e6;
  };
  const samples = { plainMs: [], editedMs: [], justEditedMs: [], untouchedMs: [], gitStatusMs: [] };
  for (let n = 0; n < PROMPTS; n++) {
    samples.gitStatusMs.push(millisOf(() => execFileSync('git', ['status'], { cwd: repository })));
    edit();
    samples.editedMs.push(await wayToAgent(inRepository));
    samples.untouchedMs.push(await wayToAgent(inRepository));
    samples.justEditedMs.push(await wayToAgent(inRepository, edit));
    samples.plainMs.push(await wayToAgent(inPlain));
  }
  const file = openSync(join(plain, 'synced'), 'w');
  samples.syncMs = [];
  for (let n = 0; n < 300; n++, await sleep(4))
    samples.syncMs.push(millisOf(() => (writeSync(file, Buffer.alloc(4096), 0, 4096, 0), fdatasyncSync(file))));
  closeSync(file);
  report('prompt', Object.fromEntries(Object.entries(samples).map(([name, all]) => [name, median(all)])));
  client.close();
});

// The project's own sources stand for what agents write, and for what tools print.
const sources = execSync('git grep -h "" -- "*.md" "gateway/src/main/*.java"', {
  cwd: join(kit, '..'),
  maxBuffer: Infinity,
}).toString();
const emptyBytes = await homeAfter(async () => {});

const [SESSIONS, TURNS, TURN_CHARS] = [8, 16, 8000];
const streamedBytes = await homeAfter((editor, folder) =>
  Promise.all(
    Array.from({ length: SESSIONS }, async (_, session) => {
      const client = await editor();
      const sessionId = await client.open(folder);
      for (let turn = session * TURNS; turn < (session + 1) * TURNS; turn++) {
        writeFileSync(join(folder, `${turn}`), sources.slice(turn * TURN_CHARS, (turn + 1) * TURN_CHARS));
        await client.prompt(sessionId, `recite ${join(folder, `${turn}`)}`);
      }
      client.close();
    }),
  ),
);
report('streamed', { textBytes: SESSIONS * TURNS * TURN_CHARS, homeBytes: streamedBytes });

let replayedBytes = 0;
let outputBytes;
const repeatedBytes = await homeAfter(async (editor, folder) => {
  const output = join(folder, 'output');
  writeFileSync(output, sources.slice(-200_000));
  outputBytes = readFileSync(output).length;
  const [driver, late] = [await editor(), await editor()];
  const sessionId = await driver.open(folder);
  await driver.prompt(sessionId, `repeat ${output} 500`);
  late.socket.on('message', (data) => (replayedBytes += data.length));
  await late.load(sessionId, folder);
  [driver, late].forEach((client) => client.close());
});
report('repeated', { outputBytes, replayedBytes, addedBytes: repeatedBytes - emptyBytes });
