import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { prepareChores } from './chores.mjs';
import { Load } from './load.mjs';
import { long, random, Rig } from './rig.mjs';

const KILLS = Number(process.env.KILLS ?? (long ? 200 : 4));

test(`${KILLS} SIGKILLs under load on every door, a quarter of them during recovery, and some orderly stops, lose and repeat nothing`, async (t) => {
  const rig = new Rig(t).onChosenStore();
  const chores = await prepareChores(rig);
  const load = await Load.start(await rig.start(), { chores });
  const someTurns = (moment = load.turns + random(16)) => load.until(() => load.turns >= moment);
  let startMs;
  for (let kill = 1; kill <= KILLS; kill++) {
    // On a busy machine, a slow door or chore would otherwise never get a step done between two kills.
    if (kill % 16 === 1) await load.goesOn(1);
    if (kill % 8 === 2) {
      await someTurns();
      await rig.kill('SIGTERM');
      await rig.start();
    }
    await someTurns();
    await rig.kill();
    if (kill % 4 === 3) {
      // The second half of a start is where the store is opened and the agents are taken up.
      rig.launch();
      await sleep(startMs * (0.5 + random(600) / 1000));
      await rig.kill();
      kill++;
    }
    const began = performance.now();
    await rig.start();
    startMs = performance.now() - began;
  }
  await load.goesOn();
  t.diagnostic(await load.finish());
  assert.equal(rig.stderr.replace(/^.* INFO .*\n/gm, ''), '');
});
