import { useEffect, useRef, useState } from 'preact/hooks';
import { call, mayDrive } from '../../net/connection';
import type { QueuedPrompt } from '../../protocol';
import { isText, listOf, plainText } from '../../state/acp';
import type { Conversation } from '../../state/conversation';
import { ErrorNote } from '../ErrorNote';
import { type Run, submitting, useAction } from '../hooks';
import { IconButton } from '../parts';
import { draftFor } from './draft';

function Waiting({
  prompt,
  position,
  conversation,
  busy,
  run,
}: {
  prompt: QueuedPrompt;
  position: number;
  conversation: Conversation;
  busy: boolean;
  run: Run;
}) {
  const [editing, setEditing] = useState<readonly unknown[] | undefined>(undefined);
  const which = { sessionId: conversation.sessionId, submissionId: prompt.submissionId };
  const unsaved = useRef('');
  const stopEditing = () => {
    unsaved.current = '';
    setEditing(undefined);
  };
  // The prompt may start, or its tab be left, in the middle of an edit.
  useEffect(
    () => () => {
      if (!unsaved.current) return;
      const draft = draftFor(conversation.sessionId);
      draft.write([draft.text.peek(), unsaved.current].filter(Boolean).join('\n\n'));
      draft.warn('Your edit of the queued prompt was not saved. Its text is in the message box.');
    },
    [],
  );
  if (editing) {
    const save = submitting((field) => {
      run(async () => {
        await call('queue.edit', {
          ...which,
          content: [{ type: 'text', text: field('text') }, ...editing.filter((block) => !isText(block))],
        });
        stopEditing();
      });
    });
    return (
      <li>
        <form class="stack tight grow" onSubmit={save}>
          <textarea
            name="text"
            aria-label="Queued prompt"
            required
            rows={2}
            defaultValue={plainText(editing)}
            onInput={(event) => (unsaved.current = event.currentTarget.value)}
          />
          <div class="buttons">
            <button class="primary" disabled={busy}>
              Save
            </button>
            <button type="button" onClick={stopEditing}>
              Cancel
            </button>
          </div>
        </form>
      </li>
    );
  }
  return (
    <li>
      <span class="tag">queued</span>
      <span class="grow title">{prompt.excerpt}</span>
      {mayDrive.value && (
        <>
          {position > 1 && (
            <IconButton
              icon="up"
              label="Move up"
              disabled={busy}
              onClick={() => run(() => call('queue.edit', { ...which, position: position - 1 }))}
            />
          )}
          <IconButton
            icon="edit"
            label="Edit"
            disabled={busy}
            onClick={() => run(async () => setEditing(listOf(await conversation.contentAt(prompt.seq))))}
          />
          <IconButton
            icon="close"
            label="Remove"
            disabled={busy}
            onClick={() => run(() => call('queue.remove', which))}
          />
        </>
      )}
    </li>
  );
}

export function Queue({ prompts, conversation }: { prompts: readonly QueuedPrompt[]; conversation: Conversation }) {
  // The error is the list's, since a change fails most often because its prompt has left the list.
  const [busy, run, error] = useAction('Changing the queue');
  return (
    <>
      {prompts.length > 0 && (
        <ol class="queue" aria-label="Queued prompts">
          {prompts.map((prompt, index) => (
            <Waiting
              key={prompt.submissionId}
              prompt={prompt}
              position={index + 1}
              conversation={conversation}
              busy={busy}
              run={run}
            />
          ))}
        </ol>
      )}
      <ErrorNote error={error} />
    </>
  );
}
