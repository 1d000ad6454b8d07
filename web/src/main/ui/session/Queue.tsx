import { useState } from 'preact/hooks';
import { call, mayDrive } from '../../net/connection';
import type { QueuedPrompt } from '../../protocol';
import { isText, listOf, plainText } from '../../state/acp';
import type { Conversation } from '../../state/conversation';
import { submitting, useAction } from '../hooks';
import { IconButton } from '../parts';

function Waiting({
  prompt,
  position,
  conversation,
}: {
  prompt: QueuedPrompt;
  position: number;
  conversation: Conversation;
}) {
  const [editing, setEditing] = useState<readonly unknown[] | undefined>(undefined);
  const [busy, run] = useAction();
  const which = { sessionId: conversation.sessionId, submissionId: prompt.submissionId };
  if (editing) {
    const save = submitting((field) => {
      run(async () => {
        await call('queue.edit', {
          ...which,
          content: [{ type: 'text', text: field('text') }, ...editing.filter((block) => !isText(block))],
        });
        setEditing(undefined);
      });
    });
    return (
      <li>
        <form class="stack tight grow" onSubmit={save}>
          <textarea name="text" aria-label="Queued prompt" required rows={2} defaultValue={plainText(editing)} />
          <div class="buttons">
            <button class="primary" disabled={busy}>
              Save
            </button>
            <button type="button" onClick={() => setEditing(undefined)}>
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
  return prompts.length === 0 ? null : (
    <ol class="queue" aria-label="Queued prompts">
      {prompts.map((prompt, index) => (
        <Waiting key={prompt.submissionId} prompt={prompt} position={index + 1} conversation={conversation} />
      ))}
    </ol>
  );
}
