import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { call, isShareLink, mayDrive, status } from '../../net/connection';
import { codeOf } from '../../net/failure';
import type { RequestOpened, Respond } from '../../protocol';
import { type Fields, fieldsOf, merged, textOf, toolCallOf, visible } from '../../state/acp';
import type { Conversation } from '../../state/conversation';
import { type Run, useArmed } from '../hooks';
import { Icon } from '../Icon';
import { DenyForm } from './DenyForm';
import { Question } from './Question';
import { RuleOffer } from './RuleOffer';
import { Subject } from './Subject';
import { ToolBody } from './ToolBody';

const ORDER = ['allow_once', 'allow_always', 'reject_once', 'reject_always'];
/** A longer title may not fit in the heading, so it is given whole below. */
const HEADING_LENGTH = 60;

const isEmpty = (input: unknown) => Object.keys(input ?? {}).length === 0;

/** In a conversation, which knows more of the call. In the inbox the request has it all. */
export function RequestCard({
  request,
  sessionId,
  root,
  conversation,
  focused = false,
  others = 0,
  busy,
  run,
  place,
}: {
  request: RequestOpened;
  sessionId: string;
  root: string;
  conversation?: Conversation;
  focused?: boolean;
  others?: number;
  busy: boolean;
  run: Run;
  /** Changes whenever the card has moved on the screen. */
  place: unknown;
}) {
  const card = useRef<HTMLElement>(null);
  const [inSight, setInSight] = useState(false);
  const [denying, setDenying] = useState(false);
  const [ruling, setRuling] = useState(false);
  const asked = toolCallOf(request.params);
  const announced = conversation?.toolCall(textOf(asked.toolCallId)) ?? asked;
  // A request with empty arguments hides none that an earlier update gave.
  const toolCall: Fields = {
    ...merged(announced, asked),
    ...(isEmpty(asked.rawInput) && announced.rawInput != null && { rawInput: announced.rawInput }),
  };
  // The agent may still change the call, and the history that describes it may arrive after the request.
  const words = useMemo(
    () => JSON.stringify([toolCall.rawInput, toolCall.content, toolCall.title]),
    conversation ? [announced.rawInput, announced.content, announced.title] : [],
  );
  const armed = useArmed(words, place) && (!conversation || conversation.rows.value !== undefined);
  useEffect(() => {
    // The last card may have left the dock scrolled to its buttons. Somebody who is typing keeps their place.
    if (conversation && !document.activeElement?.matches('textarea:not(:placeholder-shown)'))
      card.current?.scrollIntoView();
  }, []);
  useEffect(() => {
    if (focused) card.current?.focus();
  }, [focused]);
  const respond = (answer: Pick<Respond, 'optionId' | 'result' | 'message'>) => {
    run(() =>
      call('session.respond', { sessionId, requestId: request.requestId, ...answer }).catch((error: unknown) => {
        throw codeOf(error) === 'already-answered'
          ? new Error(
              `Somebody else answered first, so your answer to “${visible(request.title.slice(0, HEADING_LENGTH))}” was not used.`,
            )
          : error;
      }),
    );
  };
  const disabled = busy || !armed || !mayDrive.value || status.value !== 'online';
  const longTitle = request.title.length > HEADING_LENGTH;
  const description = textOf(fieldsOf(request.params).description);
  const denyForm = (
    <DenyForm
      disabled={disabled}
      deny={(message) =>
        respond({ message, result: request.kind === 'elicitation' ? { action: 'decline' } : undefined })
      }
      close={() => setDenying(false)}
    />
  );
  return (
    <section class="request" ref={card} tabIndex={-1} aria-label={`Request: ${request.title}`}>
      <h2>
        <Icon name="alert" />
        <span class={longTitle ? 'grow title' : 'grow'}>
          {request.kind === 'elicitation' ? 'The agent asks' : visible(request.title)}
        </span>
        {others > 0 && <span class="tag">{others} more</span>}
      </h2>
      {request.kind === 'elicitation' ? (
        <Question
          request={request}
          disabled={disabled}
          answer={(result) => respond({ result })}
          denyForm={denying && denyForm}
          startDenying={() => setDenying(true)}
        />
      ) : (
        <>
          <Subject onSight={setInSight}>
            {longTitle && <p>{visible(request.title)}</p>}
            {description && <p class="faint small">{visible(description)}</p>}
            <ToolBody call={toolCall} root={root} asked={request.about ?? ''} />
          </Subject>
          {denying ? (
            denyForm
          ) : ruling ? (
            <RuleOffer
              sessionId={sessionId}
              requestId={request.requestId}
              disabled={disabled}
              run={run}
              close={() => setRuling(false)}
            />
          ) : mayDrive.value ? (
            <div class="buttons">
              {request.options
                .toSorted((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind))
                .map(({ optionId, name, kind }) => (
                  <button
                    key={optionId}
                    type="button"
                    class={kind === 'allow_once' ? 'primary' : ''}
                    disabled={disabled || (!inSight && !kind.startsWith('reject'))}
                    onClick={() => respond({ optionId })}
                  >
                    {name}
                  </button>
                ))}
              {!request.options.some(({ optionId }) => optionId === 'stayline-skip-setup') && (
                <>
                  <button type="button" class="quiet small" disabled={disabled} onClick={() => setDenying(true)}>
                    Deny with a note
                  </button>
                  {!isShareLink.value && (
                    <button type="button" class="quiet small" disabled={disabled} onClick={() => setRuling(true)}>
                      Make a rule
                    </button>
                  )}
                </>
              )}
            </div>
          ) : (
            <p class="faint small">Waiting for somebody who drives this session.</p>
          )}
        </>
      )}
    </section>
  );
}
