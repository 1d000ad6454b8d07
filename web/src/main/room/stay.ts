// This browser's stay in one room. It joins again by itself after a lost connection, with the same devices on.
import * as Moq from '@moq/net';
import { signal } from '@preact/signals';
import { call } from '../net/connection';
import { codeOf, Failure, messageOf } from '../net/failure';
import type { IssuedGrant, RoomSummary } from '../protocol';
import { ask, encodeAudio, encodeVideo, type Send } from './capture';
import { type Kind, kindOf } from './codecs';
import { after } from '../net/after';
import { dial, type RelayConnection, readTexts, type Transport } from './dial';
import { TrackPlayer } from './playback';
import { type Member, Presence } from './presence';
import { TrackSender, watch } from './receipts';
import { broadcastOf, Identity, publicKey } from './statements';

const PASSING = [
  'connection-lost',
  'unreachable',
  'host-unreachable',
  'no-relay',
  'timeout',
  'stopping',
  'storage-failed',
  'not-owned',
];
const RETRY_MS = 1000;
/** The relay's bound on the tracks of one visit. */
const MAX_TRACKS = 256;

/** One connection's publishing. */
interface Publishing {
  line: RelayConnection;
  identity: Identity;
  broadcast: Moq.Broadcast.Producer;
  names: Moq.Group.Producer;
  published: number;
  sending: Map<Kind, AbortController>;
}

export class RoomClient {
  /** It is unset while joining. */
  readonly link = signal<{ transport: Transport; member: number; presence: Presence } | undefined>(undefined);
  readonly feeds = signal<TrackPlayer[]>([]);
  readonly devices = signal<Partial<Record<Kind, MediaStream>>>({});
  readonly mayPublish = signal(false);
  readonly problem = signal<string | undefined>(undefined);
  private stage: Publishing | undefined;
  private readonly leaving = new AbortController();

  constructor(
    readonly room: RoomSummary,
    private readonly speakers: AudioContext,
  ) {}

  /** Returns after `leave`, and fails with anything else that ends the stay. */
  async run(): Promise<void> {
    try {
      const identity = await Identity.load();

      const grant = await call('room.grant', { roomId: this.room.roomId, key: identity.key });
      this.mayPublish.value = grant.role === 'publisher';
      for (; !this.hasLeft(); await after(RETRY_MS)) {
        const why = await this.visit(grant, identity).catch((error: unknown) => error);
        if (this.hasLeft()) break;
        if (!PASSING.includes(codeOf(why))) throw why;
        this.problem.value = `${messageOf(why).replace(/\.?$/, '.')} Trying again…`;
      }
    } finally {
      this.leave();
    }
  }

  private hasLeft = () => this.leaving.signal.aborted;

  leave(): void {
    if (this.hasLeft()) return;
    this.leaving.abort();
    for (const kind of Object.keys(this.devices.value)) this.turnOff(kind as Kind);
    this.stage?.line.moq.close();
    void this.speakers.close();
  }

  /** Gives why it ended. */
  private async visit(grant: IssuedGrant, identity: Identity): Promise<Failure> {
    const { roomId } = this.room;
    const { room, relay } = await call('room.show', { roomId });
    if (!room.open) return new Failure('room-closed', 'This room has been closed');
    if (!relay) return new Failure('no-relay', 'This gateway has no relay at present');
    // Asked each time, since the rooms may have passed to a new host.
    const gatewayKeys = await Promise.all((await call('gateway.key', {})).hostKeys.map(publicKey));
    const line = await dial(relay, roomId, grant, identity, (message) => {
      this.problem.value = `The relay dropped some of what you sent. ${message}.`;
    });
    const broadcast = new Moq.Broadcast.Producer();
    const names = broadcast.createTrack('.tracks').appendGroup();
    const stage: Publishing = { line, identity, broadcast, names, published: 0, sending: new Map() };
    const presence = new Presence(roomId, gatewayKeys, (member, track) => void this.view(line, member, track));
    this.stage = stage;
    this.problem.value = undefined;
    this.link.value = { transport: line.transport, member: line.member, presence };
    if (this.hasLeft()) line.moq.close();
    if (this.mayPublish.value) line.moq.publish(Moq.Path.from(broadcastOf(line.member)), broadcast);
    for (const [kind, stream] of Object.entries(this.devices.value)) void this.publish(stage, kind as Kind, stream);
    readTexts(line.moq, 'presence', async (lines) => {
      for (const each of lines.split('\n')) await presence.hear(each);
    }).catch(() => line.moq.close());

    const why = await line.ended;
    stage.sending.forEach((sending) => sending.abort());
    this.stage = this.link.value = undefined;
    return why;
  }

  private async view(line: RelayConnection, { member, key }: Member, track: string): Promise<void> {
    const kind = kindOf(track);
    if (!kind || member === line.member) return;
    const feed = new TrackPlayer(member, track, kind, this.speakers);
    this.feeds.value = [...this.feeds.value, feed];
    const broadcast = line.moq.consume(Moq.Path.from(broadcastOf(member)));
    await watch(broadcast, { roomId: this.room.roomId, publisher: key, member, track }, feed).catch(() => undefined);
    broadcast.close();
    feed.close();
    this.feeds.value = this.feeds.value.filter((each) => each !== feed);
  }

  async toggle(kind: Kind): Promise<void> {
    if (this.devices.value[kind]) {
      this.turnOff(kind);
      return;
    }
    const stream = await ask(kind);
    this.turnOff(kind);
    this.devices.value = { ...this.devices.value, [kind]: stream };
    // The browser has a button of its own that stops a screen share.
    for (const track of stream.getTracks()) track.onended = () => this.turnOff(kind);
    if (this.hasLeft()) this.turnOff(kind);
    else if (this.stage) void this.publish(this.stage, kind, stream);
  }

  private turnOff(kind: Kind): void {
    const { [kind]: stream, ...others } = this.devices.value;
    this.devices.value = others;
    this.stage?.sending.get(kind)?.abort();
    stream?.getTracks().forEach((track) => track.stop());
  }

  private async publish(stage: Publishing, kind: Kind, stream: MediaStream): Promise<void> {
    const { line, identity } = stage;
    if (stage.published === MAX_TRACKS) {
      line.moq.close(); // The next visit publishes what is on.
      return;
    }
    const sending = new AbortController();
    stage.sending.set(kind, sending);
    const source = {
      roomId: this.room.roomId,
      publisher: identity.key,
      member: line.member,
      track: `${kind}.${++stage.published}`,
    };
    let sender: TrackSender | undefined;
    try {
      sender = new TrackSender(stage.broadcast, source, identity, line.now);
      stage.names.writeString(source.track);
      const send: Send = sender.send.bind(sender);
      await (kind === 'audio'
        ? encodeAudio(stream, send, sending.signal)
        : encodeVideo(kind, stream, send, sending.signal));
    } catch (error) {
      if (sending.signal.aborted || this.hasLeft()) return;
      this.turnOff(kind);
      this.problem.value = `This browser cannot send that: ${messageOf(error)}`;
    } finally {
      sender?.close();
    }
  }
}
