import type { RefObject } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { call, isShareLink, mayDrive } from '../../net/connection';
import { unsentPrompts } from '../../net/outbox';
import { fieldsOf, listOf, textOf } from '../../state/acp';
import type { Conversation } from '../../state/conversation';
import { sessionRoute } from '../../state/route';
import { ErrorNote } from '../ErrorNote';
import { HandedBack } from '../history/Handover';
import { useAction } from '../hooks';
import { Icon } from '../Icon';
import { ActionButton, Empty, Loading } from '../parts';
import { Markdown } from '../text/Markdown';
import { Composer } from './Composer';
import { Progress } from './Progress';
import { Queue } from './Queue';
import { RequestCard } from './RequestCard';
import { Timeline } from './Timeline';
import { Unsent } from './Unsent';

/** Returns an element's height as it changes. */
function useHeight(element: RefObject<HTMLElement | null>): number {
  const [height, setHeight] = useState(0);
  useEffect(() => {
    const sizes = new ResizeObserver(() => setHeight(element.current?.offsetHeight ?? 0));
    if (element.current) sizes.observe(element.current);
    return () => sizes.disconnect();
  }, []);
  return height;
}

function Plan({ plan, working }: { plan: unknown; working: boolean }) {
  const [open, setOpen] = useState(false);
  const steps = listOf(fieldsOf(plan).entries ?? fieldsOf(fieldsOf(plan).plan).entries).map(fieldsOf);
  const done = steps.filter((step) => step.status === 'completed').length;
  const prose = textOf(fieldsOf(fieldsOf(plan).plan).content);
  if (!prose && (steps.length === 0 || (done === steps.length && !working && !open))) return null;
  return (
    <div class="plan">
      <button type="button" class="fold" aria-expanded={open} onClick={() => setOpen(!open)}>
        <span class="tag">Plan{!prose && ` ${done}/${steps.length}`}</span>
        <span class="title">{textOf(steps.find((step) => step.status === 'in_progress')?.content)}</span>
        <Icon name="right" />
      </button>
      {open && prose && (
        <div class="prose" tabIndex={0}>
          <Markdown text={prose} />
        </div>
      )}
      {open && !prose && (
        <ol tabIndex={0}>
          {steps.map((step) => (
            <li class={step.status === 'in_progress' ? '' : 'faint'}>
              <Icon name={step.status === 'completed' ? 'check' : step.status === 'in_progress' ? 'right' : 'tool'} />
              <span>
                {textOf(step.content)}
                <span class="unseen">, {textOf(step.status).replace('_', ' ')}</span>
              </span>
            </li>
          ))}
        </ol>
      )}
    </div>
  );
}

/** The detail is a request to answer, or the number of an event to show. */
export function Chat({ conversation, detail }: { conversation: Conversation; detail: string }) {
  const timeline = useRef<Timeline>(null);
  // The error outlasts the card, which goes when somebody else has answered.
  const [answering, answer, answerError] = useAction('Your answer to the agent');
  // When what is below the card grows or shrinks, the buttons above it move under the finger.
  const below = useRef<HTMLDivElement>(null);
  const place = useHeight(below);
  const session = conversation.detail.value;
  const rows = conversation.shownRows.value;
  // A search may lead to a turn that has been rewound.
  const hiddenBy = /^\d+$/.test(detail) ? conversation.rewindOf(Number(detail)) : undefined;
  useEffect(() => {
    if (hiddenBy !== undefined) conversation.unfold(hiddenBy, true);
  }, [hiddenBy]);
  const unsent = unsentPrompts.value.filter((each) => each.sessionId === conversation.sessionId);
  const requests = session?.pendingRequests ?? [];
  const request = requests.find((each) => each.requestId === detail) ?? requests[0];
  const firstNew = detail === '' && rows ? conversation.firstNewSeq : undefined;
  const working = session?.state === 'running' || session?.state === 'starting';
  return (
    <>
      <Timeline
        handle={timeline}
        rows={rows ?? []}
        hasEarlier={conversation.hasEarlier.value}
        conversation={conversation}
        firstNew={firstNew}
        target={rows && /^\d+$/.test(detail) ? Number(detail) : undefined}
      >
        {!rows && <Loading />}
        {rows?.length === 0 && unsent.length === 0 && !working && !conversation.hasEarlier.value && (
          <Empty icon="terminal" title={`${session?.agent ?? 'The agent'} is ready`}>
            <p>
              {session?.agent === 'demo'
                ? 'Ask it for anything, to see a plan, an approval and a diff.'
                : 'Nothing has been said yet.'}
            </p>
          </Empty>
        )}
        {session && rows && <Progress session={session} conversation={conversation} />}
        <Unsent unsentPrompts={unsent} />
      </Timeline>
      <div class="dock">
        {session?.rulesGap !== undefined && (
          <a class="warn small gap" href={sessionRoute(session.sessionId, 'manage')} title={session.rulesGap}>
            Your rules do not hold here. See why
          </a>
        )}
        {session?.sandbox === 'off' && session.state !== 'asleep' && session.state !== 'closed' && (
          <a class="warn small gap" href={sessionRoute(session.sessionId, 'manage')}>
            This agent is not confined. See why
          </a>
        )}
        <Plan plan={session?.plan} working={working} />
        {request && (
          <RequestCard
            key={request.requestId}
            request={request}
            sessionId={conversation.sessionId}
            root={session?.cwd ?? ''}
            conversation={conversation}
            focused={request.requestId === detail}
            others={requests.length - 1}
            busy={answering}
            run={answer}
            place={place}
          />
        )}
        <div class="below-request" ref={below}>
          <ErrorNote error={answerError} />
          <Queue prompts={session?.queue ?? []} conversation={conversation} place={place} />
          {session?.handedBack !== undefined && (
            <HandedBack sessionId={session.sessionId} command={session.handedBack} />
          )}
          {session?.archived ? (
            <div class="callout notice">
              <span>This session is archived.</span>
              {mayDrive.value && !isShareLink.value && (
                <ActionButton action={() => call('session.unarchive', { sessionId: session.sessionId })}>
                  Bring it back
                </ActionButton>
              )}
            </div>
          ) : session?.state === 'closed' ? (
            <p class="callout">This session is closed. Its history stays.</p>
          ) : mayDrive.value ? (
            <Composer sessionId={conversation.sessionId} session={session} onSent={() => timeline.current?.toEnd()} />
          ) : (
            <p class="callout">
              <Icon name="eye" />
              You are watching this session.
            </p>
          )}
        </div>
      </div>
    </>
  );
}
