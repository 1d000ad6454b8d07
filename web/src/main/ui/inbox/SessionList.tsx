import { useState } from 'preact/hooks';
import type { SessionSummary } from '../../protocol';
import { conditionOf, failureOf } from '../../state/condition';
import { route, sessionRoute } from '../../state/route';
import { hasWorktree, projectOf } from '../../state/sessions';
import { ago, lastName, pauseInWords, STATE_NAMES } from '../format';
import { StateMark } from '../parts';

export const titleOf = (session: { title?: string | undefined }) => session.title ?? 'New session';

export const byProject = (sessions: readonly SessionSummary[]) => [...Map.groupBy(sessions, projectOf)];

function Entry({ session, brief }: { session: SessionSummary; brief: boolean }) {
  const here = route.value;
  const current = here.page === 'session' && here.sessionId === session.sessionId;
  const condition = conditionOf(session);
  const failure = failureOf(session);
  const finished =
    session.unread && session.lastTurn?.stopReason === 'end_turn' && ['idle', 'asleep'].includes(condition);
  return (
    <li>
      <a
        class={session.unread ? 'entry unread' : 'entry'}
        href={sessionRoute(session.sessionId)}
        aria-current={current ? 'page' : undefined}
      >
        {brief && <span class={`dot ${condition}`} role="img" aria-label={STATE_NAMES[condition]} />}
        <span class="grow">
          <span class="title">{titleOf(session)}</span>
          {!brief && (
            <span class="faint small">
              {session.agent} · {lastName(projectOf(session))}
              {hasWorktree(session) && session.branch !== undefined && ` · ${session.branch}`}
              {session.host !== undefined && ` on ${session.host}`}
              {session.parent !== undefined && ' · started by an agent'}
              {session.sandbox === 'off' && ' · not confined'}
              {session.queued > 0 && ` · ${session.queued} queued`} · {ago(session.updatedAt)}
            </span>
          )}
          {!brief && (session.activity ?? session.pause) !== undefined && (
            <span class="reason faint small">{session.activity ?? (session.pause && pauseInWords(session.pause))}</span>
          )}
          {!brief && failure !== undefined && <span class="reason bad small">{failure}</span>}
          {!brief && session.rulesGap !== undefined && <span class="warn small">Your rules do not hold here</span>}
        </span>
        {session.unread && <span class="unseen">unread</span>}
        {!brief && (finished ? <span class="state finished">Finished</span> : <StateMark session={session} />)}
      </a>
    </li>
  );
}

export function SessionList({
  sessions,
  brief = false,
  first = 8,
}: {
  sessions: readonly SessionSummary[];
  brief?: boolean;
  first?: number;
}) {
  const [shown, setShown] = useState(first);
  return (
    <ul class={brief ? 'brief' : 'list'}>
      {sessions.slice(0, shown).map((session) => (
        <Entry key={session.sessionId} session={session} brief={brief} />
      ))}
      {sessions.length > shown && (
        <li>
          <button type="button" class="entry faint" onClick={() => setShown(shown + 50)}>
            Show more ({sessions.length - shown})
          </button>
        </li>
      )}
    </ul>
  );
}
