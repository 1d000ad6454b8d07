import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { createConnection } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { hostPid, until } from '../clients/gateway.mjs';
import { DRIVERS } from './drivers.mjs';
import { eventStream, webSocket } from './lines.mjs';
import { Load } from './load.mjs';
import { long, Rig } from './rig.mjs';

const MiB = 1 << 20;
const lastSeqOf = async (rig, sessionId) => (await rig.call('session.get', { sessionId })).lastSeq;

test('1,000 clients reconnect at once, and each goes on from its cursor', async (t) => {
  const rig = await new Rig(t).start();
  const sessionId = await rig.create('crowded');
  await rig.call('session.prompt', { sessionId, text: 'pace 1000000 100' });
  const viewers = Array.from({ length: 1000 }, () => new DRIVERS.rpc(rig, sessionId, { token: rig.token }));
  const allCatchUp = async () => {
    await Promise.all(viewers.map((viewer) => viewer.persist(() => viewer.connected())));
    const live = (await lastSeqOf(rig, sessionId)) + 1;
    await until(() => viewers.every((viewer) => viewer.cursor >= live));
  };
  await allCatchUp();
  const seconds = [];
  for (let round = 0; round < (long ? 5 : 1); round++) {
    await rig.kill();
    await until(() => viewers.every((viewer) => viewer.line.isLost));
    await rig.start();
    const began = performance.now();
    await allCatchUp();
    seconds.push(((performance.now() - began) / 1000).toFixed(1));
  }
  viewers.forEach((viewer) => viewer.close());
  await until(async () => (await rig.metric('subscriptions')) === 0);
  t.diagnostic(`All were live again after ${seconds.join(', ')} s`);
});

test('clients that vanish without a word hold up nobody, and are cleared away', async (t) => {
  const rig = await new Rig(t, { heartbeat_every: '500ms', drop_silent_after: '3s' }).start();
  // In this network namespace only: the kernel's own patience is a quarter of an hour.
  execFileSync('sh', ['-c', 'echo 3 >/proc/sys/net/ipv4/tcp_retries2']);
  const sessionId = await rig.create('watched');
  const from = { localAddress: '127.0.0.2' };
  const lines = [];
  for (let n = 0; n < 10; n++) {
    lines.push(await webSocket(`${rig.url}/rpc`, rig.token, () => {}, from));
    await lines.at(-1).call('session.attach', { sessionId });
    lines.push(await eventStream(rig.url, rig.token, sessionId, 0, () => {}, from));
    const stalled = createConnection({ host: '127.0.0.1', port: new URL(rig.url).port, ...from });
    await once(stalled, 'connect');
    stalled.on('error', () => {}).write('POST /api/v1/session.list HTTP/1.1\r\n');
  }
  const held = () => execFileSync('ss', ['-Htnp', 'dst', from.localAddress], { encoding: 'utf8' }).includes('java');
  assert.ok(held());
  execFileSync('ip', ['route', 'add', 'blackhole', from.localAddress, 'table', 'local']);
  assert.equal((await rig.turn(sessionId, 'flood 20000')).stopReason, 'end_turn');
  await until(async () => !held() && (await rig.metric('subscriptions')) === 0);
});

test('a clock that jumps a year either way drops no client and ends no agent', async (t) => {
  const rig = await new Rig(t).withSaboteur().start();
  const load = await Load.start(rig);
  const lines = load.drivers.map((driver) => driver.line);
  const YEAR = 365 * 86_400;
  for (const offset of [YEAR, -YEAR, 0]) {
    rig.saboteur.set('clock', offset);
    await load.goesOn();
    const { updatedAt } = await rig.call('session.get', { sessionId: 'rpc' });
    assert.equal(Math.round((Date.parse(updatedAt) - Date.now()) / 1000 / YEAR) + 0, offset / YEAR);
  }
  assert.ok(lines.every((line) => !line?.isLost));
  t.diagnostic(await load.finish());
});

test('agents that flood without end or never read delay only themselves, and can be cancelled', async (t) => {
  const limits = { unread_output: '2MiB', agent_line: '2MiB', cancel_within: '3s' };
  const rig = await new Rig(t, limits).start();
  const load = await Load.start(rig, { doors: ['rpc', 'acp'] });
  const spools = {};
  const prompts = { flood: 'flood 1e12', babble: 'babble', deaf: 'deaf' };
  for (const [sessionId, text] of Object.entries(prompts)) {
    spools[sessionId] = await rig.spoolOf(await rig.create(sessionId));
    await rig.call('session.prompt', { sessionId, text, submissionId: 'endless' });
  }
  await rig.call('session.prompt', { sessionId: 'deaf', text: 'x'.repeat(MiB), submissionId: 'unread' });
  const written = (sessionId) => statSync(join(spools[sessionId], 'out'));
  await load.goesOn();
  await load.until(() => ['flood', 'babble'].every((name) => written(name).size > (long ? 500 : 50) * MiB));
  await load.until(() => ['flood', 'babble'].every((name) => written(name).blocks * 512 < written(name).size / 2));

  await rig.call('queue.remove', { sessionId: 'deaf', submissionId: 'unread' });
  await Promise.all(Object.keys(prompts).map((sessionId) => rig.call('session.cancel', { sessionId })));
  const cancelledAt = await lastSeqOf(rig, 'flood');
  for (const sessionId of Object.keys(prompts))
    assert.equal((await rig.call('session.wait', { sessionId, submissionId: 'endless' })).stopReason, 'cancelled');
  const LINE_BYTES = 200;
  assert.ok((await lastSeqOf(rig, 'flood')) - cancelledAt < (32 * MiB) / LINE_BYTES, 'the backlog had no bound');
  assert.match((await rig.turn('flood', 'status')).reply, /prompts 3$/);
  t.diagnostic(`${cancelledAt} events of flood beside ${await load.finish()}`);
});

test('reading a long history again and again leaves no memory behind', async (t) => {
  const rig = await new Rig(t).start();
  const sessionId = await rig.create('long');
  await rig.turn(sessionId, 'flood 20000 1000');
  const before = rig.usage().memoryMiB;
  const exportAll = async () => {
    let cursor;
    do cursor = (await rig.call('session.export', { sessionId, cursor })).nextCursor;
    while (cursor);
  };
  await Promise.all(Array.from({ length: 12 }, exportAll));
  await until(() => rig.usage().memoryMiB < before + 100);
  t.diagnostic(`${before} MiB before, and ${rig.usage().memoryMiB} after`);
});

test('running out of descriptors ends no agent, and loses track of none', async (t) => {
  const rig = await new Rig(t).start();
  const viewer = new DRIVERS.rpc(rig, await rig.create('steady'), { token: rig.token });
  const before = (await rig.turn('steady', 'status')).reply;
  const leaving = await rig.create('leaving');
  const pid = hostPid((await rig.turn(leaving, 'status')).reply);
  const line = await viewer.connected();
  await rig.call('session.prompt', { sessionId: 'steady', text: 'pace 1000000 10' });
  await until(() => viewer.cursor > 50);
  const allow = (count) => execFileSync('prlimit', ['--pid', rig.process.pid, `--nofile=${count}:`]);
  allow(10);
  const closed = viewer.persist(() => line.call('session.close', { sessionId: leaving }));
  // Long enough for several of the checks on agents.
  const later = viewer.cursor + 300;
  await until(() => viewer.cursor > later || viewer.ended);
  allow(1024);
  await closed;
  assert.ok(!rig.isRunning(pid));
  await rig.call('session.cancel', { sessionId: 'steady' });
  assert.equal((await rig.turn('steady', 'status')).reply, before.replace('prompts 1', 'prompts 3'));
});
