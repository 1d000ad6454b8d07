import { useEffect, useRef, useState } from 'preact/hooks';
import { call, mayDrive, status } from '../../net/connection';
import { codeOf } from '../../net/failure';
import type { RequestOpened, Respond } from '../../protocol';
import { fieldsOf, merged, textOf, toolCallOf, visible } from '../../state/acp';
import type { Conversation } from '../../state/conversation';
import type { Run } from '../hooks';
import { Icon } from '../Icon';
import { Question } from './Question';
import { ToolBody } from './ToolBody';

const ORDER = ['allow_once', 'allow_always', 'reject_once', 'reject_always'];
/** A card takes the place of the last, where the second half of a double click would answer it unread. */
const ARMED_AFTER_MS = 500;

export function RequestCard({
  request,
  conversation,
  focused,
  others,
  busy,
  run,
}: {
  request: RequestOpened;
  conversation: Conversation;
  focused: boolean;
  others: number;
  busy: boolean;
  run: Run;
}) {
  const card = useRef<HTMLElement>(null);
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMED_AFTER_MS);
    return () => clearTimeout(timer);
  }, []);
  useEffect(() => {
    if (focused) card.current?.focus();
  }, [focused]);
  const respond = (answer: Pick<Respond, 'optionId' | 'result'>) => {
    run(() =>
      call('session.respond', { sessionId: conversation.sessionId, requestId: request.requestId, ...answer }).catch(
        (error: unknown) => {
          throw codeOf(error) === 'already-answered' ? new Error('Somebody else answered first.') : error;
        },
      ),
    );
  };
  const disabled = busy || !armed || !mayDrive.value || status.value !== 'online';
  const asked = toolCallOf(request.params);
  const description = textOf(fieldsOf(request.params).description);
  return (
    <section class="request" ref={card} tabIndex={-1} aria-label={`Request: ${request.title}`}>
      <h2>
        <Icon name="alert" />
        <span class="grow">{request.kind === 'elicitation' ? 'The agent asks' : visible(request.title)}</span>
        {others > 0 && <span class="tag">{others} more</span>}
      </h2>
      {request.kind === 'elicitation' ? (
        <Question request={request} disabled={disabled} answer={(result) => respond({ result })} />
      ) : (
        <>
          <div class="subject stack tight" tabIndex={0}>
            {description && <p class="faint small">{visible(description)}</p>}
            <ToolBody
              call={merged(conversation.toolCall(textOf(asked.toolCallId)), asked)}
              root={conversation.detail.value?.cwd ?? ''}
              asked={request.about ?? ''}
            />
          </div>
          {mayDrive.value ? (
            <div class="buttons">
              {request.options
                .toSorted((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind))
                .map(({ optionId, name, kind }) => (
                  <button
                    key={optionId}
                    type="button"
                    class={kind === 'allow_once' ? 'primary' : ''}
                    disabled={disabled}
                    onClick={() => respond({ optionId })}
                  >
                    {name}
                  </button>
                ))}
            </div>
          ) : (
            <p class="faint small">Waiting for somebody who drives this session.</p>
          )}
        </>
      )}
    </section>
  );
}
