import * as Moq from '@moq/net';
import { generateKeyPairSync, sign } from 'node:crypto';

// The library reports every step.
console.debug = console.warn = () => {};

/** Joins a room with a key of its own, as docs/rooms.md says. */
export async function joinRoom(gateway, roomId, role) {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const key = Buffer.from(publicKey.export({ format: 'jwk' }).x, 'base64url').toString('hex');
  const signed = (type, members) => {
    const json = JSON.stringify({ type, roomId, ...members });
    const signature = sign(null, Buffer.from(`stayline/room/${type}/1\0${json}`), privateKey).toString('hex');
    return `${json.slice(0, -1)},"signature":"${signature}"}`;
  };
  const { grant, grantId, relay } = await gateway.call('room.grant', { roomId, key, role });
  const moq = await Moq.Connection.connect(new URL(relay.url));
  const status = await moq.consume(Moq.Path.from('.relay')).subscribe('status').recvGroup();
  const { challenge } = await status.readJson();
  const credentials = new Moq.Broadcast.Producer();
  credentials.createTrack('proof').writeString(`${grant}\n${signed('proof', { grant: grantId, challenge })}`);
  moq.publish(Moq.Path.from('.join'), credentials);
  const { member } = await status.readJson();
  return { moq, member, key, signed };
}
