import { call } from '../../net/connection';
import { hangUp, mute, startCall, voice } from '../../net/voice';
import { useQuery } from '../hooks';
import { IconButton } from '../parts';

/** It is there only where some provider has voice. */
export function CallButton({ sessionId }: { sessionId: string }) {
  const { data } = useQuery('capabilities', () => call('gateway.capabilities', {}));
  if (!data?.capabilities.some(({ name }) => name === 'realtime-voice')) return null;
  const busy = voice.value !== undefined && voice.value.phase !== 'over';
  return <IconButton icon="phone" label="Call" disabled={busy} onClick={() => startCall(sessionId)} />;
}

export function CallBar() {
  if (!voice.value) return null;
  const { phase, muted, captions, problem } = voice.value;
  return (
    <section class={`call ${phase}`} aria-label="Call">
      <div class="grow">
        <p class={phase === 'over' ? 'bad' : 'small'} role={phase === 'over' ? 'alert' : 'status'}>
          {problem ?? (phase === 'connecting' ? 'Calling…' : muted ? 'On a call, muted' : 'On a call')}
        </p>
        {phase === 'live' &&
          captions.map(({ speaker, text }) => (
            <p key={speaker} class="said">
              <span>
                <span class="faint">{speaker === 'user' ? 'You' : 'Voice'}</span> {text}
              </span>
            </p>
          ))}
      </div>
      {phase === 'over' ? (
        <IconButton icon="close" label="Dismiss" onClick={hangUp} />
      ) : (
        <>
          <IconButton
            icon={muted ? 'muted' : 'microphone'}
            label="Mute"
            tone=""
            aria-pressed={muted}
            onClick={() => mute(!muted)}
          />
          <button type="button" class="bad" onClick={hangUp}>
            Hang up
          </button>
        </>
      )}
    </section>
  );
}
