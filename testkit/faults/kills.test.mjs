import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { prepareChores } from './chores.mjs';
import { Load } from './load.mjs';
import { long, random, Rig } from './rig.mjs';

const KILLS = Number(process.env.KILLS ?? (long ? 200 : 4));

test(`${KILLS} SIGKILLs under load on every door, half of them during recovery, and some orderly stops, lose and repeat nothing`, async (t) => {
  const rig = new Rig(t).onChosenStore();
  const chores = await prepareChores(rig);
  let startMs;
  const start = async (began = performance.now()) => {
    await rig.start();
    startMs = performance.now() - began;
  };
  await start();
  const load = await Load.start(rig, { chores });
  const someTurns = (moment = load.turns + random(16)) => load.until(() => load.turns >= moment);
  for (let kill = 1; kill <= KILLS; kill += 2) {
    // On a busy machine, a slow door or chore would otherwise never get a step done between two kills.
    if (kill % 32 === 1) await load.goesOn(1);
    if (kill % 16 === 3) {
      await someTurns();
      await rig.kill('SIGTERM');
      await rig.start();
    }
    await someTurns();
    await rig.kill();
    // The second half of a start is where the store is opened and the agents are taken up.
    rig.launch();
    await sleep(startMs * (0.5 + random(600) / 1000));
    await rig.kill();
    await start();
  }
  await load.goesOn();
  t.diagnostic(await load.finish());
  assert.equal(rig.stderr.replace(/^.* INFO .*\n/gm, ''), '');
});
