// What confinement adds to a session's start, a prompt and an event. Gateways with and without it take turns.
//   node sandbox-bench.mjs [ROUNDS]
import { execSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { kit } from './clients/gateway.mjs';
import { REPOSITORY, Workstation } from './clients/workstation.mjs';

const ROUNDS = Number(process.argv[2] ?? 40);
const WARM_UP = 10;
const HOME_ENTRIES = 80;
const EVENTS = 20_000;
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

async function prepare(kind) {
  const machine = new Workstation(kind === 'off' ? 'bubblewrap' : kind);
  const { gateway, user } = machine;
  // A home folder as full as a developer's.
  machine.write(Object.fromEntries(Array.from({ length: HOME_ENTRIES }, (_, n) => [`folder${n}/file`, ''])));
  execSync(REPOSITORY, { cwd: join(user, 'folder0'), env: gateway.env });
  appendFileSync(
    join(gateway.env.STAYLINE_HOME, 'stayline.toml'),
    `agents.probe.command = ['node', '${kit}/probe-agent.mjs']\nsandbox.mode = '${kind === 'off' ? 'off' : 'auto'}'\n`,
  );
  await machine.start();
  return { kind, machine, samples: { start: [], prompt: [], event: [] } };
}

async function measure({ machine, samples }, sessionId) {
  const agent = machine.agentOf(sessionId);
  const cwd = join(machine.user, 'folder0');
  samples.start.push(await timed(() => agent.call('session.create', { agent: 'probe', cwd })));
  samples.prompt.push(await timed(() => agent.turn('hello')));
  const { submissionId } = await agent.call('session.prompt', { text: `flood ${EVENTS}` });
  await agent.call('session.wait', { submissionId });
  const { lastSeq } = await agent.call('session.get');
  const at = async (after) => Date.parse((await agent.call('session.events', { after, limit: 1 })).events[0].at);
  samples.event.push((1000 * ((await at(lastSeq - 100)) - (await at(lastSeq - EVENTS + 100)))) / (EVENTS - 200));
  await agent.call('session.delete');
}

const sides = [];
try {
  for (const kind of ['off', 'bubblewrap', 'landlock']) sides.push(await prepare(kind));
  for (let round = 0; round < WARM_UP + ROUNDS; round++) for (const side of sides) await measure(side, `s${round}`);
  console.log('| Sandbox | A session starts | A turn in a repository | An event |\n| --- | --- | --- | --- |');
  for (const { kind, samples } of sides) {
    const [start, prompt, event] = Object.values(samples).map((all) => median(all.slice(WARM_UP)));
    console.log(`| ${kind} | ${start.toFixed(0)} ms | ${prompt.toFixed(0)} ms | ${event.toFixed(1)} µs |`);
  }
} finally {
  for (const { machine } of sides) await machine.gateway.stop();
}
