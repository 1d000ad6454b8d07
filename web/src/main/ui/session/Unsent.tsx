import { mayDrive, status } from '../../net/connection';
import { discard, isAnothers, type Letter, sendNow } from '../../net/outbox';
import { sessionRoute } from '../../state/route';
import { sessions } from '../../state/sessions';
import { useArmed } from '../hooks';
import { titleOf } from '../inbox/SessionList';
import { ActionButton } from '../parts';
import { Prompt } from './RowView';

function Destination({ sessionId }: { sessionId: string }) {
  const session = sessions.value?.find((each) => each.sessionId === sessionId);
  return (
    <p class="byline">
      To {session ? <a href={sessionRoute(sessionId)}>{titleOf(session)}</a> : 'a session that is not listed here'}
    </p>
  );
}

/** Prompts that the gateway does not have. Away from their session, `named` says where each would go. */
export function Unsent({ letters, named = false }: { letters: readonly Letter[]; named?: boolean }) {
  const disabled = !useArmed(letters.map((letter) => letter.submissionId).join());
  return (
    <>
      {letters.map((letter) => (
        <div key={letter.submissionId} class="row user unsent">
          {named && <Destination sessionId={letter.sessionId} />}
          <Prompt content={letter.content} />
          {letter.refusal === undefined && !isAnothers(letter) ? (
            <p class="byline">{status.value === 'online' ? 'Sending…' : 'Saved, and will be sent on reconnecting'}</p>
          ) : (
            <>
              <p class="byline" role="alert">
                {isAnothers(letter) ? (
                  <span class="warn">
                    Not sent. It was written under an earlier sign-in{letter.author && `, as ${letter.author.name}`}.
                  </span>
                ) : (
                  <span class="bad">Not sent. {letter.refusal}</span>
                )}
              </p>
              <div class="buttons">
                {mayDrive.value && (
                  <ActionButton disabled={disabled} action={() => sendNow(letter)}>
                    {isAnothers(letter) ? 'Send it now' : 'Try again'}
                  </ActionButton>
                )}
                <ActionButton disabled={disabled} action={() => discard(letter)}>
                  Discard
                </ActionButton>
              </div>
            </>
          )}
        </div>
      ))}
    </>
  );
}
