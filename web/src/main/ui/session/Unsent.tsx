import { mayDrive, status } from '../../net/connection';
import { discard, isFromOtherDevice, type UnsentPrompt, sendNow } from '../../net/outbox';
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
export function Unsent({ unsentPrompts, named = false }: { unsentPrompts: readonly UnsentPrompt[]; named?: boolean }) {
  const disabled = !useArmed(unsentPrompts.map((unsent) => unsent.submissionId).join());
  return (
    <>
      {unsentPrompts.map((unsent) => (
        <div key={unsent.submissionId} class="row user unsent">
          {named && <Destination sessionId={unsent.sessionId} />}
          <Prompt content={unsent.content} />
          {unsent.refusal === undefined && !isFromOtherDevice(unsent) ? (
            <p class="byline">{status.value === 'online' ? 'Sending…' : 'Saved, and will be sent on reconnecting'}</p>
          ) : (
            <>
              <p class="byline" role="alert">
                {isFromOtherDevice(unsent) ? (
                  <span class="warn">
                    Not sent. It was written under an earlier sign-in{unsent.author && `, as ${unsent.author.name}`}.
                  </span>
                ) : (
                  <span class="bad">Not sent. {unsent.refusal}</span>
                )}
              </p>
              <div class="buttons">
                {mayDrive.value && (
                  <ActionButton disabled={disabled} action={() => sendNow(unsent)}>
                    {isFromOtherDevice(unsent) ? 'Send it now' : 'Try again'}
                  </ActionButton>
                )}
                <ActionButton disabled={disabled} action={() => discard(unsent)}>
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
