import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { until } from '../clients/gateway.mjs';
import { audit } from './audit.mjs';
import { DRIVERS, persist } from './drivers.mjs';
import { Load } from './load.mjs';
import { long, random, Rig } from './rig.mjs';

const namesItsFile = /stayline\.db|\/spool\//;

/** Puts the home on a disk of its own, and returns what fills that and what makes room again. */
function onSmallDisk(rig) {
  const [configuration, ballast] = [join(rig.home, 'stayline.toml'), join(rig.home, 'ballast')];
  const text = readFileSync(configuration);
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=256m', 'tmpfs', rig.home]);
  rig.beforeRemoval = () => execFileSync('umount', ['--lazy', rig.home]);
  writeFileSync(configuration, text);
  const fill = () =>
    assert.throws(() => {
      for (const megabyte = Buffer.alloc(1 << 20); ;) appendFileSync(ballast, megabyte);
    }, /ENOSPC/);
  return { fill, makeRoom: () => rmSync(ballast) };
}

test('a full disk is refused by name, costs no agent, and is recovered from with no restart', async (t) => {
  const rig = new Rig(t);
  const disk = onSmallDisk(rig);
  const load = await Load.start(await rig.start());
  const stream = await rig.create('stream');
  const { submissionId } = await rig.call('session.prompt', { sessionId: stream, text: 'pace 1000000 5' });
  for (let round = 0; round < (long ? 10 : 1); round++) {
    const refused = () => rig.call('token.create', { name: 'late' }).then(disk.fill, (error) => error);
    disk.fill();
    const { refusal, message } = await load.until(refused);
    assert.equal(refusal, 'storage-failed');
    assert.match(message, /stayline\.db.*disk is full/);
    const failures = await rig.metric('commit_failures_total');
    await load.until(async () => (disk.fill(), await rig.metric('commit_failures_total')) > failures + 30);
    assert.ok((await rig.call('session.list')).sessions.length > 0, 'what is stored can still be read');
    disk.makeRoom();
    await load.goesOn();
    await load.until(() => rig.isReady());
  }
  await rig.call('session.cancel', { sessionId: stream });
  assert.equal((await rig.call('session.wait', { sessionId: stream, submissionId })).stopReason, 'cancelled');
  let next = 0;
  for await (const { data } of rig.events(stream))
    if (data.sessionUpdate) assert.ok(data.content.text.startsWith(`#${next++} `), 'a chunk is missing');
  t.diagnostic(await load.finish());
});

test('an agent that floods a full disk waits for room, even with no gateway, and loses nothing', async (t) => {
  const rig = new Rig(t, { unread_output: '2MiB' });
  const disk = onSmallDisk(rig);
  const sessionId = await (await rig.start()).create('flood');
  const spool = await rig.spoolOf(sessionId);
  const { submissionId } = await rig.call('session.prompt', { sessionId, text: 'ask' });
  const [{ requestId }] = (await rig.call('session.wait', { sessionId, submissionId })).questions;
  const flood = await rig.call('session.prompt', { sessionId, text: 'flood 100000000 4000' });
  await rig.call('session.respond', { sessionId, requestId, optionId: 'yes' });
  await until(async () => (await rig.call('session.get', { sessionId })).lastSeq > 100);
  const writer = Number(readFileSync(join(spool, 'writer'), 'utf8'));
  const counted = (name) => Number(readFileSync(`/proc/${writer}/io`, 'utf8').match(`${name}: (\\d+)`)[1]);
  // With no gateway, nothing holds the agent back or frees its spool. It is paused while the disk has room.
  await rig.kill();
  process.kill(writer, 'SIGSTOP');
  disk.fill();
  process.kill(writer, 'SIGCONT');
  let last = {};
  await until(() => {
    if (counted('wchar') !== last.bytes) last = { bytes: counted('wchar'), attempts: counted('syscw') };
    return counted('syscw') > last.attempts + 2;
  });
  process.kill(writer, 'SIGSTOP');
  disk.makeRoom();
  await rig.start();
  await until(() => counted('wchar') > last.bytes);
  await rig.call('session.cancel', { sessionId });
  const end = await rig.call('session.wait', { sessionId, submissionId: flood.submissionId });
  assert.equal(end.stopReason, 'cancelled');
  let next = 0;
  for await (const { data, submissionId } of rig.events(sessionId))
    if (data.sessionUpdate && submissionId === flood.submissionId)
      assert.ok(data.content.text.startsWith(`#${next++} `), 'a chunk is missing');
  assert.match((await rig.turn(sessionId, 'status')).reply, /prompts 4$/);
});

test('while each kind of call on the store and the spools keeps failing, nothing is lost', async (t) => {
  const rig = await new Rig(t).withSaboteur().start();
  const load = await Load.start(rig);
  const bulk = await rig.create('bulk');
  const onStore = ['write', 'fsync', 'read'].flatMap((call) => [`${call} stayline.db-wal`, `${call} stayline.db`]);
  for (const match of [...onStore, 'open in.log', 'write in.log', 'open bell', 'write bell', 'read out']) {
    // The database file itself is written only once the log has grown.
    if (match.endsWith('.db'))
      await persist(rig, () => rig.call('session.prompt', { sessionId: bulk, text: 'flood 5000 1000' }));
    rig.saboteur.fail({ match });
    await load.until(async () => {
      if (match.startsWith('read')) await rig.call('session.events', { sessionId: 'rpc' }).catch(() => {});
      return rig.saboteur.failed >= 5;
    });
    rig.saboteur.relent();
    await load.goesOn();
  }
  assert.ok(load.refusals.length > 0);
  for (const message of load.refusals) assert.match(message, namesItsFile);
  await load.until(() => rig.isReady());
  t.diagnostic(await load.finish());
});

test('a read that the disk fails is not simply called damage, and works when repeated', async (t) => {
  const rig = await new Rig(t).withSaboteur().start();
  await rig.turn(await rig.create('long'), 'flood 5000 1000');
  await rig.run('stop');
  await rig.exited;
  await rig.start();
  const readAll = () => Array.fromAsync(rig.events('long'));
  rig.saboteur.fail({ match: 'read stayline.db' });
  await assert.rejects(readAll, /stayline\.db.*its disk failed a read/);
  rig.saboteur.relent();
  assert.ok((await readAll()).length > 5000);
});

test('a spool that cannot be deleted at first goes with no restart', async (t) => {
  const rig = await new Rig(t).withSaboteur().start();
  await rig.turn(await rig.create('brief'), 'hello');
  rig.saboteur.fail({ match: 'unlink out', times: 2 });
  await rig.call('session.close', { sessionId: 'brief' });
  await until(() => rig.spools().length === 0);
  assert.equal(rig.saboteur.failed, 2);
});

test('an export that cannot be synced fails, and leaves the earlier one', async (t) => {
  const rig = await new Rig(t).withSaboteur().start();
  await rig.turn(await rig.create('told'), 'hello');
  // The saboteur knows its files by their paths.
  const transcript = join(rig.folder, 'exports/home/spool/told.jsonl');
  mkdirSync(dirname(transcript), { recursive: true });
  writeFileSync(transcript, 'earlier');
  const { command, args, env } = rig.command('export', 'told', '--output', transcript);
  rig.saboteur.fail({ match: 'fsync spool' });
  const { status, stderr } = spawnSync(command, args, { env: { ...env, ...rig.saboteur.env }, encoding: 'utf8' });
  assert.equal(status, 1);
  assert.match(stderr, /Input\/output error/);
  assert.equal(readFileSync(transcript, 'utf8'), 'earlier');
});

/** A session from its start to its close. Only a start may fail for good, and then it is made again. */
async function liveOnce(rig, sessionId, device) {
  const driver = new DRIVERS.rpc(rig, sessionId, device);
  await driver.persist(() =>
    rig.create(sessionId).catch((error) => {
      if (error.refusal !== 'agent-unavailable') throw error;
      assert.match(error.message, /Input\/output error/);
      throw new Error('to be tried again');
    }),
  );
  await driver.turn('flood 300 16 a', 'a');
  await driver.turn('ask b', 'b');
  await driver.turn('status c', 'c');
  driver.close();
  await driver.persist(() => rig.call('session.close', { sessionId }));
  await until(() => rig.saboteur.failed > 0 || rig.spools().length === 0);
  return driver;
}

test(`an I/O error at ${long ? 'each call in turn' : 'some calls'} in a session's life loses nothing`, async (t) => {
  const rig = await new Rig(t).withSaboteur().start();
  const device = await rig.call('token.create', { name: 'driver' });
  const failed = new Map();
  for (let call = 0, misses = 0; misses < (long ? 5 : 1); call += long ? 1 : 1 + random(50)) {
    rig.saboteur.fail({ after: call, times: 1 });
    const driver = await liveOnce(rig, `s${call}`, device);
    rig.saboteur.relent();
    if (rig.saboteur.failed === 0) misses++;
    else failed.set(rig.saboteur.lastFailed, 1 + (failed.get(rig.saboteur.lastFailed) ?? 0));
    await audit(driver, { verify: false }).catch((error) => assert.fail(`after ${rig.saboteur.lastFailed}: ${error}`));
    for (const message of driver.refusals) assert.match(message, namesItsFile);
  }
  assert.ok(failed.size >= (long ? 12 : 2));
  await until(async () => rig.spools().length === 0 && (await rig.isReady()));
  t.diagnostic([...failed].map(([what, times]) => `${what}: ${times}`).join(', '));
});
