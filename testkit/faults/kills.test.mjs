import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Load } from './load.mjs';
import { long, random, Rig } from './rig.mjs';

const KILLS = long ? 200 : 4;

test(`${KILLS} SIGKILLs under load on every door, a quarter of them during recovery, lose and repeat nothing`, async (t) => {
  const rig = await new Rig(t).start();
  const load = await Load.start(rig);
  let startMs;
  for (let kill = 1; kill <= KILLS; kill++) {
    // On a busy machine, a slow door would otherwise never get a step done between two kills.
    if (kill % 8 === 1) await load.goesOn();
    const moment = load.turns + random(25);
    await load.until(() => load.turns >= moment);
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
  assert.equal(rig.stderr, '');
});
