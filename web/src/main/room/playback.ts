// Decodes one other member's track, onto the speakers or a canvas.
import { signal } from '@preact/signals';
import { type Kind, OPUS, VP8 } from './codecs';
import type { Viewer } from './receipts';

/** Sound starts this late, to ride out uneven arrival, and is dropped once it would be later than the second. */
const CUSHION_S = 0.08;
const MAX_DELAY_S = 0.4;
const SPEECH_LEVEL = 0.02;
const SPEECH_LINGERS_MS = 400;
const MAX_UNDECODED = 120;

export class TrackPlayer implements Viewer {
  readonly canvas = document.createElement('canvas');
  readonly speaking = signal(false);
  /** Whether any object has verified, which shows that the track is still live. */
  readonly live = signal(false);
  readonly refusals = signal(0);
  private decoder: AudioDecoder | VideoDecoder | undefined;
  private objects = 0;
  private playAt = 0;
  private silence: ReturnType<typeof setTimeout> | undefined;

  constructor(
    readonly member: number,
    readonly track: string,
    readonly kind: Kind,
    private readonly speakers: AudioContext,
  ) {}

  verified(data: Uint8Array, startsGroup: boolean): void {
    this.live.value = true;
    if (this.decoder && this.decoder.decodeQueueSize > MAX_UNDECODED) this.close();
    // A decoder closes itself on bad data, and a new one needs the start of a group.
    if (this.decoder?.state !== 'configured') this.decoder = startsGroup ? this.open() : undefined;
    const timestamp = this.objects++ * 20_000;
    try {
      if (this.decoder instanceof AudioDecoder)
        this.decoder.decode(new EncodedAudioChunk({ type: 'key', timestamp, data }));
      else this.decoder?.decode(new EncodedVideoChunk({ type: startsGroup ? 'key' : 'delta', timestamp, data }));
    } catch {
      this.close();
    }
  }

  refused(): void {
    this.refusals.value++;
  }

  private open(): AudioDecoder | VideoDecoder {
    const error = () => undefined;
    if (this.kind === 'audio') {
      const decoder = new AudioDecoder({ output: (sound) => this.play(sound), error });
      decoder.configure(OPUS);
      return decoder;
    }
    const decoder = new VideoDecoder({ output: (frame) => this.draw(frame), error });
    decoder.configure({ codec: VP8, optimizeForLatency: true });
    return decoder;
  }

  private draw(frame: VideoFrame): void {
    if (this.canvas.width !== frame.displayWidth) this.canvas.width = frame.displayWidth;
    if (this.canvas.height !== frame.displayHeight) this.canvas.height = frame.displayHeight;
    this.canvas.getContext('2d')?.drawImage(frame, 0, 0);
    frame.close();
  }

  private play(sound: AudioData): void {
    const buffer = this.speakers.createBuffer(1, sound.numberOfFrames, sound.sampleRate);
    const samples = buffer.getChannelData(0);
    sound.copyTo(samples, { planeIndex: 0, format: 'f32-planar' });
    sound.close();
    if (samples.some((sample) => sample > SPEECH_LEVEL)) {
      this.speaking.value = true;
      clearTimeout(this.silence);
      this.silence = setTimeout(() => (this.speaking.value = false), SPEECH_LINGERS_MS);
    }
    const now = this.speakers.currentTime;
    if (this.playAt < now) this.playAt = now + CUSHION_S;
    if (this.playAt > now + MAX_DELAY_S) return;
    const source = new AudioBufferSourceNode(this.speakers, { buffer });
    source.connect(this.speakers.destination);
    source.start(this.playAt);
    this.playAt += buffer.duration;
  }

  close(): void {
    if (this.decoder?.state === 'configured') this.decoder.close();
  }
}
