// Reaches a relay, and proves this browser's key to it.
import { after } from '../net/after';
import * as Moq from '@moq/net';
import QMux from '@moq/qmux';
import { Failure } from '../net/failure';
import { urlOf } from '../net/http';
import type { IssuedGrant, RelayAddress } from '../protocol';
import { fromHex, type Identity, textIn } from './statements';

const PROTOCOL = 'moq-lite-04';
const QUIC_PATIENCE_MS = 2000;

export type Transport = 'WebTransport' | 'WebSocket';

type Notice =
  | { type: 'challenge'; challenge: string }
  | { type: 'admitted'; member: number; at: string }
  | { type: 'dropped'; track: string; message: string }
  | { type: 'ended'; code: string; message: string };

export interface RelayConnection {
  moq: Moq.Connection.Established;
  transport: Transport;
  member: number;
  /** The time by the room's clock, which this device's may be far from. */
  now: () => Date;
  /** Gives why the visit is over. */
  ended: Promise<Failure>;
}

/** Gives nothing where the browser, the network or the relay has no WebTransport that works. */
async function overQuic(url: URL, fingerprint: string | undefined): Promise<WebTransport | undefined> {
  if (!fingerprint || !('WebTransport' in globalThis) || !('protocol' in WebTransport.prototype)) return undefined;
  const session = new WebTransport(`https://${url.host}${url.pathname}`, {
    protocols: [PROTOCOL],
    serverCertificateHashes: [{ algorithm: 'sha-256', value: fromHex(fingerprint) }],
  });
  session.closed.catch(() => undefined);
  const ready = session.ready.then(
    () => true,
    () => false,
  );
  if (await Promise.race([ready, after(QUIC_PATIENCE_MS)])) return session;
  session.close();
  return undefined;
}

/** `@moq/net` waits for a subscription's end without reading, and QMux tells of an end only to a reader. */
class ReadAhead extends QMux {
  override async createBidirectionalStream(options?: WebTransportSendStreamOptions) {
    const { readable, writable } = await super.createBidirectionalStream(options);
    return { readable: readable.pipeThrough(new TransformStream()), writable };
  }
}

/** Hands over each object of a track that has one group, as text, and waits for what is done with it. */
export async function readTexts(
  moq: Moq.Connection.Established,
  track: string,
  take: (text: string) => Promise<void>,
): Promise<void> {
  const group = await moq.consume(Moq.Path.from('.relay')).subscribe(track, { priority: 255 }).recvGroup();
  for (let frame; (frame = await group?.readFrame());) await take(textIn(frame.payload));
}

export async function dial(
  relay: RelayAddress,
  roomId: string,
  grant: IssuedGrant,
  identity: Identity,
  onDrop: (message: string) => void,
): Promise<RelayConnection> {
  const url = relay.builtIn ? urlOf('moq') : new URL(relay.url);
  const lost = new Failure('connection-lost', 'The relay cannot be reached.');
  const quic = await overQuic(url, relay.quicFingerprint).catch(() => undefined);
  const session = quic ?? new ReadAhead(url, { protocols: [`qmux-02.${PROTOCOL}`], requireProtocol: true });
  await session.ready.catch(() => Promise.reject(lost));
  const moq = await Moq.Connection.connect(url, { transport: session });

  const admission = Promise.withResolvers<RelayConnection>();
  const end = Promise.withResolvers<Failure>();
  const hear = async (json: string) => {
    const notice = JSON.parse(json) as Notice;
    if (notice.type === 'challenge') {
      const proof = await identity.sign('proof', { roomId, grant: grant.grantId, challenge: notice.challenge });
      const join = new Moq.Broadcast.Producer();
      join.createTrack('proof').appendGroup().writeString(`${grant.grant}\n${proof}`);
      moq.publish(Moq.Path.from('.join'), join);
    } else if (notice.type === 'admitted') {
      const ahead = Date.parse(notice.at) - Date.now();
      const now = () => new Date(Date.now() + ahead);
      const transport = quic ? 'WebTransport' : 'WebSocket';
      admission.resolve({ moq, transport, member: notice.member, now, ended: end.promise });
    } else if (notice.type === 'dropped') onDrop(notice.message);
    else end.resolve(new Failure(notice.code, notice.message));
  };
  const over = () => end.resolve(lost);
  readTexts(moq, 'status', hear).then(over, over);
  moq.closed.then(over, over);
  void end.promise.then((why) => {
    admission.reject(why);
    moq.close();
  });
  return admission.promise;
}
