// Rooms as other people's code meets them: the official MCP client, `@moq/net`, and a verifier written from the docs.
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import * as Moq from '@moq/net';
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { verifyRoom } from '../verify-room.ts';
import { Gateway, until } from './gateway.mjs';
import { joinRoom } from './room-member.mjs';

const gateway = new Gateway();
before(() => gateway.start());
after(() => gateway.stop());

const sha256 = (...parts) =>
  createHash('sha256')
    .update(Buffer.concat(parts.map((part) => Buffer.from(part))))
    .digest('hex');
const isAlive = (pid) => existsSync(`/proc/${pid}`);

/** Returns a function that sends one group of objects with their receipts. */
function publish({ moq, member, key, signed }, roomId, track) {
  const broadcast = new Moq.Broadcast.Producer();
  const tracks = [broadcast.createTrack(track), broadcast.createTrack(`${track}.receipts`)];
  broadcast.createTrack('.tracks').writeString(track);
  moq.publish(Moq.Path.from(`member/${member}`), broadcast);
  let previous = sha256(`stayline/room/1/${roomId}/receipts/${member}/${track}`);
  let n = 0;
  return (...objects) => {
    const [media, receipts] = tracks.map((each) => each.appendGroup());
    for (const [object, text] of objects.entries()) {
      const place = { publisher: key, member, track, group: media.sequence, object };
      const receipt = signed('receipt', {
        n: ++n,
        previous,
        at: new Date().toISOString(),
        ...place,
        hash: sha256(text),
      });
      previous = sha256(Buffer.from(previous, 'hex'), receipt);
      media.writeString(text);
      receipts.writeString(receipt);
    }
    media.close();
    receipts.close();
  };
}

describe('@moq/net', () => {
  let record;

  test('publishes through the relay and subscribes from it, unchanged', async () => {
    const { roomId } = await gateway.call('room.create', { title: 'Zoë’s room' });
    const [publisher, viewer] = [
      await joinRoom(gateway, roomId, 'publisher'),
      await joinRoom(gateway, roomId, 'viewer'),
    ];
    assert.equal(viewer.moq.version, 'moq-lite-04');
    const send = publish(publisher, roomId, 'chat');
    const announced = viewer.moq.announced(Moq.Path.from('member'));
    assert.deepEqual(await announced.next(), { path: String(publisher.member), active: true });
    const broadcast = viewer.moq.consume(Moq.Path.from(`member/${publisher.member}`));
    const [media, companion] = [broadcast.subscribe('chat'), broadcast.subscribe('chat.receipts')];

    // More streams than either end allows at once, and more bytes than the client's windows hold.
    const receipts = [];
    for (let i = 0; i < 150; i++) {
      const objects = [`first of ${i}`, 'x'.repeat(i % 30 ? 1 : 400_000)];
      send(...objects);
      const [group, itsReceipts] = await Promise.all([media.recvGroup(), companion.recvGroup()]);
      assert.deepEqual(
        [await group.readString(), await group.readString(), await group.readString()],
        [...objects, undefined],
      );
      receipts.push(await itsReceipts.readString(), await itsReceipts.readString());
    }

    publisher.moq.close();
    assert.deepEqual(await announced.next(), { path: String(publisher.member), active: false });
    await gateway.call('room.rotate', { roomId });
    await gateway.call('room.revoke', { roomId, grantId: 1 });
    const chains = (await gateway.call('room.show', { roomId, record: true })).record;
    const verdict = await gateway.call('receipt.verify', { record: `${chains}${receipts.join('\n')}\n` });
    assert.deepEqual(verdict.left[0].tracks, [
      { name: 'chat', at: verdict.left[0].tracks[0].at, objects: 300, receipts: 300 },
    ]);
    record = chains + [0, 1, 299].map((i) => `${receipts[i]}\n`).join('');
    viewer.moq.close();
  });

  test('the verifier written from the docs agrees with the Java one, on that record and on changed ones', async () => {
    const { publicKey } = await gateway.call('gateway.key');
    const agreed = async (text, keys = [publicKey]) => {
      const brief = ({ valid, chain, n, records, present }) => ({
        valid,
        chain,
        n,
        records,
        present: present?.map(({ member, name, key }) => [member, name, key]),
      });
      const java = brief(await gateway.call('receipt.verify', { record: text, keys }));
      assert.deepEqual(brief(await verifyRoom(Buffer.from(text), keys)), java, text);
      return java.valid;
    };
    assert.equal(await agreed(record), true);
    assert.equal(await agreed(record, ['0'.repeat(64)]), false);
    const lines = record.split(/(?<=\n)/);
    for (const [i, line] of lines.entries()) {
      await agreed(lines.toSpliced(i, 1).join(''));
      await agreed(lines.slice(0, i).join(''));
      assert.equal(await agreed(lines.toSpliced(i, 0, line).join('')), false);
    }
    for (let at = 0; at < record.length; at += 53) {
      const other = String.fromCharCode(record.charCodeAt(at) ^ (1 << (at % 7)));
      assert.equal(await agreed(record.slice(0, at) + other + record.slice(at + 1)), false);
    }
  });
});

test('an MCP client runs a room from the start of a development stack to its stop', async (t) => {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport(gateway.command('mcp', '--toolset', 'dev')));
  t.after(() => client.close());
  const call = async (name, args = {}) => {
    const result = await client.callTool({ name, arguments: args });
    if (result.isError) throw new Error(result.content[0].text);
    return result.structuredContent;
  };

  const { tools } = await client.listTools();
  const names = 'dev_start dev_stop receipt_verify room_grant room_join room_leave room_show room_test'.split(' ');
  assert.deepEqual(
    tools.map(({ name }) => name),
    names,
  );
  const { paths } = await (
    await fetch(`${gateway.url}/api/v1/openapi.json`, { headers: { authorization: `Bearer ${gateway.token}` } })
  ).json();
  for (const tool of ['room_grant', 'room_show', 'receipt_verify']) {
    const operation = tools.find(({ name }) => name === tool)._meta['stayline/operation'];
    assert.deepEqual([operation, paths[`/api/v1/${operation}`].post.operationId], [tool.replace('_', '.'), operation]);
  }

  const { roomId, service, relay, servicePid, relayPid, key, home } = await call('dev_start');
  assert.deepEqual(
    [service, relay].map((url) => new URL(url).hostname),
    ['127.0.0.1', '127.0.0.1'],
  );
  assert.equal(new Set([servicePid, relayPid, client.transport.pid].filter(isAlive)).size, 3);

  const grants = {};
  for (const name of ['ada', 'bo', 'cy']) grants[name] = await call('room_grant', { roomId, name, role: 'publisher' });
  assert.equal((await call('room_grant', { roomId, name: 'ada' })).key, grants.ada.key);
  assert.notEqual(grants.bo.key, grants.ada.key);
  await assert.rejects(call('room_join', { roomId, name: 'eve', grant: grants.ada.grant }), /not signed by the key/);

  const tracks = ['audio', 'video'];
  await call('room_join', { roomId, name: 'ada', tracks });
  await call('room_join', { roomId, name: 'bo', tracks, transport: 'quic' });
  await call('room_join', { roomId, name: 'cy', tracks, receipts: 'none' });
  await call('room_leave', { roomId, name: 'cy' });
  const verified = async () => {
    const { record } = await call('room_show', { roomId, record: true });
    const { records, present, left } = await call('receipt_verify', { record, keys: [key] });
    return { record, records, present: present.map(({ name }) => name), left };
  };
  const first = await verified();
  assert.deepEqual([first.records, first.present], [10, ['ada', 'bo']]);
  assert.deepEqual(
    first.left[0].tracks.map(({ name, objects }) => [name, objects]),
    [
      ['audio', 0],
      ['video', 0],
    ],
  );
  await call('room_leave', { roomId, name: 'bo' });
  const second = await verified();
  assert.deepEqual([second.records, second.present], [11, ['ada']]);

  const { valid, chain, n } = await call('receipt_verify', { record: second.record.replace('"video"', '"vidao"') });
  assert.deepEqual({ valid, chain, n }, { valid: false, chain: 'clock', n: 3 });
  const counts = ({ objectsSent, objectsReceived, recordValid }) => [objectsSent, objectsReceived, recordValid];
  assert.deepEqual(counts(await call('room_test', { objects: 20 })), [20, 20, true]);
  assert.deepEqual(counts(await call('room_test', { receipts: 'forged' })), [20, 0, true]);
  await assert.rejects(call('room_show', { roomId, service: 'http://' }), /'service' is `local`, or a URL/);

  await call('dev_stop');
  await until(() => !isAlive(servicePid) && !isAlive(relayPid));
  assert.equal(existsSync(home), false);
  await assert.rejects(call('room_show', { roomId }), /\[no-stack]\nCall dev_start/);
});
