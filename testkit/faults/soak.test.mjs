import assert from 'node:assert/strict';
import { test } from 'node:test';
import { prepareChores } from './chores.mjs';
import { Load } from './load.mjs';
import { long, Rig } from './rig.mjs';

const SECONDS = long ? 1800 : 12;
const PARTS = 6;
/** What the last part's median may exceed the second's by. In a short run Java is still compiling. */
const ALLOWED = { memoryMiB: long ? 24 : 64, threads: 6, descriptors: 12, spoolMiB: 4 };

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

test(`${SECONDS} s of load leave memory, threads, descriptors and spools flat`, async (t) => {
  const rig = new Rig(t);
  const chores = await prepareChores(rig);
  const load = await Load.start(await rig.start(), { chores });
  const parts = Array.from({ length: PARTS }, () => []);
  let sessions = 0;
  for (const [part, samples] of parts.entries()) {
    for (const end = performance.now() + (SECONDS * 1000) / PARTS; performance.now() < end;) {
      const sessionId = await rig.create(`brief${++sessions}`);
      await rig.turn(sessionId, 'flood 500');
      await rig.call('session.delete', { sessionId });
      load.drivers[sessions % load.drivers.length].line?.close();
      await load.goesOn(1);
      samples.push(rig.usage());
    }
    parts[part] = Object.fromEntries(Object.keys(ALLOWED).map((name) => [name, median(samples.map((s) => s[name]))]));
  }
  for (const name of Object.keys(ALLOWED)) t.diagnostic(`${name}: ${parts.map((part) => part[name]).join(', ')}`);
  t.diagnostic(`${sessions} sessions made and deleted beside ${await load.finish()}`);
  for (const [name, allowed] of Object.entries(ALLOWED))
    assert.ok(parts.at(-1)[name] <= parts[1][name] + allowed, `${name} has grown`);
  assert.equal(rig.stderr, '');
});
