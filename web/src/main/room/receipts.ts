// A track and its companion: sending objects with their receipts, and taking only those whose receipts verify.
import * as Moq from '@moq/net';
import { after } from '../net/after';
import { bytesOf, headAfter, type Identity, isSignedBy, publicKey, sha256, type Source, textIn } from './statements';

const RECEIPT_PATIENCE_MS = 2000;
/** How long a group waits for the end of the one before it. */
const REORDER_PATIENCE_MS = 200;

const frameOf = (payload: Uint8Array) => ({ payload, timestamp: Moq.Time.Timestamp.now() });

export class TrackSender {
  private readonly tracks: [media: Moq.Track.Producer, receipts: Moq.Track.Producer];
  private groups: [media: Moq.Group.Producer, receipts: Moq.Group.Producer] | undefined;
  private count = 0;
  private object = 0;
  /** The chain's head after all that has been sent, which also keeps the objects in order. */
  private head: Promise<string>;

  constructor(
    broadcast: Moq.Broadcast.Producer,
    private readonly source: Source,
    private readonly identity: Identity,
    private readonly now: () => Date,
  ) {
    this.tracks = [broadcast.createTrack(source.track), broadcast.createTrack(`${source.track}.receipts`)];
    this.head = sha256(bytesOf(`stayline/room/1/${source.roomId}/receipts/${source.member}/${source.track}`));
  }

  send(object: Uint8Array, startsGroup: boolean): void {
    this.head = this.head.then((previous) => this.write(previous, object, startsGroup));
    // It fails only once the connection has closed, which is told elsewhere.
    this.head.catch(() => undefined);
  }

  private async write(previous: string, object: Uint8Array, startsGroup: boolean): Promise<string> {
    if (startsGroup || !this.groups) {
      this.groups?.forEach((group) => group.close());
      this.groups = [this.tracks[0].appendGroup(), this.tracks[1].appendGroup()];
      this.object = 0;
    }
    const [media, receipts] = this.groups;
    const { roomId, publisher, member, track } = this.source;
    const receipt = await this.identity.sign('receipt', {
      roomId,
      n: ++this.count,
      previous,
      at: this.now().toISOString(),
      publisher,
      member,
      track,
      group: media.sequence,
      object: this.object++,
      hash: await sha256(object),
    });
    receipts.writeFrame(frameOf(bytesOf(receipt)));
    media.writeFrame(frameOf(object));
    return headAfter(previous, receipt);
  }

  close(): void {
    const end = () => this.tracks.forEach((track) => track.close());
    this.head.then(end, end);
  }
}

export interface Viewer {
  verified(object: Uint8Array, startsGroup: boolean): void;
  refused(): void;
}

/** Returns when the track has ended. Once a newer group has begun to play, what is left of older ones is dropped. */
export async function watch(broadcast: Moq.Broadcast.Consumer, source: Source, viewer: Viewer): Promise<void> {
  const key = await publicKey(source.publisher);
  const companion = broadcast.subscribe(`${source.track}.receipts`, { priority: 3 });
  const media = broadcast.subscribe(source.track, { priority: source.track.startsWith('audio') ? 2 : 1 });
  const receiptGroups = new Map<number, PromiseWithResolvers<Moq.Group.Consumer>>();
  let playing = -1;

  const receiptsOf = (sequence: number) => {
    const known = receiptGroups.get(sequence) ?? Promise.withResolvers();
    receiptGroups.set(sequence, known);
    return known;
  };

  async function play(group: Moq.Group.Consumer): Promise<void> {
    const receipts = await Promise.race([receiptsOf(group.sequence).promise, after(RECEIPT_PATIENCE_MS)]);
    for (const sequence of receiptGroups.keys()) if (sequence <= playing) receiptGroups.delete(sequence);
    let previous: string | undefined;
    for (let object = 0; receipts; object++) {
      const [frame, receipt] = await Promise.all([group.readFrame(), receipts.readFrame()]);
      if (!frame || !receipt) break;
      const line = textIn(receipt.payload);
      const claimed = JSON.parse(line) as Record<string, unknown> & { previous: string };
      const hash = await sha256(frame.payload);
      const due = {
        type: 'receipt',
        ...source,
        group: group.sequence,
        object,
        hash,
        previous: previous ?? claimed.previous,
      };
      if (Object.entries(due).some(([name, value]) => claimed[name] !== value) || !(await isSignedBy(key, line))) {
        viewer.refused();
        break;
      }
      previous = await headAfter(claimed.previous, line);
      if (group.sequence < playing) break;
      playing = group.sequence;
      viewer.verified(frame.payload, object === 0);
    }
    if (receipts) receipts.close();
    group.close();
  }

  async function takeReceipts(): Promise<void> {
    for (let group; (group = await companion.recvGroup());) receiptsOf(group.sequence).resolve(group);
  }

  // A group fails when the relay skips it, and a track when it is over.
  takeReceipts().catch(() => undefined);
  let earlier: Promise<unknown> = Promise.resolve();
  for (;;) {
    const group = await media.recvGroup().catch(() => undefined);
    if (!group) break;
    earlier = Promise.race([earlier, after(REORDER_PATIENCE_MS)])
      .then(() => play(group))
      .catch(() => undefined);
  }
  companion.close();
}
