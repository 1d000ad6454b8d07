// Rewinding one turn, with its file, in a session of 10 turns and in a long one, in turns.
//   node history-bench.mjs [TURNS]
import { execSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Gateway } from './clients/gateway.mjs';
import { REPOSITORY } from './clients/workstation.mjs';

const ROUNDS = 15;
const gateway = await new Gateway().start();

async function sessionOf(turns) {
  const cwd = join(gateway.folder, `${turns}`);
  mkdirSync(cwd);
  const { sessionId } = await gateway.call('session.create', { agent: 'v1', cwd });
  const call = (operation, params) => gateway.call(operation, { sessionId, ...params });
  const turn = async (text) =>
    call('session.wait', { submissionId: (await call('session.prompt', { text })).submissionId });
  // The last of them have snapshots, which would take most of the time for the others.
  for (let n = 10; n < turns; n++) await turn(`word ${n}`);
  execSync(REPOSITORY.replace('git commit', 'git -c user.name=T -c user.email=t@example.org commit'), { cwd });
  for (let n = 1; n < 10; n++) await turn(`sh echo ${n} >> a.txt`);
  return { turns, call, turn, samples: [] };
}

try {
  const sides = [await sessionOf(10), await sessionOf(Number(process.argv[2] ?? 1000))];
  for (let round = 0; round < ROUNDS; round++) {
    for (const { call, turn, samples } of sides) {
      const { submissionId } = await turn('sh echo more >> a.txt');
      await call('session.diff');
      const began = performance.now();
      await call('session.rewind', { submissionId });
      samples.push(performance.now() - began);
    }
  }
  for (const { turns, samples } of sides)
    console.log(`${turns} turns: ${samples.toSorted((a, b) => a - b)[ROUNDS >> 1].toFixed(0)} ms`);
} finally {
  await gateway.stop();
}
