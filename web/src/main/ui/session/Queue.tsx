import { useEffect, useRef, useState } from 'preact/hooks';
import { call, mayDrive } from '../../net/connection';
import type { QueuedPrompt } from '../../protocol';
import { isText, listOf, plainText } from '../../state/acp';
import type { Conversation } from '../../state/conversation';
import { ErrorNote } from '../ErrorNote';
import { type Run, submitting, useAction, useArmed } from '../hooks';
import { IconButton } from '../parts';
import { draftFor } from './draft';

function QueueItem({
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
  /** The event that held the prompt's words when the user last saw them. */
  const editedSeq = useRef(prompt.seq);
  const stopEditing = () => {
    unsaved.current = '';
    setEditing(undefined);
  };
  const edit = async () => {
    editedSeq.current = prompt.seq;
    setEditing(listOf(await conversation.contentAt(prompt.seq)));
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
        if (editedSeq.current !== prompt.seq) {
          editedSeq.current = prompt.seq;
          throw new Error(
            `Somebody has changed this prompt to “${prompt.excerpt}”. Save again to replace their words.`,
          );
        }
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
          <IconButton icon="edit" label="Edit" disabled={busy} onClick={() => run(edit)} />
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

export function Queue({
  prompts,
  conversation,
  place,
}: {
  prompts: readonly QueuedPrompt[];
  conversation: Conversation;
  place: number;
}) {
  // The error is the list's, since a change fails most often because its prompt has left the list.
  const [busy, run, error] = useAction('Changing the queue');
  const armed = useArmed(prompts.map((prompt) => prompt.seq).join(), place);
  return (
    <>
      {prompts.length > 0 && (
        <ol class="queue" aria-label="Queued prompts">
          {prompts.map((prompt, index) => (
            <QueueItem
              key={prompt.submissionId}
              prompt={prompt}
              position={index + 1}
              conversation={conversation}
              busy={busy || !armed}
              run={run}
            />
          ))}
        </ol>
      )}
      <ErrorNote error={error} />
    </>
  );
}
