// The one voice call. Audio goes straight to the provider; the gateway only trades the offer for an answer.
import { effect, signal } from '@preact/signals';
import type { Caption, VoiceEnded } from '../protocol';
import { call, epoch, listen } from './connection';
import { Failure, messageOf } from './failure';

interface VoiceState {
  phase: 'connecting' | 'live' | 'over';
  muted: boolean;
  captions: readonly Caption[];
  /** Why it is over, unless the user ended it. */
  problem?: string;
}

export const voice = signal<VoiceState | undefined>(undefined);

let current: Call | undefined;

class Call {
  private readonly voiceId = crypto.randomUUID();
  // With no ICE servers, nobody but the provider learns of the call.
  private readonly peer = new RTCPeerConnection();
  private readonly speaker = new Audio();
  private readonly ending = new AbortController();
  private microphone: MediaStream | undefined;

  async start(sessionId: string): Promise<void> {
    const { peer, voiceId, ending } = this;
    const connection = epoch.peek();
    const stopListening = listen((method, params) => {
      if ((params as Partial<Caption> | undefined)?.voiceId !== voiceId) return;
      if (method === 'voice.caption') this.caption(params as Caption);
      else if (method === 'voice.ended') this.end((params as VoiceEnded).message);
    });
    const stopWatching = effect(() => {
      if (epoch.value !== connection) this.end('The call ended with the connection to the gateway');
    });
    ending.signal.addEventListener('abort', () => {
      stopListening();
      stopWatching();
    });
    peer.ontrack = ({ track }) => {
      this.speaker.srcObject = new MediaStream([track]);
      this.speaker.play().catch(() => undefined);
    };
    peer.onconnectionstatechange = () => {
      if (peer.connectionState === 'connected') this.change({ phase: 'live' });
      else if (peer.connectionState === 'failed') this.end('No audio got through to the provider');
    };

    this.microphone = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(() => {
      throw new Failure('no-microphone', 'A call needs a microphone, and permission to use it');
    });
    if (ending.signal.aborted) {
      this.releaseMicrophone();
      return;
    }
    this.mute(voice.peek()?.muted ?? false);
    for (const track of this.microphone.getTracks()) peer.addTrack(track, this.microphone);
    // Providers expect this channel in the offer. Events reach us through the gateway instead.
    peer.createDataChannel('oai-events');
    await peer.setLocalDescription();
    const offerSdp = peer.localDescription?.sdp ?? '';
    ending.signal.throwIfAborted();
    const { answerSdp } = await call('voice.start', { sessionId, voiceId, offerSdp }, ending.signal);
    await peer.setRemoteDescription({ type: 'answer', sdp: answerSdp });
  }

  private change(more: Partial<VoiceState>): void {
    const state = voice.peek();
    if (state && current === this) voice.value = { ...state, ...more };
  }

  private caption(latest: Caption): void {
    const others = voice.peek()?.captions.filter(({ speaker }) => speaker !== latest.speaker) ?? [];
    this.change({ captions: [...others, latest] });
  }

  mute(muted: boolean): void {
    for (const track of this.microphone?.getTracks() ?? []) track.enabled = !muted;
    this.change({ muted });
  }

  private releaseMicrophone(): void {
    for (const track of this.microphone?.getTracks() ?? []) track.stop();
  }

  end(problem?: string): void {
    if (this.ending.signal.aborted) return;
    this.ending.abort();
    this.peer.close();
    this.speaker.srcObject = null;
    this.releaseMicrophone();
    call('voice.end', { voiceId: this.voiceId }).catch(() => undefined);
    if (problem !== undefined) this.change({ phase: 'over', problem });
  }
}

export function startCall(sessionId: string): void {
  hangUp();
  if (!isSecureContext) {
    voice.value = {
      phase: 'over',
      muted: false,
      captions: [],
      problem: 'A browser gives the microphone only to a page on HTTPS or localhost',
    };
    return;
  }
  const next = (current = new Call());
  voice.value = { phase: 'connecting', muted: false, captions: [] };
  next.start(sessionId).catch((error: unknown) => next.end(messageOf(error)));
}

export const mute = (muted: boolean) => current?.mute(muted);

export function hangUp(): void {
  current?.end();
  current = undefined;
  voice.value = undefined;
}
