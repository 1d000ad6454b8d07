import { call, isShareLink, mayDrive, status } from '../../net/connection';
import type { SessionDetail } from '../../protocol';
import { fieldsOf, listOf } from '../../state/acp';
import { failureOf, isAtRest } from '../../state/condition';
import type { Conversation } from '../../state/conversation';
import { hasWorktree } from '../../state/sessions';
import { pauseInWords, when } from '../format';
import { Login } from '../login/Login';
import { ActionButton } from '../parts';

/** The prompt's id comes from the failed turn, so that it runs once however many devices retry. */
async function retry(conversation: Conversation, submissionId: string) {
  const { seq, data } = await conversation.startOf(submissionId);
  const content = [...listOf(fieldsOf(data).content)];
  // A turn that the agent began by itself has no prompt.
  const prompt = content.length > 0 ? { content } : { text: 'Go on.' };
  await call('session.prompt', { sessionId: conversation.sessionId, submissionId: `retry-${seq}`, ...prompt });
}

function activityOf(session: SessionDetail): string | undefined {
  if (session.pause) return undefined;
  if (session.check?.state === 'running') return 'Checking';
  if (session.state === 'starting')
    return hasWorktree(session) && !session.lastTurn
      ? 'Getting the worktree and the agent ready'
      : 'Starting the agent';
  if (session.state === 'running')
    return session.silentSince === undefined
      ? 'Working'
      : `The agent has said nothing since ${when(session.silentSince)}`;
  return session.background && isAtRest(session) ? 'Working in the background' : undefined;
}

/** What follows the last row: that work goes on, or a way to retry a turn that failed. */
export function Progress({ session, conversation }: { session: SessionDetail; conversation: Conversation }) {
  const activity = status.value === 'online' ? activityOf(session) : undefined;
  const { lastTurn, pause, sessionId } = session;
  return (
    <>
      {lastTurn?.error?.code === 'auth-required' && isAtRest(session) && mayDrive.value && (
        <Login key={`login ${lastTurn.submissionId}`} agent={session.agent} sessionId={session.sessionId} />
      )}
      {lastTurn && failureOf(session) !== undefined && mayDrive.value && (
        <div class="buttons retry">
          <ActionButton
            key={lastTurn.submissionId}
            tone="primary"
            action={() => retry(conversation, lastTurn.submissionId)}
          >
            Retry
          </ActionButton>
        </div>
      )}
      {pause && (
        <div class={pause.reason === 'bound' ? 'callout warn' : 'callout'} role="status">
          <span>{pauseInWords(pause)}</span>
        </div>
      )}
      {(pause ?? (session.check?.state === 'failed' || undefined)) && mayDrive.value && !isShareLink.value && (
        <div class="buttons retry">
          {pause?.reason !== 'capacity' && (
            <ActionButton tone="primary" action={() => call('session.resume', { sessionId })}>
              {pause ? 'Go on now' : 'Try again'}
            </ActionButton>
          )}
          {pause && <ActionButton action={() => call('session.cancel', { sessionId })}>Give up</ActionButton>}
        </div>
      )}
      {activity && (
        <p class={session.silentSince === undefined ? 'aside working' : 'aside working warn'}>
          <span class="spinner" />
          {activity}
        </p>
      )}
    </>
  );
}
