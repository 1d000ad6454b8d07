// Encodes a microphone, a camera or a screen until told to stop.
import { type Kind, OPUS, VP8 } from './codecs';
import { after } from '../net/after';
import tapUrl from './tap?worker&url';

const PACKETS_PER_GROUP = 25;
const KEY_FRAME_MS = 2000;
const LAST_FRAME_MS = 2000;
const BITS_PER_SECOND = { audio: 32_000, camera: 500_000, screen: 1_500_000 };
const FRAMES_PER_SECOND = { camera: 20, screen: 10 };

type TrackProcessor = new (init: { track: MediaStreamTrack }) => { readable: ReadableStream<VideoFrame> };
declare const MediaStreamTrackProcessor: TrackProcessor | undefined;

export type Send = (object: Uint8Array, startsGroup: boolean) => void;

export function ask(kind: Kind): Promise<MediaStream> {
  const devices = navigator.mediaDevices;
  if (kind === 'audio') return devices.getUserMedia({ audio: { echoCancellation: true, noiseSuppression: true } });
  const frameRate = FRAMES_PER_SECOND[kind];
  return kind === 'camera'
    ? devices.getUserMedia({ video: { width: 640, height: 360, frameRate } })
    : devices.getDisplayMedia({ video: { width: { max: 1920 }, height: { max: 1080 }, frameRate } });
}

function bytesIn(chunk: EncodedAudioChunk | EncodedVideoChunk): Uint8Array {
  const bytes = new Uint8Array(chunk.byteLength);
  chunk.copyTo(bytes);
  return bytes;
}

/** Settles when `stop` is aborted or the encoder fails. */
export async function encodeAudio(stream: MediaStream, send: Send, stop: AbortSignal): Promise<void> {
  const over = Promise.withResolvers<unknown>();
  stop.addEventListener('abort', over.resolve);
  let packets = 0;
  let samples = 0;
  const encoder = new AudioEncoder({
    output: (chunk) => send(bytesIn(chunk), packets++ % PACKETS_PER_GROUP === 0),
    error: over.reject,
  });
  encoder.configure({ ...OPUS, bitrate: BITS_PER_SECOND.audio });
  const context = new AudioContext({ sampleRate: OPUS.sampleRate });
  try {
    await context.audioWorklet.addModule(tapUrl);
    const tap = new AudioWorkletNode(context, 'tap', {
      numberOfOutputs: 0,
      channelCount: 1,
      channelCountMode: 'explicit',
    });
    tap.port.onmessage = ({ data }: MessageEvent<Float32Array<ArrayBuffer>>) => {
      const timestamp = Math.round((samples * 1e6) / OPUS.sampleRate);
      const sound = new AudioData({ ...OPUS, format: 'f32', numberOfFrames: data.length, timestamp, data });
      samples += data.length;
      if (encoder.state === 'configured') encoder.encode(sound);
      sound.close();
    };
    context.createMediaStreamSource(stream).connect(tap);
    await over.promise;
  } finally {
    if (encoder.state !== 'closed') encoder.close();
    await context.close();
  }
}

/**
 * Chromium never closes a frame that is on its way when its stream ends. So this reads a copy of the track that nobody
 * else stops, and stops it between two frames. Only a still screen, which sends none, is stopped in mid-read.
 */
async function* processedFrames(original: MediaStreamTrack, Processor: TrackProcessor, stop: AbortSignal) {
  const track = original.clone();
  const reader = new Processor({ track }).readable.getReader();
  stop.addEventListener('abort', () => void after(LAST_FRAME_MS).then(() => track.stop()));
  try {
    for (let next; !stop.aborted && !(next = await reader.read()).done;) yield next.value;
  } finally {
    track.stop();
  }
}

/** A timer is the last resort, since browsers slow it down in a hidden tab. */
async function* framesOf(stream: MediaStream, perSecond: number, stop: AbortSignal): AsyncGenerator<VideoFrame> {
  const [track] = stream.getVideoTracks();
  if (track && typeof MediaStreamTrackProcessor !== 'undefined')
    return yield* processedFrames(track, MediaStreamTrackProcessor, stop);
  const video = Object.assign(document.createElement('video'), { srcObject: stream, muted: true, playsInline: true });
  await video.play();
  for (; !stop.aborted; await after(1000 / perSecond)) {
    if (video.readyState >= video.HAVE_CURRENT_DATA)
      yield new VideoFrame(video, { timestamp: performance.now() * 1000 });
  }
}

/** As `encodeAudio`. A frame is skipped when the encoder is behind. */
export async function encodeVideo(
  kind: 'camera' | 'screen',
  stream: MediaStream,
  send: Send,
  stop: AbortSignal,
): Promise<void> {
  let failure: Error | undefined;
  const encoder = new VideoEncoder({
    output: (chunk) => send(bytesIn(chunk), chunk.type === 'key'),
    error: (error) => (failure = error),
  });
  const framerate = FRAMES_PER_SECOND[kind];
  let size = '';
  let keyFrameAt = 0;
  const encode = (frame: VideoFrame) => {
    const { displayWidth: width, displayHeight: height } = frame;
    const resized = size !== (size = `${width}x${height}`);
    if (resized)
      encoder.configure({
        codec: VP8,
        width,
        height,
        framerate,
        bitrate: BITS_PER_SECOND[kind],
        latencyMode: 'realtime',
      });
    const keyFrame = resized || performance.now() - keyFrameAt > KEY_FRAME_MS;
    if (keyFrame) keyFrameAt = performance.now();
    encoder.encode(frame, { keyFrame });
  };
  try {
    for await (const frame of framesOf(stream, framerate, stop)) {
      try {
        if (!failure && !stop.aborted && encoder.encodeQueueSize < 2) encode(frame);
      } finally {
        frame.close();
      }
      if (failure) throw failure;
    }
  } finally {
    if (encoder.state !== 'closed') encoder.close();
  }
}
