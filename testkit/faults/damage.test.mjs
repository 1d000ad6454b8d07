import assert from 'node:assert/strict';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { hostPid, until } from '../clients/gateway.mjs';
import { Load } from './load.mjs';
import { long, random, Rig } from './rig.mjs';

/** Ends everything at once, and leaves of each file only what the disk had been told to keep. */
async function cutPower(rig) {
  await rig.kill();
  for (const spool of rig.spools()) {
    const shim = existsSync(join(spool, 'pid')) && Number(readFileSync(join(spool, 'pid'), 'utf8'));
    if (shim && rig.isRunning(shim)) {
      process.kill(-shim, 'SIGKILL');
      await until(() => !rig.isRunning(shim));
    }
    for (const file of ['in.log', 'out', 'err', 'pid', 'writer'].map((name) => join(spool, name)).filter(existsSync))
      truncateSync(file, file.match(/pid$|writer$/) ? statSync(file).size : random(statSync(file).size + 1));
    if (random(6) === 0) rmSync(spool, { recursive: true });
  }
  for (const file of ['stayline.db', 'stayline.db-wal'].map((name) => join(rig.home, name)))
    copyFileSync(`${file}.synced`, file);
  rmSync(join(rig.home, 'stayline.db-shm'));
}

test('a loss of power takes nothing that was seen, and no turn runs again', async (t) => {
  const rig = new Rig(t).withSaboteur();
  rig.saboteur.set('keep', 1);
  const load = await Load.start(await rig.start());
  for (let cut = 0; cut < (long ? 25 : 2); cut++) {
    const moment = load.turns + random(25);
    await load.until(() => load.turns >= moment);
    await cutPower(rig);
    await rig.start();
    await load.goesOn();
  }
  t.diagnostic(await load.finish({ mayDie: true }));
});

test('a database that is lost, emptied or overwritten is named and left as it is, and so are the agents', async (t) => {
  const rig = await new Rig(t).start();
  const sessionId = await rig.create('kept');
  const before = (await rig.turn(sessionId, 'status')).reply;
  await rig.run('stop');
  await rig.exited;
  const database = join(rig.home, 'stayline.db');
  const sound = readFileSync(database);
  const forms = [undefined, Buffer.alloc(0), Buffer.alloc(sound.length, 'x'), sound.subarray(0, sound.length / 2)];
  for (const damaged of forms) {
    if (damaged) writeFileSync(database, damaged);
    else rmSync(database);
    rig.stderr = '';
    await assert.rejects(rig.start(), /stayline\.db.*stayline restore/s);
    assert.equal(rig.process.exitCode, 1);
    assert.deepEqual(existsSync(database) ? readFileSync(database) : undefined, damaged);
  }
  writeFileSync(database, sound);
  await rig.start();
  assert.equal((await rig.turn(sessionId, 'status')).reply, before.replace('prompts 1', 'prompts 2'));
});

test('a lost log is named, and the store goes on without it only when told to', async (t) => {
  const rig = await new Rig(t).start();
  await rig.turn(await rig.create('older'), 'kept');
  await rig.run('stop');
  await rig.exited;
  await rig.start();
  await rig.turn('older', 'lost');
  await rig.kill();
  rmSync(join(rig.home, 'stayline.db-wal'));

  await assert.rejects(rig.start(), /events \d+ to \d+ of the session older.*stayline recover/s);
  await rig.run('recover');
  await rig.start();
  await assert.rejects(rig.call('session.list'), /suspended/);
  await rig.run('devices', 'reinstate', '--all');
  assert.equal((await rig.turn('older', 'goes on')).reply, 'goes on');
  const transcript = join(rig.folder, 'older.jsonl');
  await rig.run('export', 'older', '--output', transcript);
  await rig.run('verify', transcript);
});

test('damage inside the database is named where it is met, and other sessions go on', async (t) => {
  const rig = await new Rig(t).start();
  for (const name of ['torn', 'altered', 'sound']) {
    await rig.turn(await rig.create(name), `in ${name}`);
    await rig.turn(name, `big ${name === 'torn' ? 100_000 : 10}`);
  }
  await rig.run('stop');
  await rig.exited;
  const database = join(rig.home, 'stayline.db');
  const bytes = readFileSync(database);
  const page = Math.ceil(bytes.indexOf('x'.repeat(4000)) / 4096) * 4096;
  bytes.fill(0xff, page, page + 4096);
  for (let at; (at = bytes.indexOf('"text":"in altered"')) >= 0;) bytes.write('"text":"IN', at);
  writeFileSync(database, bytes);
  await rig.start();

  await assert.rejects(rig.call('session.events', { sessionId: 'torn' }), /stayline\.db.*malformed/);
  const transcript = join(rig.folder, 'altered.jsonl');
  await rig.run('export', 'altered', '--output', transcript);
  await assert.rejects(rig.run('verify', transcript, '--json'), ({ stdout }) => JSON.parse(stdout).firstBadSeq > 0);
  assert.equal((await rig.turn('sound', 'still here')).reply, 'still here');
});

test('a damaged spool is named in its turn, and the next prompt gets a new agent', async (t) => {
  const rig = await new Rig(t).start();
  const harms = {
    cut: (spool) => truncateSync(join(spool, 'out')),
    lost: (spool) => rmSync(join(spool, 'out')),
    replaced: (spool) => (rmSync(join(spool, 'out')), mkdirSync(join(spool, 'out'))),
    input: (spool) => writeFileSync(join(spool, 'in.log'), ''),
    gone: (spool) => rmSync(spool, { recursive: true }),
    sound: () => {},
  };
  const sessions = await Promise.all(
    Object.keys(harms).map(async (sessionId) => {
      const spool = await rig.spoolOf(await rig.create(sessionId));
      const pid = hostPid((await rig.turn(sessionId, 'status')).reply);
      const { submissionId } = await rig.call('session.prompt', { sessionId, text: 'ask' });
      await rig.call('session.wait', { sessionId, submissionId });
      return { sessionId, submissionId, spool, pid };
    }),
  );
  await rig.kill();
  sessions.forEach(({ sessionId, spool }) => harms[sessionId](spool));
  await rig.start();
  for (const { sessionId, submissionId, spool, pid } of sessions.slice(0, -1)) {
    const end = await rig.call('session.wait', { sessionId, submissionId, pastQuestions: true });
    assert.equal(end.stopReason, 'interrupted', sessionId);
    assert.ok(end.error.includes(spool), end.error);
    assert.ok(!rig.isRunning(pid), `the agent of ${sessionId} has been left running`);
    assert.equal((await rig.turn(sessionId, 'again')).stopReason, 'end_turn');
  }
  assert.equal((await rig.call('session.get', { sessionId: 'sound' })).state, 'requires-action');
  await until(() => rig.spools().length === sessions.length);
});
