import { useEffect, useRef } from 'preact/hooks';
import { visible } from '../../state/acp';
import { type NameConflict, conflicts, keepBoth, replace, skip, upload } from '../../state/uploads';
import { ErrorNote } from '../ErrorNote';
import { bytes, when } from '../format';
import { useAction, useArmed } from '../hooks';
import { Icon } from '../Icon';
import { FilePicker } from '../parts';

function Choice({ conflict, others, onDone }: { conflict: NameConflict; others: number; onDone: () => void }) {
  const card = useRef<HTMLElement>(null);
  const [busy, run, error] = useAction('An upload');
  const disabled = !useArmed(conflict) || busy;
  const { existing, file, changed } = conflict;
  useEffect(() => card.current?.focus(), [conflict]);
  return (
    <section class="card stack tight" ref={card} tabIndex={-1} aria-label="The name is taken">
      <p>
        <strong>{visible(conflict.path)}</strong>{' '}
        {changed ? 'has changed meanwhile, and was not replaced.' : 'exists already.'}{' '}
        {others > 0 && <span class="tag">{others} more</span>}
      </p>
      <p class="faint small">
        There: {existing.type === 'file' ? bytes(existing.size) : `a ${existing.type}`}, changed{' '}
        {when(existing.modifiedAt)}
        <br />
        Yours: {bytes(file.size)}, changed {when(new Date(file.lastModified).toISOString())}
      </p>
      <div class="buttons">
        <button
          type="button"
          class="primary"
          disabled={disabled}
          onClick={() => run(() => keepBoth(conflict).then(onDone))}
        >
          Keep both
        </button>
        {existing.version !== undefined && (
          <button
            type="button"
            class="bad"
            disabled={disabled}
            onClick={() => run(() => replace(conflict).then(onDone))}
          >
            Replace
          </button>
        )}
        <button type="button" disabled={disabled} onClick={() => skip(conflict)}>
          Skip
        </button>
        {busy && <span class="spinner" role="status" aria-label="Uploading" />}
        <ErrorNote error={error} />
      </div>
    </section>
  );
}

export function Upload({ sessionId, folder, onDone }: { sessionId: string; folder: string; onDone: () => void }) {
  const picker = useRef<HTMLInputElement>(null);
  const [busy, run, error] = useAction('An upload');
  const [conflict, ...others] = conflicts.value.filter((each) => each.sessionId === sessionId);
  return (
    <>
      <div class="buttons">
        <button type="button" disabled={busy} onClick={() => picker.current?.click()}>
          <Icon name="up" />
          {busy ? 'Uploading…' : 'Upload here'}
        </button>
        <FilePicker picker={picker} take={(files) => run(() => upload(sessionId, folder, files).finally(onDone))} />
        <ErrorNote error={error} />
      </div>
      {conflict && <Choice conflict={conflict} others={others.length} onDone={onDone} />}
    </>
  );
}
